//! The brief with which a person's own agent writes the rules that no draft stands for.

use checkrein_core::rules::reference;

use super::Import;

const BRIEF: &str = include_str!("brief.md");

impl Import {
    /// The brief, with the instructions that have no rule yet.
    pub fn brief(&self) -> String {
        let has_rule = |id: &String| self.book.rules.iter().any(|rule| rule.id == *id);
        let open = self.sorted.iter().filter(|line| !line.rules.iter().any(has_rule));
        let list: String = open.map(|line| format!("- {line}\n")).collect();
        BRIEF.replace("{file}", self.book.main_file()).replace("{checks}", reference().trim()) + "\n" + &list
    }
}
