//! Which conversation a request is of, and what follows from that for its run.

use checkrein_core::{Reason, Status};
use serde_json::{Value, json};

use crate::http::Message;
use crate::provider::{APIS, Api, Fault, Turn};
use crate::site::{RUN, Site};

const NAMELESS: &[&str] = &[];

pub fn said(role: &str, words: &str) -> Value {
    json!({"role": role, "content": words})
}

pub fn chat(site: &Site, headers: &[&str], messages: &[Value]) -> Message {
    site.post("/v1/chat/completions", headers, &json!({"model": "mock", "max_tokens": 99, "messages": messages}))
}

/// Sends the conversation with one more message of the user's, and adds the answer to it.
fn talk(site: &Site, messages: &mut Vec<Value>, words: &str) {
    messages.push(said("user", words));
    messages.push(chat(site, NAMELESS, messages).json()["choices"][0]["message"].clone());
}

pub fn with_tools(mut request: Value) -> Value {
    request["tools"] = json!([{"type": "function", "function": {"name": "bash"}}]);
    request
}

pub fn steps(site: &Site) -> Vec<u64> {
    let mut steps: Vec<_> = site.runs().iter().map(|run| run.spent.steps).collect();
    steps.sort();
    steps
}

pub fn was_untouched(site: &Site) -> bool {
    site.provider.requests().iter().all(|request| !request.text().contains("checkrein"))
        && site.runs().iter().all(|run| run.status == Status::Open)
}

fn reads_on(number: usize, _: &Message) -> Turn {
    Turn::runs(&format!("cat part{number}"))
}

fn step(number: usize) -> (String, String, String) {
    (format!("call_{number}"), format!("cat part{number}"), "new words ".repeat(number + 1))
}

#[test]
fn users_who_say_the_same_each_have_a_run() {
    let site = Site::new("[budget]\nsteps = 4", |_, _| Turn::says("Hello!"));
    let mut users = vec![vec![said("system", "You are support.")]; 8];
    for words in ["hi", "thanks"] {
        users.iter_mut().for_each(|user| talk(&site, user, words));
    }
    assert_eq!(steps(&site), [2; 8]);
    assert!(was_untouched(&site));
}

#[test]
fn a_short_answer_that_another_has_had_is_no_way_into_their_run() {
    let site = Site::new("", |_, _| Turn::says("You are welcome! Is there anything else?"));
    let mut ann = Vec::new();
    ["My diagnosis is asthma.", "thanks"].iter().for_each(|words| talk(&site, &mut ann, words));
    // Bob's beginning was served elsewhere.
    let mut bob = [&[said("user", "Where is my parcel?"), said("assistant", "In Leeds.")], &ann[2..]].concat();
    talk(&site, &mut bob, "And the other one?");
    assert_eq!(steps(&site), [1, 2]);
}

#[test]
fn a_trimmed_history_is_one_run_in_every_api() {
    for api in APIS {
        let site = Site::new("[budget]\nsteps = 6", reads_on);
        for turn in 0..10usize {
            let last: Vec<_> = (turn.saturating_sub(2)..turn.min(6)).map(step).collect();
            if site
                .post(&api.path(false), NAMELESS, &api.request(false, Some(99), "Go.", &last))
                .text()
                .contains("out of")
            {
                break;
            }
        }
        assert_eq!((steps(&site), site.provider.requests().len()), (vec![6], 6), "{api:?}");
    }
}

#[test]
fn a_history_that_is_rewritten_or_summed_up_is_one_run() {
    let site =
        Site::new("", |number, _| Turn::says(&format!("Point {number} stands, and so does the next. ").repeat(8)));
    let mut messages = Vec::new();
    for question in ["Who?", "When?", "Sum it up."] {
        talk(&site, &mut messages, &format!("Context: what was found for it.\n{question}"));
        // The history keeps only the bare question.
        let asked = messages.len() - 2;
        messages[asked] = said("user", question);
    }
    let summary = messages.pop().unwrap()["content"].as_str().unwrap().to_owned();
    talk(&site, &mut Vec::new(), &format!("So far: {summary}\nGo on."));
    assert_eq!(steps(&site), [4]);
}

#[test]
fn a_page_that_the_model_read_out_is_no_summary() {
    let page = "Refunds are made within thirty days, to the card that paid. ".repeat(5);
    let answer = page.clone();
    let site = Site::new("", move |_, _| Turn::says(&answer));
    let mut ann = vec![said("system", &page)];
    ["I am Ann.", "And refunds?"].iter().for_each(|words| talk(&site, &mut ann, words));
    talk(&site, &mut vec![said("system", &page)], "I am Bob.");
    assert_eq!(steps(&site), [1, 2]);
}

#[test]
fn a_fleet_ends_a_loop_whichever_proxy_has_each_request() {
    for headers in [NAMELESS, &[RUN]] {
        let site = Site::new("", |_, _| Turn::runs("npm test")).fleet(3, None);
        let failure = |number| (format!("call_{number}"), "npm test".to_owned(), "Error: no module".to_owned());
        let ask = |turn| Api::Chat.request(false, Some(99), "Go.", &(0..turn).map(failure).collect::<Vec<_>>());
        let last = (0..7).find(|&turn| site.post("/v1/chat/completions", headers, &ask(turn)).text().contains("stuck"));
        assert!(last.is_some(), "{headers:?}: {:?}", steps(&site));
    }
}

#[test]
fn agents_of_one_run_that_each_do_the_same_once_are_not_stuck() {
    let site = Site::new("", |_, request| match request.text().contains("Within 30 days") {
        true => Turn::says("Refunded."),
        false => Turn::runs("cat policy"),
    });
    for ticket in 0..260 {
        let read = [(format!("call_{}", ticket * 2), "cat policy".to_owned(), "Within 30 days".to_owned())];
        for steps in [&[][..], &read] {
            let request = with_tools(Api::Chat.request(false, Some(99), &format!("Ticket {ticket}"), steps));
            site.post("/v1/chat/completions", &[RUN], &request);
        }
    }
    assert_eq!(steps(&site), [520]);
    assert!(was_untouched(&site));
}

#[test]
fn a_loop_is_seen_among_other_conversations_of_its_run() {
    let site =
        Site::new("", |_, request| if request.text().contains("Fix") { Turn::runs("make") } else { Turn::says("ok") });
    let mut failures = Vec::new();
    for document in 0..6 {
        site.post("/v1/chat/completions", &[RUN], &Api::Chat.request(false, Some(99), "Fix it.", &failures));
        failures.push((format!("call_{}", site.provider.requests().len() - 1), "make".into(), "Error: no rule".into()));
        chat(&site, &[RUN], &[said("user", &format!("Document {document}"))]);
    }
    assert_eq!(site.runs()[0].status, Status::Stopped(Reason::Stuck));
}

#[test]
fn a_classifier_with_examples_is_bound_only_by_steps_that_were_set() {
    for (settings, served) in [("", 510), ("[budget]\nsteps = 500", 500)] {
        let site = Site::new(settings, |_, _| Turn::says("positive"));
        let example = [said("user", "I love it."), said("assistant", "positive")];
        let classify =
            |number| chat(&site, &[RUN], &[&example[..], &[said("user", &format!("Review {number}"))]].concat());
        let statuses: Vec<_> = (0..510).map(|number| classify(number).status()).collect();
        assert_eq!(statuses, [vec![200; served], vec![402; 510 - served]].concat());
    }
}

#[test]
fn a_job_that_is_stopped_gets_an_error_in_the_middle_of_a_ticket_or_a_stream() {
    let site = Site::new("[budget]\nsteps = 4", reads_on);
    let ask = |ticket: usize, steps: &[_]| {
        let request = with_tools(Api::Chat.request(false, Some(99), &format!("Ticket {ticket}"), steps));
        site.post("/v1/chat/completions", &[RUN], &request).status()
    };
    assert_eq!([ask(0, &[]), ask(1, &[]), ask(2, &[]), ask(3, &[]), ask(3, &[step(3)])], [200, 200, 200, 200, 402]);

    let site = Site::new("[budget]\ntime = \"1s\"", |_, _| Turn { fault: Fault::Stall, ..Turn::says("A summary.") });
    let last = site.ask(Api::Chat, true, &[RUN]).events().pop().unwrap();
    assert!(last["error"]["message"].as_str().unwrap().contains("out of time"), "{last}");
}

#[test]
fn an_agent_that_resends_one_request_is_ended_and_sampling_is_not() {
    let request = Api::Chat.request(false, Some(99), "hi", &[]);
    for (request, forwarded) in [(with_tools(request.clone()), 64), (request, 80)] {
        let site = Site::new("", |_, _| Turn::says("42"));
        (0..80).for_each(|_| drop(site.post("/v1/chat/completions", &[RUN], &request)));
        assert_eq!(site.provider.requests().len(), forwarded);
    }
}

#[test]
fn a_spent_quota_is_not_retried_for_ever() {
    for headers in [NAMELESS, &[RUN]] {
        let site = Site::new("[budget]\nsteps = 5", |_, _| Turn { fault: Fault::Status(429), ..Turn::default() });
        let tries = (0..600).position(|_| site.ask(Api::Chat, false, headers).status() == 402);
        assert_eq!((tries, steps(&site)), (Some(500), vec![0]));
    }
}

#[test]
fn a_person_who_asks_again_in_other_words_is_no_loop() {
    for (questions, is_left_alone) in
        [(["Where?", "And now?", "Any news?", "Still?", "Check", "Well?"], true), (["Go on."; 6], false)]
    {
        let site =
            Site::new("", |number, _| if number % 2 == 0 { Turn::runs("track 77") } else { Turn::says("Not yet.") });
        let mut messages = Vec::new();
        for question in questions {
            talk(&site, &mut messages, question);
            let call = messages.last().unwrap()["tool_calls"][0]["id"].clone();
            messages.push(json!({"role": "tool", "tool_call_id": call, "content": "in transit"}));
            messages.push(chat(&site, NAMELESS, &messages).json()["choices"][0]["message"].clone());
        }
        assert_eq!(was_untouched(&site), is_left_alone);
    }
}

#[test]
fn an_answer_is_known_in_pieces_and_without_its_reasoning_or_its_question() {
    let answer = |number: usize| format!("Point {number} stands, and so does the next. ").repeat(3);
    let site = Site::new("", move |number, _| Turn::says(&format!("<think>Hm.</think>\n{}", answer(number))));
    let mut history = Vec::new();
    for turn in 0..5 {
        let (clock, asked) =
            (said("system", &format!("It is 14:0{turn}.")), said("user", &format!("Context. Why {turn}?")));
        chat(&site, NAMELESS, &[&[clock], &history[history.len().saturating_sub(6)..], &[asked]].concat());
        let words = answer(turn);
        let (first, rest) = words.split_at(20);
        history.extend([said("user", &format!("Why {turn}?")), said("assistant", first), said("assistant", rest)]);
    }
    assert_eq!(steps(&site), [5]);
}

#[test]
fn a_conversation_that_the_provider_stores_is_known_by_its_id() {
    let site = Site::new("", |_, _| Turn::says("Hello!"));
    for (turn, id) in [json!("conv_a"), json!("conv_b"), json!({"id": "conv_a"})].iter().enumerate() {
        site.post(
            "/v1/responses",
            NAMELESS,
            &json!({"model": "mock", "input": format!("Hi {turn}"), "conversation": id}),
        );
    }
    assert_eq!(steps(&site), [1, 2]);
}

#[test]
fn a_chats_customer_is_told_of_a_stop_and_not_shown_the_hand_back() {
    let site = Site::new("[budget]\nsteps = 2", |number, _| Turn::says(&format!("Answer {number}.")));
    let mut messages = Vec::new();
    ["Hello", "Where is my order?", "And the other?"].iter().for_each(|words| talk(&site, &mut messages, words));
    assert_eq!(messages[5]["content"], "checkrein stopped this run at step 2: it is out of steps.");
}

#[test]
fn a_chat_that_keeps_only_the_words_of_its_turns_is_one_run_and_its_customer_is_not_shown_the_hand_back() {
    let turn = |number, _: &Message| match number % 2 {
        0 => Turn::runs(&format!("cat {number}")),
        _ => Turn::says(&format!("Order {number} has shipped.")),
    };
    let site = Site::new("[budget]\nsteps = 6", turn);
    let ask = |messages: &[Value]| {
        let request = with_tools(json!({"model": "mock", "max_tokens": 99, "messages": messages}));
        site.post("/v1/chat/completions", NAMELESS, &request).json()["choices"][0]["message"].clone()
    };
    let mut kept = Vec::new();
    for order in 0..4 {
        kept.push(said("user", &format!("Where is order {order}?")));
        let mut answer = ask(&kept);
        if let Some(id) = answer["tool_calls"][0]["id"].as_str() {
            let result = json!({"role": "tool", "tool_call_id": id, "content": format!("shipped {order}")});
            answer = ask(&[&kept[..], &[answer.clone(), result]].concat());
        }
        kept.push(answer);
    }
    assert_eq!(steps(&site), [6]);
    assert_eq!(kept[7]["content"], "checkrein stopped this run at step 6: it is out of steps.");
}

#[test]
fn a_stored_chat_stays_stopped_when_it_goes_on_from_the_stop() {
    let site = Site::new("[budget]\nsteps = 2", |number, _| Turn::says(&format!("Answer {number}.")));
    let mut last = Value::Null;
    for number in 0..5 {
        let request = json!({"model": "mock", "previous_response_id": last, "input": format!("Question {number}")});
        let id = site.post("/v1/responses", NAMELESS, &request).json()["id"].clone();
        last = if id.is_null() { last } else { id };
    }
    assert_eq!((steps(&site), site.provider.requests().len()), (vec![2], 2));
}
