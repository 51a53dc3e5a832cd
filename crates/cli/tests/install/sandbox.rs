//! A scratch project, with a home and a PATH of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_checkrein");
pub const ALL: &str = "claude,opencode,codex,gemini,cursor";
pub const CLAUDE: &str = ".claude/settings.json";

pub struct Sandbox(TempDir);

/// How a command ended.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        for folder in [".git", "../home", "../bin"] {
            fs::create_dir_all(sandbox.path(folder)).unwrap();
        }
        sandbox
    }

    /// A path from the project's root.
    pub fn path(&self, path: &str) -> PathBuf {
        let top = self.0.path().canonicalize().unwrap();
        path.strip_prefix("../").map_or_else(|| top.join("project").join(path), |beside| top.join(beside))
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{from} is not in {text}");
        self.write(path, text.replace(from, to));
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.path("")).env_clear().env("PATH", self.path("../bin"));
        command.env("HOME", self.path("../home")).env("CHECKREIN_HOME", self.path("../state"));
        command
    }

    pub fn attempt(&self, args: &str) -> Ran {
        Ran::of(self.command(BINARY).args(args.split(' ')))
    }

    /// Runs checkrein, which has to succeed.
    pub fn run(&self, args: &str) -> Ran {
        self.attempt(args).ok()
    }

    /// Every folder and file of the project and the home.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<String>> {
        let (mut tree, mut paths) = (BTreeMap::new(), vec![self.path(""), self.path("../home")]);
        while let Some(path) = paths.pop() {
            paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            tree.insert(path.clone(), fs::read_to_string(path).ok());
        }
        tree
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(words), "`{words}` is not in:\n{said}");
        self
    }
}
