//! Briefs a subagent, or an agent whose history was compressed. The first reply to reach it is that to its next result.

use checkrein_core::{CallKey, Verdict};
use checkrein_session::Session;

use crate::memo;

const OWED: &str = "unbriefed";
const SUMMARIES: &str = "summaries";

/// This agent does not know the rules.
pub(super) fn owe(session: &mut Session, agent: &str) {
    if session.briefing().is_some() {
        memo::add(session, OWED, agent.to_owned());
    }
}

/// This agent's history now starts with `summary`.
pub(super) fn owe_after(session: &mut Session, agent: &str, summary: CallKey) {
    if !memo::recall::<Vec<CallKey>>(session, SUMMARIES).contains(&summary) {
        memo::add(session, SUMMARIES, summary);
        owe(session, agent);
    }
}

/// The briefing, if this agent is owed one.
pub(super) fn pay(session: &mut Session, agent: &str) -> Verdict {
    let (paid, owed): (Vec<_>, Vec<_>) =
        memo::recall::<Vec<String>>(session, OWED).into_iter().partition(|owed| owed == agent);
    if paid.is_empty() {
        return Verdict::Proceed;
    }
    memo::remember(session, OWED, &owed);
    session.briefing().map_or(Verdict::Proceed, Verdict::Note)
}
