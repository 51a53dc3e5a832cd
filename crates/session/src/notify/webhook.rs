//! A notice as Slack's incoming webhooks take it, and the program that posts it.

use std::env;
use std::path::PathBuf;

use serde_json::json;

use super::{Courier, Notice};

/// It reads the rest of its options from stdin, where no other user can see them. A redirect is a failure.
const CURL: &str = "curl -q --fail --silent --show-error --globoff --location --max-redirs 0 --config -";

/// A courier that posts `notice` to `address`: by the checkrein command if this is that, or else by what is on the PATH.
pub(super) fn courier(name: &str, address: &str, notice: &Notice) -> Result<Courier, String> {
    let body = json!({"text": inert(&notice.text), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false});
    let own =
        env::current_exe().ok().filter(|own| own.file_stem().is_some_and(|it| it == "checkrein") && own.is_file());
    let (line, input) = if own.is_none() && on_path("curl").is_some() {
        // These are escaped in curl's options as they are in JSON.
        let (address, body) = (json!(address), json!(body.to_string()));
        (CURL.to_owned(), format!("url = {address}\nheader = \"content-type: application/json\"\ndata-raw = {body}\n"))
    } else {
        let program = own.or_else(|| on_path("checkrein")).ok_or("neither curl nor checkrein is on the PATH")?;
        (format!("'{}' notify --post", program.to_string_lossy().replace('\'', r"'\''")), format!("{address}\n{body}"))
    };
    Ok(Courier::new(name, &line, &input, true, notice))
}

/// `text` with no link or mention in it. Slack needs its three signs escaped. Other chats obey a bare `@everyone`.
fn inert(text: &str) -> String {
    let escaped = text.trim_end().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('@', "@\u{200b}").replace("](", "]\u{200b}(")
}

fn on_path(program: &str) -> Option<PathBuf> {
    let (path, file) = (env::var_os("PATH")?, [program, env::consts::EXE_SUFFIX].concat());
    env::split_paths(&path).map(|folder| folder.join(&file)).find(|found| found.is_absolute() && found.is_file())
}
