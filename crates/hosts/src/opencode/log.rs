//! opencode's database, read after the fact. 1.x keeps a message's parts in a table of their own, and 2.x inside it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use checkrein_core::{MAIN, Moment, Money, Tokens};
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::event;
use crate::item::{Item, Mark, ModelUsage, ToolCall};
use crate::log::{DatabaseError, Form, Listener, Log, Logged, Transcript, Wanted};
use crate::plugin::number;
use crate::results::ToolResult;
use crate::setup::variable;
use crate::{json, prompts};

pub(crate) const LOG: Log = Log {
    places: |home, _| databases(home, "opencode"),
    is_companion: |path| path.extension().is_some_and(|kind| kind == "db-wal" || kind == "db-shm"),
    recognise: |path, head| {
        let transcript =
            || Transcript { keys: Vec::new(), family: path.to_owned(), subagent: None, form: Form::Database(read) };
        head.starts_with("SQLite format 3\0").then(transcript)
    },
    call: |id, tool, args| event::tool_call(&id.into(), &tool.into(), &args),
    result: |_, text| ToolResult::passed(text.to_owned()),
};

/// The databases of opencode, or of the host of this `name` that is built on it.
pub(crate) fn databases(home: &Path, name: &str) -> Vec<PathBuf> {
    let folder = variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share")).join(name);
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    let chosen = variable(&format!("{}_DB", name.to_uppercase())).map(|name| folder.join(name));
    files.filter(|file| file.extension().is_some_and(|kind| kind == "db")).chain(chosen).collect()
}

/// Each version's table of sessions, and its query for the id, type and data of one session's messages.
const VERSIONS: [(&str, &str); 2] = [
    ("session_v2", "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"),
    ("session", MESSAGES_V1),
];

/// Some hosts add a subagent's cost to the message that started it, so a parent's own is taken from its steps.
const MESSAGES_V1: &str = "
    SELECT id, '', iif(EXISTS (SELECT 1 FROM session WHERE parent_id = ?1), json_set(data, '$.cost', coalesce((
        SELECT sum(part.data ->> 'cost') FROM part WHERE message_id = message.id AND instr(part.data, '\"step-finish\"')
    ), data ->> 'cost')), data)
    FROM message WHERE session_id = ?1 ORDER BY time_created, id";

struct Session {
    id: String,
    parent: Option<String>,
    directory: String,
    agent: Option<String>,
    started: Moment,
    /// What opencode has summed for it.
    total: (Tokens, Money),
}

fn read(path: &Path, wanted: Wanted, listener: Listener) -> Result<(), DatabaseError> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let (mut known, mut is_opencode) = (HashSet::new(), false);
    for (table, messages) in VERSIONS {
        if !database.table_exists(None, table)? {
            continue;
        }
        is_opencode = true;
        // An upgrade leaves a session in both tables.
        let mut sessions = sessions(&database, table)?;
        let ids: HashSet<_> = sessions.iter().map(|session| session.id.clone()).collect();
        sessions.retain(|session| known.insert(session.id.clone()));
        let mut children = HashMap::<_, Vec<_>>::new();
        for session in &sessions {
            children.entry(session.parent.as_deref().filter(|id| ids.contains(*id))).or_default().push(session);
        }
        for root in children.remove(&None).unwrap_or_default() {
            let (mut events, mut unread) = (Vec::new(), vec![(root, None)]);
            while let Some((session, parent)) = unread.pop() {
                let agent = if parent.is_some() { session.id.as_str() } else { MAIN };
                let mut log = SessionLog::of(session, parent);
                log.read(&database, messages, session, wanted)?;
                events.extend(log.events.into_iter().map(|event| (agent.to_owned(), event)));
                let own = children.remove(&Some(session.id.as_str())).unwrap_or_default();
                unread.extend(own.into_iter().map(|child| (child, Some(agent))));
            }
            events.sort_by_key(|(_, event)| event.at);
            listener(events);
        }
    }
    if is_opencode { Ok(()) } else { Err("it is a database, but not opencode's".into()) }
}

fn sessions(database: &Connection, table: &str) -> rusqlite::Result<Vec<Session>> {
    let mut query = database.prepare(&format!("SELECT * FROM {table} ORDER BY time_created"))?;
    let sessions = query.query_map([], |row| {
        // Older versions lack some columns.
        let count = |column: &str| row.get::<_, i64>(column).map_or(0, i64::unsigned_abs);
        let tokens = Tokens {
            input: count("tokens_input"),
            cache_read: count("tokens_cache_read"),
            cache_write: count("tokens_cache_write"),
            cache_write_long: 0,
            output: count("tokens_output").saturating_add(count("tokens_reasoning")),
        };
        Ok(Session {
            id: row.get("id")?,
            parent: row.get("parent_id")?,
            directory: row.get("directory")?,
            agent: row.get("agent").ok(),
            started: Moment(count("time_created")),
            total: (tokens, Money::from_usd(row.get("cost").unwrap_or_default())),
        })
    })?;
    sessions.collect()
}

/// What ended the work at this message, if the agent did not.
fn cut_short(message: &Value) -> Option<Mark> {
    let error = message.get("error").filter(|error| !error.is_null()).map(|error| error.to_string().to_lowercase());
    let is_on_purpose = error.as_ref().is_some_and(|error| error.contains("abort") || error.contains("checkrein"));
    if is_on_purpose || message["outcome"] == "interrupted" {
        Some(Mark::Interrupted)
    } else {
        error.map(|_| Mark::Failed)
    }
}

/// The events of one session.
struct SessionLog {
    events: Vec<Logged>,
    /// What its messages do not account for, such as the request for its title.
    rest: (Tokens, Money),
}

impl SessionLog {
    fn of(session: &Session, parent: Option<&str>) -> Self {
        let mut log = Self { events: Vec::new(), rest: session.total };
        match parent {
            Some(parent) => log.push(session.started, Item::spawned(session.agent.as_deref(), parent)),
            None => log.push(Moment(0), Mark::Entered(session.directory.clone())),
        }
        log
    }

    fn push(&mut self, at: Moment, item: impl Into<Item>) {
        self.events.push(Logged { at, item: item.into() });
    }

    fn read(
        &mut self,
        database: &Connection,
        messages: &str,
        session: &Session,
        wanted: Wanted,
    ) -> Result<(), DatabaseError> {
        let parse = |data: String| serde_json::from_str::<Value>(&json::mend(&data));
        let mut messages = database.prepare(messages)?;
        let mut rows = messages.query([&session.id])?;
        while let Some(row) = rows.next()? {
            let (id, kind, message): (String, String, _) = (row.get(0)?, row.get(1)?, parse(row.get(2)?)?);
            if wanted == Wanted::Usage {
                self.bill(Moment(number(&message, "/time/created")), &message);
            } else if let Some(role) = message.get("role").and_then(Value::as_str).filter(|_| kind.is_empty()) {
                let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
                let parts = parts.query_map([&id], |row| row.get(0))?.map(|data| Ok(parse(data?)?));
                self.message(&id, role, &message, &parts.collect::<Result<Vec<_>, DatabaseError>>()?);
            } else {
                let parts = message
                    .get("content")
                    .and_then(Value::as_array)
                    .map_or(std::slice::from_ref(&message), Vec::as_slice);
                self.message(&id, &kind, &message, parts);
            }
        }
        let first = self.events.iter().find_map(|event| match &event.item {
            Item::Used(bill) => Some((event.at, bill.model.clone())),
            _ => None,
        });
        if let Some((at, model)) = first {
            let (tokens, cost) = self.rest;
            self.push(at, Item::Used(ModelUsage { id: Some(session.id.clone()), model, tokens, cost: Some(cost) }));
        }
        Ok(())
    }

    fn message(&mut self, id: &str, kind: &str, message: &Value, parts: &[Value]) {
        let created = Moment(number(message, "/time/created"));
        self.bill(created, message);
        match kind {
            "user" => {
                if let Some(text) = event::typed(parts) {
                    self.push(created, Item::prompt(Some(id), text, None, false));
                } else if let Some(text) = parts.first().and_then(|part| part["text"].as_str()) {
                    self.push(created, Item::message(text));
                }
            }
            // A summary for compaction is no part of the work.
            "assistant" if message["summary"] != true => {
                parts.iter().for_each(|part| self.part(id, created, part));
                let ended = Moment(number(message, "/time/completed")).max(created);
                let is_idle = message["finish"] == "stop";
                if let Some(mark) = cut_short(message).or(is_idle.then_some(Mark::Idle)) {
                    self.push(ended, mark);
                }
            }
            "idle" => cut_short(message).into_iter().for_each(|mark| self.push(created, mark)),
            _ => {}
        }
    }

    fn bill(&mut self, at: Moment, message: &Value) {
        let (tokens, cost) = event::spending(message, &Value::Null);
        let model = message
            .get("modelID")
            .or(message.pointer("/model/id"))
            .and_then(Value::as_str)
            .unwrap_or("unknown")
            .to_owned();
        self.rest = (self.rest.0.beyond(&tokens), Money(self.rest.1.0.saturating_sub(cost.0)));
        if tokens.total() > 0 {
            // A fork gives its copies new ids, but keeps their times.
            let id = Some(format!("{}/{}", at.0, tokens.total()));
            self.push(at, Item::Used(ModelUsage { id, model, tokens, cost: Some(cost) }));
        }
    }

    fn part(&mut self, message: &str, created: Moment, part: &Value) {
        let time = |pointers: [&str; 2]| Moment(pointers.iter().map(|at| number(part, at)).fold(created.0, u64::max));
        let (state, began) = (&part["state"], time(["/state/time/start", "/time/created"]));
        if part["type"] == "text" {
            self.push(began, Item::Words(part["text"].as_str().unwrap_or_default().to_owned()));
        } else if part["type"] == "tool" {
            let either = |v1: &str, v2: &str| part.get(v1).unwrap_or(&part[v2]);
            let call = event::tool_call(either("callID", "id"), either("tool", "name"), &state["input"]);
            let id = format!("{message}/{}", call.id.as_deref().unwrap_or_default());
            self.push(began, Item::Call(ToolCall { id: Some(id.clone()), ..call }));
            let mut result = match state["status"].as_str() {
                Some("completed") => {
                    event::result(state.get("output").unwrap_or(&state["content"]), &state["metadata"])
                }
                Some("error") => event::error(state["error"].get("message").unwrap_or(&state["error"])),
                _ => return,
            };
            prompts::drop_note(&mut result.text, if state.get("output").is_some() { "\n\n" } else { "\n" });
            self.push(time(["/state/time/end", "/time/completed"]), Item::outcome(&id, result));
        }
    }
}
