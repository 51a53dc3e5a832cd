//! Finds a project's instruction files, and the instructions in one.

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_core::one_line;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::words::Words;

const FILES: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules"];

/// Words that make an instruction of a line, wherever they stand.
const MODALS: &str =
    "never|always|must|should|shall|do not|don't|avoid|make sure|ensure|forbidden|prohibited|not allowed";
/// Words that make an instruction of a clause that they open.
const IMPERATIVES: &str = "add|ask|check|commit|confirm|create|document|favor|follow|handle|implement|include|keep|no|\
    only|please|prefer|preserve|put|read|remove|run|stop|treat|update|use|validate|verify|write";

/// A paragraph or list item of an instruction file.
#[derive(Debug, Default)]
pub(super) struct Instruction {
    pub number: usize,
    /// Its words, with code and links to files in backticks.
    pub text: String,
    /// The heading or line that introduces its list, as in "Never:".
    pub lead: String,
    /// Whether its file is about some of the project's files only.
    pub is_scoped: bool,
}

/// The instruction files of the project at `root`.
pub(super) fn files(root: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = FILES.iter().filter_map(|file| in_any_case(&root.join(file))).collect();
    let cursor = walkdir::WalkDir::new(root.join(".cursor/rules")).sort_by_file_name().into_iter().flatten();
    let is_rule = |path: &PathBuf| path.extension().is_some_and(|end| end == "mdc" || end == "md");
    files.extend(cursor.map(walkdir::DirEntry::into_path).filter(is_rule));
    files
}

fn in_any_case(path: &Path) -> Option<PathBuf> {
    let (name, entries) = (path.file_name()?, fs::read_dir(path.parent()?).ok()?.flatten());
    entries
        .filter(|entry| entry.file_name().eq_ignore_ascii_case(name))
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .min()
}

/// The paragraphs and list items of `text`. Headings, tables, code blocks and comments hold none.
pub(super) fn lines(text: &str) -> Vec<Instruction> {
    let text = &text.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
    let starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut reader = Reader::default();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        reader.take(event, starts.partition_point(|end| *end < range.start) + 1);
    }
    reader.lines
}

#[derive(Default)]
struct Reader {
    lines: Vec<Instruction>,
    open: Instruction,
    /// What would introduce a list that began now.
    last: String,
    /// What introduces each list that is open.
    leads: Vec<String>,
    /// Where the text of the open link starts, if it leads to a file, and that file.
    link: Option<(usize, String)>,
    is_scoped: bool,
}

impl Reader {
    fn take(&mut self, event: Event, number: usize) {
        if self.open.text.is_empty() {
            self.open.number = number;
        }
        match event {
            Event::Text(words) => {
                // Plain text has one instruction a line, and no blank line between.
                let is_new =
                    words.starts_with(char::is_uppercase) && self.open.text.ends_with('\n') && self.leads.is_empty();
                if is_new
                    && !self.open.text.trim_end().ends_with([':', ','])
                    && is_instruction(words.split('.').next().unwrap_or_default())
                {
                    self.close();
                    self.open.number = number;
                }
                self.open.text.push_str(&words);
            }
            Event::Code(code) => self.open.text.push_str(&format!("`{}`", code.replace('`', "'"))),
            Event::SoftBreak | Event::HardBreak => self.open.text.push('\n'),
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains([':', '#']) => {
                self.link = Some((self.open.text.len(), dest_url.trim_start_matches("./").to_owned()));
            }
            Event::End(TagEnd::Link) => {
                if let Some((start, file)) = self.link.take() {
                    self.open.text.truncate(start);
                    self.open.text.push_str(&format!("`{file}`"));
                }
            }
            Event::Start(Tag::List(_)) => {
                self.close();
                self.leads.push(std::mem::take(&mut self.last));
            }
            Event::End(TagEnd::List(_)) => {
                self.leads.pop();
                self.last.clear();
            }
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item) => self.close(),
            Event::End(TagEnd::Heading(_)) => self.last = one_line(&std::mem::take(&mut self.open).text, 200),
            Event::End(TagEnd::MetadataBlock(_)) => self.is_scoped |= is_scoped(&std::mem::take(&mut self.open).text),
            Event::End(TagEnd::CodeBlock | TagEnd::Table) => (self.open, self.last) = Default::default(),
            _ => {}
        }
    }

    fn close(&mut self) {
        let Instruction { number, text, .. } = std::mem::take(&mut self.open);
        let text = one_line(&text, text.len() + 1);
        if !text.is_empty() {
            self.last = if text.ends_with(':') || text.len() < 40 { one_line(&text, 200) } else { String::new() };
            let lead = self.leads.last().cloned().unwrap_or_default();
            self.lines.push(Instruction { number, text, lead, is_scoped: self.is_scoped });
        }
    }
}

/// Whether this front matter ties its file to some paths.
fn is_scoped(front_matter: &str) -> bool {
    let value =
        |key: &str| front_matter.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches([':', ' ', '\r'])));
    let is_narrow = |globs: &str| globs.contains(char::is_alphanumeric);
    value("alwaysApply") != Some("true")
        && (["globs", "applyTo"].into_iter().filter_map(value).any(is_narrow) || value("paths").is_some())
}

/// Whether `text` tells its reader to do something, or not to.
pub(super) fn is_instruction(text: &str) -> bool {
    let tokens = Words::split(text);
    let words = Words(&tokens);
    words.has(MODALS) || words.after_each(".|:|,|;").any(|mut clause| clause.eat(IMPERATIVES) && !clause.eat(":"))
}
