//! Commands whose job is to wait.

use std::time::Duration;

use super::Call;
use crate::args::among;
use crate::shell::Shell;

pub fn record(shell: &mut Shell, call: &Call<'_>) {
    if call.context.background {
        return;
    }
    let args = &call.args;
    shell.reading.blocks |= match (call.program, args.operand(0), args.operand(1)) {
        ("sleep", ..) => {
            let known = args.operands.iter().filter_map(|operand| duration(operand));
            shell.reading.sleeps = known.fold(shell.reading.sleeps, Duration::saturating_add);
            args.operands.iter().any(|operand| duration(operand).is_none())
        }
        ("wait" | "inotifywait" | "wait-on" | "wait-for-it", ..)
        | ("gh", "run", "watch")
        | ("kubectl" | "oc", "rollout", "status")
        | ("kubectl" | "oc" | "docker" | "podman", "wait", _)
        | ("aws" | "az" | "gcloud", _, "wait") => true,
        ("tail" | "journalctl", ..) => args.has("f F follow"),
        // Elsewhere their `-f` takes a file, so it is looked for among the words.
        ("kubectl" | "oc" | "docker" | "podman", "logs", _) | ("docker", "compose", "logs") => {
            call.words.iter().any(|word| among(word, "-f --follow"))
        }
        ("gh" | "kubectl" | "oc" | "helm" | "docker", ..) => args.has("watch wait"),
        _ => false,
    };
}

/// A time as `sleep` and `timeout` take it: `30`, `0.5`, `2m`.
pub fn duration(text: &str) -> Option<Duration> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let (number, seconds) = units.into_iter().find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}
