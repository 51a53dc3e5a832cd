//! A script into brush-parser's syntax tree.

use std::sync::Arc;

use brush_parser::{ParserOptions, SourcePosition, SourceSpan, ast};

use crate::lexer::{self, Token};
use crate::limits::{MAX_WORDS, Unreadable};
use crate::scope::split_name;

/// The lists of commands in `script`. If it is unreadable, those of its simple commands that can be made out.
pub fn parse(script: &str) -> (Vec<ast::CompoundList>, Option<Unreadable>) {
    let (tokens, lexed) = lexer::tokens(script);
    match lexed.and_then(|()| grammar(&tokens).ok_or(Unreadable::Syntax)) {
        Ok(lists) => (lists, None),
        Err(why) => (salvage(&tokens), Some(why)),
    }
}

/// The words of a script that needs no parser, such as `git status`. Most do not.
pub fn plain_words(script: &str) -> Option<Vec<String>> {
    let first = script.split(' ').find(|word| !word.is_empty())?;
    let plain = script.len() < MAX_WORDS
        && script.bytes().all(|b| b.is_ascii_alphanumeric() || b" -_./=:,+@%".contains(&b))
        && !first.contains('=')
        && !is_reserved(first);
    plain.then(|| script.split_ascii_whitespace().map(str::to_owned).collect())
}

fn is_reserved(word: &str) -> bool {
    lexer::is_keyword(word) || matches!(word, "for" | "select" | "case" | "in" | "function")
}

fn salvage(tokens: &[Token<'_>]) -> Vec<ast::CompoundList> {
    let commands = tokens.split(|token| matches!(token, Token::Operator(operator) if !operator.contains(['<', '>'])));
    let simple = commands.filter_map(|command| {
        let start = command.iter().position(|token| !matches!(token, Token::Word(word) if is_reserved(word)))?;
        grammar(command.get(start..)?)
    });
    simple.flatten().collect()
}

fn grammar(tokens: &[Token<'_>]) -> Option<Vec<ast::CompoundList>> {
    // The grammar uses positions only to see whether a number touches the `>` after it.
    let [zero, one] = [0, 1].map(|index| Arc::new(SourcePosition { index, line: 1, column: 1 }));
    let span = |end: &Arc<SourcePosition>| SourceSpan { start: Arc::clone(&zero), end: Arc::clone(end) };
    let convert = |(index, token): (usize, &Token<'_>)| match *token {
        Token::Operator(operator) => brush_parser::Token::Operator(operator.to_owned(), span(&one)),
        Token::Descriptor(number) => brush_parser::Token::Word(number.to_owned(), span(&zero)),
        Token::Word(word) => {
            let is_heredoc = matches!(tokens.get(index.wrapping_sub(2)), Some(Token::Operator("<<" | "<<-")));
            let word = if !is_heredoc && has_nested_subscript(word) { format!("''{word}") } else { word.to_owned() };
            brush_parser::Token::Word(word, span(&one))
        }
    };
    let tokens: Vec<_> = tokens.iter().enumerate().map(convert).collect();
    brush_parser::parse_tokens(&tokens, &ParserOptions::default()).ok().map(|program| program.complete_commands)
}

/// The grammar tries `a[b[c[…` as an assignment, in exponential time. Empty quotes in front keep it from trying.
fn has_nested_subscript(word: &str) -> bool {
    let (name, rest) = split_name(word);
    let subscript = rest.strip_prefix('[').filter(|_| !name.is_empty());
    subscript.is_some_and(|rest| !split_name(rest.trim_start_matches('$')).1.starts_with(']'))
}
