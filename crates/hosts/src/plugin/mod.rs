//! What the hosts that take a plugin share. A plugin forwards its host's events through `link.js`, each in an
//! [`Envelope`]. The host's module finds the items in it, and [`event`] does the rest.

mod envelope;
mod hook;

pub(crate) use envelope::{Envelope, Member, number};
pub(crate) use hook::{event, warn};
use serde_json::{Value, json};

const LINK: &str = include_str!("link.js");

/// The one file that a `host` gets: its `source`, with the link in place of its import.
pub fn render(source: &str, host: &str) -> String {
    let link = LINK.replacen(r#"HOST = "host""#, &format!("HOST = {}", json!(host)), 1);
    let link = link.rsplit_once("\nexport ").map_or(link.as_str(), |(body, _)| body).trim_end();
    let lines = source.lines().map(|line| if line.ends_with(r#"/link.js";"#) { link } else { line });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Whether `init` wrote this plugin, in any release.
pub fn is_ours(text: &str) -> bool {
    text.contains("const CHECKREIN = ")
}

/// Whether a plugin is this release's, whatever its line endings.
pub fn is_current(source: &str, host: &str, text: &str) -> bool {
    render(source, host).lines().eq(text.lines())
}

/// Whether a reply has its plugin end the run.
pub(crate) fn is_stop(reply: &Value) -> bool {
    reply.get("stop").is_some()
}
