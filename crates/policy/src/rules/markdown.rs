//! Finds the rules' headings, and under each its fields and its prose.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::{nearest, plain};
use crate::Invalid;
use crate::error::Fault;

pub(super) const KEYS: [&str; 6] = ["category", "check", "severity", "expires_at", "matches", "spares"];

/// A heading and what is under it.
#[derive(Default)]
pub(super) struct Section<'t> {
    pub id: String,
    pub heading: Range<usize>,
    pub line: usize,
    pub fields: Vec<Field<'t>>,
    pub prose: Vec<&'t str>,
    /// The number of `#` before it; none for the text on top, and for an underlined heading.
    level: Option<HeadingLevel>,
}

/// A line such as `- check: writes("a")`, with the indented lines that continue it.
pub(super) struct Field<'t> {
    pub key: String,
    pub key_at: Range<usize>,
    pub value: &'t str,
    pub at: Range<usize>,
}

/// The sections that are rules, and the mistakes that would hide one.
pub(super) fn sections(text: &str) -> (Vec<Section<'_>>, Vec<Fault>) {
    let Outline { mut sections, hidden, mut faults } = Outline::of(text);
    let starts: Vec<_> = sections.iter().skip(1).map(|section| section.heading.start).chain([text.len()]).collect();
    let (mut line, mut counted) = (1, 0);
    for (section, end) in sections.iter_mut().zip(starts) {
        line += text.get(counted..section.heading.start).unwrap_or_default().matches('\n').count();
        (section.line, counted) = (line, section.heading.start);
        section.fill(text, section.heading.end..end, &hidden);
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
            rule.prose
                .extend(section.level.map_or(text.get(section.heading).and_then(|text| text.lines().next()), |_| None));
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
    fn fill(&mut self, text: &'t str, body: Range<usize>, hidden: &[Range<usize>]) {
        let (mut end, mut open) = (body.start, None);
        for line in text.get(body).unwrap_or_default().split_inclusive('\n') {
            let (indent, words) = (line.len() - line.trim_start().len(), line.trim());
            let at = end + indent;
            end += line.len();
            if words.is_empty() {
                continue;
            }
            let is_hidden =
                hidden.get(hidden.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at));
            let field = Field::on(words, at).filter(|field| !is_hidden && field.is_meant(open.is_some()));
            let is_known = field.as_ref().is_some_and(|field| KEYS.contains(&field.key.as_str()));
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
                    self.prose.extend(is_prose.then_some(words));
                    self.fields.extend(field);
                }
            }
        }
    }
}

/// The text after a list's bullet or number.
pub(super) fn item(line: &str) -> Option<&str> {
    let numbered = || line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    line.strip_prefix(['-', '*', '+'])
        .or_else(numbered)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map(str::trim_start)
}

impl<'t> Field<'t> {
    /// The field on this line, which starts at byte `at`.
    fn on(line: &'t str, at: usize) -> Option<Self> {
        const MARKS: [char; 4] = ['*', '_', '`', ' '];
        let item = item(line)?;
        let (key, value) = item.split_once(':')?;
        // In `**check:** …` the key's marks close after the colon.
        let opening =
            key.strip_suffix(key.trim_start_matches(MARKS)).filter(|_| !key.ends_with(MARKS)).unwrap_or_default();
        let value = value.strip_prefix(opening).unwrap_or(value).trim_start();
        let (end, start) = (at + line.len(), at + line.len() - item.len());
        let name = match plain(key.trim_matches(MARKS)).as_str() {
            "expires" => "expires_at".to_owned(),
            name => name.to_owned(),
        };
        Some(Self { key: name, key_at: start..start + key.len(), value, at: end - value.len()..end })
    }

    /// Whether it is meant as a field, rather than as a list in the prose.
    fn is_meant(&self, follows_a_field: bool) -> bool {
        let is_word = self.key.len() <= 20 && self.key.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_word
            && (follows_a_field
                || nearest(&self.key, KEYS).is_some_and(|key| strsim::damerau_levenshtein(key, &self.key) <= 1))
    }

    /// Whether the next line is more of its value.
    fn goes_on(&self, is_indented: bool, line: &str) -> bool {
        let is_unclosed =
            self.key == "check" && self.value.contains('(') && !self.value.trim_end_matches(['`', '*']).ends_with(')');
        (is_indented && (self.value.is_empty() || self.value.starts_with("```")))
            || (is_unclosed && (is_indented || line.starts_with([')', '"', '\''])))
    }
}
