//! `[notify]`: where notices go. A webhook's address is a secret, so nothing here shows one.

use std::ops::Range;
use std::{env, fmt};

use serde_json::json;

use crate::entry::Entry;
use crate::error::{Fault, Invalid};
use crate::form::Form;
use crate::table::{Table, keys};

const ADDRESS: &str = "an http:// or https:// URL with no user, space or quote in it";

pub(crate) const NOTIFY: Table<Notify> = Table {
    place: "in `[notify]`",
    keys: &[keys! {
        /// A shell line that gets each notice on its stdin: a stop, a waiting approval, or a period's budget running low.
        command: COMMAND => |to, it| to.command = Some(it),
        /// A URL that each notice is posted to, as Slack takes it; or `$NAME`, for a variable that holds one.
        webhook: WEBHOOK => |to, it| to.webhook = Some(it),
    }],
};

const COMMAND: Form<String> =
    Form { read: |entry| text(entry, "a shell line").map(str::to_owned), schema: || json!({"type": "string"}) };

const WEBHOOK: Form<Webhook> = Form {
    read: |entry| {
        let webhook = Webhook { written: text(entry, "a URL")?.to_owned(), span: entry.value.span() };
        if webhook.written.is_empty() || webhook.variable().is_some() || is_address(&webhook.written) {
            return Ok(webhook);
        }
        let cure = format!("give {ADDRESS}, or `$NAME` for a variable that holds one");
        Err(Invalid::new("`webhook` is not a URL", cure).at(webhook.span))
    },
    schema: || json!({"type": "string", "pattern": r"^\s*(https?://\S+|\$\S+)?\s*$"}),
};

/// What one file says of notices. An empty value turns off that of a file further out.
#[derive(Clone, Debug, Default)]
pub struct Notify {
    /// A shell line.
    pub command: Option<String>,
    /// An address to post to.
    pub webhook: Option<Webhook>,
}

/// The address of a webhook, or the variable that holds it.
#[derive(Clone)]
pub struct Webhook {
    written: String,
    span: Range<usize>,
}

impl Webhook {
    /// The one in a file that has a mistake on some other line.
    pub fn salvage(text: &str) -> Option<Self> {
        let read = |line| crate::parse_file(&format!("[notify]\n{line}\n"), "".as_ref()).ok()?.notify.webhook;
        text.lines().find_map(read)
    }

    /// It as its file has it. This may be the secret itself.
    pub fn written(&self) -> &str {
        &self.written
    }

    /// The address, or why there is none.
    pub fn address(&self) -> Result<String, String> {
        let Some(name) = self.variable() else { return Ok(self.written.clone()) };
        let address = env::var(name).unwrap_or_default().trim().to_owned();
        if is_address(&address) { Ok(address) } else { Err(format!("${name} must be set to {ADDRESS}")) }
    }

    /// The `text` of its file, without the secret.
    pub(crate) fn left_out_of(&self, text: &str) -> Option<String> {
        let text = Some(text.strip_prefix('\u{feff}').unwrap_or(text)).filter(|_| self.variable().is_none())?;
        Some([text.get(..self.span.start)?, "\"\"", text.get(self.span.end..)?].concat())
    }

    fn variable(&self) -> Option<&str> {
        let name = self.written.strip_prefix('$')?;
        let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
        (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')).then_some(name)
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Webhook").finish_non_exhaustive()
    }
}

/// `text` with a star for each byte of a URL after its scheme, so that a mistake can be shown in its line.
pub(crate) fn with_addresses_masked(text: &str) -> String {
    let masked = |after: &str| {
        let rest = after.trim_start_matches(|c: char| c.is_ascii_graphic() && !matches!(c, '"' | '\''));
        "*".repeat(after.len() - rest.len()) + rest
    };
    let mut parts = text.split("://");
    parts.next().map(str::to_owned).into_iter().chain(parts.map(masked)).collect::<Vec<_>>().join("://")
}

fn text<'a>(entry: Entry<'a>, wanted: &str) -> Result<&'a str, Fault> {
    entry.value.get_ref().as_str().map(str::trim).ok_or_else(|| entry.expected(wanted, "write one, in quotes"))
}

fn is_address(text: &str) -> bool {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
    let host = rest.and_then(|rest| rest.split(['/', '?', '#']).next());
    host.is_some_and(|host| !host.is_empty() && !host.contains('@'))
        && text.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\'))
}
