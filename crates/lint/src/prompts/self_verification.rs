//! An agent is told to verify its own definition.

use super::{Prompt, Sentence};
use crate::text::listed;
use crate::{Finding, Rule, Sample};

pub(crate) const RULE: Rule = Rule {
    name: "self-verification",
    summary: "An agent is told to verify its own definition.",
    explanation: "No tool can show an agent that its instructions are right, so the check never ends.",
    sample: Sample {
        path: ".opencode/agents/reviewer.md",
        bad: "First verify that your own instructions are up to date.\n",
        good: "Verify your own work with the tests.\n",
        beside: &[],
    },
    check: |tree| tree.each_prompt(check),
};

const VERIFYING: &str = "verify re-verify validate confirm check double-check recheck re-check audit";
const ITSELF: &str = "own definition, own agent, own prompt, own system prompt, own instructions, own configuration, \
    own config, own frontmatter, own permissions, your definition, your agent definition, your agent file, \
    your frontmatter, this agent definition, this agent file, this agent's definition";

fn check(prompt: &Prompt) -> Vec<Finding> {
    let name = prompt.file.absolute.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let own_path = format!("agents/{name}");
    let is_about_itself = |it: &Sentence| {
        (it.says(ITSELF) && it.words.iter().any(|word| listed("your this", word))) || it.text.contains(&own_path)
    };
    let cues = ["your own", "your definition", "your agent", "your frontmatter", "this agent", &own_path];
    let orders = prompt.sentences_with(&cues).into_iter().filter(|it| it.orders(VERIFYING) && is_about_itself(it));
    let message = "the agent is told to verify its own definition, which no result can settle";
    orders.map(|it| prompt.warning(it.text, message, "leave that to `checkrein lint`")).collect()
}
