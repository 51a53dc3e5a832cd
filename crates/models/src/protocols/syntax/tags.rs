//! Elements in the style of XML. Nothing in them is escaped, so no XML parser would take them.

use super::text::{from, is_in_name, until, up_to};

/// No tag is longer, with all its attributes.
const LONGEST_TAG: usize = 400;

#[derive(Clone, Copy)]
pub struct Element<'t> {
    pub name: &'t str,
    /// The `x` of `<name=x>` or `<name name="x">`.
    pub label: Option<&'t str>,
    /// All that follows its opening tag.
    pub after: &'t str,
}

impl<'t> Element<'t> {
    /// Its content, and what follows it. It may be left open, as a stop sequence leaves it.
    pub fn split(&self) -> (&'t str, &'t str) {
        self.after.split_once(&self.closer()).unwrap_or((self.after, ""))
    }

    pub fn closer(&self) -> String {
        format!("</{}>", self.name)
    }
}

/// The element that a text begins with.
pub fn leading(text: &str) -> Option<Element<'_>> {
    let inside = text.trim_start().strip_prefix('<')?;
    let (tag, _) = up_to(inside, LONGEST_TAG).split_once('>')?;
    let (name, attributes) = tag.split_at(tag.find(|c| !is_in_name(c) && c != '-' && c != ':').unwrap_or(tag.len()));
    let label = attributes.strip_prefix('=').or_else(|| Some(attributes.split_once(" name=")?.1));
    let label = label.map(|label| until(label.trim_start_matches(['"', '\'']), &["\"", "'"]).trim());
    (!name.is_empty()).then(|| Element { name, label, after: from(inside, tag.len() + 1) })
}

/// Every opening tag of a text, whatever it is inside.
pub fn openings(text: &str) -> impl Iterator<Item = Element<'_>> {
    text.match_indices('<').filter_map(|(at, _)| leading(from(text, at)))
}

/// The elements that are wanted and are not inside one another, each with its content.
pub fn find<'t>(mut text: &'t str, is_wanted: impl Fn(&Element) -> bool) -> Vec<(Element<'t>, &'t str)> {
    let mut found = Vec::new();
    while let Some(element) = openings(text).find(&is_wanted) {
        let content;
        (content, text) = element.split();
        found.push((element, content));
    }
    found
}
