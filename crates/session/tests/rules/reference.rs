//! The reference of checks in `docs/rules.md` comes from their list. `UPDATE_DOCS=1` writes it anew.

use checkrein_core::rules::{CHECKS, reference};

use crate::site::rule;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
const MARK: &str = "<!-- generated -->\n";

#[test]
fn the_reference_is_up_to_date() {
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (before, rest) = page.split_once(MARK).unwrap();
    let tables = reference();
    let fresh = format!("{before}{MARK}{tables}\n{MARK}{}", rest.split_once(MARK).unwrap().1);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(PAGE, fresh).unwrap();
    }
    assert!(page == fresh, "docs/rules.md is stale; run this test with UPDATE_DOCS=1");
}

#[test]
fn every_example_in_it_is_a_check() {
    for spec in CHECKS {
        let category = if spec.is_on_actions() { "forbidden" } else { "startup" };
        let rules = checkrein_policy::rules::parse(&rule(category, spec.signature), "rules.md").strict().unwrap();
        assert_eq!(rules[0].check.spec().unwrap().name, spec.name);
    }
}
