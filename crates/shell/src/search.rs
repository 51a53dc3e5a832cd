//! Files that are picked by what they hold.

/// What the files that `grep -l` lists are like. It may list others too.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Search {
    /// A file holds one of these.
    pub texts: Vec<String>,
    /// In any letter case.
    pub ignores_case: bool,
    /// With no letter, digit or `_` at either end.
    pub whole_words: bool,
    /// If there are any, its name fits one of these patterns.
    pub names: Vec<String>,
    /// Neither it nor a folder that it is in fits one of these.
    pub left_out: Vec<String>,
    /// Git does not ignore it.
    pub skips_ignored: bool,
    /// No part of its path starts with a dot.
    pub skips_hidden: bool,
}
