//! HTTP clients: the files that they send and save, and whether they change anything on another machine.

use std::net::IpAddr;

use super::Call;
use crate::args::among;
use crate::marks::{ANY, CLASS};
use crate::shell::Shell;
use crate::target::{Extent, base_name};

const CURL_BODIES: &str = "d F data data-raw data-binary data-urlencode data-ascii json form form-string";

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let args = &call.args;
    let download_folder = match call.program {
        "curl" => {
            let attached = args
                .values(CURL_BODIES)
                .filter_map(|body| body.strip_prefix('@').or_else(|| Some(body.split_once("=@")?.1)));
            let local = urls(call).filter_map(|url| url.strip_prefix("file://"));
            shell.reads_all(attached.chain(local).chain(args.values("T K upload-file config")), Extent::File);
            shell.writes_all(args.values("o D c output dump-header cookie-jar"), Extent::File);
            args.has("O remote-name").then(|| args.value("output-dir").unwrap_or("."))
        }
        "wget" => {
            shell.reads_all(args.values("i input-file post-file body-file"), Extent::File);
            shell.writes_all(args.values("O o output-document output-file"), Extent::File);
            (!args.has("O output-document spider")).then(|| args.value("P directory-prefix").unwrap_or("."))
        }
        _ => return None,
    };
    if let Some(folder) = download_folder {
        for url in urls(call) {
            shell.writes(
                &format!("{folder}/{}", base_name(url.split(['?', '#', ANY]).next().unwrap_or(url))),
                Extent::File,
            );
        }
    }
    // What a local server does with a request is not known.
    Some(changing_method(call).is_none() && !args.has("K config r recursive mirror"))
}

/// A name such as `curl -X POST`, if the request would change something on another machine.
pub fn external(call: &Call<'_>) -> Option<String> {
    let method = changing_method(call)?;
    let is_remote = !call.args.has("unix-socket") && urls(call).any(|url| !is_local(host(url)));
    let flag = match call.program {
        "curl" => "-X ",
        "wget" => "--method ",
        _ => "",
    };
    is_remote.then(|| format!("{} {flag}{method}", call.program))
}

fn changing_method(call: &Call<'_>) -> Option<&'static str> {
    let args = &call.args;
    let method = match call.program {
        "curl" => {
            let implied = if args.has("T upload-file") { "PUT" } else { "POST" };
            let sends = args.has("T upload-file") || (args.has(CURL_BODIES) && !args.has("G get"));
            args.value("X request").or(sends.then_some(implied))?
        }
        "wget" => args.value("method").or(args.has("post-data post-file").then_some("POST"))?,
        _ if args.operands_from(1).any(|item| item.contains('=') && !item.contains("=="))
            && !is_method(args.operand(0)) =>
        {
            "POST"
        }
        _ => args.operand(0),
    };
    changing(method)
}

/// The method in capitals, if it is one that changes something.
pub fn changing(method: &str) -> Option<&'static str> {
    ["POST", "PUT", "PATCH", "DELETE"].into_iter().find(|known| known.eq_ignore_ascii_case(method))
}

fn is_method(word: &str) -> bool {
    changing(word).is_some() || among(word, "GET HEAD OPTIONS")
}

fn urls<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a str> {
    let most = if among(call.program, "curl wget") { usize::MAX } else { 1 };
    call.args.operands_from(0).filter(|word| !is_method(word)).take(most).chain(call.args.values("url"))
}

pub fn host(url: &str) -> &str {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    let address = authority.rsplit('@').next().unwrap_or_default();
    let bracketed = address.strip_prefix(['[', CLASS]).and_then(|rest| rest.split(']').next());
    bracketed.or(address.split(':').next()).unwrap_or_default()
}

pub fn is_local(host: &str) -> bool {
    host.is_empty()
        || host.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("localhost"))
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}
