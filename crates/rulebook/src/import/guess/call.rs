//! What is read out of an instruction.

use checkrein_core::rules::Category;
use serde_json::Value;

/// A check that an instruction seems to ask for.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub category: Category,
    pub call: Call,
    /// The commands that the instruction offers instead, which the check must let through.
    pub instead: Vec<String>,
}

/// A check's name and arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub check: &'static str,
    pub listed: Vec<String>,
    pub named: Vec<(&'static str, String)>,
}

impl Call {
    pub fn new(check: &'static str, listed: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { check, listed: listed.into_iter().map(Into::into).collect(), named: Vec::new() }
    }

    pub fn bare(check: &'static str) -> Self {
        Self::new(check, [""; 0])
    }

    /// It, with these values under `name` too.
    pub fn with(mut self, name: &'static str, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.named.extend(values.into_iter().map(|value| (name, value.into())));
        self
    }

    /// The first value under `name`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.named.iter().find(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }

    /// It as the check of a rule in this category.
    pub fn under(self, category: Category) -> Guess {
        Guess { category, call: self, instead: Vec::new() }
    }

    /// It as the rule file has it.
    pub fn spelling(&self) -> String {
        let quoted = |text: &String| Value::from(text.as_str()).to_string();
        let named = self.named.iter().map(|(name, value)| format!("{name} = {}", quoted(value)));
        format!("{}({})", self.check, self.listed.iter().map(quoted).chain(named).collect::<Vec<_>>().join(", "))
    }
}
