//! Tells a replay the steps of a trajectory, and of those that it refers to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use checkrein_core::{CallKey, MAIN, Moment};
use checkrein_hosts::log::Log;
use checkrein_hosts::{HOSTS, ToolCall, ToolResult};
use checkrein_models::text_of;
use checkrein_session::Response;

use super::trajectory::{Call, Feedback, Metrics, Source, Step, Trajectory};
use super::trial::Trial;
use crate::error::{Fault, Unreadable};
use crate::formats::json::field;
use crate::input::Input;
use crate::replay::{Heading, Replay, Sink};

/// How many files deep subagents are followed.
const DEEPEST: usize = 32;

pub(super) fn replay(trajectory: &Trajectory, trial: &Trial, sink: &mut Sink) {
    let opening = trajectory.steps.iter().take_while(|step| step.source != Source::Agent);
    let task = opening.filter(|step| step.source == Source::User).last().map(|step| text_of(&step.message));
    let project = trajectory.agent.as_ref().and_then(|agent| field(&agent.extra, &["cwd", "/cwds/0"]).as_str());
    let run = sink.begin(Heading {
        id: trial.name.as_deref().or(trajectory.trajectory_id.as_deref()).or(trajectory.session_id.as_deref()),
        at: trajectory.steps.iter().map(Step::at).find(|at| at.0 > 0).unwrap_or_default(),
        host: trajectory.name(),
        project: project.unwrap_or_default(),
        task: task.as_deref().unwrap_or_default(),
        attended: false,
    });
    let file = sink.source.canonicalize().unwrap_or_default();
    let mut telling = Telling { run, sink, names: 0, file: file.clone() };
    telling.whole(trajectory, MAIN, &file, 0);
    let Telling { mut run, .. } = telling;
    if trial.timed_out {
        run.met_limit();
    }
    sink.end(run, trial.grade);
}

/// One run under way.
struct Telling<'s, 't> {
    run: Replay<'t>,
    sink: &'s mut Sink<'t>,
    /// How many calls and subagents have been given an id. A trajectory's own may recur.
    names: u64,
    /// The file that the run begins in.
    file: PathBuf,
}

/// A trajectory, and whose work it is.
#[derive(Clone, Copy)]
struct Part<'a> {
    trajectory: &'a Trajectory,
    agent: &'a str,
    file: &'a Path,
    depth: usize,
}

impl Part<'_> {
    /// The host that it was copied from. Harbor's name for a host begins with checkrein's.
    fn log(&self) -> Option<&'static Log> {
        let name = self.trajectory.name()?.to_ascii_lowercase();
        HOSTS.iter().find(|host| name.starts_with(host.name))?.log
    }
}

/// The words of a turn with no call, and the reply to them so far.
type Unanswered = Option<(String, Option<String>)>;

impl Telling<'_, '_> {
    /// All of one agent's work, to the end of its last continuation.
    fn whole(&mut self, trajectory: &Trajectory, agent: &str, file: &Path, depth: usize) {
        let mut unanswered = None;
        let mut next = self.part(Part { trajectory, agent, file, depth }, &mut unanswered);
        while let Some((trajectory, file)) = next {
            next = self.part(Part { trajectory: &trajectory, agent, file: &file, depth }, &mut unanswered);
        }
        self.end(agent, unanswered);
    }

    /// Tells one trajectory, and returns the one that continues it.
    fn part(&mut self, part: Part, unanswered: &mut Unanswered) -> Option<(Trajectory, PathBuf)> {
        let Trajectory { steps, final_metrics, subagent_trajectories, continued_trajectory_ref, .. } = part.trajectory;
        let steps: Vec<_> = steps.iter().filter(|step| step.is_copied_context != Some(true)).collect();
        let mut untold: Vec<_> = subagent_trajectories.iter().flatten().collect();
        let mut sidechains = BTreeMap::new();
        for (index, step) in steps.iter().enumerate() {
            // A step is dated when its model answered, so its results were in by the next.
            let ended = steps.get(index + 1).map_or(step.at(), |next| next.at());
            match step.sidechain() {
                Some(agent) => {
                    if !self.run.state().knows_agent(agent) {
                        self.run.spawned(agent, "subagent", part.agent);
                    }
                    let said = sidechains.entry(agent).or_default();
                    self.step(Part { agent, ..part }, step, ended, said, &mut untold);
                }
                None => self.step(part, step, ended, unanswered, &mut untold),
            }
        }
        sidechains.into_iter().for_each(|(agent, unanswered)| self.end(agent, unanswered));
        untold.into_iter().for_each(|subagent| self.subagent(part, subagent, part.file));
        // The totals cover the subagents and the earlier parts too.
        let is_unmetered =
            part.agent == MAIN && continued_trajectory_ref.is_none() && self.run.state().spent().tokens == 0;
        if let Some(totals) = final_metrics.as_ref().filter(|_| is_unmetered) {
            self.used(part, None, totals);
        }
        self.open(part, continued_trajectory_ref.as_deref()?)
    }

    fn step(
        &mut self,
        part: Part,
        step: &Step,
        ended: Moment,
        unanswered: &mut Unanswered,
        untold: &mut Vec<&Trajectory>,
    ) {
        let (words, calls) = (text_of(&step.message), step.tool_calls.as_deref().unwrap_or_default());
        self.run.at(step.at());
        self.run.enter(field(&step.extra, &["cwd"]).as_str().unwrap_or_default());
        if step.source != Source::Agent {
            if let Some((_, reply)) = unanswered {
                reply.get_or_insert_default().push_str(&words);
            }
            return self.delegated(part, step, untold);
        }
        match unanswered.take() {
            // Some writers give a response's words and its calls a step each.
            Some((earlier, None)) if !calls.is_empty() => self.run.words(part.agent, &earlier),
            Some((earlier, reply)) => self.run.said(part.agent, &earlier, &reply.unwrap_or_default()),
            None => {}
        }
        step.metrics.iter().for_each(|metrics| self.used(part, step.model_name.as_deref(), metrics));
        if calls.is_empty() {
            let reply = step.results().iter().map(Feedback::text).reduce(|all, text| all + "\n" + &text);
            // A step may hold nothing but reasoning.
            *unanswered = (reply.is_some() || !words.trim().is_empty()).then(|| (words.into_owned(), reply));
            return self.delegated(part, step, untold);
        }
        self.run.words(part.agent, &words);
        let keys: Vec<_> = calls.iter().map(|call| self.call(part, call)).collect();
        self.delegated(part, step, untold);
        self.run.at(ended);
        for (index, (call, key)) in calls.iter().zip(keys).enumerate() {
            let Some(feedback) = answer(call, index, step.results()) else { continue };
            let text = feedback.text();
            let mut result = match part.log() {
                Some(log) => (log.result)(&call.function_name, &text),
                None => ToolResult::passed(text),
            };
            result.failed |= feedback.has_failed();
            self.run.outcome(part.agent, key, result.as_result());
        }
    }

    fn call(&mut self, part: Part, call: &Call) -> CallKey {
        let (id, tool, args) = (self.name(), &call.function_name, call.arguments.clone());
        let call = match part.log() {
            Some(log) => (log.call)(&id, tool, args),
            None => ToolCall { id: Some(id), tool: tool.clone(), args, effect: None },
        };
        self.run.call(part.agent, (&call).into())
    }

    fn used(&mut self, part: Part, model: Option<&str>, metrics: &Metrics) {
        let model = model.or(part.trajectory.model()).unwrap_or("unknown");
        self.run.used(part.agent, Response { id: None, model, tokens: metrics.tokens(), cost: metrics.cost() });
    }

    /// Tells the subagents that a step refers to, whether they are among the `untold` or in files of their own.
    fn delegated(&mut self, part: Part, step: &Step, untold: &mut Vec<&Trajectory>) {
        for reference in step.results().iter().flat_map(|result| result.subagent_trajectory_ref.iter().flatten()) {
            let is_meant = |it: &&Trajectory| it.trajectory_id.is_some() && it.trajectory_id == reference.trajectory_id;
            if let Some(embedded) = untold.iter().position(is_meant).map(|at| untold.remove(at)) {
                self.subagent(part, embedded, part.file);
            } else if let Some((trajectory, file)) =
                reference.trajectory_path.as_ref().and_then(|it| self.open(part, it))
            {
                self.subagent(part, &trajectory, &file);
            }
        }
    }

    fn subagent(&mut self, parent: Part, trajectory: &Trajectory, file: &Path) {
        let id = self.name();
        self.run.spawned(&id, trajectory.name().unwrap_or("subagent"), parent.agent);
        self.whole(trajectory, &id, file, parent.depth + 1);
    }

    fn end(&mut self, agent: &str, unanswered: Unanswered) {
        match unanswered {
            Some((words, Some(reply))) => self.run.said(agent, &words, &reply),
            Some((words, None)) => self.run.finished(agent, &words),
            None => {}
        }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        self.names.to_string()
    }

    /// The trajectory in a file that `part` refers to, unless it has been told. One that cannot be read is reported.
    fn open(&mut self, part: Part, reference: &str) -> Option<(Trajectory, PathBuf)> {
        let folder = part.file.parent()?;
        // A path may be that of the machine on which the trial ran.
        let places = [folder.join(reference), folder.join(Path::new(reference).file_name().unwrap_or_default())];
        let is_near = |path: &PathBuf| path.is_file() && self.file.parent().is_some_and(|top| path.starts_with(top));
        let found = places.iter().filter_map(|path| path.canonicalize().ok()).find(is_near);
        if found.as_ref().is_some_and(|file| *file == self.file || self.sink.parts.contains(file)) {
            return None;
        }
        let read = match found {
            _ if part.depth >= DEEPEST => Err(Unreadable::Content(format!("it is over {DEEPEST} subagents deep"))),
            Some(file) => load(&file).map(|trajectory| (trajectory, file)),
            None => Err(Unreadable::Content("it is not in the same folder".to_owned())),
        };
        match &read {
            Ok((_, file)) => {
                self.sink.also_read(file, None);
                self.sink.parts.push(file.clone());
            }
            Err(why) => self.sink.damaged.push(Fault::new(part.file, format!("its part {reference}: {why}"))),
        }
        read.ok()
    }
}

fn load(file: &Path) -> Result<Trajectory, Unreadable> {
    Ok(serde_json::from_slice(Input::open(file)?.rest()?)?)
}

/// A call's result. Those that name no call are taken in order, and the last, such as a terminal's screen, answers the rest.
fn answer<'r>(call: &Call, index: usize, results: &'r [Feedback]) -> Option<&'r Feedback> {
    let is_its = |result: &&Feedback| result.source_call_id == call.tool_call_id;
    let unnamed = || results.iter().filter(|result| result.source_call_id.is_none()).take(index + 1).last();
    results.get(index).filter(is_its).or_else(|| results.iter().find(is_its)).or_else(unnamed)
}
