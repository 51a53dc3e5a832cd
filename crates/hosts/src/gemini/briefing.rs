//! Briefs a subagent, or an agent whose history was compressed. The first reply to reach it is that to its next result.

use checkrein_core::{CallKey, Verdict};
use checkrein_session::Session;

const OWED: &str = "unbriefed";
const SUMMARIES: &str = "summaries";

/// This agent does not know the rules.
pub(super) fn owe(session: &mut Session, agent: &str) {
    if session.briefing().is_some() {
        session.remember_also(OWED, agent.to_owned());
    }
}

/// This agent's history now starts with `summary`.
pub(super) fn owe_after(session: &mut Session, agent: &str, summary: CallKey) {
    if !session.recall::<Vec<CallKey>>(SUMMARIES).contains(&summary) {
        session.remember_also(SUMMARIES, summary);
        owe(session, agent);
    }
}

/// The briefing, if this agent is owed one.
pub(super) fn pay(session: &mut Session, agent: &str) -> Verdict {
    let (paid, owed): (Vec<_>, Vec<_>) =
        session.recall::<Vec<String>>(OWED).into_iter().partition(|owed| owed == agent);
    if paid.is_empty() {
        return Verdict::Proceed;
    }
    session.remember(OWED, &owed);
    session.briefing().map(checkrein_core::Cause::Briefing).map_or(Verdict::Proceed, Verdict::Note)
}
