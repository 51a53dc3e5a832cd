//! Stuck detection and rules, on the calls and results in the traffic.

use checkrein_core::{MAIN, Status, Verdict};
use checkrein_ledger::Ledger;
use checkrein_session::Governor;
use serde_json::json;

use crate::http::Message;
use crate::provider::{Api, Turn, every_way};
use crate::site::{RUN, Site};

const RULES: &str =
    "## keep-release\n- category: forbidden\n- check: writes(\"release.sh\")\n\nIt changes by hand only.\n";

/// The items of a request's conversation.
fn history(request: &Message) -> Vec<serde_json::Value> {
    let request = request.json();
    ["messages", "input", "contents"].iter().find_map(|field| request[field].as_array()).unwrap().clone()
}

#[test]
fn a_stuck_agent_is_told_and_then_stopped_and_its_history_only_grows() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("", |_, _| Turn::runs("npm test"));
        let last = site.work(api, is_streamed, |_| "npm test".into(), |_| "Error: cannot find module './db'".into());
        assert!(last.text().contains("it is stuck"), "{api:?}: {}", last.text());
        let requests = site.provider.requests();
        assert!(requests.last().unwrap().text().contains("checkrein: "), "{api:?}");
        assert!(requests.windows(2).all(|pair| history(&pair[1]).starts_with(&history(&pair[0]))), "{api:?}");
    }
}

#[test]
fn a_note_is_given_again_after_a_restart_and_only_in_its_own_conversation() {
    let mut site = Site::new("[budget]\nsteps = 20", |number, _| Turn::runs(&format!("cat {number}")));
    let step = |number: usize| (format!("call_{number}"), format!("cat {number}"), "new ".repeat(number + 1));
    let ask = |site: &Site, steps: Vec<_>| {
        site.post("/v1/messages", &[RUN], &Api::Anthropic.request(false, Some(9), "Go.", &steps))
    };
    (0..17).for_each(|count| drop(ask(&site, (0..count).map(step).collect())));
    site.restart();
    ask(&site, (0..17).map(step).collect());
    ask(&site, (50..67).map(step).collect());
    let requests = site.provider.requests();
    assert!(requests[16].text().contains("Wrap up now") && history(&requests[17]).starts_with(&history(&requests[16])));
    assert!(!requests[18].text().contains("checkrein"));
}

#[test]
fn a_retry_is_not_a_step() {
    let site = Site::new("", |_, _| Turn::says("I cannot do that."));
    for attempt in 0..10 {
        site.ask(Api::Chat, false, &[RUN, &format!("x-stainless-retry-count: {attempt}")]);
    }
    assert_eq!((site.runs()[0].spent.steps, site.runs()[0].status), (1, Status::Open));
}

#[test]
fn a_forbidden_call_never_reaches_the_client_and_the_model_is_asked_again() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("", |number, _| Turn::runs(["rm release.sh", "cat notes.md"][number]));
        site.write("agent-rules.md", RULES);
        let response = site.ask(api, is_streamed, &[]);
        assert!(
            !response.text().contains("release") && response.text().contains("notes.md"),
            "{api:?}: {}",
            response.text()
        );
        assert!(site.provider.requests()[1].text().contains("It changes by hand only."));
        let starts = response
            .events()
            .into_iter()
            .filter(|event| event["type"] == "content_block_start" || event["type"] == "response.output_item.added");
        assert!(starts.enumerate().all(|(at, event)| event["index"] == at || event["output_index"] == at), "{api:?}");
        assert!(
            response.text().matches("message_start").count() + response.text().matches("response.created").count() <= 1
        );
        assert_eq!(site.runs()[0].spent.cost, site.bill());
    }
}

#[test]
fn words_after_a_result_are_stopped_where_any_other_entry_stops_them() {
    let site = Site::new("", |number, _| if number == 0 { Turn::runs("ls") } else { Turn::says("I will do it now.") });
    site.ask(Api::Anthropic, false, &[RUN]);
    let mut request = Api::Anthropic.request(false, Some(9), "Go.", &[("call_0".into(), "ls".into(), "a.py".into())]);
    while !site.post("/v1/messages", &[RUN], &request).text().contains("it is stuck") {
        assert!(site.provider.requests().len() < 20, "it was never stopped");
        request["messages"].as_array_mut().unwrap().push(json!({"role": "assistant", "content": "I will do it now."}));
    }
    let governor = Governor::with_ledger(Ledger::memory());
    let mut session = governor.session("other", "one", site.folder.path());
    let stop = (0..20).position(|_| matches!(session.said(MAIN, "I will do it now.", ""), Verdict::Stop(_)));
    assert_eq!(stop.map(|at| 2 + at as u64), Some(site.runs()[0].spent.steps));
}

#[test]
fn an_agent_with_tools_is_sent_back_while_a_done_rule_fails_but_never_stopped_for_it() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("", |number, _| match number {
            0 => Turn::runs("echo 1 > a.py"),
            3 => Turn::runs("pytest"),
            _ => Turn::says(&format!(
                "I mended {}.",
                ["", "parsing", "dates", "", "imports", "logging", "prices"][number]
            )),
        });
        site.write(
            "agent-rules.md",
            "## tests\n- category: definition_of_done\n- check: passed(\"pytest\")\n\nTest it.\n",
        );
        site.ask(api, is_streamed, &[RUN]);
        let steps = [("call_0".to_owned(), "echo 1 > a.py".to_owned(), String::new())];
        let mut request = api.request(is_streamed, Some(99), "Fix it.", &steps);
        assert!(site.post(&api.path(is_streamed), &[RUN], &request).text().contains("parsing"), "{api:?}");
        request["tools"] = json!([{"name": "bash"}]);
        assert!(site.post(&api.path(is_streamed), &[RUN], &request).text().contains("\"bash\""), "{api:?}");
        assert!(site.provider.requests()[3].text().contains("you are not done"), "{api:?}");
        assert!(site.post(&api.path(is_streamed), &[RUN], &request).text().contains("prices"), "{api:?}");
        assert_eq!((site.provider.requests().len(), site.runs()[0].status), (7, Status::Open), "{api:?}");
    }
}

#[test]
fn a_command_has_passed_only_if_its_agent_says_how_it_exited() {
    for (result, is_listed, is_sent_back, is_judged) in [
        ("3 passed\nexit code: 0", true, false, true),
        (r#"{"stdout": "1 failed", "returncode": 1}"#, false, true, true),
        ("Process exited with code 2\nOutput:\n1 failed", false, true, true),
        ("1 failed", false, false, false),
        ("ok 1 - gives exit code 1 on an error", false, false, false),
    ] {
        let site = Site::new("", |number, _| match number {
            0 | 1 => Turn::runs(["echo 1 > a.py", "pytest"][number]),
            _ => Turn::says(&"Done. ".repeat(number)),
        });
        site.write("agent-rules.md", "## tests\n- category: definition_of_done\n- check: passed(\"pytest\")\n");
        let steps = [("call_0", "echo 1 > a.py", ""), ("call_1", "pytest", result)];
        let steps = steps.map(|(id, command, result)| (id.to_owned(), command.to_owned(), result.to_owned()));
        for taken in 0..=2 {
            let mut request = Api::Chat.request(false, Some(99), "Fix it.", &steps[..taken]);
            request["tools"] = json!([{"name": "bash"}]);
            site.post(&Api::Chat.path(false), &[RUN], &request);
        }
        let run = site.ledger().peek_latest(site.folder.path()).unwrap().unwrap();
        assert_eq!(run.done().passed.items == ["pytest"], is_listed, "{result}");
        assert_eq!(site.provider.requests().len() > 3, is_sent_back, "{result}");
        assert_eq!(!run.caveats().concat().contains("did not say how `pytest` exited"), is_judged, "{result}");
    }
}

#[test]
fn a_model_that_insists_is_asked_only_a_few_times() {
    for (api, is_streamed) in every_way() {
        let site = Site::new("", |_, _| Turn::runs("rm release.sh"));
        site.write("agent-rules.md", RULES);
        let response = site.ask(api, is_streamed, &[]).text();
        assert!(!response.contains("\"bash\"") && response.contains("keep-release"), "{api:?}: {response}");
        assert!(site.provider.requests().len() <= 4);
    }
}

#[test]
fn thinking_that_has_gone_out_is_kept_and_its_conversation_is_not_edited() {
    for (host, ending) in [("x-other: 1", "end_turn"), ("x-claude-code-session-id: 1", "checkrein_refused_call")] {
        let site = Site::new("", |_, _| Turn { thinks: true, ..Turn::runs("rm release.sh") });
        site.write("agent-rules.md", RULES);
        let response = site.ask(Api::Anthropic, true, &[host]).text();
        assert!(
            response.contains("signed") && response.contains(ending) && !response.contains("\"bash\""),
            "{response}"
        );
        assert_eq!(site.provider.requests().len(), 1);
    }
}

#[test]
fn a_subagent_that_has_used_its_share_ends_and_the_run_goes_on() {
    let site = Site::new("[agents.subagent]\ntokens = 50", |_, _| Turn::says("Done."));
    let session = "x-claude-code-session-id: 1";
    assert!(
        site.ask(Api::Anthropic, false, &[session, "x-claude-code-agent-id: a"]).text().contains("ended this agent")
    );
    assert!(site.ask(Api::Anthropic, false, &[session]).text().contains("Done."));
}

#[test]
fn a_helper_that_a_call_waits_for_is_not_sent_back_for_its_callers_work() {
    let call = json!({"id": "call_1", "type": "function", "function": {"name": "ask_helper", "arguments": "{}"}});
    let choice = json!({"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"});
    let site = Site::new("", move |number, _| match number {
        0 => Turn::runs("echo 1 > a.py"),
        1 => Turn::sends(json!({"choices": [choice], "usage": {"prompt_tokens": 20, "completion_tokens": 10}})),
        _ => Turn::says("It is in a.py."),
    });
    site.write("agent-rules.md", "## tests\n- category: definition_of_done\n- check: passed(\"pytest\")\n");
    let edit = [("call_0".to_owned(), "echo 1 > a.py".to_owned(), String::new())];
    for (task, steps) in [("Fix it.", &[][..]), ("Fix it.", &edit[..]), ("Search for it.", &[][..])] {
        let mut request = Api::Chat.request(false, Some(99), task, steps);
        request["tools"] = json!([{"name": "bash"}]);
        site.post(&Api::Chat.path(false), &[RUN], &request);
    }
    assert_eq!(site.provider.requests().len(), 3);
}
