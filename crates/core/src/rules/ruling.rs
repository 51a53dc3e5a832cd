//! All that the rules find in one call or finish, and how it is put to the model.

use super::{Category, Finding, Offence, Rule, Severity};
use crate::{Cause, Verdict, one_line};

/// How many rules one message quotes.
const MOST_QUOTED: usize = 5;

/// What the rules find in one call or finish.
#[derive(Debug, Default)]
pub struct Ruling<'p> {
    /// The rules that it fails, each with what is wrong and whether a person has set it aside.
    pub(super) failed: Vec<(&'p Rule, String, bool)>,
    /// The rules that could not be judged, and why.
    pub(super) unjudged: Vec<(&'p Rule, String)>,
    /// The rules on the run's state that hold.
    pub(super) held: Vec<&'p Rule>,
    /// How to put right the changes that break rules.
    cures: Vec<String>,
}

impl<'p> Ruling<'p> {
    pub(super) fn add(&mut self, rule: &'p Rule, finding: Finding, is_waived: impl FnOnce() -> bool) {
        match finding {
            Finding::Passed if rule.category.is_on_actions() => {}
            Finding::Passed => self.held.push(rule),
            Finding::Failed(what) => {
                self.failed.push((rule, one_line(&crate::Excerpt::from(what.as_str()), 600), is_waived()))
            }
            Finding::NotJudged(why) => self.unjudged.push((rule, one_line(&why, 300))),
        }
    }

    pub(super) fn add_offence(&mut self, rule: &'p Rule, offence: &Offence, is_waived: bool) {
        self.add(rule, Finding::Failed(offence.what.clone()), || is_waived);
        if rule.severity == Severity::Block && !is_waived && !self.cures.contains(&offence.cure) {
            self.cures.push(offence.cure.clone());
        }
    }

    /// The `block` rules that stand in its way.
    pub fn blocking(&self) -> impl Iterator<Item = &'p Rule> {
        self.standing(Severity::Block).map(|(rule, _)| rule)
    }

    /// The verdict, if it is on a call.
    pub fn on_call(&self) -> Verdict {
        let is_of = |category| self.blocking().any(|rule| rule.category == category);
        let refusing = self.standing(Severity::Block).filter(|(rule, _)| rule.category != Category::Approval);
        if is_of(Category::Forbidden) {
            Verdict::Refuse(Cause::Forbidden(quote(refusing)))
        } else if is_of(Category::Startup) || is_of(Category::DefinitionOfDone) || is_of(Category::Uncertainty) {
            Verdict::Refuse(Cause::NotReady(quote(refusing)))
        } else if is_of(Category::Approval) {
            Verdict::Ask(Cause::NeedsApproval(self.objections()))
        } else {
            Verdict::Proceed
        }
    }

    /// The verdict, if it is on what a call turns out to have done.
    pub(crate) fn in_hindsight(&self) -> Verdict {
        let broke = Some(self.objections()).filter(|objections| !objections.is_empty()).map(Cause::Broke);
        broke.or_else(|| self.warning().map(Cause::Warned)).map_or(Verdict::Proceed, Verdict::Note)
    }

    /// A line for each `block` rule in its way, and then any cures.
    pub(crate) fn objections(&self) -> Vec<String> {
        [quote(self.standing(Severity::Block)), self.cures.clone()].concat()
    }

    /// What its `warn` rules have to say.
    pub(crate) fn warning(&self) -> Option<String> {
        let lines = quote(self.standing(Severity::Warn));
        (!lines.is_empty()).then(|| format!("a warning. {}", lines.join("\n")))
    }

    /// What a person must know of the rules that could not be judged.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        self.unjudged.iter().map(|(rule, why)| format!("Rule `{}` was not judged: {why}.", rule.id))
    }

    fn standing(&self, severity: Severity) -> impl Iterator<Item = (&'p Rule, &str)> {
        let standing = self.failed.iter().filter(move |(rule, _, is_waived)| rule.severity == severity && !is_waived);
        standing.map(|(rule, what, _)| (*rule, what.as_str()))
    }
}

fn quote<'a>(failed: impl Iterator<Item = (&'a Rule, &'a str)>) -> Vec<String> {
    let line = |(rule, what): (&Rule, &str)| {
        format!("Rule `{}` says: \"{}\" But {}.", rule.id, rule.wording(600), what.trim_end_matches('.'))
    };
    failed.take(MOST_QUOTED).map(line).collect()
}
