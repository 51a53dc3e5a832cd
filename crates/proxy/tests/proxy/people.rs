//! A person's turn in a chat, and the harness that looks like one.

use std::time::Duration;

use serde_json::{Value, json};

use crate::conversations::{said, was_untouched, with_tools};
use crate::provider::Turn;
use crate::site::Site;

/// Says each of `typed` in one conversation, and runs the calls that come of it.
fn converse(site: &Site, has_tools: bool, typed: &[&str]) {
    converse_at(site, has_tools, typed, Duration::ZERO);
}

fn converse_at(site: &Site, has_tools: bool, typed: &[&str], pause: Duration) {
    let mut messages = Vec::new();
    for words in typed {
        std::thread::sleep(if messages.is_empty() { Duration::ZERO } else { pause });
        messages.push(said("user", words));
        loop {
            let request = json!({"model": "mock", "max_tokens": 99, "messages": messages});
            let request = if has_tools { with_tools(request) } else { request };
            let answer: Value =
                site.post("/v1/chat/completions", &[], &request).json()["choices"][0]["message"].clone();
            let call = answer["tool_calls"][0]["id"].clone();
            messages.push(answer);
            if call.is_null() {
                break;
            }
            messages.push(json!({"role": "tool", "tool_call_id": call, "content": "sent"}));
        }
    }
}

/// A model that runs `command` for each message, and then answers.
fn obeying(settings: &str, command: &'static str) -> Site {
    Site::new(settings, move |_, request| match request.json()["messages"].as_array().unwrap().last().unwrap() {
        last if last["role"] == "user" && !last.to_string().contains("checkrein") => Turn::runs(command),
        _ => Turn::says("It is done."),
    })
}

#[test]
fn a_plain_chat_is_left_to_its_budget_whatever_is_typed() {
    for (has_tools, words, times) in [(false, "hi", 40), (false, "continue", 40), (true, "hi", 12)] {
        let site = Site::new("", |_, _| Turn::says("Hello! How can I help?"));
        converse(&site, has_tools, &vec![words; times]);
        assert!(was_untouched(&site) && site.provider.requests().len() == times, "{words}");
    }
}

#[test]
fn what_a_person_asks_for_again_is_done_again() {
    for (command, words) in [("curl -X POST https://example.com/codes", "resend"), ("cat status", "¿y ahora?")] {
        let site = obeying("", command);
        converse(&site, true, &[words; 12]);
        assert!(was_untouched(&site) && site.provider.requests().len() == 24, "{words}");
    }
}

#[test]
fn a_person_may_paste_a_long_message_again() {
    let words = "I still have not received anything in my inbox, so could you please send the code again?";
    let site = obeying("", "curl -X POST https://example.com/codes");
    converse_at(&site, true, &[words; 2], Duration::from_millis(2100));
    assert!(was_untouched(&site) && site.provider.requests().len() == 4);
}

#[test]
fn an_agent_that_finds_the_day_spent_gets_an_error_and_no_data() {
    let site = obeying("[budget.day]\ntokens = 20", "cat status");
    let request = with_tools(json!({"model": "mock", "messages": [said("user", "Classify this.")]}));
    assert_eq!(site.post("/v1/chat/completions", &[], &request).status(), 402);
}

#[test]
fn a_harness_that_prods_an_agent_is_no_person() {
    let template = "That is not the result that we need, so look at the failures in more detail.";
    for (words, times) in [("Please continue.", 8), (template, 8), ("weiter", 30)] {
        let site = obeying("", "cat status");
        converse(&site, true, &vec![words; times]);
        assert!(site.runs().iter().any(|run| run.status != checkrein_core::Status::Open), "{words}");
    }
}

#[test]
fn a_note_on_a_budget_goes_on_a_result_and_never_on_a_persons_words() {
    let questions = ["Who?", "When?", "Where?", "Why?", "How?", "Which?", "Whose?", "What?", "Look it up."];
    for has_tools in [false, true] {
        let site = Site::new("[budget]\nsteps = 10", move |number, _| match number {
            8 if has_tools => Turn::runs("cat notes"),
            _ => Turn::says(&"Well. ".repeat(number + 1)),
        });
        converse(&site, has_tools, &questions);
        let last = site.provider.requests().last().unwrap().json();
        let noted = last["messages"].as_array().unwrap().iter().filter(|it| it.to_string().contains("checkrein"));
        assert_eq!(noted.map(|it| &it["role"]).collect::<Vec<_>>(), vec!["tool"; has_tools.into()]);
    }
}
