//! A spiral of compactions: the history is summarised again and again, and nothing new is done in between.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::RunState;
use crate::recent::Recent;
use crate::stuck::Finding;
use crate::{CallKey, Policy, Verdict};

/// How many compactions in a row may follow no new work. Each subagent at work may add one of its own.
const MOST_FRUITLESS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Compactions {
    /// The sum of the hashes of the steps since the last one, with their results.
    work: u64,
    /// That sum for each of the last few stretches.
    earlier: Recent<u64, 4>,
    fruitless: usize,
    /// The step at which the last new work ended.
    since: u64,
}

impl Compactions {
    /// Takes in a step, by what was asked and what came of it.
    pub fn add(&mut self, asked: CallKey, answer: &str) {
        self.work = self.work.wrapping_add(xxh3_64_with_seed(answer.as_bytes(), asked.0));
    }

    /// Takes in a step that may well be repeated, such as a wait.
    pub fn spare(&mut self) {
        (self.fruitless, self.work) = (0, self.work.wrapping_add(1));
    }
}

impl RunState {
    pub(super) fn on_compacting(&mut self, policy: &Policy, id: &str) -> Verdict {
        let (steps, at_work) = (self.spent().steps, self.tree.all().filter(|it| it.level > 0 && !it.ended).count());
        let Compactions { work, earlier, fruitless, since } = &mut self.compactions;
        match std::mem::take(work) {
            work if work == 0 || earlier.contains(&work) => *fruitless += 1,
            work => {
                earlier.add(work);
                (*fruitless, *since) = (0, steps);
            }
        }
        if *fruitless < MOST_FRUITLESS + at_work {
            return self.stop_if_over(policy, id);
        }
        let why = format!("The history was compacted {fruitless} times in a row, and nothing new was done in between.");
        let evidence =
            vec!["The instructions, the tools or one result may leave the model no room to work.".to_owned()];
        let finding = Finding::Stuck { why, evidence, since: *since, told_at: None };
        self.act_on_silence(policy, id, finding)
    }
}
