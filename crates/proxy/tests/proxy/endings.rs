//! A healthy run is not touched, and a stopped one ends in a way that its client understands.

use checkrein_core::{Reason, Status};
use serde_json::json;

use crate::provider::{Api, Fault, Turn, every_way};
use crate::site::{RUN, Site};

#[test]
fn a_healthy_agent_gets_the_providers_own_bytes_and_is_charged_its_bill() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("", |_, _| Turn { thinks: true, ..Turn::runs("cat a") });
        let mut request = api.request(is_streamed, Some(100), "Fix it.", &[]);
        request["stream_options"] = json!({"include_usage": true});
        let body = format!("{request:#}\n");
        let response = site.send(&format!("POST {}", api.path(is_streamed)), &[], body.as_bytes());
        assert_eq!(site.provider.requests()[0].text(), body);
        assert_eq!(response.text(), site.provider.log.lock().unwrap().responses[0], "{api:?}");
        let spent = site.runs()[0].spent;
        assert_eq!((spent.steps, spent.tokens, spent.cost), (1, 30, site.bill()), "{api:?}");
    }
}

#[test]
fn a_chat_stream_is_asked_for_its_usage_and_the_client_is_not_shown_it() {
    let site = Site::new("", |_, _| Turn::says("Done."));
    let response = site.ask(Api::Chat, true, &[]).text();
    assert!(!response.contains("usage") && response.ends_with("data: [DONE]\n\n"));
    assert_eq!(site.runs()[0].spent.tokens, 30);
}

#[test]
fn an_agent_out_of_steps_gets_the_hand_back_as_a_message_and_then_as_an_error() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("[budget]\nsteps = 3", |number, _| Turn::runs(&format!("cat {number}")));
        let last = site.work(api, is_streamed, |number| format!("cat {number}"), |number| format!("part {number}"));
        assert!(
            last.status() == 200 && last.text().contains("at step 3: it is out of steps"),
            "{api:?}: {}",
            last.text()
        );
        assert_eq!(last.events().is_empty(), !is_streamed);
        let again = site.ask(api, is_streamed, &[RUN]);
        assert_eq!((again.status(), again.header("x-should-retry")), (402, Some("false")));
        assert!(again.json()["error"]["message"].as_str().unwrap().contains("out of steps"));
        assert_eq!(site.provider.requests().len(), 3);
    }
}

#[test]
fn a_finishing_tool_is_called_and_a_schema_is_never_filled_in() {
    let tool = |name, fields| json!([{"type": "function", "function": {"name": name, "parameters": fields}}]);
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    for (field, value, status) in [
        ("tools", tool("final_answer", json!({"properties": {"answer": text}, "required": ["answer"]})), 200),
        ("tools", tool("final_answer", json!({"properties": {"answer": number}, "required": ["answer"]})), 402),
        ("tools", tool("final_result", json!({"properties": {"city": text}, "required": ["city"]})), 402),
        ("response_format", json!({"type": "json_schema"}), 402),
    ] {
        let site = Site::new("[budget]\ntokens = 10", |_, _| Turn::says("Done."));
        let mut request = Api::Chat.request(false, None, "Go.", &[]);
        request["tool_choice"] = json!(if field == "tools" { "required" } else { "auto" });
        request[field] = value;
        let response = site.post("/v1/chat/completions", &[], &request);
        assert_eq!((response.status(), response.text().contains("final_answer")), (status, status == 200), "{request}");
        assert!(response.text().contains("out of tokens"));
    }
}

#[test]
fn the_time_limit_ends_a_stalled_response() {
    std::thread::scope(|scope| {
        for (api, is_streamed) in every_way() {
            scope.spawn(move || {
                let site =
                    Site::new("[budget]\ntime = \"1s\"", |_, _| Turn { fault: Fault::Stall, ..Turn::runs("ls") });
                let response = site.ask(api, is_streamed, &[]);
                assert!(response.is_whole && response.text().contains("out of time"), "{api:?}: {}", response.text());
                assert_eq!(site.runs()[0].status, Status::Stopped(Reason::Time));
                assert!(site.runs()[0].spent.cost >= site.bill());
            });
        }
    });
}

#[test]
fn ids_that_the_proxy_made_up_never_reach_the_provider() {
    let site = Site::new("[budget]\nsteps = 1", |_, _| Turn::runs("ls"));
    site.ask(Api::Responses, false, &[RUN]);
    let result = json!({"type": "function_call_output", "call_id": "call_0", "output": "a.txt"});
    let last = site
        .post("/v1/responses", &[RUN], &json!({"model": "mock", "previous_response_id": "resp_0", "input": [result]}))
        .json();
    let reference = json!({"type": "item_reference", "id": last["output"][0]["id"]});
    for (run, resumed) in [
        ("x-checkrein-run: two", json!({"model": "mock", "input": [reference, last["output"][0]]})),
        ("x-checkrein-run: three", json!({"model": "mock", "previous_response_id": last["id"], "input": "Go on."})),
    ] {
        assert_eq!(site.post("/v1/responses", &[run], &resumed).status(), 200);
        assert!(!site.provider.requests().last().unwrap().text().contains("_checkrein"));
    }
    let sent = site.provider.requests()[2].json();
    assert_eq!(
        [&sent["previous_response_id"], &sent["input"][0]["call_id"], &sent["input"][1]["content"]],
        ["resp_0", "call_0", "Go on."]
    );
}

#[test]
fn a_client_that_shares_a_key_is_told_nothing_of_another() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("[budget]\nsteps = 1", |number, _| match number {
            0 => Turn { words: "Ana's diagnosis".into(), ..Turn::runs("cat ana.txt > diagnosis.txt") },
            _ => Turn::says("Hello."),
        });
        let ask =
            |task, steps: &[_]| site.post(&api.path(is_streamed), &[], &api.request(is_streamed, None, task, steps));
        ask("What does my letter say?", &[]);
        let read = [("call_0".into(), "cat ana.txt > diagnosis.txt".into(), "diagnosis".into())];
        assert!(ask("What does my letter say?", &read).text().contains("out of steps"), "{api:?}");
        for task in ["Hi.", "Good morning.", "Is anybody there?"] {
            let told = ask(task, &[]).text() + &site.provider.requests().last().unwrap().text();
            assert!(told.contains("Hello.") && !told.contains("diagnosis"), "{api:?}: {told}");
        }
    }
}
