//! A real PostgreSQL for a test.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// A server of this test's own, which `tests/rig/postgres.py` runs.
pub struct Server {
    pub url: String,
    pub root_cert: String,
    rig: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn start() -> Self {
        let mut python = Command::new("python3");
        python.args(["-m", "tests.rig.postgres"]).current_dir("../..").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut rig = python.spawn().unwrap();
        let mut answers = BufReader::new(rig.stdout.take().unwrap()).lines();
        let [url, root_cert] = [(); 2].map(|()| answers.next().unwrap().unwrap());
        Self { url, root_cert, rig, answers }
    }

    /// Does `start`, `stop`, `restart`, or a statement with an answer of one line.
    pub fn does(&mut self, order: &str) -> String {
        writeln!(self.rig.stdin.as_ref().unwrap(), "{order}").unwrap();
        self.answers.next().unwrap().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.rig.wait();
    }
}
