//! Requests that are huge, malformed, or never finished.

use std::io::Write;
use std::net::TcpStream;

use crate::http::Message;
use crate::provider::{APIS, Api, Turn};
use crate::site::{RUN, Site};

fn site() -> Site {
    Site::new("", |_, _| Turn::says("Done."))
}

/// Sends the head of a request, and none of its body.
fn begin(site: &Site, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(site.address()).unwrap();
    let head = format!("POST /v1/messages HTTP/1.1\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

#[test]
fn a_client_that_sends_all_of_a_huge_body_before_it_reads_is_told_the_limit() {
    let site = site();
    let mut stream = begin(&site, 100 << 20);
    (0..100).for_each(|_| stream.write_all(&vec![b' '; 1 << 20]).unwrap());
    let response = Message::read(&stream);
    assert_eq!((response.status(), response.text().contains("64 MiB")), (413, true));
    assert_eq!(Message::read(&begin(&site, 100 << 20)).status(), 413);
    assert!(site.provider.requests().is_empty());
}

#[test]
fn a_client_that_never_sends_its_body_holds_up_no_other() {
    let site = site();
    let _silent = begin(&site, 1000);
    assert_eq!(site.ask(Api::Anthropic, false, &[RUN]).status(), 200);
}

#[test]
fn a_result_with_bad_bytes_or_deep_nesting_is_still_metered() {
    let deep = ["[".repeat(50_000), "]".repeat(50_000)].concat();
    for (api, result) in APIS.into_iter().flat_map(|api| [(api, &b"\"\xff\xfe\""[..]), (api, deep.as_bytes())]) {
        let (site, step) = (site(), ("call".to_owned(), "ls".to_owned(), "RESULT".to_owned()));
        let body = api.request(false, Some(100), "Fix it.", &[step]).to_string();
        let (before, after) = body.split_once("\"RESULT\"").unwrap();
        let body = [before.as_bytes(), result, after.as_bytes()].concat();
        assert_eq!(site.send(&format!("POST {}", api.path(false)), &[RUN], &body).status(), 200, "{api:?}");
        assert_eq!(site.runs()[0].spent.cost, site.bill(), "{api:?}");
    }
}
