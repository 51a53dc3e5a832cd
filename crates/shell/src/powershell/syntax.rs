//! A PowerShell script as statements, commands and words. An expression is only words too: its value is seldom needed,
//! and the commands within it are found all the same.

use crate::args::among;
use crate::limits::{MAX_NESTING, MAX_WORDS, Unreadable};

/// Each of these ends its statement at its block.
pub const KEYWORDS: &str = "if elseif else foreach for while do until switch default try catch finally trap function \
                            filter param begin process end class enum break continue using";

pub type Script = Vec<Statement>;
pub type Word = Vec<Piece>;

#[derive(Default)]
pub struct Statement {
    /// The variable that takes its output, and whether that is added to it.
    pub assigns: Option<(String, bool)>,
    pub pipeline: Vec<Stage>,
    pub joint: Joint,
}

/// What follows a statement.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Joint {
    #[default]
    End,
    And,
    Or,
    Background,
}

#[derive(Default)]
pub struct Stage {
    /// `&` or `.` stands before it.
    pub is_invoked: bool,
    /// Each is a list with commas, mostly of one word.
    pub arguments: Vec<Vec<Word>>,
    /// An operator such as `2>>`, and its file.
    pub redirects: Vec<(String, Word)>,
}

pub enum Piece {
    Bare(String),
    Quoted(String),
    Variable(String),
    /// `(…)`, `$(…)`, `@(…)` or `@{…}`
    Group(Script),
    Block(Script),
}

impl Stage {
    /// The unquoted text that it starts with.
    pub fn head(&self) -> &str {
        match self.arguments.first().and_then(|list| list.first()?.first()) {
            Some(Piece::Bare(text)) => text,
            _ => "",
        }
    }

    pub fn has_block(&self) -> bool {
        self.arguments.iter().flatten().flatten().any(|piece| matches!(piece, Piece::Block(_)))
    }

    pub fn has_keyword(&self) -> bool {
        !self.is_invoked && among(&self.head().to_ascii_lowercase(), KEYWORDS)
    }
}

/// The statements that could be made out, and why the rest could not.
pub fn parse(text: &str) -> (Script, Option<Unreadable>) {
    let mut parser = Parser { rest: text, depth: 0, words: 0, flaw: None };
    (parser.script(None, false), parser.flaw)
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
    words: usize,
    flaw: Option<Unreadable>,
}

/// PowerShell takes typographic quotes for plain ones.
fn plain(c: char) -> char {
    match c {
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201e}' => '"',
        _ => c,
    }
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | '|' | '&' | ',' | ')' | '{' | '}')
}

impl<'t> Parser<'t> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next().map(plain)
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn fail(&mut self, why: Unreadable) {
        self.flaw.get_or_insert(why);
        self.rest = "";
    }

    /// Skips spaces and comments, and the ends of lines too if it goes `over_lines`.
    fn skip(&mut self, over_lines: bool) {
        loop {
            self.take_while(|c| c.is_whitespace() && (over_lines || !matches!(c, '\n' | '\r')));
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.eat("#") {
                self.take_while(|c| !matches!(c, '\n' | '\r'));
            } else if !(self.eat("`\r\n") || self.eat("`\n")) {
                return;
            }
        }
    }

    /// Statements up to `closer`. Those of a table start with a key.
    fn script(&mut self, closer: Option<char>, is_table: bool) -> Script {
        let mut script = Script::new();
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.fail(Unreadable::TooDeep);
        }
        loop {
            self.skip(true);
            match self.peek() {
                next if next == closer => break,
                None => break self.fail(Unreadable::Unclosed(closer.unwrap_or_default())),
                Some(')' | '}') => self.fail(Unreadable::PowerShell),
                Some(';') => drop(self.next()),
                Some(_) => script.push(self.statement(is_table)),
            }
        }
        self.next();
        self.depth -= 1;
        script
    }

    fn statement(&mut self, is_keyed: bool) -> Statement {
        let mut statement = Statement { assigns: self.assignee(is_keyed), ..Statement::default() };
        while self.assignee(false).is_some() {}
        loop {
            let stage = self.stage(statement.pipeline.is_empty());
            statement.pipeline.push(stage);
            // A pipe may also begin the next line.
            let end = self.rest;
            self.skip(true);
            if self.rest.starts_with("||") || !self.eat("|") {
                self.rest = end;
                break;
            }
            self.skip(true);
        }
        let joints = [("&&", Joint::And), ("||", Joint::Or), ("&", Joint::Background)];
        let is_open = !statement.pipeline.first().is_some_and(Stage::has_keyword);
        statement.joint = joints.into_iter().find(|(text, _)| is_open && self.eat(text)).unwrap_or_default().1;
        statement
    }

    /// Takes `$name =`, `[type]$name +=`, the `$name in` of a loop, or a table's `key =`. The name of a part is empty.
    fn assignee(&mut self, is_keyed: bool) -> Option<(String, bool)> {
        let start = self.rest;
        if self.peek() == Some('[') {
            self.take_while(|c| is_name(c) || matches!(c, '[' | ']' | '.' | ' '));
        }
        if self.eat("$") || is_keyed {
            let name = self.variable_name();
            let part = self.take_while(|c| is_name(c) || "[].'\"$".contains(c) || (is_keyed && "- ".contains(c)));
            self.skip(false);
            let adds = self.eat("+=");
            if adds || ["=", "-=", "*=", "/=", "??=", "in ", "In "].into_iter().any(|operator| self.eat(operator)) {
                self.skip(true);
                return Some((if part.is_empty() && !is_keyed { name } else { String::new() }, adds));
            }
        }
        self.rest = start;
        None
    }

    fn stage(&mut self, is_first: bool) -> Stage {
        let mut stage = Stage { is_invoked: self.eat("&") || self.eat(". "), ..Stage::default() };
        loop {
            self.skip(false);
            self.words += 1;
            if self.words > MAX_WORDS {
                self.fail(Unreadable::TooManyWords);
            }
            if self.peek().is_none_or(|c| matches!(c, '\n' | '\r' | ';' | '|' | '&' | ')' | '}')) {
                return stage;
            } else if self.peek() == Some('<') {
                self.fail(Unreadable::PowerShell);
            } else if let Some(operator) = self.redirect() {
                self.skip(false);
                if !(self.eat("&1") || self.eat("&2")) {
                    stage.redirects.push((operator, self.word()));
                }
            } else if self.eat(",") {
                self.skip(true);
                let word = self.word();
                match stage.arguments.last_mut() {
                    Some(list) => list.push(word),
                    None => stage.arguments.push(vec![word]),
                }
            } else {
                let word = self.word();
                let is_block = matches!(word.as_slice(), [Piece::Block(_)]);
                stage.arguments.push(vec![word]);
                if is_first && is_block && stage.has_keyword() {
                    return stage;
                } else if stage.arguments.len() == 1 && among(&stage.head().to_ascii_lowercase(), "return throw") {
                    stage.arguments.clear();
                }
            }
        }
    }

    fn redirect(&mut self) -> Option<String> {
        let arrows = self.rest.strip_prefix(['1', '2', '3', '4', '5', '6', '*']).unwrap_or(self.rest);
        let rest = arrows.strip_prefix(">>").or_else(|| arrows.strip_prefix('>'))?;
        let operator = self.rest.strip_suffix(rest)?;
        self.rest = rest;
        Some(operator.to_owned())
    }

    fn word(&mut self) -> Word {
        if self.eat("{") {
            return vec![Piece::Block(self.script(Some('}'), false))];
        }
        let mut word = Word::new();
        while let Some(c) = self.peek().filter(|&c| !ends_word(c)) {
            if self.rest.starts_with("`\n") || self.rest.starts_with("`\r") {
                self.eat("`");
                self.eat("\r");
                self.eat("\n");
                break;
            } else if self.eat("(") || self.eat("@(") {
                word.push(Piece::Group(self.script(Some(')'), false)));
            } else if self.eat("@{") {
                word.extend([Piece::Group(self.script(Some('}'), true)), Piece::Variable("@{…}".to_owned())]);
            } else if c == '>' && !matches!(word.last(), Some(Piece::Bare(_))) {
                break;
            } else if !self.here_string(&mut word) {
                let is_first = word.is_empty();
                let typed = self.next().unwrap_or(c);
                match c {
                    '\'' | '"' => self.quotation(c, &mut word),
                    '$' => self.dollar(&mut word),
                    '@' if is_first && self.is_splat() => {
                        word.push(Piece::Variable(format!("@{}", self.variable_name())))
                    }
                    '`' => self.escape(&mut word),
                    // So does it take a dash.
                    '\u{2013}'..='\u{2015}' if is_first => word.push(Piece::Bare("-".to_owned())),
                    _ if let Some(Piece::Bare(text)) = word.last_mut() => text.push(typed),
                    _ => word.push(Piece::Bare(typed.into())),
                }
                // A word that starts with a quote ends with it, unless a member follows.
                if is_first && matches!(c, '\'' | '"') && self.peek() != Some('.') {
                    break;
                }
            }
        }
        word
    }

    /// Whether a name follows that is a whole word, unlike that of `@types/node`.
    fn is_splat(&self) -> bool {
        self.rest.starts_with(is_name) && self.rest.trim_start_matches(is_name).chars().next().is_none_or(ends_word)
    }

    fn quotation(&mut self, quote: char, word: &mut Word) {
        word.push(Piece::Quoted(String::new()));
        loop {
            match self.next() {
                None => return self.fail(Unreadable::Unclosed(quote)),
                Some(c) if plain(c) == quote && self.peek() != Some(quote) => break,
                Some(c) if plain(c) == quote => self.next().into_iter().for_each(|c| push_quoted(word, c)),
                Some(c) => self.quoted(c, quote == '"', word),
            }
        }
    }

    /// Takes `@'…'@` or `@"…"@`, if one is next.
    fn here_string(&mut self, word: &mut Word) -> bool {
        let Some(quote) = self.rest.strip_prefix('@').and_then(|rest| rest.chars().next()) else { return false };
        let opened = self.rest.strip_prefix("@'").or_else(|| self.rest.strip_prefix("@\""));
        let Some(rest) = opened.map(|rest| rest.trim_start_matches([' ', '\t', '\r'])) else { return false };
        if !rest.starts_with('\n') {
            return false;
        }
        let Some((body, after)) = rest.split_once(&format!("\n{quote}@")) else {
            self.fail(Unreadable::Unclosed(quote));
            return true;
        };
        self.rest = body.get(1..).unwrap_or_default().trim_end_matches('\r');
        word.push(Piece::Quoted(String::new()));
        while let Some(c) = self.next() {
            self.quoted(c, quote == '"', word);
        }
        self.rest = if self.flaw.is_none() { after } else { "" };
        true
    }

    fn quoted(&mut self, c: char, expands: bool, word: &mut Word) {
        match c {
            '$' if expands => self.dollar(word),
            '`' if expands => self.escape(word),
            _ => push_quoted(word, c),
        }
    }

    fn escape(&mut self, word: &mut Word) {
        let escaped = self.next().map(|c| match c {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            _ => c,
        });
        escaped.into_iter().for_each(|c| push_quoted(word, c));
    }

    fn dollar(&mut self, word: &mut Word) {
        if self.eat("(") {
            return word.push(Piece::Group(self.script(Some(')'), false)));
        }
        match if self.eat("?") { "?".to_owned() } else { self.variable_name() } {
            name if name.is_empty() => push_quoted(word, '$'),
            name => word.push(Piece::Variable(name)),
        }
    }

    fn variable_name(&mut self) -> String {
        if self.eat("{") {
            let name = self.take_while(|c| c != '}');
            self.next();
            return name.to_owned();
        }
        let name = self.take_while(is_name);
        let is_scoped = self.rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_name));
        if is_scoped && self.eat(":") { format!("{name}:{}", self.take_while(is_name)) } else { name.to_owned() }
    }
}

fn push_quoted(word: &mut Word, c: char) {
    match word.last_mut() {
        Some(Piece::Quoted(text)) => text.push(c),
        _ => word.push(Piece::Quoted(c.into())),
    }
}
