//! Edits as a unified diff, or as a patch that opens with `*** Begin Patch`.

use serde_json::json;

use super::prompt::Prompt;
use super::protocol::{Actions, Protocol, owned};
use super::syntax::fences::FENCE;

/// The lines that a patch can begin with.
const HEADS: [&str; 6] =
    ["--- ", "diff --git ", "*** Begin Patch", "*** Update File", "*** Add File", "*** Delete File"];

pub struct Diffs;

impl Protocol for Diffs {
    fn is_taught(&self, prompt: &Prompt) -> bool {
        // A reviewer is given diffs, and may quote them.
        const WRITES: &[&str] = &["write ", "return ", "respond ", "reply ", "output ", "produce ", "describe "];
        prompt.is_standing() && prompt.says(&[WRITES, &["unified diff", "*** begin patch"], &["edit", "change"]])
    }

    fn read(&self, _: &Prompt, words: &str) -> Actions {
        let (mut patch, mut is_inside, mut actions) = (String::new(), false, Actions::default());
        for line in words.lines() {
            is_inside = !line.starts_with(FENCE) && (is_inside || HEADS.iter().any(|head| line.starts_with(head)));
            if is_inside {
                patch.extend([line, "\n"]);
            }
            is_inside &= !line.starts_with("*** End Patch");
        }
        if !checkrein_shell::patched_files(&patch).is_empty() {
            actions.add("apply_patch", json!({"patch": patch}));
        } else if words.contains("\n@@") || words.contains("\n+++ ") {
            actions.miss(Actions::GARBLED);
        }
        actions
    }

    fn openers(&self, _: &Prompt) -> Vec<String> {
        [owned(&HEADS), owned(&[FENCE])].concat()
    }
}
