//! What came of an import.

use std::collections::BTreeMap;
use std::fmt;

use checkrein_core::printable;
use checkrein_core::rules::Category;
use checkrein_core::units::counted;
use serde::Serialize;

use super::Import;

/// What came of an import.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The project's rule file.
    path: String,
    dry_run: bool,
    drafts: Vec<Drafted>,
    /// The file that has the stubs, if there are any.
    stubs: Option<&'static str>,
    shares: Vec<Share>,
    instructions: Vec<Sorted>,
    /// What is added to the rule files.
    markdown: String,
}

/// One instruction, and the rules that stand for it. With none it is a wish.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Sorted {
    pub path: String,
    pub line: usize,
    pub text: String,
    pub rules: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Drafted {
    id: String,
    /// The rule file that it goes in.
    path: String,
    category: Category,
    check: String,
    prose: String,
}

/// The instructions of one category, or the wishes.
#[derive(Debug, Serialize)]
struct Share {
    category: &'static str,
    count: usize,
    percent: f64,
}

impl Report {
    pub(super) fn new(import: &Import, markdown: String, stubs: Option<&'static str>, dry_run: bool) -> Self {
        let Import { book, drafts, sorted, .. } = import;
        let category = |line: &Sorted| {
            let id = line.rules.first()?;
            book.rules.iter().chain(drafts).find(|rule| rule.id == *id).map(|rule| rule.category)
        };
        let share = |wanted: Option<Category>| {
            let count = sorted.iter().filter(|line| category(line) == wanted).count();
            let percent = (1000.0 * count as f64 / sorted.len().max(1) as f64).round() / 10.0;
            Share { category: wanted.map_or("wish", Category::name), count, percent }
        };
        let drafts = drafts.iter().map(|rule| Drafted {
            id: rule.id.clone(),
            path: import.file_of(&rule.package),
            category: rule.category,
            check: rule.check.to_string(),
            prose: rule.prose.clone(),
        });
        Self {
            path: book.main_file().to_owned(),
            dry_run,
            drafts: drafts.collect(),
            stubs,
            shares: Category::ALL.map(Some).into_iter().chain([None]).map(share).collect(),
            instructions: sorted.clone(),
            markdown,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.dry_run { "Would add" } else { "Added" };
        if !self.markdown.is_empty() {
            writeln!(f, "{}", self.markdown.trim_start())?;
        }
        let wishes: Vec<_> = self.instructions.iter().filter(|line| line.rules.is_empty()).collect();
        if !wishes.is_empty() {
            writeln!(f, "Wishes, which need a check:")?;
            wishes.iter().try_for_each(|wish| writeln!(f, "  {wish}"))?;
            writeln!(f)?;
        }
        writeln!(f, "{}:", counted(self.instructions.len(), "instruction"))?;
        for Share { category, count, percent } in &self.shares {
            writeln!(f, "  {category:<18} {count:>4} {percent:>4.0}%")?;
        }
        writeln!(f)?;
        let mut files = BTreeMap::<_, usize>::new();
        self.drafts.iter().for_each(|draft| *files.entry(&draft.path).or_default() += 1);
        files
            .iter()
            .try_for_each(|(file, count)| writeln!(f, "{verb} {} to {}.", counted(*count, "draft"), printable(file)))?;
        if self.drafts.is_empty() {
            writeln!(f, "Nothing to add to {}.", self.path)?;
        } else {
            writeln!(f, "Read each, and change `warn` to `block` once it is right.")?;
        }
        if let Some(file) = self.stubs {
            writeln!(f, "{verb} stubs to {file}. Fill each in, then run `checkrein trust`.")?;
        }
        if !wishes.is_empty() {
            writeln!(
                f,
                "To have your agent write rules for the wishes, give it what `checkrein rules import --prompt` prints."
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Sorted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.text)
    }
}
