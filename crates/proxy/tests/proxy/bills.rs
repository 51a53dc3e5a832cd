//! Money that was never spent is not charged, and a field that the proxy adds breaks no request.

use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use checkrein_core::Money;
use serde_json::{Value, json};

use crate::provider::{APIS, Api, Fault, Turn, every_way};
use crate::site::{RUN, Site};

const CHAT: &str = "/v1/chat/completions";
const AZURE: &str = "/v1/deployments/prod/chat/completions";

fn hello(model: &str) -> Value {
    json!({"model": model, "messages": [{"role": "user", "content": "Hello."}]})
}

/// A completion of a thousand tokens each way, with `more` fields.
fn completion(model: &str, more: &Value) -> Value {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 1000});
    with(json!({"id": "1", "model": model, "choices": [{"message": {"content": "Hi."}}], "usage": usage}), more)
}

fn with(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn refuses(why: &str) -> Turn {
    Turn { fault: Fault::Status(400), ..Turn::sends(json!({"error": {"message": why}})) }
}

fn cost(site: &Site) -> f64 {
    site.runs()[0].spent.cost.usd()
}

fn shown(site: &Site) -> String {
    let record = site.ledger().read(&site.runs()[0].start.id, |_| {}).unwrap();
    record.run.caveats().join("\n")
}

#[test]
fn a_rejection_with_status_200_is_free_and_no_step_in_every_shape() {
    let errors = [
        json!({"error": {"code": 429, "message": "Busy"}}),
        json!({"error": "Busy"}),
        json!({"type": "error", "message": "Busy"}),
        json!({"object": "error", "message": "Busy"}),
        json!({"detail": "Busy"}),
    ];
    let streams = [
        (Api::Chat, vec![json!({"choices": [{"delta": {}, "finish_reason": "error", "error": {"message": "Busy"}}]})]),
        (Api::Responses, vec![json!({"type": "response.failed", "response": {"error": {"message": "Busy"}}})]),
        (
            Api::Anthropic,
            vec![json!({"type": "message_start", "message": {"usage": {"input_tokens": 900}}}), errors[2].clone()],
        ),
    ];
    let any = APIS.into_iter().flat_map(|api| errors.clone().map(|error| (api, error)));
    let events = |events: Vec<Value>| events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>();
    let streams = any.clone().map(|(api, error)| (api, vec![error])).chain(streams);
    let whole = any.flat_map(|(api, error)| [false, true].map(|is_streamed| (api, is_streamed, error.to_string())));
    let cases: Vec<_> = whole.chain(streams.map(|(api, all)| (api, true, events(all)))).collect();
    let bodies: Vec<_> = cases.iter().map(|(.., body)| body.clone()).collect();
    let site = Site::new("", move |number, _| Turn::sends(&bodies[number]));
    for (api, is_streamed, body) in cases {
        assert_eq!(site.ask(api, is_streamed, &[&format!("x-checkrein-run: {}", site.runs().len())]).text(), body);
        assert!(site.runs().iter().all(|run| (run.spent.steps, run.spent.tokens) == (0, 0)), "{api:?}: {body}");
    }
}

#[test]
fn a_cut_response_costs_what_was_written_and_far_less_than_its_cap() {
    for (api, is_streamed) in every_way() {
        let turn = Turn { output: 3_000, reasons: Some(40), fault: Fault::Cut, ..Turn::runs("ls") };
        let site = Site::new("", move |_, _| turn.clone());
        site.post(&api.path(is_streamed), &[RUN], &api.request(is_streamed, Some(100_000), "Write.", &[]));
        assert!((site.bill().usd()..0.2).contains(&cost(&site)), "{api:?}: {}", cost(&site));
        assert!(shown(&site).contains("cut off"));
    }
}

#[test]
fn a_cut_response_to_a_document_is_not_charged_the_largest_context() {
    let inline = json!({"file_data": format!("data:application/pdf;base64,{}", "JVBE".repeat(1_000))});
    for (file, tokens) in [(inline, 16_000..18_000), (json!({"file_id": "file-7"}), 131_072..133_000)] {
        let site = Site::new("", |_, _| Turn { fault: Fault::Cut, ..Turn::says("It says") });
        let mut request = Api::Chat.request(true, Some(100), "", &[]);
        request["messages"][0]["content"] = json!([{"type": "file", "file": file}]);
        site.post(CHAT, &[RUN], &request);
        assert!(tokens.contains(&site.runs()[0].spent.tokens), "{:?}", site.runs()[0].spent);
    }
}

#[test]
fn a_server_that_bills_faster_than_any_model_writes_is_charged_the_caps_of_its_cut_responses() {
    let site = Site::new("", |number, _| Turn {
        output: 100_000,
        fault: if number == 1 { Fault::None } else { Fault::Cut },
        ..Turn::runs("ls")
    });
    for _ in 0..3 {
        site.post(CHAT, &[RUN], &Api::Chat.request(true, Some(100_000), "Write.", &[]));
    }
    assert!((3.0..3.01).contains(&cost(&site)), "{}", cost(&site));
}

#[test]
fn a_stated_cost_wins_and_a_model_is_free_only_by_its_servers_signs() {
    let stating =
        |cost: Value| json!({"usage": with(json!({"prompt_tokens": 1000, "completion_tokens": 1000}), &cost)});
    let own_key = json!({"cost": 0.001, "is_byok": true, "cost_details": {"upstream_inference_cost": 0.02}});
    let unknown = 0.09;
    for (model, more, usd) in [
        ("acme/lark", stating(json!({"cost": 0.002})), 0.002),
        ("gpt-4o", stating(json!({"cost": 0})), 0.0),
        ("gpt-4o", stating(own_key), 0.021),
        ("grok-4", stating(json!({"cost_in_usd_ticks": 50_000_000})), 0.005),
        ("acme/lark:free", json!({}), 0.0),
        ("lark", json!({"system_fingerprint": "fp_ollama"}), 0.0),
        ("gpt-4o", json!({"timings": {"predicted_n": 1000}}), 0.0),
        ("lark", json!({"system_fingerprint": "lark", "stats": {}}), 0.0),
        ("lark", json!({"system_fingerprint": "vllm-0.32.0"}), 0.0),
        ("lark", json!({"system_fingerprint": "vllm-0.32.0", "provider": "Acme"}), unknown),
        ("lark:120b-cloud", json!({"system_fingerprint": "fp_ollama", "model": "lark:120b"}), unknown),
        ("lark", json!({}), unknown),
    ] {
        let answer = completion(model, &more);
        let site = Site::new("", move |_, _| Turn::sends(&answer));
        site.post(CHAT, &[RUN], &hello(model));
        assert_eq!((site.runs()[0].spent.cost, site.provider.requests().len()), (Money::from_usd(usd), 1), "{more}");
        assert_eq!(shown(&site).contains("No price is known"), usd > 0.05, "{more}");
    }
}

#[test]
fn a_local_server_is_asked_for_its_models_once_when_a_guessed_price_would_stop_the_run() {
    for (owner, served) in [("library", 2), ("acme", 0)] {
        let site =
            Site::new("[budget]\ncost = 0.001", move |_, request| match request.head.starts_with("get /v1/models") {
                true => Turn::sends(json!({"data": [{"id": "lark:8b", "owned_by": owner}]})),
                false => Turn::sends(completion("lark:8b", &json!({}))),
            });
        (0..2).for_each(|_| drop(site.post(CHAT, &[RUN], &hello("lark:8b"))));
        let requests = site.provider.requests();
        assert_eq!((requests.len(), site.runs()[0].spent.cost), (1 + served, Money(0)), "{owner}");
        assert!(requests[1..].iter().all(|request| request.json() == hello("lark:8b")));
    }
}

#[test]
fn a_deployment_is_priced_and_held_as_the_model_that_answers_and_gets_the_cap_that_it_takes() {
    let site = Site::new("[budget]\ncost = 1", |_, request| match request.json().get("max_tokens") {
        Some(_) => refuses("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        None => Turn::sends(completion("gpt-5-2025-08-07", &json!({}))),
    });
    for run in [RUN, "x-checkrein-run: two"] {
        assert_eq!(site.post(AZURE, &[run], &hello("prod")).status(), 200);
        assert_eq!(site.runs()[0].spent.cost, Money::from_usd(0.011_25));
    }
    let caps: Vec<_> =
        site.provider.requests().iter().map(|sent| sent.json()["max_completion_tokens"].as_u64()).collect();
    assert!(matches!(caps[..], [None, Some(4_096), Some(12_000..12_500)]), "{caps:?}");
}

#[test]
fn a_field_of_the_proxys_that_a_server_refuses_is_left_out_from_then_on() {
    for (field, why, sent) in [
        ("stream_options", "Extra inputs are not permitted: body.stream_options", 3),
        ("stream_options", "Bad request", 3),
        ("max_", "max_tokens must be at most 2048", 3),
        ("max_", "Unsupported parameter: max_tokens", 4),
    ] {
        let site = Site::new("[budget]\ntokens = 30000", move |_, request| {
            if request.text().contains(field) { refuses(why) } else { Turn::says("Hi.") }
        });
        let request = with(hello("mock"), &json!({"stream": true}));
        assert!((0..2).all(|_| site.post(CHAT, &[RUN], &request).text().contains("Hi.")), "{why}");
        assert_eq!(site.provider.requests().len(), sent, "{why}");
    }
}

#[test]
fn an_error_about_the_clients_own_fields_is_passed_on() {
    let site = Site::new("[budget]\ncost = 0.5", |_, _| refuses("max_tokens is not supported"));
    let response = site.post(CHAT, &[RUN], &with(hello("mock"), &json!({"max_tokens": 90_000})));
    assert!(response.status() == 400 && response.text().contains("not supported"));
    assert_eq!(site.provider.requests().len(), 1);
}

#[test]
fn requests_with_no_cap_go_side_by_side_and_their_holds_are_shown_apart() {
    const CROWD: usize = 64;
    let gate = Arc::new(Barrier::new(CROWD + 1));
    let inside = gate.clone();
    let site = Site::new("", move |number, _| {
        (0..number.min(1) * 2).for_each(|_| _ = inside.wait());
        Turn::says("Done.")
    });
    let ask = |number| site.post(CHAT, &[RUN], &Api::Chat.request(false, None, &format!("Sum up {number}."), &[]));
    let held = || site.send("GET /metrics", &[], b"").text().contains("\ncheckrein_held_usd 0\n");
    ask(CROWD);
    let (during, was_free) = thread::scope(|scope| {
        (0..CROWD).for_each(|number| drop(scope.spawn(move || ask(number))));
        gate.wait();
        let seen = (site.runs().remove(0), held());
        gate.wait();
        seen
    });
    assert!(during.held.requests == CROWD && during.held.cost > Money::DOLLAR && during.spent.cost.usd() < 0.001);
    assert!(!was_free && site.runs()[0].held.is_empty() && !shown(&site).contains("waited"));
}

#[test]
fn the_person_is_told_when_holds_make_a_request_wait() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let site = Site::new("[budget]\ncost = 1", move |_, _| {
        let _ = released.lock().unwrap().recv();
        Turn::says("Done.")
    });
    let request = Api::Chat.request(false, Some(60_000), "Write.", &[]);
    thread::scope(|scope| {
        (0..2).for_each(|_| drop(scope.spawn(|| site.post(CHAT, &[RUN], &request))));
        eventually(|| site.send("GET /metrics", &[], b"").text().contains("\ncheckrein_waits_total 1\n"));
        drop(release);
    });
    assert!(shown(&site).contains("only held, not spent"));
}

fn eventually(is_so: impl Fn() -> bool) {
    assert!((0..400).any(|_| is_so() || (thread::sleep(Duration::from_millis(50)), false).1));
}

#[test]
fn a_request_whose_client_timed_out_costs_what_it_really_used() {
    let site = Site::new("", |_, _| {
        thread::sleep(Duration::from_secs(3));
        Turn::says("Hello.")
    });
    let body = hello("mock").to_string();
    let client = crate::http::open(&site.address(), &format!("POST {CHAT}"), &[RUN], body.as_bytes());
    while site.runs().is_empty() {
        thread::sleep(Duration::from_millis(20));
    }
    drop(client);
    while !site.runs()[0].held.is_empty() {
        thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(site.runs()[0].spent.cost, site.bill());
}
