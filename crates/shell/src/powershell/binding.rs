//! Sorts a cmdlet's arguments into its parameters.

use super::Items;
use crate::args::among;
use crate::marks::{self, HOME};

/// The switches that change what a cmdlet does to files.
const SWITCHES: &str = "Recurse Force Append WhatIf Wait Directory";
/// The parameters that take a value, whichever cmdlet has them. Any other is taken for a switch.
const VALUED: &str = "Path LiteralPath Filter Include Exclude Encoding Value InputObject Depth Tail TotalCount Head \
                      First Last ReadCount Delimiter Stream Context Width Algorithm Attributes ErrorAction EA \
                      WarningAction ErrorVariable OutVariable Variable Credential StackName CompressionLevel";
/// Switches whose names begin those of others.
const WHOLE_SWITCHES: &str = "file";

#[derive(Clone, Default)]
pub struct Argument {
    pub items: Items,
    /// It starts unquoted, and so may be a parameter's name.
    pub is_bare: bool,
    pub is_block: bool,
    pub has_commas: bool,
}

/// The values of each parameter that was given, under its full name. A switch has none.
#[derive(Default)]
pub struct Bound(pub Vec<(String, Vec<String>)>);

impl Bound {
    /// `parameters` has those that may be given by their place, then `;` and the cmdlet's others that take a value.
    pub fn of(parameters: &str, arguments: &[Argument], takes_slashes: bool) -> Self {
        let (placed, named) = parameters.split_once(';').unwrap_or((parameters, ""));
        let (mut bound, mut loose) = (Self::default(), Vec::new());
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let texts = &argument.items.texts;
            let word = texts.first().filter(|_| argument.is_bare).map_or("", String::as_str);
            if takes_slashes && word.starts_with('/') && word.split(':').next().is_some_and(|flag| flag.len() == 2) {
                // The switches of cmd.
                bound.0.extend(word.eq_ignore_ascii_case("/s").then(|| ("Recurse".to_owned(), Vec::new())));
                loose.extend(word.strip_prefix("/c:").map(|pattern| vec![pattern.to_owned()]));
            } else if among(word, "-rf -fr") {
                bound.0.extend(["Recurse", "Force"].map(|name| (name.to_owned(), Vec::new())));
            } else if let Some(typed) = word.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic)) {
                let (typed, attached) = typed.split_once(':').map_or((typed, None), |(name, it)| (name, Some(it)));
                let name = full_name(typed, [placed, named, SWITCHES, VALUED]);
                let is_valued = [placed, named, VALUED].iter().any(|names| among(name, names));
                let values = match attached {
                    Some("False") if !is_valued => continue,
                    Some(_) if !is_valued => Vec::new(),
                    Some(first) if !first.is_empty() => {
                        [&[first.to_owned()], texts.get(1..).unwrap_or_default()].concat()
                    }
                    _ if is_valued => arguments.next().map(|value| value.items.texts.clone()).unwrap_or_default(),
                    _ => Vec::new(),
                };
                bound.0.push((name.to_owned(), values));
            } else if word != "--" {
                loose.push(texts.clone());
            }
        }
        let is_given =
            |name: &str| bound.has(name) || (name.ends_with("Path") && name != "DestinationPath" && bound.has_path());
        let free: Vec<_> = placed.split_whitespace().filter(|name| !is_given(name)).collect();
        for (place, values) in loose.into_iter().enumerate() {
            bound.0.extend(free.get(place).or(free.last()).map(|&name| (name.to_owned(), values)));
        }
        bound
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    fn has_path(&self) -> bool {
        self.has("Path") || self.has("LiteralPath")
    }

    /// The values of any of these parameters.
    pub fn values(&self, names: &str) -> Vec<String> {
        self.0.iter().filter(|(name, _)| among(name, names)).flat_map(|(_, values)| values).cloned().collect()
    }

    /// The files that it is given by name, or else on its pipe.
    pub fn files(&self, input: Option<&Items>) -> Vec<String> {
        match input.filter(|_| !self.has_path()) {
            Some(input) => paths(&input.texts, !input.are_files),
            None => [paths(&self.values("Path FilePath"), true), paths(&self.values("LiteralPath"), false)].concat(),
        }
    }

    /// As a command's words, with every name in full.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, values)| [format!("-{name}")].into_iter().chain(values.iter().cloned()))
    }
}

/// A name may be in any case, and cut short.
fn full_name<'n>(typed: &'n str, lists: [&'n str; 4]) -> &'n str {
    let names = || lists.into_iter().flat_map(str::split_whitespace);
    let starts = |name: &&str| name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
    match typed.to_ascii_lowercase().as_str() {
        "lp" | "pspath" => "LiteralPath",
        "type" => "ItemType",
        "args" => "ArgumentList",
        whole if among(whole, WHOLE_SWITCHES) && !among("FilePath", lists[0]) => typed,
        _ => names().find(|name| name.eq_ignore_ascii_case(typed)).or_else(|| names().find(starts)).unwrap_or(typed),
    }
}

/// The files among `texts`, as Bash would spell them. A cmdlet `matches` wildcards itself, though they be quoted.
pub fn paths(texts: &[String], matches: bool) -> Vec<String> {
    // `Env:PATH` and `HKCU:\Software` are no files.
    let is_elsewhere = |text: &str| {
        text.split_once(':').is_some_and(|(drive, _)| drive.len() > 1 && drive.chars().all(char::is_alphabetic))
    };
    let files = texts.iter().filter(|text| !is_elsewhere(text)).map(|text| at_home(&text.replace('\\', "/")));
    let files = files.map(|path| if path.starts_with('-') { format!("./{path}") } else { path });
    files.map(|path| if matches { marks::pattern(&path) } else { path }).collect()
}

pub fn at_home(path: &str) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    rest.map_or_else(|| path.to_owned(), |rest| format!("{HOME}{rest}"))
}
