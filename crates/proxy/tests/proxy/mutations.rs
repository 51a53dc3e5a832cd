//! Each value of each API's requests and responses is replaced in turn with odd ones, and each byte dropped.

use checkrein_models::Ending;
use checkrein_models::wire::{Dialect, Request, StreamGate};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::provider::{APIS, Api, Turn};

const NOTE: &str = "a \"note\"\n";

fn odd_values() -> [Value; 9] {
    let text = json!("resp_checkrein_~~é\"");
    [Value::Null, json!(true), json!(-1), json!(u64::MAX), json!(1e300), text, json!([]), json!({}), json!([[{}]])]
}

fn mutations(value: &Value) -> Vec<Value> {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (format!("/{at}"), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, inner)| (format!("/{name}"), inner)).collect(),
        _ => Vec::new(),
    };
    let mut all = Vec::from(odd_values());
    for (place, child) in children {
        all.extend(mutations(child).into_iter().map(|mutant| {
            let mut whole = value.clone();
            *whole.pointer_mut(&place).unwrap() = mutant;
            whole
        }));
    }
    all
}

fn mutants(value: &Value) -> impl Iterator<Item = Vec<u8>> {
    let bytes = value.to_string().into_bytes();
    let shortened = (0..bytes.len()).map(move |at| [&bytes[..at], &bytes[at + 1..]].concat());
    mutations(value).into_iter().map(|mutant| mutant.to_string().into_bytes()).chain(shortened)
}

fn wire_of(api: Api) -> &'static dyn checkrein_models::Api {
    checkrein_models::endpoint(&api.path(false)).1.unwrap()
}

fn request(api: Api) -> Value {
    let mut request = api.request(true, Some(5000), "Fix it.", &[("call".into(), "ls".into(), "a.rs".into())]);
    request["stream_options"] = json!({"include_usage": false});
    request["thinking"] = json!({"budget_tokens": 4000});
    request["previous_response_id"] = "resp_checkrein_1~resp_0~lost".into();
    request
}

fn assert_json(bytes: &[u8]) {
    assert!(serde_json::from_slice::<IgnoredAny>(bytes).is_ok(), "{}", String::from_utf8_lossy(bytes));
}

#[test]
fn a_mutated_request_is_refused_or_stays_json_when_it_is_edited() {
    for api in APIS {
        let (wire, original) = (wire_of(api), request(api));
        let mark = Request::read(wire, "", original.to_string().as_bytes(), &[]).unwrap().mark;
        let mut edits = 0;
        for body in mutants(&original) {
            let Ok(request) = Request::read(wire, "", &body, &[mark]) else { continue };
            let _ = (request.size(), request.growth(), request.task(), request.last_word(NOTE));
            if let Ok(Some(edited)) =
                request.edited(Some(2000), Dialect::default(), request.tail.end.map(|end| (end, NOTE)).into_iter())
            {
                assert_json(&edited);
                edits += 1;
            }
        }
        assert!(edits > 100, "{api:?}");
    }
}

#[test]
fn a_mutated_response_is_refused_or_can_be_ended_with_events_that_are_json() {
    for api in APIS {
        let (wire, body) = (wire_of(api), request(api).to_string());
        let request = Request::read(wire, "", body.as_bytes(), &[]).unwrap();
        let (whole, stream) = api.response(&Turn { thinks: true, ..Turn::runs("ls") }, 0, true);
        mutants(&whole).for_each(|body| drop(wire.response(&body).map(|answer| answer.calls())));
        for event in stream.lines().filter_map(|line| line.strip_prefix("data: ").filter(|data| *data != "[DONE]")) {
            let (before, after) = stream.split_once(event).unwrap();
            for mutant in mutants(&serde_json::from_str(event).unwrap()) {
                let (stream, mut watch) =
                    ([before.as_bytes(), &mutant, after.as_bytes()].concat(), StreamGate::new(&request));
                let _ = (watch.feed(&stream), watch.answer.calls(), watch.answer.fees("mock"));
                watch.go_on();
                let _ = (watch.feed(&stream), watch.end());
                let ending = String::from_utf8(watch.close(&request.reply(Ending::Text(NOTE.to_owned())))).unwrap();
                let events = ending.lines().filter_map(|line| line.strip_prefix("data: "));
                events.filter(|data| *data != "[DONE]").for_each(|data| assert_json(data.as_bytes()));
            }
        }
    }
}
