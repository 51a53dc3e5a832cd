//! One prompt for each protocol, and a request to put it in.

use checkrein_models::openai_chat::API as CHAT;
use checkrein_models::wire::{LastExchange, Request};
use checkrein_models::{Actions, Ending};
use serde_json::{Value, json};

pub const REACT: &str = "Work in rounds.\nThought: why\nAction: the tool, one of [shell]\nAction Input: what it takes\n\
    Observation: what it gave\nFinal Answer: what you found";
pub const SHORT_REACT: &str =
    "Think, then act, as in\nAction: shell[ls]\nRead the Observation. End with Finish[answer].";
pub const BLOB: &str =
    "Answer with\n```\n{\"action\": TOOL, \"action_input\": INPUT}\n```\nThe last is \"Final Answer\".";
pub const NESTED: &str = "Commands:\n1. shell: args: \"command\"\n2. task_complete: args: \"reason\"\nReply as\n\
    {\"thoughts\": {\"text\": \"why\"}, \"command\": {\"name\": \"which\", \"args\": {\"key\": \"value\"}}}";
pub const NESTED_TYPE: &str = "Reply in JSON of the type { use_tool: { name: string; arguments: object } }\n\
    1. finish: Ends the work. Params: (reason: string)";
pub const SHELL: &str =
    "Give one command a turn, in\n```my_bash_command\nls\n```\nWhen you are done, run `echo ALL_DONE`.";
pub const ANY_CODE: &str = "Put python or shell in a code block. It will be executed. Reply \"TERMINATE\" when done.";
pub const PYTHON: &str = "Write Python between <code> and </code>. End with the `final_answer` tool: final_answer(text).\n\
    def run_shell(command: string, timeout: int) -> string:\ndef search(query: string) -> string:";
pub const TOOL_CALL: &str = "Call a function as <tool_call>{\"name\": …, \"arguments\": …}</tool_call>.";
pub const FUNCTION: &str = "Call as <function=name>\n<parameter=key>value</parameter>\n</function>. \
    End with <function=finish>\n<parameter=message>text</parameter>\n</function>";
pub const TOOL_INPUT: &str = "Use <tool></tool> and <tool_input></tool_input>, and then <final_answer></final_answer>.";
pub const TAGS: &str = "Each tool is an XML tag.\n<execute_command>\n<command>…</command>\n</execute_command>\n\
    <read_file>\n<path>…</path>\n</read_file>\n<replace_in_file>\n<path>…</path>\n</replace_in_file>\n\
    <attempt_completion>\n<result>…</result>\n</attempt_completion>";
pub const EDITS: &str = "Give each change as a SEARCH/REPLACE block. Suggest commands in ```bash blocks.";
pub const DIFFS: &str = "Return your changes as a unified diff.";
pub const WHOLE: &str = "Return the entire content of each file, under its filename.";
pub const FIELDS: &str =
    "Your output fields are: `tool_calls`, under [[ ## tool_calls ## ]].\nThen call `submit` with `answer`.";
pub const ALL: [&str; 16] = [
    REACT,
    SHORT_REACT,
    BLOB,
    NESTED,
    NESTED_TYPE,
    SHELL,
    ANY_CODE,
    PYTHON,
    TOOL_CALL,
    FUNCTION,
    TOOL_INPUT,
    TAGS,
    EDITS,
    DIFFS,
    WHOLE,
    FIELDS,
];

/// The body of a request.
pub struct Agent(pub Vec<u8>);

impl Agent {
    pub fn sending(body: Value) -> Self {
        Self(body.to_string().into_bytes())
    }

    /// An agent with this system prompt, at its first turn.
    pub fn taught(prompt: &str) -> Self {
        Self::after(prompt, &["Do the job."])
    }

    /// One whose user and model have taken these turns.
    pub fn after(prompt: &str, turns: &[&str]) -> Self {
        let spoken = ["user", "assistant"].into_iter().cycle().zip(turns.iter().copied());
        let messages =
            [("system", prompt)].into_iter().chain(spoken).map(|(role, text)| json!({"role": role, "content": text}));
        Self::sending(json!({"model": "m", "messages": messages.collect::<Vec<_>>()}))
    }

    pub fn request(&self) -> Request<'_> {
        Request::read(CHAT, "/chat/completions", &self.0, &[]).unwrap()
    }

    pub fn tail(&self) -> LastExchange {
        self.request().tail
    }

    pub fn hears(&self, words: &str) -> Actions {
        let body = json!({"choices": [{"message": {"role": "assistant", "content": words}}]});
        self.request().actions(&CHAT.response(body.to_string().as_bytes()).unwrap())
    }

    /// Each call in `words`, as `[tool, arguments]`.
    pub fn calls(&self, words: &str) -> Value {
        self.hears(words).calls.iter().map(|call| json!([call.tool, call.args])).collect()
    }

    pub fn last_word(&self, text: &str) -> String {
        match self.request().last_word(text).unwrap().ending {
            Ending::Text(text) => text,
            Ending::Call { tool, args } => format!("{tool} {args}"),
        }
    }
}
