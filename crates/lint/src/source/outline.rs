//! A source file as its functions, loops, branches, calls and assignments, alike in every language.

use std::collections::HashMap;
use std::iter::{once, successors};
use std::ops::Range;
use std::ptr;

use tree_sitter::Parser;

use super::language::{Language, Role, WHOLE};
use super::words::{last, names};
use crate::File;

const MAX_KIB: usize = 1024;
const MAX_DEPTH: usize = 200;
/// A file whose lines are longer on average is minified.
const MAX_MEAN_LINE: usize = 500;

struct Entry {
    role: Role,
    span: Range<usize>,
    head: Range<usize>,
    value: Range<usize>,
    parent: Option<usize>,
    /// One past its last descendant.
    end: usize,
}

/// One file's pieces, in the order of the text.
pub struct Outline {
    /// Its place among the tree's files.
    pub file: usize,
    pub text: String,
    entries: Vec<Entry>,
    /// Its import statements, run together.
    pub imports: String,
    /// The assignments, steps, parameters and aliases, by the last part of their names.
    changes: HashMap<String, Vec<usize>>,
}

impl Outline {
    /// Parses a file, or says why not.
    pub fn read(file: usize, source: &File) -> Result<Self, String> {
        let (text, language) = (source.notebook().map_or(source.text(), |it| &it.code), &Language::of(source));
        if text.len() > MAX_KIB * 1024 {
            return Err(format!("it is larger than {MAX_KIB} KiB"));
        }
        if text.len() > MAX_MEAN_LINE * text.lines().count().max(10) {
            return Err("it is minified".to_owned());
        }
        let mut parser = Parser::new();
        parser.set_language(&language.grammar).map_err(|error| error.to_string())?;
        let tree = parser.parse(text, None).ok_or("it cannot be parsed")?;
        let entries = entries(&tree, text, language)?;
        let mut outline =
            Self { file, text: text.to_owned(), entries, imports: String::new(), changes: HashMap::new() };
        let is_import = |it: &Piece| it.is(Role::Import) || it.is(Role::Set) && it.value().starts_with("require(");
        outline.imports = outline.pieces().filter(is_import).flat_map(|it| [it.text(), "\n"]).collect();
        let mut changes = HashMap::<_, Vec<_>>::new();
        for change in
            outline.pieces().filter(|it| matches!(it.role(), Role::Set | Role::Step | Role::Parameter | Role::Alias))
        {
            changes.entry(last(change.head()).to_owned()).or_default().push(change.index);
        }
        Ok(Self { changes, ..outline })
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        (0..self.entries.len()).filter_map(|index| self.piece(index))
    }

    pub fn piece(&self, index: usize) -> Option<Piece<'_>> {
        Some(Piece { outline: self, index, entry: self.entries.get(index)? })
    }

    /// The innermost piece that holds a byte.
    pub fn piece_at(&self, offset: usize) -> Option<Piece<'_>> {
        let before = self.piece(self.entries.partition_point(|it| it.span.start <= offset).checked_sub(1)?)?;
        once(before).chain(before.around()).find(|it| it.entry.span.contains(&offset))
    }

    /// What a name was called before the file imported it.
    pub fn unaliased<'a>(&'a self, name: &'a str) -> &'a str {
        self.changes(name).next().filter(|it| it.is(Role::Alias)).map_or(name, |alias| last(alias.value()))
    }

    /// Wherever the file gives a value to something of this name.
    pub fn changes(&self, name: &str) -> impl Iterator<Item = Piece<'_>> + use<'_> {
        self.changes.get(last(name)).into_iter().flatten().filter_map(|index| self.piece(*index))
    }
}

/// Walks with a cursor, so that no nesting can overflow the stack.
fn entries(tree: &tree_sitter::Tree, text: &str, language: &Language) -> Result<Vec<Entry>, String> {
    let rows: HashMap<_, _> = language.rows.iter().map(|row| (row.0, row)).collect();
    let (mut entries, mut open) = (Vec::<Entry>::new(), Vec::<(usize, usize)>::new());
    let (mut cursor, mut depth) = (tree.walk(), 0);
    loop {
        let node = cursor.node();
        if let Some(&&(_, role, head, value)) = rows.get(node.kind()).filter(|_| node.is_named()) {
            let field = |name| match name {
                "" => 0..0,
                WHOLE => node.byte_range(),
                _ => node.child_by_field_name(name).map_or(0..0, |child| child.byte_range()),
            };
            let parent = open.last().map(|(index, _)| *index);
            let entry = Entry { role, span: node.byte_range(), head: field(head), value: field(value), parent, end: 0 };
            if let Some(entry) = refined(entry, parent.and_then(|index| entries.get(index)), text) {
                open.push((entries.len(), depth));
                entries.push(entry);
            }
            if open.len() > MAX_DEPTH {
                return Err(format!("it nests more than {MAX_DEPTH} deep"));
            }
        }
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        loop {
            let end = entries.len();
            if let Some(entry) = open.pop_if(|(_, at)| *at == depth).and_then(|(index, _)| entries.get_mut(index)) {
                entry.end = end;
            }
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                return Ok(entries);
            }
            depth -= 1;
        }
    }
}

/// Settles what a node's kind alone does not.
fn refined(mut entry: Entry, parent: Option<&Entry>, text: &str) -> Option<Entry> {
    const ENDLESS: [&str; 5] = ["itertools.count(", "count(", "itertools.cycle(", "iter(int,", "range(sys.maxsize"];
    let [head, value] = [&entry.head, &entry.value].map(|range| text.get(range.clone()).unwrap_or_default());
    let is_arithmetic = |rest: &str| rest.trim_start().starts_with(['+', '-']);
    match entry.role {
        Role::Either | Role::Comparison if ["or", "||"].contains(&value) => entry.role = Role::Either,
        Role::Either => return None,
        Role::Comparison if !["<", "<=", ">", ">=", "==", "===", "!=", "!=="].contains(&value) => return None,
        Role::Each if ENDLESS.iter().any(|start| head.starts_with(start)) => entry.role = Role::Loop,
        Role::Set if value.strip_prefix(head).is_some_and(is_arithmetic) => entry.role = Role::Step,
        Role::Function => {
            let holder = parent.filter(|it| matches!(it.role, Role::Set | Role::Key) && it.value == entry.span);
            entry.head = holder.map_or(entry.head, |holder| holder.head.clone());
        }
        _ => {}
    }
    Some(entry)
}

/// One piece of an outline.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub outline: &'a Outline,
    pub index: usize,
    entry: &'a Entry,
}

impl PartialEq for Piece<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.entry, other.entry)
    }
}

impl<'a> Piece<'a> {
    pub fn role(self) -> Role {
        self.entry.role
    }

    pub fn is(self, role: Role) -> bool {
        self.role() == role
    }

    fn slice(self, range: &Range<usize>) -> &'a str {
        self.outline.text.get(range.clone()).unwrap_or_default()
    }

    pub fn text(self) -> &'a str {
        self.slice(&self.entry.span)
    }

    /// The name, condition or target.
    pub fn head(self) -> &'a str {
        let head = self.slice(&self.entry.head);
        if matches!(self.role(), Role::Key | Role::Function) { head.trim_matches(['"', '\'']) } else { head }
    }

    pub fn value(self) -> &'a str {
        self.slice(&self.entry.value)
    }

    /// The bytes of its first line.
    pub fn first_line(self) -> Range<usize> {
        self.entry.span.start..self.entry.span.start + self.text().lines().next().map_or(0, str::len)
    }

    /// What a call calls, as far back as it is a plain name: `client.messages.create`. For a call that hands a
    /// function to a thread, it is that function.
    pub fn callee(self) -> String {
        let place = ["to_thread", "run_in_executor"].iter().position(|it| *it == last(self.head()));
        if let Some(function) = place.and_then(|place| names(self.value()).nth(place)) {
            return function.to_owned();
        }
        let is_part = |it: char| it.is_alphanumeric() || it.is_whitespace() || "_.$#?!".contains(it);
        self.head().rsplit(|it| !is_part(it)).next().into_iter().flat_map(names).collect()
    }

    /// The pieces of one role inside it.
    pub fn all(self, role: Role) -> impl Iterator<Item = Self> {
        self.inside().filter(move |it| it.is(role))
    }

    pub fn inside(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.entry.end).filter_map(move |index| self.outline.piece(index))
    }

    /// The pieces that it holds itself.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let at = move |index| self.outline.piece(index).filter(|_| index < self.entry.end);
        successors(at(self.index + 1), move |it| at(it.entry.end))
    }

    /// Whether a piece is in its condition.
    pub fn tests(self, other: Self) -> bool {
        self.entry.head.contains(&other.entry.span.start)
    }

    /// The text before and after its value: the two sides of a comparison or an `or`.
    pub fn sides(self) -> [&'a str; 2] {
        let Entry { span, value, .. } = self.entry;
        [span.start..value.start, value.end..span.end].map(|side| self.slice(&side).trim())
    }

    /// The pieces of one role in its condition.
    pub fn in_head(self, role: Role) -> impl Iterator<Item = Self> {
        let before_its_end = self.inside().take_while(move |it| it.entry.span.start < self.entry.head.end);
        before_its_end.filter(move |it| it.is(role) && self.tests(*it))
    }

    pub fn holds(self, other: Self) -> bool {
        ptr::eq(self.outline, other.outline) && (self.index + 1..self.entry.end).contains(&other.index)
    }

    /// What holds it, from the inside out.
    pub fn around(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |it| it.outline.piece(it.entry.parent?)).skip(1)
    }

    /// What holds it inside `outer`.
    pub fn up_to(self, outer: Self) -> impl Iterator<Item = Self> {
        self.around().take_while(move |it| *it != outer)
    }

    /// The branches and handlers inside `outer` that decide whether it runs.
    pub fn guards(self, outer: Self) -> impl Iterator<Item = Self> {
        self.up_to(outer).filter(move |it| {
            matches!(it.role(), Role::Branch | Role::Switch | Role::Catch | Role::Each | Role::Loop) && !it.tests(self)
        })
    }

    /// The named function that it is in.
    pub fn function(self) -> Option<Self> {
        self.around().find(|it| it.is(Role::Function) && !it.head().is_empty())
    }

    /// A function's calls, less those of the named functions inside it.
    pub fn own_calls(self) -> impl Iterator<Item = Self> {
        self.all(Role::Call).filter(move |call| call.function() == Some(self))
    }

    /// The ways out of a loop.
    pub fn exits(self) -> impl Iterator<Item = Self> {
        self.inside().filter(move |exit| exit.leaves(self))
    }

    /// The conditions on which a loop ends.
    pub fn endings(self) -> impl Iterator<Item = &'a str> {
        self.exits().flat_map(move |exit| exit.guards(self)).chain([self]).map(Piece::head)
    }

    /// The jumps to a loop's next turn.
    pub fn repeats(self) -> impl Iterator<Item = Self> {
        self.all(Role::Continue).filter(move |it| !it.up_to(self).any(|it| it.is(Role::Each) || it.is(Role::Loop)))
    }

    /// Whether it is an exit from `outer`, a loop or a function.
    pub fn leaves(self, outer: Self) -> bool {
        let crosses = |roles: &[Role]| self.up_to(outer).any(|it| roles.contains(&it.role()));
        match self.role() {
            Role::Break if self.head().is_empty() => !crosses(&[Role::Loop, Role::Each, Role::Switch]),
            Role::Break | Role::Return | Role::Raise => !crosses(&[Role::Function]),
            Role::Call => ["exit", "quit", "sys.exit", "process.exit"].contains(&self.head()),
            Role::Set => outer.is(Role::Loop) && names(outer.head()).any(|name| name == self.head()),
            _ => false,
        }
    }
}
