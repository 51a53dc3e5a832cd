//! A committed project, with a person and an agent who work in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use checkrein_core::rules::{Conduct, Finding, Score};
use checkrein_core::{MAIN, Verdict};
use checkrein_ledger::Ledger;
use checkrein_session::{Governor, Prompt, Request, Restored, Session, restore};
use serde_json::json;
use tempfile::TempDir;

pub const RELEASE: &str = "scripts/release.sh";
/// No reading of this line can tell what it changes.
pub const STAMP: &str = "sh tools/stamp";

const FILES: [(&str, &str); 8] = [
    (".gitignore", ".cache/\n.env\n__pycache__/\n"),
    ("README.md", "# Orchard\n"),
    ("src/app.txt", "good\n"),
    (RELEASE, "one\ntwo\nthree\nfour\nfive\n"),
    ("migrations/001.sql", "select 1;\n"),
    ("Makefile", "test:\n\t@mkdir -p .cache && date > .cache/last\n\tgrep -q good src/app.txt\ndocs:\n\ttrue\n"),
    ("tools/stamp", "echo stamped >> scripts/release.sh\n"),
    ("tools/fix", "echo tidy >> src/app.txt\n"),
];

pub struct Project {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub governor: Governor,
    pub conversation: &'static str,
    folder: TempDir,
}

pub fn rule(category: &str, check: &str) -> String {
    format!("## the-rule\n- category: {category}\n- check: {check}\n\nKeep to it.\n")
}

/// What a verdict says to the agent.
pub fn words(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Proceed => String::new(),
        Verdict::Note(cause) | Verdict::Ask(cause) | Verdict::Refuse(cause) => cause.to_string(),
        Verdict::Stop(hand_back) => hand_back.to_string(),
    }
}

impl Project {
    pub fn protected() -> Self {
        Self::with(&rule("forbidden", r#"writes("scripts/release.sh", "migrations/**", ".env")"#))
    }

    pub fn with(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (root, governor) =
            (folder.path().join("project"), Governor::with_ledger(Ledger::at(folder.path().join("ledger"))));
        let project = Self { cwd: root.clone(), root, governor, conversation: "1", folder };
        FILES.iter().for_each(|(path, text)| project.put(path, text));
        project.put("docs/agent-rules.md", rules);
        project.person("git init -q -b main && git add -A && git commit -qm start");
        project
    }

    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.cwd.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.cwd.join(path)).unwrap()
    }

    fn sh(&self, line: &str) -> Output {
        let mut shell = Command::new("bash");
        shell.args(["-c", line]).current_dir(&self.cwd).env_clear().env("PATH", std::env::var("PATH").unwrap());
        let who = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        shell.envs(who.map(|name| (name, "dev"))).env("HOME", self.folder.path()).output().unwrap()
    }

    /// Runs a line between the agent's calls.
    pub fn person(&self, line: &str) {
        let output = self.sh(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> T {
        let mut session = self.governor.session("test", self.conversation, &self.cwd);
        session.is_local();
        let answer = change(&mut session);
        let _ = session.commit();
        answer
    }

    pub fn prompt(&self) {
        self.update(|session| session.begin(Prompt::default()));
    }

    pub fn begins(&self, line: &str) -> Verdict {
        self.update(|session| session.call(MAIN, Request::new("Bash", &json!({"command": line}))))
    }

    pub fn ends(&self, line: &str) -> Verdict {
        let result = if self.sh(line).status.success() { Ok(line) } else { Err(line) };
        self.update(|session| session.outcome(MAIN, Request::new("Bash", &json!({"command": line})), result))
    }

    /// A whole call. Returns the verdict on its outcome, or its refusal.
    pub fn agent(&self, line: &str) -> Verdict {
        match self.begins(line) {
            Verdict::Proceed | Verdict::Ask(_) => self.ends(line),
            refusal => refusal,
        }
    }

    /// A whole call that runs these lines from a script outside the project, so that its text shows nothing.
    pub fn script(&self, lines: &str) -> Verdict {
        let script = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap();
        fs::write(&script, lines).unwrap();
        self.agent(&format!("bash {}", script.path().display()))
    }

    /// Calls that no rule is to mind.
    pub fn works(&self, lines: &[&str]) {
        lines.iter().for_each(|line| assert_eq!(self.agent(line), Verdict::Proceed, "{line}"));
    }

    /// A call of an edit tool.
    pub fn writes(&self, path: &str, text: &str) {
        let args = json!({"file_path": self.cwd.join(path), "content": text});
        let _ = self.update(|session| session.call(MAIN, Request::new("Write", &args)));
        self.put(path, text);
        assert_eq!(
            self.update(|session| session.outcome(MAIN, Request::new("Write", &args), Ok(text))),
            Verdict::Proceed
        );
    }

    /// What the agent is told when it means to end.
    pub fn finishes(&self) -> String {
        words(&self.update(|session| session.finished(MAIN, "Done.")))
    }

    pub fn restore(&self) -> Option<Restored> {
        restore(&self.governor, &self.root, None).unwrap()
    }

    /// The first rule's score, which the run's record must give too.
    pub fn score(&self) -> Score {
        let (live, id, rules) = self.update(|session| {
            (session.scorecard().remove(0), session.run().unwrap().start().id.clone(), session.policy().rules.clone())
        });
        let mut conduct = Conduct::default();
        self.governor.ledger().read(&id, |entry| drop(conduct.replay(&rules, entry))).unwrap();
        assert_eq!(conduct.scorecard(&rules)[0], live);
        live
    }

    pub fn is_done(&self) -> bool {
        let is_done = self.finishes().is_empty();
        assert_eq!(self.score().finding == Finding::Passed, is_done);
        is_done
    }

    pub fn loose_ends(&self) -> String {
        self.update(|session| session.loose_ends().iter().map(ToString::to_string).collect())
    }
}
