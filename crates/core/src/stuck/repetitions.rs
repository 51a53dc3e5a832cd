//! What keeps coming back, and how to say so.

use serde::{Deserialize, Serialize};

use super::Step;
use super::evidence::Evidence;
use super::memory::Idle;
use crate::recent::Recent;
use crate::units::{clocked, grouped};
use crate::{Effect, one_line};

const MOST_LINES: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Repetition {
    idle: Idle,
    /// Fades with news, until the repetition is forgotten.
    freshness: f32,
    label: String,
    sentence: String,
    result: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Repetitions(Recent<Repetition, 24>);

impl Repetitions {
    pub fn add(&mut self, mut idle: Idle, step: &Step) {
        idle.since = self.0.take(|known| known.idle.id == idle.id).map_or(idle.since, |known| known.idle.since);
        self.0.retain(|known| known.idle.evidence != Evidence::Talk || known.label != step.made.label);
        let result = if step.text.trim().is_empty() { "(nothing)".to_owned() } else { one_line(step.text, 160) };
        let (label, sentence) = (step.made.label.clone(), sentence(&idle, step));
        self.0.add(Repetition { idle, freshness: 1.0, label, sentence, result });
    }

    /// Keeps this share of each one's freshness, and no more than the last `most` of them.
    pub fn fade(&mut self, left: f32, most: usize) {
        self.0.iter_mut().for_each(|repetition| repetition.freshness *= left);
        self.0.retain(|repetition| repetition.freshness > 0.1);
        self.0.keep(most);
    }

    /// The step at which the agent began to go round, what did not change in a sentence, and the lines that show it.
    pub fn describe(&self) -> (u64, String, Vec<String>) {
        let mut all: Vec<_> = self.0.iter().filter(|it| it.idle.times > 2 || it.freshness == 1.0).collect();
        all.sort_by_key(|it| it.idle.since.0);
        let since = all.first().map_or(0, |it| it.idle.since.0);
        let (actions, looks) = all.iter().partition::<Vec<&Repetition>, _>(|it| it.idle.evidence == Evidence::Receipt);
        match (actions.as_slice(), looks.as_slice()) {
            ([Repetition { idle, label, result, .. }], [look]) => {
                let after = format!("the last {} calls of `{label}`, though each answered \"{result}\"", idle.times);
                (since, format!("`{}` shows the same after {after}:", look.label), vec![look.result.clone()])
            }
            ([one], []) | ([], [one]) => (since, format!("{}:", one.sentence), vec![one.result.clone()]),
            _ => {
                let lines = all.iter().map(|it| format!("`{}`, {} times: {}", it.label, it.idle.times, it.result));
                let more = all.len().checked_sub(MOST_LINES + 1).map(|more| format!("and {} more", more + 1));
                let why = "these steps have repeated again and again, and nothing has changed";
                (since, format!("Since step {} {why}:", grouped(since)), lines.take(MOST_LINES).chain(more).collect())
            }
        }
    }
}

fn sentence(idle: &Idle, step: &Step) -> String {
    use Evidence::*;
    let (label, times, effect) = (&step.made.label, grouped(idle.times.into()), step.made.effect);
    let is_sent = effect == Some(Effect::External) && !step.failed;
    let same = if step.failed { "failed the same way" } else { "gave the same result" };
    match idle.evidence {
        Talk => format!("The last {times} turns did nothing and said nothing new, the last of them {label}"),
        _ if effect.is_none() => format!("The agent said {label} {times} times, and nothing has changed in between"),
        _ if step.was_refused => format!("`{label}` had already succeeded, and was asked for {times} times"),
        _ if is_sent => format!("The same thing was sent {times} times, the last as `{label}`"),
        Waiting | Slow => format!("`{label}` {same} {times} times, over {}", clocked(step.at.since(idle.since.1))),
        Circling | Flailing | Blocked if step.failed => format!("{times} attempts failed, the last of them `{label}`"),
        Circling | Flailing | Restated | SameAnswer => format!("{times} attempts {same}, the last of them `{label}`"),
        Stale => format!("The last {times} results had nothing new in them, the last from `{label}`"),
        Churn => format!("`{label}` {same} {times} times, apart from its numbers"),
        Unmoved => format!("`{label}` still fails the same way after {times} different changes"),
        _ => format!("`{label}` {same} {times} times, and nothing has changed in between"),
    }
}

/// What the model could do instead.
pub(super) fn advice(evidence: Evidence) -> &'static str {
    use Evidence::*;
    match evidence {
        Receipt => "Check whether it has any effect before you go on.",
        Waiting | Slow => "Check that it is still alive, or finish and say what you are waiting for.",
        Unmoved => "Find its cause before you change more, or finish and say what blocks you.",
        SameAnswer | Churn => "If that is what you expect, go on. If not, try something different.",
        Talk => "Do the next piece of work, or finish if there is none.",
        _ => {
            "Try something different, or finish and say what blocks you. If you are waiting for something, sleep between \
             checks. More of the same will end the run."
        }
    }
}
