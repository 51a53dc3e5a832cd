//! Cline's command line. Its command hooks cannot refuse one call, so `plugin.js` forwards its events instead.

mod log;
mod message;

use serde_json::json;

use crate::driver::Decoded;
use crate::host::Host;
use crate::item::Item;
use crate::plugin::{self, Envelope};
use crate::resume::Resume;
use crate::setup::{Form, Probe, Setup, variable};

static SETUP: Setup = Setup {
    title: "Cline",
    programs: &["cline"],
    folder: ".cline",
    signs: &[".clinerules"],
    user_folder: |home| variable("CLINE_DIR").unwrap_or_else(|| home.join(".cline")),
    file: "plugins/checkrein.js",
    looks_up: true,
    form: Form::Plugin(include_str!("plugin.js")),
    obstacles: |_| Ok(Vec::new()),
    limits: &[
        "it gives a plugin 3 seconds, so a run does not wait for a person, and a call that takes longer to judge is made again",
        "with `--act` or `--plan` and no UI, an agent that ends too soon cannot be sent back",
        "its own requests, to compact the history, are not counted",
    ],
    probe: Probe {
        call: |cwd, n| {
            let input = json!({"commands": [format!("echo {n}")]});
            let call = json!({"toolCallId": n.to_string(), "toolName": "run_commands", "input": input});
            json!({"event": "beforeTool", "cwd": cwd.to_str(), "lineage": [{"id": "doctor"}], "payload": call})
        },
        is_stop: plugin::is_stop,
    },
};

/// It resumes only in its UI, and takes no prompt for that.
static RESUME: Resume = Resume {
    program: "cline",
    arguments: "--id {id} {options}",
    switches: "-p --plan -y --yolo --act",
    valued: "-P --provider -m --model --auto-approve --thinking -c --cwd --config --data-dir",
    lists: "",
    forgetful: "",
};

pub(crate) static HOST: Host = Host {
    warn: plugin::warn,
    guarded: Some(&[".cline/plugins/checkrein*", "~/.cline/plugins/checkrein*"]),
    log: Some(&log::LOG),
    resume: Some(&RESUME),
    ..Host::new("cline", &SETUP, decode)
};

fn decode(text: &str) -> Decoded<'_> {
    let sent: Envelope = serde_json::from_str(text)?;
    let (message, text) = (sent.at("/message"), |pointer| sent.text(pointer).unwrap_or_default());
    let call = || message::call(text("/toolCallId"), text("/toolName"), sent.at("/input").clone());
    let is_ending = text("/toolName") == message::SUBMIT;
    let items = match sent.event.as_str() {
        "beforeRun" => vec![message::prompt(message, sent.attended, sent.lineage.len() > 1)],
        "beforeModel" => vec![Item::Turn],
        "afterModel" => {
            let words = message::words(message);
            let has_calls = message::parts(message).any(|part| part["type"] == "tool-call");
            let said = match text("/finishReason") {
                // An agent that has to end with a call is reminded of that, for ever.
                "stop" if !has_calls && sent.at("/submits") == true => Item::Said(words, String::new()),
                "stop" if !has_calls => Item::Finished(words),
                _ => Item::Words(words),
            };
            message::usage(message).into_iter().chain([said]).collect()
        }
        "beforeTool" if is_ending => vec![Item::Finished(text("/input/summary").to_owned())],
        "beforeTool" => vec![Item::Call(call())],
        "afterTool" if !is_ending => {
            vec![Item::Returned(
                call(),
                message::result(sent.at("/result/output")).failed_if(sent.at("/result/isError") == true),
            )]
        }
        _ => Vec::new(),
    };
    plugin::event(sent, items)
}
