//! The paths in a Markdown text, and what the words around them make of each.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Before a path, these send the reader to it.
const SENDS: &str = "see read follow consult refer load documented described defined";
/// Before a path, these make it an example, or a file yet to be made.
const UNREAL: &str = "e.g eg example like such create creates creating write writes writing save saves saved generate \
    generates produce produces output outputs add adds put place new copy install installs store stored rename instead";
/// Anywhere in its sentence, these allow that it is not there.
const DOUBTS: &str = "if exists optional ignored gitignored untracked generated created will planned todo removed \
    deleted formerly installed upstream never don't not no";
const PLACEHOLDERS: &str = "foo bar baz your my xxx xx nnn nnnn yyyy name";
/// How much of the text on each side of a path is read for those words, in characters.
const CONTEXT: usize = 160;

/// A path in an instruction file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// As written, less any anchor or line number.
    pub path: String,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// It is a link or an `@` import, which must be exact.
    pub is_link: bool,
    /// The reader is sent to it, or it heads an entry of a list.
    pub is_offered: bool,
    /// It is an example, or the text knows that it may not exist.
    pub is_excused: bool,
}

/// The links, `@` imports and paths of a text, outside its code blocks.
pub fn find(markdown: &str) -> Vec<Pointer> {
    let (mut pointers, mut is_hidden, mut is_example) = (Vec::new(), false, false);
    for (event, span) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let source = markdown.get(span.clone()).unwrap_or_default();
        let mut add = |path: &str, span, is_link| {
            let pointer = in_context(markdown, path, span, is_link);
            pointers.push(Pointer { is_excused: pointer.is_excused || is_example, ..pointer });
        };
        match event {
            Event::Start(Tag::Heading { .. }) => is_example = has(source, "example template sample"),
            Event::Start(Tag::CodeBlock(_)) => is_hidden = true,
            Event::End(TagEnd::CodeBlock | TagEnd::Link) => is_hidden = false,
            Event::Start(Tag::Link { dest_url, link_type, .. }) => {
                is_hidden = true;
                let path = dest_url.split(['#', '?']).next().unwrap_or_default().replace("%20", " ");
                if link_type != pulldown_cmark::LinkType::Email && is_plain(&path.replace(' ', "")) {
                    add(&path, span, true);
                }
            }
            Event::Code(code) if !is_hidden => {
                let path = bare(&code);
                if is_path(path) {
                    add(path, span, false);
                }
            }
            Event::Text(_) if !is_hidden => {
                let mut at = span.start;
                for word in source.split_inclusive(char::is_whitespace) {
                    let path = bare(
                        word.trim_start_matches(['(', '"']).trim_end().trim_end_matches(['.', ',', ';', ':', ')', '"']),
                    );
                    if path.ends_with(".md") && is_path(path) {
                        add(path, at..at + word.trim_end().len(), word.starts_with('@'));
                    }
                    at += word.len();
                }
            }
            _ => {}
        }
    }
    pointers
}

/// Without `@`, an anchor or a line number.
fn bare(word: &str) -> &str {
    let path = word.split('#').next().unwrap_or(word);
    let path = path
        .split_once(':')
        .filter(|(_, line)| line.starts_with(|it: char| it.is_ascii_digit()))
        .map_or(path, |it| it.0);
    path.strip_prefix('@').filter(|path| path.ends_with(".md")).unwrap_or(path)
}

/// Not a URL, a pattern, a placeholder or a path from outside the project.
fn is_plain(path: &str) -> bool {
    let is_host = |(top, _): (&str, &str)| top.trim_start_matches('.').contains('.');
    path.chars().all(|it| it.is_alphanumeric() || "/._-".contains(it))
        && !path.is_empty()
        && !path.starts_with(['/', '-'])
        && !path.split_once('/').is_some_and(is_host)
        && !["path/to", "...", "Your", "Here.", "Name.", "Name/"].iter().any(|placeholder| path.contains(placeholder))
        && !has(&path.replace('.', " "), PLACEHOLDERS)
}

/// Whether a word is the plain path of a folder, of a file in one, or of a document. `openai/gpt-5.2` is none.
pub fn is_path(word: &str) -> bool {
    let is_extension = |it: &str| (1..=5).contains(&it.len()) && it.chars().all(|it| it.is_ascii_lowercase());
    let (stem, extension) = word.rsplit_once('.').unwrap_or_default();
    is_plain(word)
        && (word.ends_with('/')
            || !stem.is_empty() && (extension == "md" || stem.contains('/') && is_extension(extension)))
}

fn in_context(markdown: &str, path: &str, span: Range<usize>, is_link: bool) -> Pointer {
    let near =
        |chars: &mut dyn Iterator<Item = char>| chars.take(CONTEXT).take_while(|it| *it != '\n').collect::<String>();
    let line_before: String =
        near(&mut markdown.get(..span.start).unwrap_or_default().chars().rev()).chars().rev().collect();
    let line_before = line_before.replace("e.g.", "e.g");
    let line_after = near(&mut markdown.get(span.end..).unwrap_or_default().chars());
    let before = line_before.rsplit(". ").next().unwrap_or_default();
    let after = line_after.split(". ").next().unwrap_or_default();
    let heads_entry =
        !line_before.contains(char::is_alphabetic) && line_before.contains(['-', '*', '|']) && path.contains('/');
    let is_offered = heads_entry || has(before, SENDS);
    // Hosts' own folders, and dotfiles named in passing, are places to put things.
    let is_dotfile = path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let is_hosts_folder = path.starts_with('.') && !path.starts_with("./") && path.ends_with('/');
    let is_place = is_hosts_folder || !is_link && !is_offered && is_dotfile;
    let is_anothers = before.split_whitespace().next_back().is_some_and(|word| has(word, "its their"));
    let is_doubted = !is_link && (is_anothers || has(before, DOUBTS) || has(after, DOUBTS) || has(before, UNREAL));
    Pointer {
        path: path.to_owned(),
        span,
        is_link,
        is_offered,
        is_excused: is_doubted || is_place || path.contains(".local.") || is_link && has(before, "e.g example"),
    }
}

fn has(text: &str, list: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_alphanumeric() && !".'".contains(it));
    words.any(|word| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word.trim_end_matches('.'))))
}
