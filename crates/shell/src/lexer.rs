//! Splits a script into tokens, in linear time and within the nesting limit.
//!
//! brush-parser's own tokenizer recurses without bound and garbles `cat <<EOF > ${dir}/file`, and its grammar
//! backtracks exponentially in `((…))`, `[[…]]` and `<(…)`. So those three reach the grammar as plain words.

use crate::limits::{MAX_NESTING, MAX_WORDS, Unreadable};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// The `2` of `2>`.
    Descriptor(&'a str),
    Operator(&'static str),
}

/// Longest first.
const OPERATORS: [&str; 24] = [
    "\n", "<<<", "<<-", "&>>", ";;&", "&&", "||", ";;", ";&", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", "&", "|",
    ";", "<", ">", "(", ")",
];

/// The tokens of `text`, as far as they could be read.
pub fn tokens(text: &str) -> (Vec<Token<'_>>, Result<(), Unreadable>) {
    let mut tokens = Vec::new();
    let outcome = Lexer { text, ..Lexer::default() }.commands(&mut tokens, false);
    (tokens, outcome)
}

/// Splits off the quotation or substitution that `text` starts with.
pub fn split_piece(text: &str) -> Result<(&str, &str), Unreadable> {
    let mut lexer = Lexer { text, ..Lexer::default() };
    lexer.piece()?;
    Ok((lexer.since(0), lexer.rest()))
}

/// Whether a command may follow this word directly, when it stands where a command could.
pub fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "then" | "elif" | "else" | "fi" | "while" | "until" | "do" | "done" | "esac")
        || matches!(word, "{" | "}" | "!" | "time" | "coproc")
}

fn closer_of(keyword: &str) -> Option<&'static str> {
    match keyword {
        "if" => Some("fi"),
        "for" | "select" | "while" | "until" => Some("done"),
        "case" => Some("esac"),
        "{" => Some("}"),
        _ => None,
    }
}

/// The grammar may read the body of a `case` twice, so fewer of them may nest.
fn weight(closer: &str) -> usize {
    if closer == "esac" { 6 } else { 1 }
}

#[derive(Default)]
struct Lexer<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// How often a `((` had to be read again as two subshells.
    rereads: usize,
}

/// A here-document whose body starts on the next line.
struct Heredoc<'a> {
    tag: &'a str,
    indented: bool,
    /// Where among the tokens its body goes.
    slot: usize,
}

impl<'a> Lexer<'a> {
    fn ahead(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at.min(self.text.len())).unwrap_or_default()
    }

    fn descend(&mut self, levels: usize) -> Result<(), Unreadable> {
        self.depth += levels;
        if self.depth > MAX_NESTING { Err(Unreadable::TooDeep) } else { Ok(()) }
    }

    /// Reads to the end of the text or, inside a substitution, past its `)`.
    fn commands(&mut self, tokens: &mut Vec<Token<'a>>, substitution: bool) -> Result<(), Unreadable> {
        let mut open: Vec<&str> = Vec::new();
        let mut heredocs = Vec::new();
        let mut at_command = true;
        while self.skip_blanks() {
            if tokens.len() > MAX_WORDS {
                return Err(Unreadable::TooManyWords);
            }
            let after = |word| tokens.last() == Some(&Token::Word(word));
            let names_function = after("function");
            if (at_command || after("for")) && self.arithmetic(tokens)? {
                at_command = true;
            } else if let Some(operator) = self.operator() {
                match (operator, open.last().copied()) {
                    ("(", _) => {
                        self.descend(1)?;
                        open.push(")");
                        if tokens.last() == Some(&Token::Operator("(")) {
                            tokens.push(Token::Operator("\n")); // or the grammar takes it for arithmetic
                        }
                    }
                    (")", Some(")")) => self.depth -= open.pop().map_or(0, weight),
                    (")", None) if substitution => return Ok(()),
                    ("\n", _) => {
                        heredocs.drain(..).for_each(|heredoc| self.heredoc_body(&heredoc, tokens, substitution))
                    }
                    _ => {}
                }
                tokens.push(Token::Operator(operator));
                at_command = !operator.contains(['<', '>']);
                if matches!(operator, "<<" | "<<-") && self.skip_blanks() {
                    let tag = self.word(false)?;
                    heredocs.push(Heredoc { tag, indented: operator == "<<-", slot: tokens.len() + 1 });
                    tokens.extend([tag, "", tag].map(Token::Word));
                }
            } else {
                let word = self.word(at_command)?;
                let next = self.ahead().first();
                if let Some(closer) = closer_of(word).filter(|_| at_command && !matches!(next, Some(b')' | b'|'))) {
                    self.descend(weight(closer))?;
                    open.push(closer);
                } else if at_command && open.last() == Some(&word) {
                    self.depth -= open.pop().map_or(0, weight);
                }
                match word {
                    "[[" if at_command => self.test(tokens)?,
                    "select" if at_command => tokens.push(Token::Word("for")),
                    "coproc" if at_command => tokens.push(Token::Word("!")), // its status proves nothing either
                    _ if matches!(next, Some(b'<' | b'>'))
                        && word.bytes().all(|b| b.is_ascii_digit())
                        && word.len() < 5 =>
                    {
                        tokens.push(Token::Descriptor(word));
                    }
                    _ => tokens.push(Token::Word(word)),
                }
                at_command = names_function || (at_command && is_keyword(word));
            }
        }
        if substitution { Err(Unreadable::Unclosed(')')) } else { Ok(()) }
    }

    /// Skips blanks and comments. False at the end of the text.
    fn skip_blanks(&mut self) -> bool {
        loop {
            self.at += match self.ahead() {
                [] => return false,
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'#', ..] => self.rest().find('\n').unwrap_or(self.ahead().len()),
                _ => return true,
            };
        }
    }

    fn operator(&mut self) -> Option<&'static str> {
        let ahead = self.ahead();
        if ahead.first()?.is_ascii_alphanumeric() || matches!(ahead, [b'<' | b'>', b'(', ..]) {
            return None;
        }
        let operator = OPERATORS.into_iter().find(|operator| ahead.starts_with(operator.as_bytes()))?;
        self.at += operator.len();
        Some(operator)
    }

    /// Reads `((…))` as one word, unless it turns out to be two subshells.
    fn arithmetic(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<bool, Unreadable> {
        let start = self.at;
        if !self.ahead().starts_with(b"((") {
            return Ok(false);
        }
        self.enclosed(2, b')')?;
        if self.ahead().starts_with(b")") {
            self.at += 1;
            tokens.push(Token::Word(self.since(start)));
            return Ok(true);
        }
        self.at = start;
        self.rereads += 1;
        if self.rereads > MAX_NESTING { Err(Unreadable::TooDeep) } else { Ok(false) }
    }

    /// Reads the rest of `[[ … ]]` as a `test` command.
    fn test(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<(), Unreadable> {
        tokens.push(Token::Word("test"));
        while self.skip_blanks() {
            if self.operator().is_none() {
                match self.word(false)? {
                    "]]" => return Ok(()),
                    word => tokens.push(Token::Word(word)),
                }
            }
        }
        Err(Unreadable::Unclosed(']'))
    }

    /// As in Bash, a body with no closing tag runs to the end of the text.
    fn heredoc_body(&mut self, heredoc: &Heredoc<'a>, tokens: &mut [Token<'a>], substitution: bool) {
        let tag = heredoc.tag.replace(['\'', '"', '\\'], "");
        let start = self.at;
        let mut closing = 0;
        for line in self.rest().split_inclusive('\n') {
            let bare = if heredoc.indented { line.trim_start_matches('\t') } else { line };
            match bare.strip_prefix(&tag) {
                Some("" | "\n" | "\r\n") => closing = line.len(),
                Some(after) if substitution && after.starts_with(')') => closing = line.len() - after.len(),
                _ => {
                    self.at += line.len();
                    continue;
                }
            }
            break;
        }
        if let Some(slot) = tokens.get_mut(heredoc.slot) {
            *slot = Token::Word(self.since(start));
        }
        self.at += closing;
    }

    fn word(&mut self, at_command: bool) -> Result<&'a str, Unreadable> {
        let start = self.at;
        loop {
            match self.ahead() {
                [b'<' | b'>', b'(', ..] => self.piece()?,
                [b'?' | b'*' | b'+' | b'@' | b'!', b'(', ..] if !at_command => self.enclosed(2, b')')?,
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b'&' | b'|' | b';' | b'<' | b'>' | b'(' | b')', ..] => {
                    return Ok(self.since(start));
                }
                _ => self.piece()?,
            }
        }
    }

    /// Skips one byte, escape, quotation or substitution.
    fn piece(&mut self) -> Result<(), Unreadable> {
        match self.ahead() {
            [b'\\', ..] => self.at += 2,
            [b'\'', rest @ ..] => {
                self.at += 2 + rest.iter().position(|&b| b == b'\'').ok_or(Unreadable::Unclosed('\''))?
            }
            [b'$', b'\'', ..] => self.enclosed(2, b'\'')?,
            [quote @ (b'"' | b'`'), ..] => self.enclosed(1, *quote)?,
            [b'$', b'{', ..] => self.enclosed(2, b'}')?,
            [b'$', b'(', b'(', ..] => self.enclosed(2, b')')?,
            [b'$' | b'<' | b'>', b'(', ..] => {
                self.at += 2;
                self.descend(1)?;
                self.commands(&mut Vec::new(), true)?;
                self.depth -= 1;
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    /// Skips an opener of `width` bytes and everything up to and including its `closer`.
    fn enclosed(&mut self, width: usize, closer: u8) -> Result<(), Unreadable> {
        self.at += width;
        self.descend(1)?;
        loop {
            match (closer, self.ahead()) {
                (_, []) => return Err(Unreadable::Unclosed(closer.into())),
                (_, [byte, ..]) if *byte == closer => break,
                (b')', [b'(', ..]) => self.enclosed(1, b')')?,
                (_, [b'\\', ..]) | (b')' | b'}', _) | (b'"', [b'`', ..] | [b'$', b'(' | b'{', ..]) => self.piece()?,
                _ => self.at += 1,
            }
        }
        self.at += 1;
        self.depth -= 1;
        Ok(())
    }
}
