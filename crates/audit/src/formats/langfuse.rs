//! Langfuse's observations: a downloaded trace, an answer of its API, or a batch export.

use checkrein_core::{Money, Tokens};
use checkrein_models::{Role, ToolCall};
use serde_json::Value;

use super::dialects;
use super::format::{Format, has_key};
use super::json::{decoded, field, name, number};
use super::spans::{Counts, Kind, Span, Traces, Usage, count, time};

const TRACE_ID: [&str; 2] = ["traceId", "trace_id"];
const START: [&str; 2] = ["startTime", "start_time"];
const PARENT_ID: [&str; 2] = ["parentObservationId", "parent_observation_id"];
const USAGE: [&str; 2] = ["usageDetails", "usage_details"];

pub(super) const FORMAT: Format =
    Format { name: "langfuse", recognises, read: |input, sink| Traces::replay(input, sink, search) };

fn recognises(head: &str) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| has_key(head, key));
    // A trace's own input may fill the head.
    let is_trace = has_key(head, "projectId") && has_any(&["bookmarked", "htmlPath"]);
    let is_observation =
        has_any(&TRACE_ID) && (has_any(&PARENT_ID) || has_any(&USAGE) || has_key(head, "observations"));
    head.starts_with(['[', '{']) && (is_trace || is_observation)
}

fn search(value: &Value, traces: &mut Traces) {
    let is_observation = value["type"].is_string() && !field(value, &START).is_null();
    match value {
        _ if is_observation => traces.add(span(value)),
        Value::Array(values) => values.iter().for_each(|value| search(value, traces)),
        _ => ["observations", "data", "trace", "traces"]
            .iter()
            .filter_map(|key| value.get(key))
            .for_each(|value| search(value, traces)),
    }
}

fn span(observation: &Value) -> Span {
    let get = |names: &[&str]| field(observation, names);
    let metadata = decoded(get(&["metadata"]));
    // What came in through OpenTelemetry keeps its attributes.
    let attributes = decoded(field(&metadata, &["attributes"]));
    let named = |keys: &[&str]| Some(field(&attributes, keys)).filter(|name| name.is_string());
    let agent = named(&["gen_ai.agent.name"]);
    let error =
        (get(&["level"]) == "ERROR").then(|| name(get(&["statusMessage", "status_message"])).unwrap_or_default());
    let (input, output) = (get(&["input"]), get(&["output"]));
    let kind = match get(&["type"]).as_str().unwrap_or_default().to_ascii_uppercase().as_str() {
        "GENERATION" => Kind::turn(
            dialects::messages(input, Role::User),
            dialects::messages(output, Role::Assistant),
            error.is_some(),
        ),
        "TOOL" => {
            let tool = named(&["gen_ai.tool.name", "tool.name"]).unwrap_or(get(&["name"]));
            let call = ToolCall::new(field(&attributes, &["gen_ai.tool.call.id"]), tool, &decoded(input));
            Kind::tool(call, &decoded(output), error.as_deref())
        }
        "AGENT" => Kind::Agent(name(agent.unwrap_or(get(&["name"]))).unwrap_or_default()),
        _ => agent.and_then(name).map_or(Kind::Other, Kind::Agent),
    };
    let cost = get(&["/costDetails/total", "/cost_details/total", "totalCost", "total_cost", "calculatedTotalCost"]);
    let usage = tokens(&decoded(get(&USAGE))).or_else(|| tokens(get(&["usage"]))).map(|tokens| Usage {
        response: None,
        model: name(get(&["model", "providedModelName", "provided_model_name"])),
        tokens,
        cost: number(cost).map(Money::from_usd),
    });
    let start = time(get(&START)).unwrap_or(0);
    let end = time(get(&["endTime", "end_time"])).unwrap_or(start);
    let (id, parent) = (name(get(&["id"])), name(get(&PARENT_ID)));
    Span { trace: get(&TRACE_ID).clone(), id, parent, start, end, kind, usage }
}

/// Langfuse means each token to be under one name. Some integrations list parts of `input` and `output` beside them,
/// which shows in a total that is less than the sum.
fn tokens(details: &Value) -> Option<Tokens> {
    let sum = |is_wanted: &dyn Fn(&str) -> bool| {
        let wanted = details.as_object().into_iter().flatten().filter(|(name, _)| is_wanted(name));
        wanted.map(|(_, tokens)| count(tokens)).fold(0, u64::saturating_add)
    };
    let is_write = |name: &str| name.contains("cache") && (name.contains("creation") || name.contains("write"));
    let is_output =
        |name: &str| ["output", "completion", "reasoning", "thought"].iter().any(|word| name.contains(word));
    let is_total = |name: &str| name.starts_with("total");
    let (all, total) = (sum(&|name| !is_total(name)), count(field(details, &["total", "total_tokens"])));
    let (input, output) = if (1..all).contains(&total) {
        let main = |names: &[&str]| count(field(details, names));
        (main(&["input", "input_tokens", "prompt_tokens"]), main(&["output", "output_tokens", "completion_tokens"]))
    } else {
        (sum(&|name| !is_total(name) && !is_output(name)), sum(&is_output))
    };
    let cache_read = sum(&|name| name.contains("cache") && !is_write(name));
    Counts { input, cache_read, cache_write: sum(&is_write), output, total }.tokens()
}
