//! Finds the rules' headings, and under each its fields and its prose.

use std::iter::from_fn;
use std::mem::{replace, take};
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::field::{Field, hides_a_check, item};
use crate::Invalid;
use crate::error::Fault;

/// How many of a section's fields are searched for its category and its check, which keeps a huge file quick.
const MOST_FIELDS: usize = 200;

/// A heading and what is under it.
#[derive(Default)]
pub(super) struct Section<'t> {
    pub id: String,
    pub heading: Range<usize>,
    pub line: usize,
    pub fields: Vec<Field<'t>>,
    /// Each line of its text, and the byte at which that starts.
    pub prose: Vec<(usize, &'t str)>,
    /// The number of `#` before it; none for the text on top, and for an underlined heading.
    level: Option<HeadingLevel>,
}

/// The sections that are rules, and the mistakes that would hide one.
pub(super) fn sections(text: &str) -> (Vec<Section<'_>>, Vec<Fault>) {
    let Outline { mut sections, hidden, mut faults } = Outline::of(text);
    let starts: Vec<_> = sections.iter().skip(1).map(|section| section.heading.start).chain([text.len()]).collect();
    for (section, end) in sections.iter_mut().zip(starts) {
        section.fill(text, section.heading.end..end, &hidden);
        faults.extend(section.lost_rule(text, section.heading.end..end, &hidden));
    }
    let mut sections: Vec<_> = sections.into_iter().flat_map(Section::parts).collect();
    let (mut line, mut counted) = (1, 0);
    for section in &mut sections {
        line += text.get(counted..section.heading.start).unwrap_or_default().matches('\n').count();
        (section.line, counted) = (line, section.heading.start);
    }
    let mut sections = sections.into_iter().peekable();
    let stray = sections.next().and_then(|top| top.fields.into_iter().next());
    faults.extend(
        stray.map(|field| {
            Invalid::new("this field is under no rule", "put a `## name` heading above it").at(field.key_at)
        }),
    );
    if text.trim().is_empty() {
        faults.push(Invalid::new("the file is empty", "write a title or a rule in it, or delete it").at(0..0));
    }
    let mut rules: Vec<Section> = Vec::new();
    while let Some(section) = sections.next() {
        let is_group = sections.peek().is_some_and(|next| next.level > section.level && !next.fields.is_empty());
        if !section.fields.is_empty() || (section.level == Some(HeadingLevel::H2) && !is_group) {
            rules.push(section);
        } else if let Some(rule) = rules.last_mut().filter(|rule| section.level.is_none() || section.level > rule.level)
        {
            let underlined = text.get(section.heading.clone()).filter(|_| section.level.is_none());
            rule.prose.extend(underlined.and_then(|text| Some((section.heading.start, text.lines().next()?))));
            rule.prose.extend(section.prose);
        }
    }
    (rules, faults)
}

/// What only a Markdown parser can tell: the headings, and the code and comments in which nothing counts.
struct Outline<'t> {
    sections: Vec<Section<'t>>,
    hidden: Vec<Range<usize>>,
    faults: Vec<Fault>,
}

impl Outline<'_> {
    fn of(text: &str) -> Self {
        let mut outline = Self { sections: vec![Section::default()], hidden: Vec::new(), faults: Vec::new() };
        let mut heading: Option<Section> = None;
        for (event, range) in Parser::new(text).into_offset_iter() {
            let source = text.get(range.clone()).unwrap_or_default().trim();
            match event {
                Event::Start(Tag::Heading { level, .. }) if source.starts_with('#') || source.lines().count() == 2 => {
                    let level = source.starts_with('#').then_some(level);
                    heading =
                        Some(Section { heading: range.start..range.start + source.len(), level, ..Section::default() });
                }
                Event::Text(words) | Event::Code(words) => {
                    heading.iter_mut().for_each(|section| section.id.push_str(&words))
                }
                Event::End(TagEnd::Heading(_)) => outline.sections.extend(heading.take()),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    let is_closed = source.contains('\n') && source.ends_with(['`', '~']);
                    outline.hide(range, is_closed, "code fence");
                }
                Event::Start(Tag::HtmlBlock) if source.starts_with("<!--") => {
                    outline.hide(range, source.contains("-->"), "comment")
                }
                Event::Start(Tag::HtmlBlock) if source.contains("\n## ") => {
                    let fault =
                        Invalid::new("this HTML hides the heading after it", "put a blank line before the heading");
                    outline.faults.push(fault.at(range.start..range.start + 1));
                }
                _ => {}
            }
        }
        outline
    }

    fn hide(&mut self, range: Range<usize>, is_closed: bool, what: &str) {
        if !is_closed {
            let fault = Invalid::new(format!("this {what} is never closed, and hides all that follows"), "close it");
            self.faults.push(fault.at(range.start..range.start + 3));
        }
        self.hidden.push(range);
    }
}

impl<'t> Section<'t> {
    /// It, and the rules in it whose headings Markdown does not take for such.
    fn parts(mut self) -> Vec<Self> {
        let (fields, mut prose) = (take(&mut self.fields), take(&mut self.prose).into_iter().peekable());
        let last_of = |key| fields.iter().rposition(|field| field.key == key);
        let last_start = last_of("category").min(last_of("check"));
        let mut parts = Vec::new();
        for (index, field) in fields.into_iter().enumerate() {
            let known = self.prose.len();
            self.prose.extend(from_fn(|| prose.next_if(|(at, _)| *at < field.key_at.start)));
            let above = self.prose.last().filter(|_| self.prose.len() > known);
            let named = above.and_then(|&(at, line)| Some((title(line)?.to_owned(), at..at + line.len())));
            let has = |key: &str| self.fields.iter().take(MOST_FIELDS).any(|field| field.key == key);
            let is_whole = has("category") && has("check");
            let is_again = is_whole && matches!(field.key.as_str(), "category" | "check");
            if Some(index) <= last_start && (is_again || (named.is_some() && (is_whole || self.heading.is_empty()))) {
                self.prose.truncate(self.prose.len() - usize::from(named.is_some()));
                let (id, heading) = named.unwrap_or_else(|| (String::new(), field.key_at.clone()));
                let level = self.level;
                parts.push(replace(&mut self, Self { id, heading, level, ..Self::default() }));
            }
            self.fields.push(field);
        }
        self.prose.extend(prose);
        parts.push(self);
        parts
    }

    /// The mistake of a rule that is laid out as a table or as code, and so would pass for prose.
    fn lost_rule(&self, text: &str, body: Range<usize>, hidden: &[Range<usize>]) -> Option<Fault> {
        let in_prose = self.prose.iter().find(|(_, line)| hides_a_check(line)).map(|&(at, line)| at..at + line.len());
        let is_rule = |code: &str| {
            let mut keys = code.lines().skip(1).take(2).map(|line| Field::on(line.trim(), 0, false).map(|it| it.key));
            !code.starts_with('<') && keys.all(|key| key.is_some()) && code.contains("check")
        };
        let is_bare = self.fields.is_empty() && self.level > Some(HeadingLevel::H2);
        let first = hidden.get(hidden.partition_point(|range| range.start < body.start));
        let as_code =
            first.filter(|code| is_bare && code.start < body.end && text.get((*code).clone()).is_some_and(is_rule));
        let cure = "write a `## name` heading, with `- category: …` and `- check: …` on lines of their own";
        Some(
            Invalid::new("this looks like a rule, and is not laid out as one", cure).at(in_prose.or(as_code.cloned())?),
        )
    }

    fn fill(&mut self, text: &'t str, body: Range<usize>, hidden: &[Range<usize>]) {
        let (mut end, mut open) = (body.start, None);
        for line in text.get(body).unwrap_or_default().split_inclusive('\n') {
            let (indent, words) = (line.len() - line.trim_start().len(), line.trim());
            let at = end + indent;
            end += line.len();
            if words.trim_start_matches(['>', ' ']).is_empty() {
                continue;
            }
            let is_hidden =
                hidden.get(hidden.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at));
            let field = Field::on(words, at, open.is_some()).filter(|_| !is_hidden);
            let is_known = field.as_ref().is_some_and(Field::is_known);
            match self
                .fields
                .last_mut()
                .filter(|last| !is_known && open.is_some_and(|open| last.goes_on(indent > open, words)))
            {
                Some(last) => {
                    last.at = if last.value.is_empty() { at } else { last.at.start }..at + words.len();
                    last.value = text.get(last.at.clone()).unwrap_or_default();
                }
                None => {
                    let is_list = self.fields.last().is_some_and(|last| last.key == "matches" || last.key == "spares");
                    let is_example =
                        is_list && !is_known && open.is_some_and(|open| indent > open) && item(words).is_some();
                    if let Some(last) = self.fields.last_mut().filter(|_| is_example) {
                        last.at.end = at + words.len();
                        last.value = text.get(last.at.clone()).unwrap_or_default().trim_start();
                        continue;
                    }
                    open = field.as_ref().map(|_| indent);
                    let is_prose = field.is_none() && !is_hidden && words.contains(char::is_alphanumeric);
                    self.prose.extend(is_prose.then_some((at, words)));
                    self.fields.extend(field);
                }
            }
        }
    }
}

/// The name in a line that is meant as a heading and is none in Markdown, such as `**name**` or `##name`.
fn title(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['>', ' ']);
    let line = item(line).unwrap_or(line);
    let tagged = line.strip_prefix('<').and_then(|rest| rest.split_once('>')?.1.split('<').next());
    let name = tagged.unwrap_or(line).trim_matches(['#', '*', '_', '`', ':', ' ', '\u{a0}']);
    let is_marked = tagged.is_some() || line.starts_with(['#', '*', '_', '`']);
    Some(name).filter(|name| is_marked || !name.contains([' ', '.']))
}
