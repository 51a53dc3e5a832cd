//! The address of a webhook, whose path is all that it takes to post there.

use memchr::memchr_iter;

use super::{Secret, from, last_line, leading, up_to};

/// How the addresses of well-known services begin.
const SERVICES: &[&str] = &["hooks.slack.com/", "hooks.zapier.com/", "discord.com/api/webhooks/"];
/// How the names of settings that hold one end.
const LABELS: &[&str] = &["webhook", "webhook_url", "webhookurl"];

pub(super) fn find<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    for at in memchr_iter(b':', text.as_bytes()).filter(|&at| from(text, at).starts_with("://")) {
        let is_in_path = |c: char| c.is_ascii_alphanumeric() || "/._-~%+=?&:@".contains(c);
        let address = leading(from(text, at + 3), is_in_path).0;
        let known = SERVICES.iter().find_map(|service| address.strip_prefix(service));
        let labelled = || Some(address.split_once('/')?.1).filter(|_| is_labelled(last_line(up_to(text, at))));
        secrets.extend(known.or_else(labelled).map(Secret::from));
    }
}

/// Whether a line, up to the end of a URL's scheme, sets a webhook.
fn is_labelled(line: &str) -> bool {
    let is_padding = |c| matches!(c, ' ' | '"' | '\'' | '\\');
    let before = line.trim_end_matches(|c: char| c.is_ascii_alphabetic()).trim_end_matches(is_padding);
    let name = before.strip_suffix(['=', ':']).unwrap_or_default().trim_end_matches(is_padding);
    LABELS.iter().any(|label| from(name, name.len().saturating_sub(label.len())).eq_ignore_ascii_case(label))
}
