//! Secrets that their place gives away: in a URL, or after a program's short option.

use memchr::memchr2_iter;

use super::value::{self, Look};
use super::{Secret, from, is_in_name, last_line, leading, trailing, up_to};

/// How a password follows its option.
#[derive(Clone, Copy, PartialEq)]
enum Given {
    /// In the same word: with a space between, it is something else.
    Joined,
    /// In the same word or the next.
    Alone,
    /// After a user's name and this sign.
    AfterUser(char),
}

/// The options that take a password, and the programs in which they do. An empty name stands for any.
const OPTIONS: &[(&str, Given, &[&str])] = &[
    ("-p", Given::Joined, &["mysql", "mariadb", "7z", "rar "]),
    ("-p", Given::Alone, &["sshpass", " login", "mongo", "cqlsh", "useradd", "usermod"]),
    ("-P", Given::Alone, &["sqlcmd", "bcp ", "zip ", "mosquitto_", "ipmitool"]),
    ("-a", Given::Alone, &["redis-cli", "valkey-cli"]),
    ("-w", Given::Alone, &["ldap", "security add-"]),
    ("-k", Given::Alone, &["openssl"]),
    ("-N", Given::Alone, &["ssh-keygen"]),
    ("-a", Given::AfterUser(':'), &["http ", "https ", "xh "]),
    ("-U", Given::AfterUser('%'), &["smb", "rpcclient"]),
    ("-u", Given::AfterUser(':'), &[""]),
    ("--user", Given::AfterUser(':'), &[""]),
    ("--proxy-user", Given::AfterUser(':'), &[""]),
];

pub(super) fn find<'t>(text: &'t str, secrets: &mut Vec<Secret<'t>>) {
    for at in memchr2_iter(b'@', b'-', text.as_bytes()) {
        let (before, rest) = (up_to(text, at), from(text, at));
        if let Some(host) = rest.strip_prefix('@') {
            secrets.extend(before_host(before, host));
        } else if before.ends_with("| sudo ") && rest.starts_with("-S") {
            secrets.extend(echoed(last_line(before)).map(Secret::from));
        } else if before.ends_with("htpasswd ") && leading(rest, is_in_name).0.contains('b') {
            let command = leading(rest, |c| !matches!(c, '\n' | ';' | '|' | '&' | '>')).0;
            secrets.extend(command.split_whitespace().last().and_then(value::word).map(Secret::from));
        } else if before.ends_with(' ') {
            secrets.extend(after_option(before, rest).map(Secret::from));
        }
    }
}

/// What the last `echo` or `printf` in `line` prints.
pub(super) fn echoed(line: &str) -> Option<&str> {
    let (_, words) = line.rsplit_once("echo ").or_else(|| line.rsplit_once("printf "))?;
    value::word(["-n ", "'%s' ", "\"%s\" ", "%s "].iter().find_map(|form| words.strip_prefix(form)).unwrap_or(words))
}

/// The password in `scheme://user:password@host` and `user:password@tcp(host)`, or the key in `scheme://key@host`.
fn before_host<'t>(before: &'t str, host: &str) -> Option<Secret<'t>> {
    let word = trailing(last_line(before), |c| c.is_ascii_graphic() && !matches!(c, '"' | '\'' | '`')).1;
    let user = match word.rsplit_once("://") {
        Some((_, user)) => user,
        None if host.starts_with("tcp(") || host.starts_with("unix(") => word,
        None => return None,
    };
    let is_key = |name: &str| !name.contains('/') && name.len() >= 12 && Look::of(name) > Look::Plain;
    match user.split_once(':') {
        Some((name, _)) if name.contains('/') => None,
        // A port and a path.
        Some((_, rest)) if rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('/') => None,
        Some((name, _)) if Look::of(name) == Look::Generated => Some(user.into()),
        Some((_, password)) => value::literal(password).map(Secret::from),
        None => is_key(user).then(|| user.into()),
    }
}

/// The password after one of the [`OPTIONS`], if `rest` starts with one.
fn after_option<'t>(before: &str, rest: &'t str) -> Option<&'t str> {
    OPTIONS.iter().find_map(|&(option, given, programs)| {
        let after = rest.strip_prefix(option)?;
        let command = last_line(before).rsplit([';', '|', '&']).next()?;
        // What follows sshpass's own options is another command.
        let is_run = |program: &&str| command.rsplit_once(program).is_some_and(|(_, since)| !since.contains(" ssh"));
        if !programs.iter().any(is_run) || given == Given::Joined && after.starts_with(' ') {
            return None;
        }
        let value = value::word(after.trim_start_matches([' ', '='])).filter(|value| !value.starts_with('-'))?;
        let Given::AfterUser(sign) = given else { return Some(value) };
        let password = leading(value, |c| is_in_name(c) || matches!(c, '.' | '@' | '\\')).1.strip_prefix(sign)?;
        // `docker run -u 1000:1000` gives a group.
        value::literal(password)
            .filter(|it| !it.starts_with("//") && (command.contains("curl") || !value::is_number(it)))
    })
}
