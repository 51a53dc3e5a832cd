//! `find`: the files that it selects, and what it does with them.

use super::Call;
use crate::args::among;
use crate::context::Context;
use crate::marks::{self, UNKNOWN};
use crate::shell::Shell;
use crate::target::{Extent, Target};

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    if call.program != "find" {
        return None;
    }
    let search = Search::read(call.words);
    let found = search.found(shell);
    let rendered = |path: &String| Some(Target::new(&shell.absolute(path), Extent::File)?.path);
    let except: Vec<_> = search.left_out().iter().filter_map(rendered).collect();
    shell.found = (found.iter().filter_map(rendered).collect(), except);
    let mut words = call.words.iter();
    while let Some(word) = words.next() {
        shell.spend(found.len())?;
        match word.as_str() {
            "-delete" => shell.removes_all(found.iter().map(String::as_str), Extent::File),
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                shell.writes_all(words.next().map(String::as_str), Extent::File)
            }
            action if runs_command(action) => {
                let command: Vec<_> = words.by_ref().take_while(|word| !ends_command(word)).cloned().collect();
                for path in &found {
                    shell.run_with(&command, "{}", path, Context { stdin: None, ..call.context.proven_if(false) });
                }
            }
            _ => {}
        }
    }
    Some(true)
}

fn runs_command(action: &str) -> bool {
    matches!(action, "-exec" | "-execdir" | "-ok" | "-okdir")
}

fn ends_command(word: &str) -> bool {
    matches!(word, ";" | "+")
}

/// The tests of one `find`.
#[derive(Default)]
pub struct Search<'w> {
    roots: Vec<&'w str>,
    /// A file must fit one of these.
    wanted: Vec<Test<'w>>,
    /// It must fit none of these.
    unwanted: Vec<Test<'w>>,
    /// It must not lie in a folder that fits one of these.
    pruned: Vec<Test<'w>>,
    is_shallow: bool,
    /// Whether there is a test that names do not answer.
    is_narrowed: bool,
}

#[derive(Clone, Copy)]
enum Test<'w> {
    Name(&'w str),
    Path(&'w str),
}

impl<'w> Search<'w> {
    pub fn read(words: &'w [String]) -> Self {
        let mut words = words.iter().map(String::as_str).skip_while(|word| among(word, "-H -L -P")).peekable();
        let roots: Vec<_> = std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!']))).collect();
        let mut search = Self { roots: if roots.is_empty() { vec!["."] } else { roots }, ..Self::default() };
        let (mut is_negated, mut has_alternatives, mut depth) = (false, false, 0_usize);
        // The depth of the group that a `!` stands before.
        let mut negated_group = None;
        while let Some(word) = words.next() {
            match word {
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                    let test = words.next().map(if among(word, "-name -iname") { Test::Name } else { Test::Path });
                    match (is_negated, negated_group) {
                        (false, None) => search.wanted.extend(test),
                        (true, None) if depth == 0 => search.unwanted.extend(test),
                        _ => search.is_narrowed = true,
                    }
                }
                "-maxdepth" => search.is_shallow = words.next() == Some("1"),
                "-prune" if words.next_if(|next| among(next, "-o -or")).is_some() => {
                    search.pruned.append(&mut search.wanted);
                    search.unwanted.clear();
                    has_alternatives = false;
                }
                "-regex" | "-iregex" | "-empty" | "-size" | "-newer" | "-mtime" | "-mmin" | "-atime" | "-ctime"
                | "-perm" | "-user" | "-xtype" | "-lname" => search.is_narrowed = true,
                "-o" | "-or" | "," => has_alternatives |= depth == 0,
                "(" => {
                    depth += 1;
                    negated_group = negated_group.or(is_negated.then_some(depth));
                }
                ")" => {
                    negated_group = negated_group.filter(|&group| group < depth);
                    depth = depth.saturating_sub(1);
                }
                action if runs_command(action) => drop(words.find(|word| ends_command(word))),
                _ => {}
            }
            is_negated = matches!(word, "!" | "-not");
        }
        if has_alternatives {
            search.is_narrowed |= !std::mem::take(&mut search.unwanted).is_empty();
        }
        search
    }

    /// Patterns that cover what it would select.
    pub fn found(&self, shell: &mut Shell) -> Vec<String> {
        let name = |test: &Test<'w>| if let Test::Name(name) = *test { Some(name) } else { None };
        let mut names: Vec<_> = self.wanted.iter().filter_map(name).collect();
        if names.is_empty() && !self.wanted.is_empty() {
            return self.wanted.iter().map(Test::pattern).collect();
        }
        if names.is_empty() && !self.is_narrowed {
            // `*` would stand for a folder as a whole, from which nothing can be left out.
            names.push(if self.unwanted.is_empty() && self.pruned.is_empty() { "*" } else { "?*" });
        }
        let mut found = Vec::new();
        for root in &self.roots {
            if shell.spend(names.iter().map(|name| root.len() + name.len()).sum()).is_none() {
                break;
            }
            let within = |name: &&str| {
                if self.is_shallow { format!("{root}/{}", marks::pattern(name)) } else { marks::anywhere(root, name) }
            };
            found.extend(names.iter().map(within).chain(names.is_empty().then(|| format!("{root}/{UNKNOWN}"))));
        }
        found
    }

    /// Patterns for files that it is sure not to select.
    fn left_out(&self) -> Vec<String> {
        // `find . -path 'a/*'` fits nothing, as every path that it sees starts with `./`.
        let can_fit = |test: &&Test| match test {
            Test::Name(_) => true,
            Test::Path(path) => path.starts_with('*') || self.roots.iter().any(|root| path.starts_with(root)),
        };
        let below = |pattern: &str| marks::anywhere(pattern, "?*");
        let unwanted = self.unwanted.iter().filter(can_fit).map(|test| {
            let folder = if let Test::Path(path) = test { path.strip_suffix("/*") } else { None };
            folder.map_or_else(|| test.pattern(), |folder| below(&Test::Path(folder).pattern()))
        });
        let pruned = self.pruned.iter().filter(can_fit).map(Test::pattern).flat_map(|folder| [below(&folder), folder]);
        unwanted.chain(pruned).collect()
    }
}

impl Test<'_> {
    fn pattern(&self) -> String {
        match self {
            Self::Name(name) => marks::anywhere(".", name),
            // The `*` of `-path` also matches slashes.
            Self::Path(path) => {
                path.strip_prefix("*/").map_or_else(|| marks::pattern(path), |rest| marks::anywhere(".", rest))
            }
        }
    }
}
