//! A cursor over the words of a sentence. Phrases are written `never|do not`.

use super::names;

/// One piece of a sentence.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    /// A word in lower case, or a mark.
    Word(String),
    /// Text in backticks, or words that can only be a file, a command or an option.
    Code(&'t str),
}

/// The tokens that are still to be read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Words<'t>(pub &'t [Token<'t>]);

/// The sentences of `text`. None ends inside code or brackets.
pub(super) fn sentences(text: &str) -> Vec<&str> {
    let (mut sentences, mut start, mut is_code, mut depth) = (Vec::new(), 0, false, 0_usize);
    for (at, character) in text.char_indices() {
        match character {
            '`' => is_code = !is_code,
            '(' if !is_code => depth += 1,
            ')' if !is_code => depth = depth.saturating_sub(1),
            ' ' if !is_code && depth == 0 => {
                let sentence = text.get(start..at).unwrap_or_default();
                let is_short_form = ["e.g.", "i.e.", " vs.", " ."].iter().any(|form| sentence.ends_with(form));
                if sentence.ends_with(['.', '!', '?']) && !is_short_form {
                    sentences.push(sentence);
                    start = at + 1;
                }
            }
            _ => {}
        }
    }
    sentences.extend(text.get(start..).filter(|rest| !rest.is_empty()));
    sentences
}

impl<'t> Words<'t> {
    /// The tokens of `text`, less its full stops.
    pub fn split(text: &'t str) -> Vec<Token<'t>> {
        let mut tokens = Vec::new();
        for (part, is_code) in text.split('`').zip([false, true].into_iter().cycle()) {
            if is_code {
                tokens.push(Token::Code(part.trim()));
                continue;
            }
            let mut rest = part;
            while let Some(word) = rest.split_inclusive([' ', '—', '–', '(']).next() {
                if let Some(command) = names::quoted(rest) {
                    tokens.push(Token::Code(command));
                    rest = rest.get(command.len() + 2..).unwrap_or_default();
                    continue;
                }
                let code = names::unquoted(rest);
                if let Some(code) = code {
                    tokens.push(Token::Code(names::product(code).unwrap_or(code.trim_start_matches('@'))));
                } else {
                    push_word(word.trim(), &mut tokens);
                }
                rest = rest.get(code.unwrap_or(word).len()..).unwrap_or_default();
            }
        }
        tokens
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Steps over the longest of `phrases` that comes next, if any does.
    pub fn eat(&mut self, phrases: &str) -> bool {
        let Some(Token::Word(first)) = self.0.first() else { return false };
        let length = |phrase: &str| {
            let mut next = self.0.iter();
            let fits = phrase.split(' ').all(|wanted| matches!(next.next(), Some(Token::Word(word)) if word == wanted));
            fits.then(|| self.0.len() - next.len())
        };
        let longest = phrases.split('|').filter(|phrase| phrase.starts_with(first.as_str())).filter_map(length).max();
        longest.and_then(|length| self.0.get(length..)).map(|rest| self.0 = rest).is_some()
    }

    /// Steps over as many of `phrases` as come next.
    pub fn skip(&mut self, phrases: &str) -> &mut Self {
        while self.eat(phrases) {}
        self
    }

    /// Steps over whatever `read` reads. If it reads nothing, these words stay as they were.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut next = *self;
        read(&mut next).inspect(|_| *self = next)
    }

    /// Steps over words in brackets, and returns them.
    pub fn aside(&mut self) -> Option<Self> {
        self.attempt(|words| {
            let inside = words.eat("(").then(|| words.until(")"))?;
            words.eat(")").then_some(inside)
        })
    }

    /// Steps up to the first of `phrases`, or to the end, and returns what it passed.
    pub fn until(&mut self, phrases: &str) -> Self {
        let rest = self.tails().find(|rest| rest.starts(phrases)).unwrap_or(Self(&[]));
        std::mem::replace(self, rest).before(rest)
    }

    pub fn starts(mut self, phrases: &str) -> bool {
        self.eat(phrases)
    }

    pub fn has(self, phrases: &str) -> bool {
        self.tails().any(|rest| rest.starts(phrases))
    }

    /// These words from each one on.
    pub fn tails(self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).filter_map(move |at| self.0.get(at..).map(Self))
    }

    /// These words, and then what follows each of `phrases` in them.
    pub fn after_each(self, phrases: &str) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.tails().filter_map(|mut rest| rest.eat(phrases).then_some(rest)))
    }

    /// The words that come before `rest`, which is the end of these.
    pub fn before(self, rest: Self) -> Self {
        Self(self.0.get(..self.0.len().saturating_sub(rest.0.len())).unwrap_or_default())
    }

    pub fn codes(self) -> impl Iterator<Item = &'t str> {
        self.0.iter().filter_map(|token| if let Token::Code(code) = token { Some(*code) } else { None })
    }

    /// Steps over "`a`, `b` and `c`", with `joints` between, as far as `read` accepts them.
    pub fn list(&mut self, joints: &str, read: impl Fn(&str) -> Option<String>) -> Option<Vec<String>> {
        let (mut items, mut next) = (Vec::new(), *self);
        while let [Token::Code(code), rest @ ..] = next.0 {
            let Some(item) = read(code) else { break };
            items.push(item);
            (next, *self) = (Self(rest), Self(rest));
            // A short gloss, as in "`a` (lint) and `b` (tests)".
            next.attempt(|next| next.aside().filter(|gloss| gloss.0.len() < 3 && gloss.codes().next().is_none()));
            next.skip(joints);
        }
        (!items.is_empty()).then_some(items)
    }
}

fn push_word(word: &str, tokens: &mut Vec<Token>) {
    let bare = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '(', '—', '–', '"', '”']);
    if bare.contains(char::is_alphanumeric) {
        let spelt = bare.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase().replace('’', "'");
        let parts = spelt.split('/').flat_map(|part| ["/", part]).skip(1);
        tokens.extend(parts.map(|part| Token::Word(part.to_owned())));
    } else if ["/", "&", "+"].contains(&bare) {
        tokens.push(Token::Word(bare.to_owned()));
    } else if bare.contains(['-', '→']) {
        tokens.push(Token::Word("—".to_owned()));
    } else if bare.contains(['❌', '🚫', '⛔']) {
        tokens.push(Token::Word("❌".to_owned()));
    }
    let marks = word.strip_prefix(bare).unwrap_or_default().chars().filter(|mark| !".!?\"”".contains(*mark));
    tokens.extend(marks.map(|mark| Token::Word(if mark == '–' { '—' } else { mark }.into())));
}
