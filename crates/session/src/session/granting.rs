//! Brings to a call or a finish what the engine cannot know: the outcomes of the project's own checks, and grants.

use checkrein_core::rules::{Category, Finding, Given, Rule, Ruling, Severity, Waiver};
use checkrein_core::{Call, Cause, Happening, MAIN, Status, Verdict};

use super::Session;
use crate::checks::{Checks, trace};
use crate::grants::{Approval, Approvals, Occasion, Overrides};
use crate::{Fault, Request};

/// How many held calls a hand-back names. It has room for few caveats, and they must not crowd out the rest.
const MOST_NAMED: usize = 3;

impl Session<'_> {
    /// The host will put an [`Verdict::Ask`] to a person who is there, so no request is left for `checkrein approve`.
    pub fn has_prompt(&mut self) {
        self.has_prompt = true;
    }

    /// What the person must be told when the run ends: the calls that wait for them, the checks that could not run,
    /// and the rules that only warn and were broken.
    pub fn loose_ends(&self) -> Vec<Fault> {
        let Some(run) = self.run() else { return Vec::new() };
        let waiting = self.waiting().into_iter().map(|approval| Fault::Waiting(approval.notice()));
        let is_told = |rule: &&Rule| rule.check.spec().is_none() || rule.category == Category::DefinitionOfDone;
        let unjudged = self.policy.rules.iter().filter(is_told).filter_map(|rule| {
            Some(Fault::Unenforced(rule.id.clone(), run.conduct().failure_to_judge(rule)?.to_owned()))
        });
        let broken = self.scorecard().into_iter().filter_map(|score| match score.finding {
            Finding::Failed(what) if score.severity == Severity::Warn && score.category.is_on_actions() => {
                Some(Fault::Warned(score.rule, what))
            }
            _ => None,
        });
        let has_rules = self.policy.rules.iter().any(|rule| !Rule::is_built_in(&rule.id));
        let unread = run.conduct().unread().filter(|_| has_rules).map(|why| Fault::Unread(why.to_owned()));
        let missed = run.conduct().missed().map(|why| Fault::Missed(why.to_owned()));
        let remarks = run.conduct().remarks().iter().cloned().map(Fault::Remark);
        waiting.chain(unjudged).chain(unread).chain(missed).chain(remarks).chain(broken).collect()
    }

    /// Decides a call. One that needs approval uses up its grant, or else leaves a request for one.
    pub(super) fn decide_call(&mut self, agent: &str, request: &Request, call: Call) -> Verdict {
        let what = Happening::Call(call);
        let is_blocked = self.supply(agent, &what);
        let mut grant = is_blocked.then(|| self.use_grant(agent, request, &what)).flatten();
        // What the rules were told before a wait is out of date after it.
        if is_blocked && !self.has_prompt && self.await_approval(agent, request, &what) && self.supply(agent, &what) {
            grant = self.use_grant(agent, request, &what);
        }
        match (self.decide(agent, what), grant) {
            (Verdict::Ask(question), _) if !self.has_prompt => Verdict::Ask(self.leave_request(request, question)),
            (verdict @ (Verdict::Refuse(_) | Verdict::Stop(_)), Some(unused)) => {
                let _ = self.approvals().file(unused);
                verdict
            }
            (verdict, _) => verdict,
        }
    }

    /// Tells the engine what the rules that are due need to know. Says whether a `block` rule stood in the way.
    pub(super) fn supply(&mut self, agent: &str, what: &Happening) -> bool {
        self.begin_if_needed();
        let mut due = self.run().map(|run| run.due(&self.policy, agent, what)).unwrap_or_default();
        // A program's own check of its agent's work is due even if no file has changed: the work may lie elsewhere.
        let is_open = || self.run().is_some_and(|run| run.status() == Status::Open);
        if matches!(what, Happening::Finished(_)) && agent == MAIN && is_open() {
            let is_supplied =
                |rule: &Rule| rule.category == Category::DefinitionOfDone && self.governor.functions.have(rule);
            due.retain(|rule| !is_supplied(rule));
            due.extend(self.policy.rules.iter().filter(|rule| is_supplied(rule)));
        }
        if due.is_empty() {
            return false;
        }
        let given = crate::facts::given(&due, what, &self.project.tree(&self.cwd));
        let own: Vec<_> = due.into_iter().filter(|rule| rule.check.spec().is_none()).cloned().collect();
        let call = if let Happening::Call(call) = what { Some(call) } else { None };
        let outcomes = self.run_checks(&own, call);
        self.give(agent, Given { outcomes, ..given });
        // Only then is the disk searched for what a person has granted.
        let is_blocked = self.ruling(agent, what).blocking().next().is_some();
        if is_blocked {
            self.use_overrides(agent, what, call);
        }
        is_blocked
    }

    fn use_overrides(&mut self, agent: &str, what: &Happening, call: Option<&Call>) {
        let overrides = Overrides::new(&self.project, self.ledger);
        let blocking: Vec<_> =
            if overrides.exist() { self.ruling(agent, what).blocking().collect() } else { Vec::new() };
        let Some(run) = self.run().filter(|_| !blocking.is_empty()) else { return };
        let changed: Vec<_> = run.conduct().files_changed().map(str::to_owned).collect();
        let (waivers, faults) = overrides.waivers(&blocking, Occasion { call, changed: &changed, commits: &[] });
        self.broken.extend(faults.into_iter().map(Fault::Override));
        self.give(agent, Given { waivers, ..Given::default() });
    }

    /// Takes the grant of this call, if approval is all that it lacks.
    fn use_grant(&mut self, agent: &str, request: &Request, what: &Happening) -> Option<Approval> {
        let ruling = self.approvals().may_have_grants().then(|| self.ruling(agent, what))?;
        let Verdict::Ask(question) = ruling.on_call() else { return None };
        let grant = self.approvals().take(&self.approval_for(request, &question))?;
        let waiver = |rule: &Rule| Waiver { rule: rule.id.clone(), note: format!("approved as {}", grant.id) };
        let waivers = ruling.blocking().map(waiver).collect();
        self.give(agent, Given { waivers, ..Given::default() });
        Some(grant)
    }

    /// The conversation is not locked while they run, or its other agents' hooks would time out.
    fn run_checks(&mut self, rules: &[Rule], call: Option<&Call>) -> Vec<(String, Finding)> {
        let Some(run) = self.run().filter(|_| !rules.is_empty()) else { return Vec::new() };
        let (of_action, of_state) = (trace(run.conduct(), call), trace(run.conduct(), None));
        let functions = &self.governor.functions;
        let (supplied, others): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| functions.have(rule));
        let all = || Checks::all(&self.project.tree(&self.cwd), &self.policy.rules, self.ledger);
        let owners = if others.is_empty() { Vec::new() } else { all() };
        let (on_actions, on_state): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| it.category.is_on_actions());
        let outcomes = self.stored.unlocked(|| {
            let run =
                |rule: &Rule| functions.run(rule, if rule.category.is_on_actions() { &of_action } else { &of_state });
            let mut outcomes: Vec<_> = supplied.into_iter().filter_map(run).collect();
            let began = std::time::Instant::now();
            for mut checks in owners {
                for (rules, trace) in [(&on_actions, &of_action), (&on_state, &of_state)] {
                    checks.timeout = Checks::TIMEOUT.saturating_sub(began.elapsed());
                    outcomes.extend(checks.run(rules.iter().copied(), trace));
                }
            }
            outcomes
        });
        self.now = crate::now();
        for (rule, finding) in &outcomes {
            if let Finding::NotJudged(why) = finding {
                self.notices.push(Fault::Unenforced(rule.clone(), why.clone()));
            }
        }
        outcomes
    }

    pub(super) fn give(&mut self, agent: &str, given: Given) {
        if given != Given::default() {
            let _ = self.decide(agent, Happening::Given(given));
        }
    }

    pub(super) fn ruling(&self, agent: &str, what: &Happening) -> Ruling<'_> {
        self.run().map(|run| run.ruling(&self.policy, agent, what)).unwrap_or_default()
    }

    pub(super) fn approval_for(&self, request: &Request, question: &Cause) -> Approval {
        let run = self.run().map_or("", |run| &run.start().id);
        Approval::of(request, &question.to_string(), &self.project.root, &self.cwd, run)
    }

    /// Leaves a request for a person. Returns what the model is told of it.
    pub(super) fn leave_request(&mut self, request: &Request, question: Cause) -> Cause {
        let wanted = self.approval_for(request, &question);
        let (id, notice) = (wanted.id.clone(), wanted.notice());
        if let Err(error) = self.file_request(wanted) {
            self.broken.push(Fault::RequestLost(error.to_string()));
            return Cause::Deferred(question.into(), None);
        }
        let is_named = self.waiting().len() <= MOST_NAMED;
        self.caveat(if is_named { &notice } else { "More calls were held. `checkrein approve` lists them." });
        Cause::Deferred(question.into(), Some(id))
    }

    pub(super) fn waiting(&self) -> Vec<Approval> {
        let is_of_run = |approval: &Approval| self.run().is_some_and(|run| run.start().id == approval.run);
        self.approvals().list().into_iter().filter(|approval| !approval.granted && is_of_run(approval)).collect()
    }

    pub(super) fn approvals(&self) -> Approvals<'_> {
        Approvals::new(self.ledger, self.now)
    }
}
