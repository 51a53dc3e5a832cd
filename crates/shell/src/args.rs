//! A command's arguments, sorted into options and operands.
//!
//! Options are named without their dashes, and a list of names is one string: `"r R recursive"`.

use crate::programs::options;

/// Whether `name` is in the space-separated `list`.
pub fn among(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == name)
}

/// The only one of `names` that starts with `start`; else `start` as it is.
fn written_out<'a>(start: &'a str, names: &'a str) -> &'a str {
    let mut fitting = names.split_ascii_whitespace().filter(|name| name.starts_with(start));
    fitting.next().filter(|_| fitting.next().is_none()).unwrap_or(start)
}

#[derive(Debug, Clone, Copy)]
pub struct Opt<'a> {
    pub name: &'a str,
    pub value: Option<&'a str>,
    /// How many operands came before it.
    pub place: usize,
}

#[derive(Debug, Default)]
pub struct Args<'a> {
    pub options: Vec<Opt<'a>>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`, if there was one.
    pub dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Sorts all the arguments of `program`.
    pub fn parse(program: &str, mut words: &'a [String]) -> Self {
        let mut args = Self::default();
        let (mut valued, mut verb) = (options::valued(program, ""), "");
        while let Some((operand, rest)) =
            args.take_options(words, valued, options::abbreviable(program, verb)).split_first()
        {
            words = rest;
            if args.operands.is_empty() {
                if program == "cargo" && operand.starts_with('+') {
                    continue;
                }
                (valued, verb) = (options::valued(program, operand), operand);
            }
            args.operands.push(operand);
        }
        args
    }

    /// Sorts all of `words`, among which the options `valued` take a value.
    pub fn with(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        while let Some((operand, rest)) = args.take_options(words, valued, "").split_first() {
            args.operands.push(operand);
            words = rest;
        }
        args
    }

    /// Sorts the options up to the first operand, and returns the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued, "");
        (args, rest)
    }

    /// In `valued`, `x` takes a value, `x?` only one that is attached, and `x!` takes one and ends the options.
    fn take_options(&mut self, words: &'a [String], valued: &str, abbreviable: &'a str) -> &'a [String] {
        let kind = |name: &str| {
            let mut kinds = valued.split_ascii_whitespace().filter_map(|item| item.strip_prefix(name));
            kinds.find(|kind| matches!(*kind, "" | "?" | "!"))
        };
        let place = self.operands.len();
        let mut words = words.iter();
        while self.dashes.is_none()
            && let Some(mut cluster) = words.as_slice().first().and_then(|word| word.strip_prefix('-'))
            && !cluster.is_empty()
        {
            words.next();
            if cluster == "-" {
                self.dashes = Some(place);
                break;
            }
            let (head, attached) = cluster.split_once('=').map_or((cluster, None), |(head, value)| (head, Some(value)));
            let is_long = head.len() > 1 && (head.starts_with('-') || kind(head).is_some() || among("-", valued));
            if is_long {
                let name = written_out(head.trim_start_matches('-'), abbreviable);
                let value = attached
                    .or_else(|| kind(name).filter(|&kind| kind != "?").and_then(|_| words.next()).map(String::as_str));
                self.options.push(Opt { name, value, place });
                continue;
            }
            while let Some(letter) = cluster.chars().next() {
                let (name, rest) = cluster.split_at(letter.len_utf8());
                let value = match kind(name) {
                    None => None,
                    Some("" | "!") if rest.is_empty() => words.next().map(String::as_str),
                    Some(_) => Some(rest.strip_prefix('=').filter(|value| !value.is_empty()).unwrap_or(rest)),
                };
                self.options.push(Opt { name, value, place });
                if kind(name) == Some("!") {
                    self.dashes = Some(place);
                }
                cluster = if value.is_some() { "" } else { rest };
            }
        }
        words.as_slice()
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|option| among(option.name, names))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |option| among(option.name, names)).filter_map(|option| option.value)
    }

    /// The last value given, which is the one that counts.
    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// The operand at `index`, or an empty string.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }

    pub fn operands_from(&self, index: usize) -> impl Iterator<Item = &'a str> + Clone {
        self.operands.iter().copied().skip(index)
    }
}
