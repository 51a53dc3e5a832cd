//! A prompt cites a decision record or a file that does not exist.

use std::collections::HashSet;

use checkrein_pointers::is_path;

use super::{Prompt, Sentence};
use crate::text::{listed, quoted};
use crate::{Finding, Host, Kind, Project, Rule, Sample, Severity};

pub(crate) const RULE: Rule = Rule {
    name: "dangling-reference",
    summary: "A prompt cites a decision record or a file that does not exist.",
    explanation: "A careful model sets out to read it, finds nothing, and searches again. Examples, patterns, ignored \
        files and files that the prompt makes, or knows may be absent, are spared.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "Never merge: see ADR-019.\n",
        good: "Never merge: see ADR-016.\n",
        beside: &[("docs/decisions/016-no-merging.md", "")],
    },
    check: |tree| tree.each_prompt(check),
};

const READING: &str = "read see follow consult refer load study per according defined described documented specified";
const DOUBT: &str = "if when exists exist present available optional any or like update add";
const MAKING: &str = "create creates write writes save generate generated output produce";

fn check(prompt: &Prompt) -> Vec<Finding> {
    let mut findings = Vec::new();
    let sentences = prompt.sentences_with(&["adr-", "adr 0", "adr0", ".md"]);
    let made: HashSet<_> = sentences.iter().filter(|it| it.has(MAKING)).flat_map(documents).map(name).collect();
    for sentence in sentences.iter().filter(|it| !it.is_example()) {
        findings.extend(
            records_in(sentence.text).filter_map(|(citation, number)| missing_record(prompt, citation, number)),
        );
        findings.extend(missing_files(prompt, sentence, &made));
    }
    let included = prompt.text().split("{file:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_missing = |path: &&str| !path.starts_with(['~', '{']) && !prompt.file.absolute.with_file_name(path).exists();
    for path in included.filter(|_| prompt.file.kind == Kind::Settings(Host::OPENCODE)).filter(is_missing) {
        let message = format!("{} does not exist: opencode refuses the whole configuration", quoted(path));
        let finding = prompt.warning(path, message, "give its path from this file's folder");
        findings.push(Finding { severity: Severity::Error, ..finding });
    }
    findings
}

/// Each citation like `ADR-019`, and its number.
fn records_in(text: &str) -> impl Iterator<Item = (&str, u32)> {
    text.match_indices("ADR").filter_map(|(at, _)| {
        let (before, citation) = text.split_at(at);
        let digits = citation.get(3..)?.trim_start_matches(['-', ' ']);
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_whole = !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        Some((citation.strip_suffix(after)?, digits.strip_suffix(after)?.parse().ok().filter(|_| is_whole)?))
    })
}

/// The numbers of a project's decision records: in the names of their files, or in the headings of a single log.
fn record_numbers(project: &Project) -> HashSet<u32> {
    let mut numbers = HashSet::new();
    for path in project.files.paths() {
        if !path
            .to_ascii_lowercase()
            .split(|c: char| !c.is_alphabetic())
            .any(|word| listed("adr adrs decision decisions", word))
        {
            continue;
        }
        match name(path).split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<u32>().ok()) {
            Some(number) => numbers.extend([number]),
            None => {
                let log = crate::text::read(&project.root.join(path)).unwrap_or_default();
                numbers.extend(log.lines().filter(|line| line.starts_with('#')).flat_map(records_in).map(|it| it.1));
            }
        }
    }
    numbers
}

fn missing_record(prompt: &Prompt, citation: &str, number: u32) -> Option<Finding> {
    let project = &prompt.file.project;
    let records = project.records.get_or_init(|| record_numbers(project));
    let (severity, fault) = match records.is_empty() {
        _ if records.contains(&number) => return None,
        true => (Severity::Info, "but this project keeps no decision records"),
        false => (Severity::Warning, "which is not among this project's decision records"),
    };
    let message = format!("the prompt cites {citation}, {fault}: the model may search for it without end");
    Some(Finding { severity, ..prompt.warning(citation, message, "state the rule itself, or add the record") })
}

fn missing_files(prompt: &Prompt, sentence: &Sentence, made: &HashSet<&str>) -> Vec<Finding> {
    if !sentence.orders(READING) || sentence.has(DOUBT) {
        return Vec::new();
    }
    let finding = |path| {
        let message = format!(
            "the prompt points to {}, which does not exist: the model may search for it without end",
            quoted(path)
        );
        prompt.warning(path, message, "mend the path, or say what to do if the file is absent")
    };
    // A bare name may be anywhere, or in another project.
    let paths = documents(sentence).filter(|path| path.contains('/') && is_path(path) && !made.contains(name(path)));
    paths.filter(|path| !prompt.file.project.files.may_exist(&prompt.file.absolute, path)).map(finding).collect()
}

/// The Markdown files that a sentence names.
fn documents<'a>(sentence: &Sentence<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let words = sentence.text.split(|c: char| c.is_whitespace() || "`\"'(),;".contains(c));
    let paths = words.map(|word| word.trim_end_matches(['.', ':']).trim_matches('*').trim_start_matches('@'));
    paths.filter_map(|path| path.split('#').next()).filter(|path| path.ends_with(".md"))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
