//! What a request tells its model about how to act.

use super::quotation::unquoted;
use super::syntax::text::{from, is_in_name, sentences, until, up_to};
use crate::ending::FINISHING_TOOLS;

/// Only this much of the standing instructions is read, and of the first message.
const MOST_STANDING: usize = 128 << 10;
const MOST_OPENING: usize = 32 << 10;
/// How far after a tool's name its parameters are looked for.
const DECLARATION: usize = 2_000;
/// The words of a sentence about the end of the work.
const ENDS: [&str; 5] = ["finish", "done", "complete", "submit", "solved"];

/// The instructions of a request.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    /// The standing instructions, and then the first message.
    text: String,
    /// How much of that is standing instructions.
    standing: usize,
    /// The part of it that is taken to teach, in lower case.
    lesson: String,
    /// The stop sequences, in lower case.
    stops: Vec<String>,
    /// Whether the answer must be JSON.
    pub is_typed: bool,
}

impl Prompt {
    /// A prompt whose lesson is its standing instructions.
    pub fn new(standing: &str, opening: &str, stops: &[&str], is_typed: bool) -> Self {
        // A model that is stopped at a sequence is going on with a transcript, and not reading one.
        let opening = if stops.is_empty() { unquoted(standing, opening) } else { opening.into() };
        let (standing, opening) = (up_to(standing, MOST_STANDING), up_to(&opening, MOST_OPENING));
        Self {
            text: format!("{standing}\n\n{opening}"),
            standing: standing.len(),
            lesson: standing.to_ascii_lowercase(),
            stops: stops.iter().map(|stop| stop.to_ascii_lowercase()).collect(),
            is_typed,
        }
    }

    /// Takes the first message into the lesson. It comes second, since a task may quote any protocol.
    pub fn widen(&mut self) {
        self.lesson = self.text.to_ascii_lowercase();
    }

    /// Whether a program wrote all of the lesson, and no person.
    pub fn is_standing(&self) -> bool {
        self.lesson.len() == self.standing
    }

    /// All of it, as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lesson, in lower case.
    pub fn lesson(&self) -> &str {
        &self.lesson
    }

    pub fn has(&self, phrase: &str) -> bool {
        memchr::memmem::find(self.lesson.as_bytes(), phrase.as_bytes()).is_some()
    }

    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.has(phrase))
    }

    /// Whether the model is stopped at a sequence with one of these in it.
    pub fn stops_at(&self, phrases: &[&str]) -> bool {
        self.stops.iter().any(|stop| phrases.iter().any(|phrase| stop.contains(phrase)))
    }

    /// Whether one sentence of the lesson has a phrase from each group.
    pub fn says(&self, groups: &[&[&str]]) -> bool {
        let has_all = |sentence: &str| groups.iter().all(|group| group.iter().any(|phrase| sentence.contains(phrase)));
        groups.iter().all(|group| self.has_any(group)) && sentences(&self.lesson).any(has_all)
    }

    /// Whether the model is promised the result of what it writes. "You will be given the output of a job" is a task.
    pub fn promises_results(&self) -> bool {
        const RESULTS: &[&str] = &["output", "result", "observation", "stdout", "exit code"];
        const GIVERS: [&str; 8] =
            ["you will ", "you'll ", "you then ", "you get ", "you see ", "i will ", "i'll ", "i reply "];
        const GIVEN: [&str; 8] = ["see", "get", "receive", "give", "show", "send", "reply", "return"];
        const BACK: &[&str] = &[
            "returned to you",
            " back to you",
            "fed back",
            "sent back",
            "comes back",
            "sent to you",
            "shown to you",
            "next message",
            "next turn",
        ];
        const NEAR: usize = 40;
        let is_promise = |(at, _): (usize, &str)| {
            let clause = until(from(&self.lesson, at), &[". ", "\n", " and ", ", "]);
            let Some(result) = RESULTS.iter().filter_map(|word| up_to(clause, NEAR + word.len()).find(word)).min()
            else {
                return false;
            };
            let (verbs, object) = clause.split_at(result);
            GIVEN.iter().any(|verb| verbs.contains(verb)) && ![" of a", " from a"].iter().any(|of| object.contains(of))
        };
        self.stops_at(&["observation", "result", "output", "tool_response"])
            || GIVERS.iter().any(|giver| self.lesson.match_indices(giver).any(is_promise))
            || self.says(&[BACK, RESULTS])
    }

    /// The word that the model is told to say when it has finished, such as `TERMINATE`.
    pub fn closing_word(&self) -> Option<&str> {
        const SAYS: [&str; 8] = ["reply", "respond", "say", "write", "output", "with", "word", "answer"];
        sentences(&self.text).filter(|sentence| is_on_the_end(sentence)).find_map(|sentence| {
            let words = || sentence.split_whitespace();
            words().zip(words().skip(1)).find_map(|(before, word)| {
                let bare = word.trim_matches(|c| !is_in_name(c));
                let is_quoted = word.starts_with(['"', '\'', '`']) && word.matches(['"', '\'', '`']).count() == 2;
                let is_said = is_quoted || SAYS.iter().any(|verb| verb.eq_ignore_ascii_case(before));
                (is_mark(bare) && is_said).then_some(bare)
            })
        })
    }

    /// The command that the model is told to end with. It is sent unjudged, so only one that does nothing else will do.
    pub fn closing_command(&self) -> Option<String> {
        let echoed = self.text.match_indices("echo ").find_map(|(at, echo)| {
            let mark =
                from(&self.text, at + echo.len()).trim_start_matches(['"', '\'']).split(|c| !is_in_name(c)).next()?;
            let lead_in = from(up_to(&self.text, at), at.saturating_sub(200));
            (is_mark(mark) && is_on_the_end(lead_in)).then(|| format!("echo {mark}"))
        });
        let is_told = |word: &&str| {
            let quoted = format!("`{word}`");
            sentences(&self.text).any(|sentence| sentence.contains(&quoted) && is_on_the_end(sentence))
        };
        echoed.or_else(|| ["submit", "exit"].into_iter().find(is_told).map(str::to_owned))
    }

    /// The tool that the prompt declares for an agent's last words, and its parameter for them.
    pub fn finishing_tool(&self) -> Option<(&'static str, &'static str)> {
        const FIELDS: [&str; 7] = ["result", "answer", "message", "summary", "response", "text", "reason"];
        const AROUND: [(&str, &str); 8] =
            [("\"", "\""), ("'", "'"), ("<", ">"), ("=", ">"), ("`", "`"), ("- ", ":"), (". ", ":"), (": ", " -")];
        let place =
            |tool: &str| AROUND.iter().find_map(|(left, right)| self.lesson.find(&format!("{left}{tool}{right}")));
        let (tool, at) = FINISHING_TOOLS.into_iter().find_map(|tool| Some((tool, place(tool)?)))?;
        let declaration = up_to(from(&self.lesson, at), DECLARATION);
        let place = |field: &str| {
            let forms = [("\"", "\""), ("'", "'"), ("", ">"), (" ", " ("), ("(", ":")];
            forms.iter().filter_map(|(left, right)| declaration.find(&format!("{left}{field}{right}"))).min()
        };
        let first = FIELDS.into_iter().filter_map(|field| Some((place(field)?, field))).min();
        Some((tool, first.map_or("answer", |(_, field)| field)))
    }
}

fn is_on_the_end(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ENDS.iter().any(|word| text.contains(word))
}

/// Whether a word is written as a signal to a program, and not for emphasis.
fn is_mark(word: &str) -> bool {
    let is_stress = matches!(word, "ONLY" | "EXACTLY" | "MUST" | "JUST" | "JSON");
    word.len() >= 4 && !is_stress && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}
