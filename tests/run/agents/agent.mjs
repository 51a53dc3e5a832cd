// The twin of agent.py, on the official SDKs for Node.
import { spawnSync } from "node:child_process";

const task = { role: "user", content: "Do the task." };
const schema = { type: "object", properties: { command: { type: "string" } } };
const tool = { name: "bash", parameters: schema };
const cap = 200;

function bash({ command }) {
  const done = spawnSync(command, { shell: true, encoding: "utf8" });
  return done.stdout + done.stderr;
}

async function chat(mode) {
  const { completions } = new (await import("openai")).OpenAI().chat;
  const ask = { model: "mock", max_tokens: cap, messages: [task], tools: [{ type: "function", function: tool }] };
  if (mode === "typed") ask.response_format = { type: "json_object" };
  while (true) {
    const reply = await (mode === "streamed" ? completions.stream(ask).finalChatCompletion() : completions.create(ask));
    const { message } = reply.choices[0];
    if (!message.tool_calls?.length) return message.content;
    ask.messages.push(message);
    for (const call of message.tool_calls) {
      ask.messages.push({ role: "tool", tool_call_id: call.id, content: bash(JSON.parse(call.function.arguments)) });
    }
  }
}

async function responses(mode) {
  const client = new (await import("openai")).OpenAI();
  const ask = { model: "mock", max_output_tokens: cap, input: [task], tools: [{ type: "function", ...tool }] };
  if (mode === "typed") ask.text = { format: { type: "json_schema", name: "answer", schema } };
  while (true) {
    let response = await client.responses.create({ ...ask, stream: mode === "streamed" });
    if (mode === "streamed") for await (const event of response) response = event.response;
    const calls = response.output.filter((item) => item.type === "function_call");
    if (!calls.length) return response.output.flatMap((item) => item.content.map((part) => part.text)).join("");
    ask.input.push(...response.output);
    for (const call of calls) {
      ask.input.push({ type: "function_call_output", call_id: call.call_id, output: bash(JSON.parse(call.arguments)) });
    }
  }
}

async function anthropic(mode) {
  const { messages } = new (await import("@anthropic-ai/sdk")).Anthropic();
  const ask = { model: "mock", max_tokens: cap, messages: [task], tools: [{ name: "bash", input_schema: schema }] };
  if (mode === "typed") ask.output_config = { format: { type: "json_schema", schema } };
  while (true) {
    const { content } = await (mode === "streamed" ? messages.stream(ask).finalMessage() : messages.create(ask));
    const results = content
      .filter((block) => block.type === "tool_use")
      .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: bash(call.input) }));
    if (!results.length) return content.map((block) => block.text).join("");
    ask.messages.push({ role: "assistant", content }, { role: "user", content: results });
  }
}

const [api, ...modes] = process.argv.slice(2);
for (const mode of modes) console.log(await { chat, responses, anthropic }[api](mode));
