use checkrein::{Reason, Request, Run, RunBuilder};
use serde_json::json;

use crate::Site;

fn steps_taken(run: &Run) -> usize {
    let take = |page: &u32| run.guard(Request::new("get", &json!({"page": page})), || format!("row {page}")).is_ok();
    (0..20).take_while(take).count()
}

#[test]
fn a_limit_given_takes_the_place_of_the_projects() {
    let site = Site::with("checkrein.toml", "[budget]\nsteps = 3\n");
    assert_eq!(steps_taken(&site.run()), 3);
    assert_eq!(steps_taken(&site.builder().steps(5).start().unwrap()), 5);
}

#[test]
fn a_stopped_run_stays_stopped_under_its_key() {
    let site = Site::new();
    assert_eq!(steps_taken(&site.builder().key("thread").steps(2).start().unwrap()), 2);
    let again = site.builder().key("thread").start().unwrap();
    assert_eq!((steps_taken(&again), again.result().stopped), (0, Some(Reason::Steps)));
}

#[test]
fn a_mistake_keeps_the_run_from_starting() {
    let site = Site::new();
    let refuses = |builder: RunBuilder, words| {
        let error = builder.start().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    refuses(site.builder().steps(0), "`steps`");
    refuses(site.builder().cost(f64::NAN), "`cost`");
    refuses(site.builder().cost(-1.0), "`cost`");
    refuses(site.builder().limit("time", "soon"), "30m");
    refuses(site.builder().limit("turns", "3"), "no such limit");
    refuses(site.builder().check("is_small", |_| true), "- check: is_small");
    refuses(site.builder().folder(site.project.path().join("gone")), "gone");
    let site = Site::with("checkrein.toml", "[budget]\nstep = 3\n");
    refuses(site.builder(), "checkrein.toml:2");
    let site = Site::with("docs/agent-rules.md", "## a\n- category: forbidden\n- check: is_small\n");
    refuses(site.builder(), "is_small");
}
