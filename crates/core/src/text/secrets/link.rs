//! The ways from a label to its value: a sign, a tag, a neighbouring field, an argument, a space or a few words.

use super::label::{Kind, Label, Mention};
use super::value::{self, Look};
use super::{REACH, Secret, from, is_among, is_in_name, last_line, leading, trailing, up_to};
use crate::text::scan;

/// The signs that assign, each before any shorter one that it starts with.
const SIGNS: &[&str] = &[":=", ":-", "=>", "?=", "||=", "??=", "<-", "->", "=", ":", "：", "%3D"];
/// The fields and options that hold the value, where a label is the name in a pair.
const HOLDERS: &[&str] =
    &["value", "default", "defaultvalue", "parametervalue", "body", "b", "secret-string", "string"];
/// The words that lead from a label to its value in a sentence.
const VERBS: &[&str] = &["is", "are", "was", "to", "be", "by", "as", "now"];
/// How many words may come between.
const MOST_WORDS: usize = 6;

/// The secret that a label leads to.
pub(super) fn follow<'t>(mention: &Mention<'t>) -> Option<Secret<'t>> {
    let Mention { before, name, after, label } = *mention;
    let is_stand_in = before.ends_with('[') && name == "secret";
    // Test runners print it before each test's name.
    if is_stand_in || name == "PASS" && !after.starts_with('=') {
        return None;
    }
    if let Some(rest) = after.strip_prefix("'s ").or_else(|| after.strip_prefix("’s ")) {
        return by_look(label, value::word(rest)?);
    }
    let rest = after.trim_start_matches(['"', '\'', '`', '\\', ']', '*', '?', '[']);
    if let Some(rest) =
        rest.strip_prefix('>').or_else(|| before.ends_with('<').then(|| Some(rest.split_once('>')?.1))?)
    {
        return in_element(mention, rest).or_else(|| in_pair(mention));
    }
    let spaced = skip_blanks(rest);
    if let Some(compared) = ["===", "==", "!==", "!="].iter().find_map(|sign| spaced.strip_prefix(sign)) {
        return by_look(label, value::quoted(skip_blanks(compared))?.0);
    }
    if let Some(rest) = after_sign(spaced) {
        let is_file = before.ends_with('/') && !before.ends_with(" /") && spaced.starts_with(':');
        return if is_file { None } else { assigned(mention, rest) };
    }
    let is_spaced = spaced.len() < rest.len();
    as_argument(mention, spaced)
        .or_else(|| in_pair(mention))
        .or_else(|| is_spaced.then(|| after_space(mention, spaced))?)
        .or_else(|| on_next_line(label, rest, false).filter(|_| last_line(before).trim().is_empty()))
        .or_else(|| piped(mention))
}

fn skip_blanks(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '\t', '\u{a0}']);
    text.strip_prefix("\\t").unwrap_or(text)
}

fn after_sign(text: &str) -> Option<&str> {
    let rest = SIGNS.iter().find_map(|sign| text.strip_prefix(sign)).filter(|_| !text.starts_with("::"))?;
    Some(rest.strip_prefix("** ").unwrap_or(rest))
}

/// `value` as a secret, where the way to it proves too little by itself.
fn by_look(label: Label, value: &str) -> Option<Secret<'_>> {
    let value = Some(value).filter(|value| value.len() >= 3).and_then(value::literal)?;
    let is_name = value.contains('_') && value::is_constant(value);
    label.secret(value, label.needs.max(Look::Odd)).filter(|_| !is_name)
}

/// The value in `rest`, which follows a label and a sign.
fn assigned<'t>(mention: &Mention<'t>, rest: &'t str) -> Option<Secret<'t>> {
    let (label, text) = (mention.label, skip_blanks(rest));
    let is_tight = mention.after.starts_with('=');
    if is_tight && text.len() < rest.len() && value::is_constant(mention.name) {
        return by_look(label, value::word(text)?);
    }
    // Nothing but a secret is set by `?key=`, or by `Pwd=` in a connection string.
    let is_query = mention.before.ends_with(['?', '&']) && is_among(mention.name, &["key", "sig", "signature"]);
    let is_short_name =
        is_among(mention.name, &["pwd", "pass"]) && !text.starts_with(['/', '~']) && !text.contains(":\\");
    let needs = if is_tight && (is_query || is_short_name) { Look::Plain } else { label.needs };
    if let Some((inside, _)) = value::quoted(text) {
        // A prompt such as `input("Password: ")` ends where a value would start.
        let closes = inside.starts_with([')', ',', ' ', ';']) && mention.after.starts_with([':', '=']);
        return label.secret(value::literal(inside).filter(|_| !closes)?, needs);
    }
    if let Some((list, _)) =
        text.strip_prefix('[').filter(|_| label.kind == Kind::Codes).and_then(|it| it.split_once(']'))
    {
        return label.secret(list, needs).filter(|_| !list.starts_with("secret") && !list.starts_with("[secret"));
    }
    let word = value::bare(text);
    if matches!(word, "" | "|" | "|-" | ">" | ">-") {
        return in_pair(mention).or_else(|| on_next_line(label, from(text, word.len()), !word.is_empty()));
    }
    let is_typed = || after_sign(skip_blanks(from(text, word.len()))).is_some() && value::is_word(word);
    // A program puts its literals in quotes.
    let is_declared = ["self.", "this."].iter().any(|owner| mention.name.starts_with(owner))
        || ["let ", "const ", "var "].iter().any(|keyword| mention.before.ends_with(keyword));
    let is_variable = is_declared && Look::of(word) == Look::Plain;
    if !word.starts_with("${") && (value::is_code(word, from(text, word.len())) || is_variable || is_typed()) {
        return in_code(label, text).or_else(|| word.starts_with('{').then(|| in_pair(mention))?);
    }
    let heads_line = !last_line(mention.before).contains(|c: char| c.is_alphanumeric()) && !is_tight;
    let is_phrase = matches!(label.kind, Kind::Header | Kind::Codes)
        || label.kind == Kind::Password && heads_line && needs == Look::Plain;
    value::literal(word)?;
    label.secret(value::literal(if is_phrase { phrase(text) } else { word })?, needs)
}

/// The rest of a line, up to a quote, a comment or another command.
fn phrase(text: &str) -> &str {
    let line = leading(text, |c| !matches!(c, '\r' | '\n' | '"' | '\'' | '`')).0;
    let ends = |&(at, c): &(usize, char)| match c {
        ';' => !leading(from(line, at + 1).trim_start(), |c| is_in_name(c) || c == '.').1.starts_with('='),
        '#' | '&' | '|' => up_to(line, at).ends_with(' '),
        _ => from(line, at).starts_with("\\n"),
    };
    up_to(line, line.char_indices().find(ends).map_or(line.len(), |(at, _)| at)).trim_end_matches([' ', ',', '\\'])
}

/// The value on the line after its label. In a YAML block it may be any word.
fn on_next_line<'t>(label: Label, rest: &'t str, is_block: bool) -> Option<Secret<'t>> {
    let line = rest.trim_start_matches([' ', '\r']).strip_prefix('\n')?.trim_start_matches([' ', '\t', '-']);
    if is_block {
        return label.secret(value::literal(phrase(line))?, label.needs);
    }
    let word = value::word(line).filter(|word| !word.trim_end_matches('=').contains([':', '=']))?;
    by_look(label, word).filter(|_| !line.lines().next().is_some_and(|line| line.trim_end().contains(' ')))
}

/// The literal in the expression at the start of `text`: after a type, as a default, or in a wrapper.
fn in_code(label: Label, text: &str) -> Option<Secret<'_>> {
    let (mut rest, mut depth) = (text, 0);
    while text.len() - rest.len() < REACH {
        let (code, next) = leading(rest, |c| !"\"'`()[]{},;\n".contains(c));
        rest = from(next, 1);
        match next.chars().next()? {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | '\n' if depth > 0 && !text.starts_with('{') => {}
            '"' | '\'' | '`' => {
                let (inside, after) = value::quoted(next)?;
                let code = code.trim_end();
                let is_given = depth == 0 && ["=", "||", "??", " or"].iter().any(|sign| code.ends_with(sign));
                let is_default = depth == 1 && after.starts_with(')') && (code.is_empty() || code == " default=");
                let is_default = is_default && up_to(text, text.len() - next.len()).contains(',');
                let found = if is_given || is_default && label.kind == Kind::Password && text.contains("env") {
                    value::literal(inside).and_then(|value| label.secret(value, label.needs))
                } else {
                    by_look(label, inside)
                };
                if found.is_some() {
                    return found;
                }
                rest = after;
            }
            _ => return None,
        }
    }
    None
}

/// The text of an element that the label names: `<password>…</password>` or `<entry key="password">…</entry>`.
fn in_element<'t>(mention: &Mention<'t>, rest: &'t str) -> Option<Secret<'t>> {
    let rest = rest.trim_start();
    let (text, end) = match rest.strip_prefix("<![CDATA[") {
        Some(data) => data.split_once("]]>")?,
        None => leading(rest, |c| c != '<'),
    };
    let is_element = !mention.before.ends_with('/') && end.starts_with("</") && !text.trim_end().contains('\n');
    let is_tag = trailing(mention.before, |c| is_in_name(c) || c == ':').0.ends_with('<');
    let text = value::literal(text.trim_end()).filter(|_| is_element)?;
    if is_tag { mention.label.secret(text, mention.label.needs) } else { by_look(mention.label, text) }
}

/// The argument after the label, or of it: `define('PASSWORD', '…')` and `setPassword("…")`.
fn as_argument<'t>(mention: &Mention<'t>, rest: &'t str) -> Option<Secret<'t>> {
    let Mention { before, name, label, .. } = *mention;
    let arguments = rest.strip_prefix([',', '('])?;
    let Some((inside, others)) = value::quoted(arguments.trim_start()) else {
        // The next cell of a row.
        return by_look(label, value::bare(arguments).split(',').next()?).filter(|_| rest.starts_with(','));
    };
    let is_defined = before.trim_end_matches(['"', '\'']).trim_end().ends_with('(') && value::is_constant(name);
    let is_set = rest.starts_with('(') && name.rsplit('.').next().is_some_and(|method| method.starts_with("set"));
    if is_set || is_defined && !value::is_constant(inside) {
        return label.secret(value::literal(inside)?, label.needs);
    }
    by_look(label, inside).or_else(|| by_look(label, value::quoted(others.strip_prefix(',')?.trim_start())?.0))
}

/// The value of a pair whose name is the label, in any syntax that has one of the [`HOLDERS`].
fn in_pair<'t>(mention: &Mention<'t>) -> Option<Secret<'t>> {
    let Mention { before, after, label, .. } = *mention;
    let (line, gap) = trailing(from(before, before.len().saturating_sub(REACH)), |c| !is_in_name(c));
    let field = if gap.contains('\n') { "" } else { trailing(line, char::is_alphabetic).1 };
    let is_named = is_among(field, &["name", "key", "parameterkey", "variable", "set", "type"]);
    let ends_pair = |rest: &str| ["}", "/>", "\n\n", "\n- ", " - "].iter().any(|end| rest.starts_with(end));
    let held = |text: &'t str, at: usize| {
        let (word, rest) = leading(from(text, at), is_in_name);
        let is_option = word.starts_with('-');
        let rest = skip_blanks(rest.trim_start_matches(['"', '\'', '\\']));
        let rest = is_among(word.trim_start_matches('-'), HOLDERS).then_some(rest)?;
        let rest = after_sign(rest).or(rest.strip_prefix('>')).or(is_option.then_some(rest))?;
        let value = value::word(skip_blanks(rest))?;
        if is_named { label.secret(value, label.needs) } else { by_look(label, value) }
    };
    let ahead = holders_in(up_to(after, REACH + 20)).take_while(|&at| at < REACH);
    let found = ahead.filter_map(|at| Some((at, held(after, at)?))).next().filter(|&(holder, _)| {
        let names_another = |at| {
            starts_word(after, at)
                && leading(from(after, at), is_in_name).0 == field
                && !up_to(after, at).ends_with('/')
        };
        !(0..=holder).any(|at| ends_pair(from(after, at)) || is_named && names_another(at))
    });
    found.map(|(_, secret)| secret).or_else(|| {
        let pair = is_named.then(|| trailing(last_line(before), |c| !matches!(c, '{' | '<')).1)?;
        holders_in(pair).find_map(|at| held(pair, at))
    })
}

/// Where the words start that may be among the [`HOLDERS`].
fn holders_in(text: &str) -> impl Iterator<Item = usize> {
    scan::initials(text.as_bytes(), *b"-bdpsv").filter(|&at| starts_word(text, at))
}

fn starts_word(text: &str, at: usize) -> bool {
    let before = up_to(text, at);
    !before.ends_with(is_in_name) || before.ends_with("\\n")
}

/// The value after a label and a space: of an option, of a directive, in a table or in a sentence.
fn after_space<'t>(mention: &Mention<'t>, rest: &'t str) -> Option<Secret<'t>> {
    let Mention { before, name, label, .. } = *mention;
    if before.ends_with('/') {
        return None;
    }
    let rest = rest.strip_prefix('|').map_or(rest, skip_blanks);
    let (is_quoted, next) = (value::quoted(rest).is_some(), value::word(rest));
    let mut words_before = last_line(before).split_ascii_whitespace().rev();
    let is_set = match [words_before.next(), words_before.next()] {
        _ if name.starts_with('-') => !name.starts_with("--no-"),
        [_, Some("login")] | [Some("ENV" | "#define" | "setenv" | "setx"), None] => true,
        // A directive has a name that is no English word, and one value.
        [None, _] => !is_english(name) && rest.lines().next().is_some_and(|line| Some(line.trim_end()) == next),
        _ => is_quoted && label.kind == Kind::Password && value::is_constant(name),
    };
    match next {
        Some(next) if next.starts_with('-') && next.len() > 1 => None,
        // A usage line.
        Some(next) if next.eq_ignore_ascii_case(name.trim_start_matches('-')) && value::is_constant(next) => None,
        Some(next) if is_set => label.secret(next, label.needs),
        _ => next.and_then(|next| by_look(label, next)).or_else(|| in_sentence(mention, rest)),
    }
}

fn is_english(name: &str) -> bool {
    is_among(
        name,
        &["password", "passphrase", "secret", "token", "credential", "credentials", "authorization", "cookie"],
    )
}

/// The value after a verb or a sign, a few words on: `the password for staging is …`, `password string = "…"`.
fn in_sentence<'t>(mention: &Mention<'t>, mut rest: &'t str) -> Option<Secret<'t>> {
    for _ in 0..MOST_WORDS {
        let (word, after) = leading(rest, |c| !c.is_whitespace());
        rest = skip_blanks(after);
        if word.is_empty() || word.ends_with(['.', ';', '?']) || word.starts_with(['|', '&']) {
            return None;
        }
        if word == "from"
            && let Some(both) = old_and_new(mention.label, rest)
        {
            return Some(both);
        }
        // A digit says how a router has encrypted its password.
        if is_among(word, VERBS) || word.ends_with([':', '=']) || matches!(word, "-" | "0" | "5" | "7") {
            let Some(value) = value::word(rest.trim_start_matches("**")) else { continue };
            // SQL's `IDENTIFIED BY '…'`.
            if is_among(mention.name, &["identified"]) && rest.starts_with('\'') {
                return Some(value.into());
            }
            if let Some(secret) = by_look(mention.label, value.trim_end_matches("**")) {
                return Some(secret);
            }
        }
    }
    None
}

/// Both values of a change, in the `text` after `password from`.
fn old_and_new(label: Label, text: &str) -> Option<Secret<'_>> {
    let (old, rest) = leading(text, |c| !c.is_whitespace());
    by_look(label, value::word(old)?)?;
    let new = rest.strip_prefix(" to ").map_or(0, |new| " to ".len() + leading(new, |c| !c.is_whitespace()).0.len());
    Some(up_to(text, old.len() + new).into())
}

/// What `echo` hands to a command that has the label: `echo … | docker login --password-stdin`.
fn piped<'t>(mention: &Mention<'t>) -> Option<Secret<'t>> {
    let line = last_line(mention.before);
    let source = up_to(line, memchr::memrchr(b'|', line.as_bytes())?);
    by_look(mention.label, super::places::echoed(source)?)
}
