//! Codex's `/goal`, which starts turn after turn by itself. No hook hears of a goal being set, and none can end one.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::transcript::RolloutRecord;
use crate::json;
use crate::transcript::Bookmark;

/// How the message begins that Codex writes when a person sets a goal, or changes its status.
const OPENING: &str = "<codex_internal_context source=\"user_goal\">";
/// Well within the time that Codex gives a hook.
const PATIENCE: Duration = Duration::from_secs(20);

/// A person's order to work towards a goal.
pub(super) struct Order {
    pub id: Option<String>,
    /// None if they resumed a goal.
    pub objective: Option<String>,
}

impl Order {
    /// The one in this line of a transcript, if any.
    pub fn in_line(line: &str) -> Option<Self> {
        let record: RolloutRecord<Value> = line.contains("user_goal").then(|| json::line(line))??;
        let message = Some(record.payload).filter(|message| message["role"] == "user")?;
        let text = message.pointer("/content/0/text")?.as_str()?.strip_prefix(OPENING)?;
        let said = |label| {
            serde_json::from_str::<String>(text.lines().find_map(|it| it.strip_prefix(label))?.trim_end_matches('.'))
                .ok()
        };
        let (objective, status) = (said("User set the goal: "), said("User set goal status: "));
        let is_active = status.map_or(objective.is_some(), |status| status == "active");
        is_active.then(|| Self { id: message.get("id").and_then(Value::as_str).map(str::to_owned), objective })
    }

    /// The one that began the present work in this transcript, if any did.
    pub fn behind(transcript: &Path) -> Option<Self> {
        let mut order = None;
        Bookmark::default()
            .read_on(transcript, is_request, |line| order = order.take().or(Self::in_line(line)))
            .ok()?;
        order
    }
}

/// Whether the agent is set to work here, other than to go on with a goal.
pub(super) fn is_request(line: &str) -> bool {
    (super::transcript::is_turn_start(line) && !line.contains(r#""turn_trigger":"goal""#))
        || Order::in_line(line).is_some()
}

/// Pauses the thread's goal as `/goal pause` does, through an app server of this `codex`. Says whether one was active.
pub(super) fn pause(codex: &Path, thread: &str) -> io::Result<bool> {
    let mut command = Command::new(codex);
    let mut server =
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (sender, receiver) = mpsc::channel();
    if let Some((input, output)) = server.stdin.take().zip(server.stdout.take()) {
        let (mut client, thread) = (Client { input, output: BufReader::new(output) }, thread.to_owned());
        thread::spawn(move || sender.send(client.pause(&thread)));
    }
    let answer = receiver.recv_timeout(PATIENCE).map_err(io::Error::other);
    let _ = (server.kill(), server.wait());
    answer?
}

struct Client {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn pause(&mut self, thread: &str) -> io::Result<bool> {
        self.ask("initialize", &json!({"clientInfo": {"name": "checkrein", "version": env!("CARGO_PKG_VERSION")}}))?;
        writeln!(self.input, "{}", json!({"method": "initialized"}))?;
        let answer = self.ask("thread/goal/get", &json!({"threadId": thread}))?;
        if answer.pointer("/goal/status").is_none_or(|status| status != "active") {
            return Ok(false);
        }
        self.ask("thread/goal/set", &json!({"threadId": thread, "status": "paused"})).map(|_| true)
    }

    fn ask(&mut self, method: &str, params: &Value) -> io::Result<Value> {
        writeln!(self.input, "{}", json!({"id": method, "method": method, "params": params}))?;
        let mut messages =
            (&mut self.output).lines().map_while(Result::ok).filter_map(|line| json::line::<Value>(&line));
        let answer = messages.find(|message| message["id"] == method).ok_or(io::ErrorKind::UnexpectedEof)?;
        let refusal = || io::Error::other(answer.pointer("/error/message").unwrap_or(&answer).to_string());
        answer.get("result").cloned().ok_or_else(refusal)
    }
}
