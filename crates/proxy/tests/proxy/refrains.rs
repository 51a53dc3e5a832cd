//! A response that becomes one phrase is cut, ends well and is charged for what it wrote.

use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::http::Message;
use crate::provider::{APIS, Api, Turn};
use crate::site::{RUN, Site};

const PHRASE: &str = "and the stock of the stock ";
const CUT: &str = "one phrase over and over";

fn babbling(settings: &str) -> Site {
    Site::new(settings, |_, _| Turn { output: 70_000, ..Turn::says(&PHRASE.repeat(10_000)) })
}

fn ask(site: &Site, api: Api, task: &str) -> Message {
    site.post(&api.path(true), &[RUN], &api.request(true, Some(100_000), task, &[]))
}

fn count(events: &[Value], kind: &str) -> usize {
    events.iter().filter(|event| event["type"] == kind).count()
}

#[test]
fn it_is_cut_in_each_api_with_all_its_blocks_ended() {
    for api in APIS {
        let site = babbling("");
        let response = ask(&site, api, "Write up the report.");
        let (text, events) = (response.text(), response.events());
        assert!(text.contains(CUT) && !text.contains("\"error\""), "{api:?}");
        let end = ["data: [DONE]", "response.completed", "message_stop", "\"STOP\""][api as usize];
        assert!(text.trim_end().lines().last().unwrap().contains(end), "{api:?}");
        assert_eq!(count(&events, "content_block_start"), count(&events, "content_block_stop"));
        assert_eq!(count(&events, "response.output_item.added"), count(&events, "response.output_item.done"));
        let run = &site.runs()[0];
        assert!((1_000..70_000).contains(&run.spent.tokens), "{api:?}: {:?}", run.spent);
        assert_eq!((run.spent.steps, run.status), (1, Status::Open));
    }
}

#[test]
fn it_arrives_whole_if_it_was_asked_for_or_detection_only_observes() {
    for (settings, task) in [("", "Write a line 10,000 times."), ("[stuck]\nmode = \"observe\"", "Write the report.")] {
        let site = babbling(settings);
        let response = ask(&site, Api::Anthropic, task);
        assert!(response.text() == site.provider.log.lock().unwrap().responses[0], "{task}");
    }
}

#[test]
fn a_client_that_wants_json_gets_an_error() {
    let (site, mut request) = (babbling(""), Api::Chat.request(true, None, "Write up the report.", &[]));
    request["response_format"] = json!({"type": "json_object"});
    let events = site.post(&Api::Chat.path(true), &[], &request).events();
    assert!(events.last().unwrap()["error"]["message"].as_str().unwrap().contains(CUT));
}

#[test]
fn a_model_that_does_it_at_every_request_meets_the_budget() {
    let site = babbling("[budget]\nsteps = 3");
    let statuses: Vec<_> = (0..4).map(|_| ask(&site, Api::Chat, "Write up the report.").status()).collect();
    assert_eq!((statuses, site.runs()[0].status), (vec![200, 200, 200, 402], Status::Stopped(Reason::Steps)));
}
