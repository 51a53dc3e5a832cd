//! Prompts that invite a loop.

pub(crate) mod dangling_reference;
pub(crate) mod endless_retry;
pub(crate) mod self_verification;
pub(crate) mod spawn_circle;

use std::ops::Range;

use memchr::memmem;

use crate::text::{lines, listed, span_in};
use crate::{File, Finding, Kind, Severity, Tree};

/// What a file tells an agent.
struct Prompt<'a> {
    file: &'a File,
    /// Its place in the file.
    span: Range<usize>,
}

/// A sentence of a prompt, outside any block of code. A line's end ends it too.
struct Sentence<'a> {
    text: &'a str,
    /// Its words, in small letters.
    words: Vec<String>,
}

impl Tree {
    /// What `check` finds in each prompt, in parallel.
    fn each_prompt(&self, check: impl Fn(&Prompt) -> Vec<Finding> + Sync) -> Vec<Finding> {
        self.each_host_file(|file| Prompt::all_in(file).iter().flat_map(&check).collect::<Vec<_>>())
    }
}

impl<'a> Prompt<'a> {
    fn all_in(file: &'a File) -> Vec<Self> {
        if matches!(file.kind, Kind::Agent(host) if !host.is_toml()) {
            return vec![Self { file, span: file.document().body..file.text().len() }];
        }
        let definitions = file.definitions();
        let keys = ["prompt", "system", "developer_instructions"];
        let prompts = definitions.iter().flat_map(|it| keys.iter().filter_map(|key| it.node.get(key)));
        prompts.map(|node| Self { file, span: node.span.clone() }).collect()
    }

    fn text(&self) -> &'a str {
        self.file.text().get(self.span.clone()).unwrap_or_default()
    }

    /// The sentences that hold any of these small-letter cues, in any letter case. Few do, so no other is split.
    fn sentences_with(&self, cues: &[&str]) -> Vec<Sentence<'a>> {
        let (text, small) = (self.text(), self.text().to_ascii_lowercase());
        let mut hits: Vec<_> = cues.iter().flat_map(|cue| memmem::find_iter(small.as_bytes(), cue)).collect();
        hits.sort_unstable();
        let is_hit = |span: &Range<usize>| {
            hits.get(hits.partition_point(|at| *at < span.start)).is_some_and(|at| *at < span.end)
        };
        let (mut sentences, mut is_code) = (Vec::new(), false);
        for (start, line) in lines(text).take_while(|(start, _)| hits.last().is_some_and(|last| start <= last)) {
            is_code ^= line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
            if !is_code && is_hit(&(start..start + line.len())) {
                sentences.extend(split_sentences(line).filter(|it| is_hit(&span_in(text, it))).map(Sentence::new));
            }
        }
        sentences
    }

    /// A warning at a part of the text.
    fn warning(&self, part: &str, message: impl Into<String>, help: &str) -> Finding {
        Finding::new(self.file, span_in(self.file.text(), part), Severity::Warning, message, help)
    }
}

fn split_sentences(line: &str) -> impl Iterator<Item = &str> {
    let is_end = |at: &usize| {
        line.split_at_checked(*at)
            .is_some_and(|(before, after)| after.starts_with(char::is_uppercase) && !before.ends_with("e.g. "))
    };
    let ends = line.match_indices(". ").map(|(at, _)| at + 2).filter(is_end).chain([line.len()]);
    ends.scan(0, |start, end| line.get(std::mem::replace(start, end)..end)).map(str::trim)
}

impl<'a> Sentence<'a> {
    fn new(text: &'a str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"-_'’".contains(c)).filter(|word| !word.is_empty());
        Self { text, words: words.map(|word| word.to_lowercase().replace('’', "'")).collect() }
    }

    /// The position of its first word that is in a list.
    fn find(&self, list: &str) -> Option<usize> {
        self.words.iter().position(|word| listed(list, word))
    }

    fn has(&self, list: &str) -> bool {
        self.find(list).is_some()
    }

    /// Whether it has any of some phrases, which have commas between them.
    fn says(&self, phrases: &str) -> bool {
        let all = format!(" {} ", self.words.join(" "));
        phrases.split(',').any(|phrase| all.contains(&format!(" {} ", phrase.trim())))
    }

    /// Whether one of these verbs is in it, and is not forbidden.
    fn orders(&self, verbs: &str) -> bool {
        const NEGATIONS: &str = "not don't never no avoid without cannot can't instead rather";
        self.find(verbs).is_some_and(|verb| self.find(NEGATIONS).is_none_or(|negation| negation > verb))
    }

    fn is_example(&self) -> bool {
        self.has("example examples") || self.says("e g, such as, for instance") || self.text.contains(", ...")
    }
}
