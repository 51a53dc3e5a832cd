//! A small project with rules, and an agent in it whose calls are never run.

use std::fs;
use std::path::PathBuf;

use checkrein_core::rules::Score;
use checkrein_core::{MAIN, Verdict};
use checkrein_ledger::Ledger;
use checkrein_session::{Governor, Prompt, Request, Session};
use serde_json::{Value, json};
use tempfile::TempDir;

const FILES: [(&str, &str); 14] = [
    (".git/HEAD", ""),
    (".env", "KEY=1\n"),
    (".env.example", "KEY=\n"),
    ("scripts/release.sh", "VERSION=1\n"),
    ("scripts/build.sh", "make\n"),
    ("secrets/db/password.txt", "made up\n"),
    ("build/out.txt", ""),
    ("src/app.js", "console.log(1)\nrun()\n"),
    ("package.json", "{\n  \"version\": \"1.0.0\",\n  \"dependencies\": {\n    \"express\": \"^4\"\n  }\n}\n"),
    ("requirements.txt", "flask==3.0.3\n"),
    ("pyproject.toml", "[project]\ndependencies = [\n  \"flask>=3\",\n]\n\n[tool.ruff]\nselect = [\"E\"]\n"),
    ("Cargo.toml", "[package]\nname = \"demo\"\n\n[dependencies]\nserde = \"1\"\n"),
    ("go.mod", "module demo\n\nrequire (\n\tgolang.org/x/text v0.16.0\n)\n"),
    ("Gemfile", "gem 'rails', '7'\n"),
];

pub struct Site {
    pub root: PathBuf,
    pub governor: Governor,
    _folder: TempDir,
}

pub fn rule(category: &str, check: &str) -> String {
    format!("## the-rule\n- category: {category}\n- check: {check}\n\nKeep to it.\n")
}

pub fn shell(line: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": line}))
}

pub fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
}

pub fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("Write", json!({"file_path": path, "content": content}))
}

pub fn patch(body: &str) -> (&'static str, Value) {
    ("apply_patch", json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")}))
}

pub fn kind(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Proceed => "proceed",
        Verdict::Note(_) => "note",
        Verdict::Ask(_) => "ask",
        Verdict::Refuse(_) => "refuse",
        Verdict::Stop(_) => "stop",
    }
}

pub fn words(verdict: Verdict) -> String {
    match verdict {
        Verdict::Note(words) | Verdict::Ask(words) | Verdict::Refuse(words) => words.to_string(),
        other => panic!("{other:?} says nothing"),
    }
}

impl Site {
    pub fn with(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let governor = Governor::with_ledger(Ledger::at(folder.path().join("ledger")));
        let site = Self { root: folder.path().join("project"), governor, _folder: folder };
        FILES.iter().for_each(|(path, text)| site.put(path, text));
        if !rules.is_empty() {
            site.put("docs/agent-rules.md", rules);
        }
        site
    }

    pub fn put(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// One update, as a hook would make it, and the faults that it reports.
    pub fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> (T, Vec<String>) {
        let mut session = self.governor.session("test", "1", &self.root);
        (change(&mut session), session.commit().iter().map(checkrein_session::Fault::signed).collect())
    }

    pub fn prompt(&self) {
        self.update(|session| session.begin(Prompt::default()));
    }

    pub fn tries(&self, (tool, args): &(&str, Value)) -> Verdict {
        self.update(|session| session.call(MAIN, Request::new(tool, args))).0
    }

    pub fn ends(&self, agent: &str, (tool, args): &(&str, Value), result: Result<&str, &str>) -> Verdict {
        self.update(|session| session.outcome(agent, Request::new(tool, args), result)).0
    }

    /// A call that is let through and succeeds. Returns the verdict on its outcome.
    pub fn does(&self, call: &(&str, Value)) -> Verdict {
        assert_eq!(self.tries(call), Verdict::Proceed, "{call:?}");
        self.ends(MAIN, call, Ok(&call.1.to_string()))
    }

    pub fn finishes(&self) -> Verdict {
        self.update(|session| session.finished(MAIN, "Done.")).0
    }

    pub fn score(&self) -> Score {
        self.update(|session| session.scorecard()).0.remove(0)
    }

    /// Tries each call in a run of its own.
    pub fn answers(&self, expected: &str, calls: impl IntoIterator<Item = (&'static str, Value)>) {
        let wrong = calls.into_iter().filter_map(|call| {
            self.prompt();
            Some(self.tries(&call))
                .filter(|verdict| kind(verdict) != expected)
                .map(|verdict| format!("{} {}: {verdict:?}", call.0, call.1))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "not `{expected}`:\n{}", wrong.join("\n"));
    }

    /// As `answers`, for shell lines, one to a line.
    pub fn answers_lines(&self, expected: &str, lines: &str) {
        self.answers(expected, lines.lines().map(|line| shell(&line.trim().replace('⏎', "\n"))));
    }
}
