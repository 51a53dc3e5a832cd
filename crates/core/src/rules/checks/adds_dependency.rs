//! A call that would add a dependency.

use crate::rules::spec::{Action, Judge};
use crate::rules::{Arguments, Finding, Need, Spec, Takes, paths};

pub const SPEC: Spec = Spec {
    name: "adds_dependency",
    signature: r#"adds_dependency(except = "@types/*")"#,
    doc: "Adds a dependency, through a package manager or in a manifest. Names, if given, narrow it to those.",
    takes: Takes { least: 0, named: &["except"], ..Takes::TEXTS },
    needs: &[Need::Dependencies, Need::Changes],
    judge: Judge::Action(judge),
    ..Spec::BLANK
};

pub const NEW_DEPENDENCY_APPROVED: Spec = Spec {
    name: "new_dependency_approved",
    signature: "new_dependency_approved",
    doc: "As `adds_dependency()`.",
    takes: Takes::NOTHING,
    ..SPEC
};

fn judge(arguments: &Arguments, action: &Action) -> Finding {
    let Some(added) = &action.facts.dependencies else { return Finding::not_recorded() };
    let counts = |name: &&str| {
        let fits = |pattern: &str| paths::fnmatch(&pattern.to_lowercase(), &name.to_lowercase());
        (arguments.listed.is_empty() || arguments.all().any(fits)) && !arguments.values("except").any(fits)
    };
    let names: Vec<_> = added.iter().map(String::as_str).filter(counts).collect();
    Finding::of((!names.is_empty()).then(|| format!("{} {}", action.it("adds", "added"), names.join(", "))))
}
