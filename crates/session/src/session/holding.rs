//! For a caller that sends model requests itself: the worst case is held before each, and settled after.

use checkrein_core::rules::Category;
use checkrein_core::{Happening, Hold, MAIN, Message, Resent, Room, Tokens, Usage, Verdict};

use super::Session;

/// The caveat of a run with a hold that has lapsed.
pub const LAPSED: &str =
    "A model request was never accounted for, as when its proxy is killed. It is charged at its worst case.";

impl Session<'_> {
    /// What the agent's next model request may use. Holds that have lapsed are charged first.
    pub fn room(&mut self, agent: &str) -> Room {
        self.begin_if_needed();
        for (agent, hold) in self.run().map(|run| run.lapsed_holds(self.now)).unwrap_or_default() {
            self.caveat(LAPSED);
            let tokens = Tokens { input: hold.tokens, ..Tokens::default() };
            self.settle(&agent, &hold.id, Usage { tokens, cost: hold.cost, is_estimate: true, ..Usage::default() });
        }
        let own = self.run().map(|run| run.room(&self.policy, self.agent(agent))).unwrap_or_default();
        own.within(&self.room_in_periods())
    }

    /// Takes or renews a hold. It is refused while others are in its way, or if a subagent's share is too small for it.
    pub fn set_aside(&mut self, agent: &str, hold: Hold) -> Verdict {
        self.decide(agent, Happening::Hold(hold))
    }

    /// Ends a hold at what its request really used, which may be nothing. Saying so again changes nothing.
    pub fn settle(&mut self, agent: &str, hold: &str, usage: Usage) {
        let model = checkrein_core::one_line(&usage.model, 100);
        let _ = self.decide(agent, Happening::Used(Usage { response: Some(hold.to_owned()), model, ..usage }));
    }

    /// The agent's next events are of this conversation, which stuck detection sees apart from its others.
    pub fn converse(&mut self, agent: &str, conversation: u64) {
        if self.run().is_none_or(|run| run.conversation(self.agent(agent)) != conversation) {
            let _ = self.decide(agent, Happening::InConversation(conversation));
        }
    }

    /// The agent has answered, and is sent this `message` in the same conversation.
    pub fn messaged(&mut self, agent: &str, message: Message) {
        let _ = self.decide(agent, Happening::Messaged(message));
    }

    /// The agent sends a request again. The verdict is to proceed or to stop.
    pub fn resent(&mut self, agent: &str, resent: Resent) -> Verdict {
        self.decide(agent, Happening::Resent(resent))
    }

    /// Whether any rule is about how a run ends.
    pub fn has_rules_for_the_end(&self) -> bool {
        self.policy.rules.iter().any(|rule| matches!(rule.category, Category::DefinitionOfDone | Category::Uncertainty))
    }

    /// The agent's model called no tool, which may or may not be its end. A refusal sends it back to work, as
    /// [`finished`](Self::finished) does; but this ends neither the agent nor the run.
    pub fn may_be_finished(&mut self, agent: &str, words: &str) -> Verdict {
        let what = Happening::Finished(words.into());
        if self.agent(agent) != MAIN || !self.run().is_some_and(|run| run.can_send_back(&self.policy, MAIN)) {
            return Verdict::Proceed;
        }
        if self.is_delegate() {
            return Verdict::Proceed;
        }
        self.take_stock(None);
        self.supply(MAIN, &what);
        let Some(run) = self.run() else { return Verdict::Proceed };
        let ruling = run.ruling(&self.policy, MAIN, &what);
        if ruling.blocking().next().is_some() {
            return self.decide(MAIN, what);
        }
        ruling.caveats().collect::<Vec<_>>().iter().for_each(|caveat| self.caveat(caveat));
        Verdict::Proceed
    }

    /// Has the hand-back say that `model` was priced by a guess.
    pub fn unpriced(&mut self, model: &str) {
        let model = checkrein_core::one_line(model, 100);
        self.caveat(&format!(
            "No price is known for {model}, so a high one is assumed. Set it under [prices.\"{model}\"] in checkrein.toml."
        ));
    }
}
