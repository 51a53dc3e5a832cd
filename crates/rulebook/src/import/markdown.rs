//! Finds the instructions in a Markdown file, each with what stands above it.

use checkrein_core::one_line;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::instructions::{Form, Instruction, is_order};
use super::words::{Words, sentences};

const SHELLS: [&str; 7] = ["", "sh", "bash", "shell", "zsh", "console", "text"];
/// The most that is kept of a lead.
const LEAD_WIDTH: usize = 300;

/// The pieces of `text` that may be instructions. Comments and blocks of other code are none.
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
    /// The text that is being read, and the number of its first line.
    open: String,
    number: usize,
    /// The headings of the open sections, the outermost first.
    sections: Vec<(HeadingLevel, String)>,
    /// What would introduce a list, a table or a block that began now, the nearest first.
    above: Vec<String>,
    /// What introduces each list that is open.
    lists: Vec<Vec<String>>,
    /// The titles of the open table's columns, and the cells of its open row.
    titles: Vec<String>,
    row: Vec<String>,
    /// Where the text of the open link starts, if it leads to a file, and that file.
    link: Option<(usize, String)>,
    is_in_shell: bool,
    is_scoped: bool,
}

impl Reader {
    fn take(&mut self, event: Event, number: usize) {
        if self.open.is_empty() {
            self.number = number;
        }
        match event {
            Event::Text(words) => {
                // Plain text has one instruction a line, and no blank line between.
                let is_new =
                    words.starts_with(char::is_uppercase) && self.open.ends_with('\n') && self.lists.is_empty();
                let goes_on = self.is_in_shell || self.open.trim_end().ends_with([':', ',']);
                if is_new && !goes_on && is_order(words.split('.').next().unwrap_or_default()) {
                    self.close();
                    self.number = number;
                }
                self.open.push_str(&words);
            }
            Event::Code(code) => self.open.push_str(&format!("`{}`", code.replace('`', "'"))),
            Event::SoftBreak | Event::HardBreak => self.open.push('\n'),
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains([':', '#']) => {
                self.link = Some((self.open.len(), dest_url.trim_start_matches("./").to_owned()));
            }
            Event::End(TagEnd::Link) => {
                if let Some((start, file)) = self.link.take() {
                    self.open.truncate(start);
                    self.open.push_str(&format!("`{file}`"));
                }
            }
            Event::Start(Tag::List(_)) => {
                self.close();
                self.lists.push(std::mem::take(&mut self.above));
            }
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
                self.above.clear();
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                self.close();
                self.is_in_shell = matches!(kind, CodeBlockKind::Fenced(name) if SHELLS.contains(&&*name));
            }
            Event::Start(Tag::Table(_) | Tag::Heading { .. }) | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                self.close()
            }
            Event::End(TagEnd::Heading(level)) => self.close_heading(level),
            Event::End(TagEnd::MetadataBlock(_)) => self.is_scoped |= is_scoped(&std::mem::take(&mut self.open)),
            Event::End(TagEnd::CodeBlock) => self.close_block(),
            Event::End(TagEnd::TableCell) => self.row.push(one_line(&std::mem::take(&mut self.open), usize::MAX)),
            Event::End(TagEnd::TableHead) => self.titles = std::mem::take(&mut self.row),
            Event::End(TagEnd::TableRow) => self.close_row(),
            Event::End(TagEnd::Table) => self.above.clear(),
            _ => {}
        }
    }

    fn add(&mut self, form: Form, text: String, leads: Vec<String>) -> Option<&mut Instruction> {
        let (number, headings, is_scoped) = (self.number, self.headings(), self.is_scoped);
        self.lines.push(Instruction { number, text, form, leads, headings, beside: Vec::new(), is_scoped });
        self.lines.last_mut()
    }

    fn headings(&self) -> Vec<String> {
        self.sections.iter().rev().map(|(_, heading)| heading.clone()).collect()
    }

    fn close_heading(&mut self, level: HeadingLevel) {
        let text = one_line(&std::mem::take(&mut self.open), LEAD_WIDTH);
        // The file's title says nothing of its sections.
        self.sections.retain(|(outer, _)| *outer < level && *outer != HeadingLevel::H1);
        self.add(Form::Heading, text.clone(), Vec::new());
        self.sections.push((level, text));
        self.above = self.headings();
    }

    /// Ends a paragraph or an item.
    fn close(&mut self) {
        let text = one_line(&std::mem::take(&mut self.open), usize::MAX);
        let Some(last) = sentences(&text).last().map(|last| one_line(last, LEAD_WIDTH)) else { return };
        let (leads, headings) = (self.lists.last().cloned(), self.headings());
        // "Both must pass" speaks of the block above it.
        if let Some(first) = sentences(&text).first().filter(|first| points_back(first)) {
            let block = self.lines.iter_mut().rev().take_while(|line| line.form == Form::Command);
            block.for_each(|line| line.leads.push(one_line(first, LEAD_WIDTH)));
        }
        // Prose that does not point ahead leaves a list to its heading.
        let points_ahead = leads.is_some() || text.ends_with(':') || text.len() < 40 || last.contains("following");
        let form = if leads.is_some() { Form::Item } else { Form::Paragraph };
        let outer = leads.or_else(|| self.above.ends_with(&headings).then_some(headings)).unwrap_or_default();
        self.above = points_ahead.then_some(last).into_iter().chain(outer.clone()).take(6).collect();
        self.add(form, text, outer);
    }

    /// Ends a code block. A comment on a line of its own leads the commands under it.
    fn close_block(&mut self) {
        let (block, above) = (std::mem::take(&mut self.open), std::mem::take(&mut self.above));
        if !std::mem::take(&mut self.is_in_shell) {
            return;
        }
        let (introduction, mut comment, mut commands) = (self.lines.len().checked_sub(1), None, Vec::new());
        let (first, mut is_continued) = (self.number, false);
        for (nth, line) in block.lines().map(|line| one_line(line, LEAD_WIDTH).replace('`', "'")).enumerate() {
            let is_part = std::mem::replace(&mut is_continued, line.ends_with('\\')) || is_continued;
            if let Some(words) = line.strip_prefix('#') {
                comment = Some(words.trim().to_owned());
            } else if !line.is_empty() && !is_part {
                let (command, remark) = line.split_once(" #").unwrap_or((&line, ""));
                let text = if remark.is_empty() { format!("`{command}`") } else { format!("`{command}` —{remark}") };
                self.number = first + nth;
                self.add(Form::Command, text, comment.iter().chain(&above).cloned().collect());
                commands.push(command.to_owned());
            }
        }
        if let Some(line) = introduction.and_then(|at| self.lines.get_mut(at)).filter(|line| line.text.ends_with(':')) {
            line.beside = commands;
        }
    }

    /// Ends a table's row. What stands above the table speaks of the first column with code in it.
    fn close_row(&mut self) {
        let row = std::mem::take(&mut self.row);
        let main = row.iter().position(|cell| cell.contains('`')).unwrap_or(0);
        let has = |title: Option<&String>, phrases| title.is_some_and(|title| Words(&Words::split(title)).has(phrases));
        let is_by_change =
            has(self.titles.first(), "change|changes|changed|changing|touch|touched|edit|edited|editing");
        let is_by_case = is_by_change || has(self.titles.first(), "when|if|area|scope|package|language|platform");
        let place = row.first().filter(|cell| cell.starts_with('`'));
        for (column, (cell, title)) in row.iter().zip(self.titles.clone()).enumerate() {
            // A row may say what is owed for the files in its first cell.
            if let Some(place) = place.filter(|_| column > 0 && (is_by_change || has(Some(&title), "read"))) {
                self.add(Form::Cell, cell.clone(), vec![format!("When changing {place}, {title}")]);
                continue;
            }
            let above = self.above.iter().filter(|_| column == main).cloned();
            let leads = [title].into_iter().chain(above).collect();
            if let Some(line) = self.add(Form::Cell, cell.clone(), leads) {
                let others = row.iter().filter(|other| *other != cell);
                line.beside = others.flat_map(|other| other.split('`').skip(1).step_by(2)).map(str::to_owned).collect();
                line.is_scoped |= is_by_case;
            }
        }
    }
}

fn points_back(sentence: &str) -> bool {
    let tokens = Words::split(sentence);
    let opening =
        Words(&tokens).skip("always|run").starts("both|these|all of these|all three|all four|all must|the above");
    opening && !sentence.ends_with(':')
}

/// Whether this front matter ties its file to some paths.
fn is_scoped(front_matter: &str) -> bool {
    let value =
        |key: &str| front_matter.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches([':', ' ', '\r'])));
    let is_narrow = |globs: &str| globs.contains(char::is_alphanumeric);
    value("alwaysApply") != Some("true")
        && (["globs", "applyTo"].into_iter().filter_map(value).any(is_narrow) || value("paths").is_some())
}
