//! Nobody is charged, or stopped, for another.

use checkrein_core::{Reason, Status};
use serde_json::json;

use crate::conversations::{chat, said, steps};
use crate::provider::Turn;
use crate::site::{RUN, Site};

const THREE_EACH: &str = "[labels.\"customer=*\".day]\nsteps = 3";

/// The status of one item of the named run for each of these customers.
fn items(site: &Site, customers: &str) -> Vec<u16> {
    let item = |(number, customer)| {
        let labels = format!("x-checkrein-labels: job=nightly,customer={customer}");
        chat(site, &[RUN, &labels], &[said("user", &format!("Item {number}"))]).status()
    };
    customers.chars().enumerate().map(item).collect()
}

#[test]
fn a_conversation_never_passes_to_other_labels_or_another_end_user() {
    for (labels, bodies, runs) in [
        (["a=1", "a=2"], [json!({}), json!({})], vec![1, 4]),
        (["a=1", "a=1"], [json!({"user": "ann"}), json!({"user": "bob"})], vec![1, 4]),
        (["", ""], [json!({"metadata": {"user_id": "ann"}}), json!({"metadata": {"user_id": "bob"}})], vec![1, 4]),
    ] {
        let site = Site::new("[budget]\nsteps = 4", |_, _| Turn::says("Hello!"));
        let mut talks = [Vec::new(), Vec::new()];
        for who in [0, 1, 0, 0, 0] {
            talks[who].push(said("user", "hi"));
            let mut body = bodies[who].clone();
            (body["model"], body["messages"]) = (json!("mock"), json!(talks[who]));
            site.post("/v1/chat/completions", &[&format!("x-checkrein-labels: {}", labels[who])], &body);
            talks[who].push(said("assistant", "Hello!"));
        }
        assert_eq!(steps(&site), runs);
        // The first to begin is the one that went on.
        assert_eq!(site.runs().iter().min_by_key(|run| run.start.at).unwrap().spent.steps, 4, "{labels:?}");
    }
}

#[test]
fn the_order_of_labels_makes_no_other_party() {
    let site = Site::new("", |_, _| Turn::says("Hello!"));
    let talk = [said("user", "hi"), said("assistant", "Hello!"), said("user", "Bye")];
    chat(&site, &["x-checkrein-labels: a=1,b=2"], &talk[..1]);
    chat(&site, &["x-checkrein-labels: b=2, a=1"], &talk);
    assert_eq!(steps(&site), [2]);
}

#[test]
fn each_request_of_a_named_run_is_held_to_its_own_labels() {
    let mut site = Site::new(THREE_EACH, |_, _| Turn::says("Done."));
    assert_eq!(items(&site, "abababab"), [200, 200, 200, 200, 200, 200, 402, 402]);
    site.restart();
    assert_eq!(items(&site, "acb"), [402, 200, 402]);
    assert_eq!((steps(&site), site.runs()[0].status), (vec![7], Status::Open));
}

#[test]
fn a_run_that_one_customers_budget_stopped_goes_on_for_the_next() {
    let site = Site::new(THREE_EACH, |_, _| Turn::says("Done."));
    assert_eq!(items(&site, "aaaaa"), [200, 200, 200, 402, 402]);
    assert_eq!(site.runs()[0].status, Status::Stopped(Reason::Day));
    assert_eq!(items(&site, "bab"), [200, 402, 200]);
}

#[test]
fn other_labels_are_no_way_past_what_binds_the_whole_run() {
    for settings in ["[budget]\nsteps = 3", "[labels.\"job=*\".day]\nsteps = 3", "[budget.day]\nsteps = 3"] {
        let site = Site::new(settings, |_, _| Turn::says("Done."));
        assert_eq!(items(&site, "abcdef"), [200, 200, 200, 402, 402, 402], "{settings}");
        assert!(matches!(site.runs()[0].status, Status::Stopped(_)), "{settings}");
    }
}
