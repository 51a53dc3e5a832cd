//! What a call does, as far as the call itself shows.

use super::language::Role;
use super::outline::Piece;
use super::words::{folded, has_word, is_among, last, names, words};

/// How the providers' and frameworks' requests end, folded.
const REQUESTS: &str = "completions.create completions.parse completions.stream completion.create completion.acreate \
    messages.create messages.stream messages.parse responses.create responses.parse responses.stream chat.complete \
    chat.stream generatecontent generatecontentstream generatecontentasync generatetext streamtext generateobject \
    streamobject litellm.completion acompletion chatcompletion ollama.chat ollama.generate converse conversestream \
    invokemodel chat.sendmessage chat.sendmessagestream runner.run runner.runsync runner.runstreamed \
    chat.completeasync chat.streamasync chat.parse chat.sendmessageasync chatsession.sendmessage interactions.create \
    conversecommand conversestreamcommand invokemodelcommand invokemodelwithresponsestream generation.call .dostream \
    .dogenerate textcompletion";
const MODELS: &str = "llm lm gpt chatgpt claude openai anthropic gemini ollama model ai agent assistant chain";
const ASKS: &str = "call ask query run chat invoke ainvoke generate agenerate complete completion stream astream \
    step respond response prompt predict inference infer send reply request";
const ENDPOINTS: [&str; 6] =
    ["/completions", "/v1/messages", "/v1/responses", "/api/responses", "/api/chat", ":generateContent"];
const TOOL_SIGNS: [&str; 7] =
    ["toolcall", "tooluse", "toolresult", "functioncall", "stopreason", "finishreason", "endturn"];

/// Whether some code deals with a model's calls to tools.
pub fn speaks_of_tools(code: &str) -> bool {
    let code = folded(code);
    TOOL_SIGNS.iter().any(|sign| code.contains(sign))
}

/// Whether it is surely a request to a model.
pub fn is_request(call: Piece) -> bool {
    let callee = folded(&call.callee()).replace("withrawresponse.", "").replace("withstreamingresponse.", "");
    let has_key = |piece: Piece, list| piece.all(Role::Key).any(|key| is_among(key.head(), list));
    let has_payload = |piece| has_key(piece, "model") && has_key(piece, "messages prompt contents input");
    let has_argument =
        |list| call.all(Role::Key).any(|key| is_among(key.head(), list) && key.around().next() == Some(call));
    let imports = |name| call.outline.imports.contains(name);
    if is_among(last(&callee), "fetch post urlopen") {
        let scope = call.function().unwrap_or(call);
        return !has_word(scope.head(), "embed embedding embeddings")
            && (has_payload(scope) || ENDPOINTS.iter().any(|it| scope.text().contains(it)));
    }
    REQUESTS.split(' ').any(|end| callee.ends_with(end))
        || is_among(last(&callee), "chat completion complete generate") && has_key(call, "model messages")
        || has_argument("model") && has_argument("messages input contents") && has_argument("tools")
        || callee.starts_with("b.") && imports("baml_client")
        || last(&callee) == "query"
            && ["claude_agent_sdk", "claude_code_sdk", "claude-agent-sdk"].into_iter().any(imports)
}

/// Whether its name says that it asks a model: `llm.invoke`, `runLLM`. For calls to code that cannot be seen.
pub fn sounds_like_request(call: Piece) -> bool {
    let callee = call.callee();
    let mut parts = callee.rsplit('.');
    let (name, receiver) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_all = |list: &str| {
        words(name).all(|word| {
            is_among(word, list)
                || is_among(word, "get with tools async sync message messages text json structured retry streaming")
        })
    };
    let makes_model = |it: Piece| {
        is_among(last(it.head()), "bind_tools bindTools with_structured_output withStructuredOutput init_chat_model")
            || it.head().starts_with("Chat") && has_word(it.head(), MODELS)
    };
    let takes_history = names(call.value()).take(2).any(|it| is_among(last(it), "messages"));
    if is_among(name, "predict") && is_among(receiver, "model") {
        return false;
    }
    is_among(name, "llm")
        || is_among(name, "chat achat complete completion generate invoke ainvoke") && takes_history
        || words(name).last().is_some_and(|it| is_among(it, "model llm sampler"))
            && !has_word(name, "for to")
            && takes_history
        || is_among(name, "invoke ainvoke stream astream")
            && call.outline.changes(receiver).any(|set| set.all(Role::Call).take(1).any(makes_model))
        || has_word(name, ASKS) && has_word(receiver, MODELS) && call.all(Role::Key).any(|key| key.head() == "messages")
        || has_word(name, ASKS) && has_word(receiver, MODELS) && is_all(ASKS)
        || has_word(name, ASKS) && has_word(name, MODELS) && is_all(&format!("{ASKS} {MODELS} api"))
}

/// Whether it waits for a person, a client or the next piece of a stream.
pub fn waits_for_input(call: Piece) -> bool {
    const ALWAYS: &str = "input ainput rawinput question readline getpass recv receive receivetext receivejson accept \
        listen getupdates promptasync anext next blpop brpop chatinput";
    const SOURCES: &str = "queue inbox reader stream stdin stdout socket ws websocket consumer bus inquirer \
        questionary click typer readline rl session prompt prompts window";
    let callee = call.callee();
    let (receiver, name) = callee.rsplit_once('.').unwrap_or(("", &callee));
    let is_search = name == "next" && names(call.value()).any(|it| is_among(it, "for filter iter"));
    is_among(&folded(name), ALWAYS) && !is_search
        || name == "prompt" && receiver.is_empty()
        || has_word(name, "input") && has_word(name, "get read ask prompt wait") && !has_word(name, "tool model tokens")
        || has_word(name, "input") && has_word(name, "voice speech cli console keyboard multiline safe styled")
        || has_word(name, "ask") && has_word(name, "question")
        || has_word(name, "user human")
            && (has_word(name, "input ask read get wait") || name.starts_with("prompt"))
            && !has_word(name, "process handle build format")
        || has_word(name, "read poll consume ask prompt confirm") && has_word(last(receiver), SOURCES)
        || name == "get" && has_word(last(receiver), "queue inbox q events")
        || has_word(name, "wait") && has_word(name, "next event message")
}

/// The collection that a call adds to.
pub fn filled_by(call: Piece<'_>) -> Option<&str> {
    let (collection, verb) = call.head().rsplit_once('.')?;
    is_among(words(verb).next()?, "append appendleft push extend add insert unshift put enqueue").then_some(collection)
}
