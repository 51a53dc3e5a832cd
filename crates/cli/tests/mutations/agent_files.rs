//! The lint's own samples, cut and spliced at random.

use std::fs;

use checkrein_lint::{RULES, Tree};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::splice::{config, splice};

const CODEX: &str = ".codex/agents/reviewer.toml";

/// Pieces that mean something to one of the readers.
const PIECES: &str = "(---\n|\r|\n| {1,4}|: |- |[\\[\\]{}()\"'`*&!|>#@.,=/\\\\]|é|日|\u{feff}|\0|ADR-9|a/b\\.md|\\{file:|while x:|checkrein: ignore\\[){0,4}";

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn a_mangled_file_is_checked_shown_and_fixed(edits in vec((any::<Index>(), 0..6usize, PIECES), 1..5)) {
        let samples = RULES.iter().map(|rule| (rule.sample.path, rule.sample.bad)).chain([(CODEX, "name = 'a'\ntier = [1]\n")]);
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join(".git")).unwrap();
        for (n, (path, text)) in samples.enumerate() {
            let path = folder.path().join(format!("{n}/{path}"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, splice(text, &edits)).unwrap();
        }
        let tree = Tree::walk(&[folder.path().to_owned()], None).unwrap();
        let findings = tree.lint();
        for finding in &findings {
            prop_assert!(tree.file(finding).unwrap().text().get(finding.span.clone()).is_some(), "{finding:?}");
            prop_assert!(tree.render(finding).contains(finding.rule));
        }
        tree.fix(&findings).unwrap();
    }
}
