//! A cursor over the words of a sentence. Phrases are written `never|do not`.

/// One piece of a sentence.
#[derive(Debug, PartialEq)]
pub(super) enum Token<'t> {
    /// A word in lower case, or a mark.
    Word(String),
    /// Text in backticks, or a word that can only be a file, a program or an option.
    Code(&'t str),
}

/// The tokens that are still to be read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Words<'t>(pub &'t [Token<'t>]);

impl<'t> Words<'t> {
    pub fn split(text: &'t str) -> Vec<Token<'t>> {
        let mut tokens = Vec::new();
        for (part, is_code) in text.split('`').zip([false, true].into_iter().cycle()) {
            if is_code {
                tokens.push(Token::Code(part.trim()));
                continue;
            }
            for word in part.split_inclusive([' ', '—', '–', '(']).map(str::trim) {
                let bare = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '(', '—', '–']);
                let is_file =
                    [".md", ".json", ".lock", ".toml", ".yml", ".yaml", ".sh"].iter().any(|end| bare.ends_with(end));
                let is_program = ["npm", "pnpm", "yarn", "bun", "pip", "uv"].contains(&bare);
                if is_file || is_program || bare.starts_with(".env") || (bare.starts_with("--") && bare.len() > 2) {
                    tokens.push(Token::Code(bare.trim_start_matches('@')));
                } else if bare.contains(char::is_alphanumeric) || ["/", "&", "+"].contains(&bare) {
                    tokens.push(Token::Word(bare.to_lowercase().replace('’', "'")));
                } else if bare.contains(['-', '→']) {
                    tokens.push(Token::Word("—".to_owned()));
                }
                let mark = |mark| match mark {
                    '!' | '?' => '.',
                    '–' => '—',
                    mark => mark,
                };
                tokens.extend(word.strip_prefix(bare).unwrap_or_default().chars().map(|c| Token::Word(mark(c).into())));
            }
        }
        tokens
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Steps over the longest of `phrases` that comes next, if any does.
    pub fn eat(&mut self, phrases: &str) -> bool {
        let length = |phrase: &str| {
            let mut next = self.0.iter();
            let fits = phrase.split(' ').all(|wanted| matches!(next.next(), Some(Token::Word(word)) if word == wanted));
            fits.then(|| self.0.len() - next.len())
        };
        let rest = phrases.split('|').filter_map(length).max().and_then(|length| self.0.get(length..));
        rest.map(|rest| self.0 = rest).is_some()
    }

    /// Steps over as many of `phrases` as come next.
    pub fn skip(&mut self, phrases: &str) -> &mut Self {
        while self.eat(phrases) {}
        self
    }

    pub fn starts(mut self, phrases: &str) -> bool {
        self.eat(phrases)
    }

    pub fn has(self, phrases: &str) -> bool {
        self.after_each(phrases).nth(1).is_some()
    }

    /// These words, and then what follows each of `phrases` in them.
    pub fn after_each(self, phrases: &str) -> impl Iterator<Item = Self> {
        let rests = (0..self.0.len()).filter_map(move |at| self.0.get(at..).map(Self));
        [self].into_iter().chain(rests.filter_map(|mut rest| rest.eat(phrases).then_some(rest)))
    }

    /// The words that come before `rest`, which is the end of these.
    pub fn before(self, rest: Self) -> Self {
        Self(self.0.get(..self.0.len() - rest.0.len()).unwrap_or_default())
    }

    pub fn codes(self) -> impl Iterator<Item = &'t str> {
        self.0.iter().filter_map(|token| if let Token::Code(code) = token { Some(*code) } else { None })
    }

    /// Steps over "`a`, `b` and `c`", with `joints` between. None unless `read` accepts every one.
    pub fn list(&mut self, joints: &str, read: impl Fn(&str) -> Option<String>) -> Option<Vec<String>> {
        let (mut items, mut next, mut end) = (Vec::new(), *self, *self);
        while let [Token::Code(code), rest @ ..] = next.0 {
            items.push(read(code)?);
            (next, end) = (Self(rest), Self(rest));
            next.skip(joints);
        }
        *self = end;
        (!items.is_empty()).then_some(items)
    }
}
