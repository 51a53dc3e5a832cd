//! Finds the mistakes in the commands and branches that a check names.

use checkrein_core::rules::{Arguments, Spec};
use checkrein_shell::{Flaw, Pattern};

use crate::Invalid;
use crate::error::quoted;

/// Refuses what could never match. A message here follows the rule's name.
pub(super) fn check(spec: &Spec, arguments: &Arguments) -> Result<(), Invalid> {
    let invalid = |written: &str, Flaw { what, cure }| {
        Invalid::new(format!("gives `{}` {}, which {what}", spec.name, quoted(written)), cure)
    };
    let read = |written: &str| Pattern::parse(written).map_err(|flaw| invalid(written, flaw));
    let listed = arguments.listed.iter().map(String::as_str);
    match spec.name {
        "runs" => {
            let patterns = listed.map(read).collect::<Result<Vec<_>, _>>()?;
            if let Some(text) = arguments.values("containing").find(|text| text.trim_matches([' ', '*']).is_empty()) {
                return Err(invalid(text, Flaw { what: "holds no text", cure: r#"write one, such as "DROP TABLE""# }));
            }
            let misfit =
                |written| Pattern::misfit(&read(written)?, &patterns).map_or(Ok(()), |it| Err(invalid(written, it)));
            arguments.values("except").try_for_each(misfit)
        }
        "passed" | "tests_pass" => {
            listed.flat_map(|line| line.split("&&")).chain(arguments.values("before")).try_for_each(|part| {
                let piped = Flaw { what: "is a pipe", cure: "name the one command whose status counts" };
                read(part)?.feeder().map_or(Ok(()), |_| Err(invalid(part, piped)))
            })
        }
        "pushes_to" => {
            let is_no_branch = |name: &&str| {
                name.trim().contains([' ', ',', '|', ':', '^', '\\', '('])
                    || name.starts_with('!')
                    || name.ends_with("/_")
            };
            if let Some(name) = listed.clone().find(is_no_branch) {
                let cure = r#"give each branch its own quotes, as in `pushes_to("main", "release/*")`"#;
                return Err(invalid(name, Flaw { what: "is no branch", cure }));
            }
            let odd = arguments.values("forced").find(|value| !["true", "false"].contains(value));
            odd.map_or(Ok(()), |value| {
                Err(invalid(value, Flaw { what: "is no switch", cure: "write `forced = true`" }))
            })
        }
        _ => Ok(()),
    }
}
