//! pi. It has no command hooks: `plugin.js` forwards its events and carries out the replies.

mod entry;
mod log;

use serde_json::{Value, json};

use crate::driver::Decoded;
use crate::host::{Client, Host};
use crate::item::Item;
use crate::plugin::{self, Envelope};
use crate::resume::Resume;
use crate::setup::{Error, Form, Installed, Probe, Scope, Setup, lookup, variable};

static SETUP: Setup = Setup {
    title: "pi",
    programs: &["pi"],
    folder: ".pi",
    signs: &[],
    user_folder: |home| variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent")),
    file: "extensions/checkrein.js",
    looks_up: false,
    form: Form::Plugin(include_str!("plugin.js")),
    obstacles,
    limits: &["a subagent that an extension starts as another pi is a run of its own"],
    probe: Probe {
        call: |cwd, n| {
            let call =
                json!({"toolCallId": n.to_string(), "toolName": "bash", "input": {"command": format!("echo {n}")}});
            json!({"event": "tool_call", "cwd": cwd.to_str(), "lineage": [{"id": "doctor"}], "payload": call})
        },
        is_stop: plugin::is_stop,
    },
};

static RESUME: Resume = Resume {
    program: "pi",
    arguments: "--session {id} {options} -p continue",
    switches: "-a --approve -na --no-approve -nt --no-tools -nbt --no-builtin-tools -ne --no-extensions --no-mcp",
    valued: "--provider --model --thinking -t --tools -xt --exclude-tools -e --extension --session-dir --agent-dir",
    lists: "",
    forgetful: "--no-session",
};

pub(crate) static HOST: Host = Host {
    warn: plugin::warn,
    guarded: Some(&[".pi/extensions/checkrein*", "~/.pi/agent/extensions/checkrein*", "~/.pi/agent/trust.json"]),
    log: Some(&log::LOG),
    resume: Some(&RESUME),
    client: Client {
        is_sender: |header| header("user-agent").is_some_and(|program| program.starts_with("pi/")),
        ..Client::UNKNOWN
    },
    ..Host::new("pi", &SETUP, decode)
};

/// pi passes over a project's extensions in silence until the project is trusted. The nearest decision stands.
fn obstacles(installed: &Installed) -> Result<Vec<String>, Error> {
    let setting =
        |file, pointer| Ok(lookup(&[installed.file(&SETUP, Scope::User, file)], pointer)?.pop().map(|it| it.1));
    let decisions: Value = setting("trust.json", "")?.unwrap_or_default();
    let root = installed.root.canonicalize().unwrap_or_else(|_| installed.root.to_owned());
    let decided = root.ancestors().find_map(|folder| decisions.get(folder.to_str()?)?.as_bool());
    let is_default = setting("settings.json", "/defaultProjectTrust")?.is_some_and(|trust| trust == "always");
    let is_owed = installed.scope == Scope::Project && !decided.unwrap_or(is_default);
    let step = format!("start `pi` in {} and trust the folder, or give each run `--approve`", root.display());
    Ok(is_owed.then_some(step).into_iter().collect())
}

fn decode(text: &str) -> Decoded<'_> {
    let sent: Envelope = serde_json::from_str(text)?;
    let entries = sent.at("/entries").as_array().map_or(&[][..], Vec::as_slice);
    let words = entries.iter().rev().find_map(entry::words).unwrap_or_default();
    let usage = entries.iter().filter_map(|entry| entry::usage(entry, sent.model.as_deref()));
    let mut items: Vec<_> = usage.map(Item::Used).collect();
    items.extend((!words.is_empty()).then(|| Item::Words(words.clone())));
    let text = |pointer| sent.text(pointer).unwrap_or_default();
    let call = || entry::call(text("/toolCallId"), text("/toolName"), sent.at("/input").clone());
    items.extend(match sent.event.as_str() {
        "input" if text("/source") == "extension" => Some(Item::message(text("/text"))),
        "input" => Some(Item::prompt(sent.text("/id"), text("/text"), None, sent.attended)),
        "context" => Some(Item::Turn),
        "tool_call" => Some(Item::Call(call())),
        "tool_result" => Some(Item::Returned(call(), entry::result(&sent.payload))),
        "turn_end" => Some(Item::Finished(words)),
        "compact" if text("/reason") != "manual" => Some(Item::Compacting),
        "ask" => Some(Item::Asked(sent.text("/title").unwrap_or(text("/kind")).to_owned())),
        "answer" => Some(Item::Answered),
        _ => None,
    });
    plugin::event(sent, items)
}
