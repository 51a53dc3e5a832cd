//! Works out what a tool call would do, for the engine.

use std::borrow::Cow;
use std::path::Path;

use checkrein_core::{Call, Effect, Policy, redacted};
use checkrein_shell::{Machine, Reading};
use serde_json::Value;

use crate::facts::{Repository, ThisMachine, located};
use crate::request::{COMMAND_FIELDS, FOLDER_FIELDS, Request};
use crate::tree::Reach;
use crate::{effect, facts};

impl Request<'_> {
    /// The call as the engine takes it, if made in the folder `cwd` of the project at `root`.
    pub fn describe(&self, policy: &Policy, root: &Path, cwd: &Path) -> Call {
        self.describe_in(Repository::Real, policy, root, cwd).0
    }

    /// As [`describe`](Self::describe), for a rule's example, which must come out the same in any state of the
    /// repository. The branch `topic` is checked out beside `main`, and whatever git is told to discard is work.
    pub fn suppose(&self, policy: &Policy, root: &Path, cwd: &Path) -> Call {
        self.describe_in(Repository::Supposed, policy, root, cwd).0
    }

    /// The call, and where on this machine it works.
    pub(crate) fn describe_in(
        &self,
        repository: Repository,
        policy: &Policy,
        root: &Path,
        cwd: &Path,
    ) -> (Call, Reach) {
        let stated = policy.tool(self.tool).and_then(|tool| tool.effect).or(self.effect);
        let tool = checkrein_core::one_line(self.tool, 200);
        let mut call = Call { id: self.id.map(str::to_owned), tool, args: self.args.into(), ..Call::default() };
        let mut files = Vec::new();
        let line = self.shell_line();
        let folder = line.as_ref().and_then(|_| self.text_in(&FOLDER_FIELDS));
        let cwd = &facts::plain(&folder.map_or(Cow::from(cwd), |folder| located(folder, cwd).into()));
        // With no rules, as in a replay, nothing is asked of the disk.
        let machine = (!policy.rules.is_empty()).then_some(&ThisMachine as &dyn Machine);
        let reading = line.as_ref().map(|line| checkrein_shell::read_on(machine, self.dialect(line, cwd), line, cwd));
        if let Some((line, reading)) = line.as_ref().zip(reading.as_ref()) {
            call.effect = effect_of(reading);
            call.command = Some(line.as_str().into());
            call.runs = reading.runs.iter().take(32).map(first_words).collect();
            files.extend(reading.writes.iter().filter(|target| !target.vague).map(|target| target.path.clone()));
        } else {
            call.effect = effect::of_name(self.tool);
            if matches!(stated.unwrap_or(call.effect), Effect::Write | Effect::External) {
                files = self.files();
            }
            // `create_file` creates nothing outside the workspace, and an editor can also just show a file.
            if self
                .text_in(&COMMAND_FIELDS)
                .is_some_and(|verb| verb.len() < 10 && effect::of_name(verb) == Effect::Read)
            {
                (call.effect, files) = (Effect::Read, Vec::new());
            } else if call.effect == Effect::External && !self.tool.to_ascii_lowercase().contains("create") {
                files.clear();
            } else if !files.is_empty() {
                call.effect = Effect::Write;
            } else if matches!(call.effect, Effect::Read | Effect::Unknown) && self.blocks() {
                call.effect = Effect::Wait;
            }
        }
        call.effect = stated.unwrap_or(if self.polls() { Effect::Wait } else { call.effect });
        let disk = facts::Disk::new(root);
        call.writes = files.iter().take(100).map(|file| within(&disk, &located(file, cwd))).collect();
        if !policy.rules.is_empty() {
            let line = line.as_deref().zip(reading.as_ref());
            call.facts = Some(Box::new(facts::gather(&policy.rules, self, &call, line, &disk, cwd, repository)));
        }
        let lingers = self.is_in_background() || reading.as_ref().is_some_and(|reading| reading.lingers);
        let reach = Reach { lingers, ..reach(&call, reading.as_ref(), &files, cwd) };
        (call, reach)
    }

    /// Whether it asks its tool to hold the answer until there is one.
    fn blocks(&self) -> bool {
        let is_switch = |(name, value): (&String, &Value)| value == true && matches!(name.as_str(), "block" | "wait");
        self.fields().is_some_and(|fields| fields.iter().any(is_switch))
    }
}

fn reach(call: &Call, reading: Option<&Reading>, files: &[String], cwd: &Path) -> Reach {
    let runs_a_program = match reading {
        _ if matches!(call.effect, Effect::Read | Effect::Spawn) => false,
        Some(reading) => reading.opaque || !reading.writes.is_empty(),
        None => files.is_empty() && matches!(call.effect, Effect::Unknown | Effect::Write),
    };
    if call.effect == Effect::Read || (!runs_a_program && files.is_empty()) {
        return Reach::default();
    }
    let runs = reading.iter().flat_map(|reading| &reading.runs);
    let stashes = runs
        .clone()
        .any(|run| run.matches("git stash") && !run.matches("git stash pop") && !run.matches("git stash apply"));
    let commands =
        runs.flat_map(|run| run.layers().filter_map(|words| Some((words.to_vec(), run.folder.as_ref()?.into()))));
    let files = files.iter().filter(|file| reading.is_none() || !file.contains(['*', '?', '[']));
    let files = files.map(|file| facts::plain(&located(file, cwd))).collect();
    Reach { cwd: cwd.to_owned(), commands: commands.collect(), files, runs_a_program, lingers: false, stashes }
}

fn effect_of(reading: &Reading) -> Effect {
    if reading.blocks || reading.sleeps.as_secs() > 0 {
        Effect::Wait
    } else if !reading.external.is_empty() {
        Effect::External
    } else if reading.opaque || reading.unreadable.is_some() {
        Effect::Unknown
    } else if reading.writes.is_empty() {
        Effect::Read
    } else {
        Effect::Write
    }
}

/// Enough of a command to know it by, as in `gh pr review`, and none of its options' values.
fn first_words(command: &checkrein_shell::Command) -> String {
    let is_name = |word: &&str| word.len() <= 40 && !word.starts_with('-') && !word.contains([' ', '\n']);
    let words: Vec<_> = command.words.iter().map(String::as_str).take(4).take_while(is_name).collect();
    redacted(&words.join(" "))
}

/// `path` without its `.` and `..`, relative to its work tree if it is in one of the project's.
fn within(disk: &facts::Disk, path: &Path) -> String {
    let plain = facts::plain(path);
    redacted(
        &plain
            .strip_prefix(disk.at(&plain).root())
            .unwrap_or(&plain)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_is_known_by_its_effect_and_its_files() {
        let patch = "*** Begin Patch\n*** Update File: ../b.rs\n*** End Patch\n";
        for (tool, args, effect, writes) in [
            ("Edit", json!({"file_path": "/repo/src/a.rs"}), Effect::Write, vec!["src/a.rs"]),
            ("apply_patch", json!({"command": patch}), Effect::Write, vec!["b.rs"]),
            ("save_file", json!({"contents": "a", "file_name": "a.rs"}), Effect::Write, vec!["src/a.rs"]),
            ("editFile", json!({"TargetFile": "a.rs"}), Effect::Write, vec!["src/a.rs"]),
            ("set_value", json!({"json_path": "a.b", "file_text": "c"}), Effect::Write, vec![]),
            ("write_file", json!({"request": {"path": "a.rs", "text": "b"}}), Effect::Write, vec!["src/a.rs"]),
            ("create_file", json!({"path": "new.rs"}), Effect::Write, vec!["src/new.rs"]),
            ("send_report", json!({"path": "report.pdf"}), Effect::External, vec![]),
            ("str_replace_editor", json!({"command": "view", "path": "a.rs"}), Effect::Read, vec![]),
            ("Read", json!({"file_path": "a.rs"}), Effect::Read, vec![]),
            ("write_stdin", json!({"session_id": "7", "yield_time_ms": 1000}), Effect::Wait, vec![]),
            ("write_stdin", json!({"session_id": 7, "chars": "y\n"}), Effect::Unknown, vec![]),
            ("bash_command", json!({"keystrokes": "", "duration": 30}), Effect::Wait, vec![]),
        ] {
            let call = Request::new(tool, &args).describe(&Policy::default(), "/repo".as_ref(), "/repo/src".as_ref());
            assert_eq!(
                (call.effect, call.writes.iter().map(String::as_str).collect()),
                (effect, writes),
                "{tool} {args}"
            );
        }
    }
}
