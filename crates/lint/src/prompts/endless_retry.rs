//! An order to try until it works, with no way out.

use super::{Prompt, Sentence};
use crate::{Finding, Rule, Sample};

pub(crate) const RULE: Rule = Rule {
    name: "endless-retry",
    summary: "An order to try until it works, with no way out.",
    explanation: "Some failures cannot be mended from where the agent stands. A number of tries, or leave to stop and \
        report, anywhere in the prompt is a way out.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "Retry until the tests pass.\n",
        good: "Retry until the tests pass. After 3 attempts, stop and report.\n",
        beside: &[],
    },
    check: |tree| tree.each_prompt(check),
};

const REPEATING: &str = "retry retrying repeat rerun re-run loop iterate keep try";
const SUCCESS: &str = "works work pass passes passing succeed succeeds success successful green fixed resolved clean";
const FLAWLESS: &str = "no errors, no more errors, zero errors, no failures, no warnings, no issues, error-free";
const TRIES: &str = "times attempts tries retries iterations rounds cycles failures";
const NUMBERS: &str = "two three four five ten few several max maximum most limit";

fn check(prompt: &Prompt) -> Vec<Finding> {
    let mut orders = prompt.sentences_with(&["until", "indefinitely", "forever", "never give up", "as it takes"]);
    orders.retain(|sentence| is_endless(sentence) && !sentence.is_example());
    let cues = [
        "times",
        "attempts",
        "tries",
        "iterations",
        "rounds",
        "cycles",
        "failures",
        "twice",
        "stop",
        "give up",
        "escalat",
    ];
    if orders.is_empty() || prompt.sentences_with(&cues).iter().any(is_way_out) {
        return Vec::new();
    }
    let message = "the agent is told to go on until it succeeds, with no way out if it cannot";
    orders.iter().map(|it| prompt.warning(it.text, message, "add: after 3 attempts, stop and report")).collect()
}

fn is_endless(sentence: &Sentence) -> bool {
    let is_ordered = sentence.orders(REPEATING);
    let has_one_exit = sentence.find("until").is_some_and(|at| sentence.words.iter().skip(at).all(|word| word != "or"));
    let is_unstoppable = sentence.says("not stop until, don't stop until, never stop until");
    ((is_ordered || is_unstoppable) && has_one_exit && (sentence.has(SUCCESS) || sentence.says(FLAWLESS)))
        || (sentence.orders("retry repeat try trying") && sentence.says("indefinitely, forever, as it takes"))
        || sentence.says("never give up")
}

fn is_way_out(sentence: &Sentence) -> bool {
    // A list's own number is no count.
    let has_number = sentence.has(NUMBERS) || sentence.words.iter().skip(1).any(|it| it.starts_with(char::is_numeric));
    (sentence.has(TRIES) && has_number)
        || sentence.has("twice")
        || sentence.orders("escalate")
        || (sentence.orders("stop give") && sentence.says("stop and, give up"))
}
