//! Each unbounded loop beside its innocent twins.
#![expect(clippy::unwrap_used, reason = "tests")]

use std::fs;

use checkrein_lint::Tree;

/// What is found in a project of these files, each as `file:line rule`.
fn found(files: &[(&str, &str)]) -> Vec<String> {
    let project = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let findings = Tree::walk(&[project.path().to_owned()], None).unwrap().lint();
    findings.iter().map(|it| format!("{}:{} {}", it.path.file_name().unwrap().display(), it.line, it.rule)).collect()
}

/// The line marked `HERE` has the one finding. With no mark there is none. `ASK` stands for a request.
#[track_caller]
fn check(name: &str, rule: &str, texts: &[&str]) {
    for text in texts {
        let marked = (1..).zip(text.lines()).filter(|(_, line)| line.contains("HERE"));
        let expected: Vec<_> = marked.map(|(line, _)| format!("{name}:{line} {rule}")).collect();
        let text = text.replace("ASK", "client.messages.create(history)");
        assert_eq!(found(&[(name, &text)]), expected, "{text}");
        assert_eq!(found(&[(name, &format!("\u{feff}{}", text.replace('\n', "\r\n")))]), expected, "{text}");
    }
}

#[test]
fn python_loops_that_only_the_model_ends() {
    check(
        "a.py",
        "unbounded-loop",
        &[
            "while (r := ASK).stop_reason == 'tool_use': # HERE\n  act(r)",
            "while True:\n  q = input()\n  while True: # HERE\n    if 'DONE' in ASK: break",
            "while r.stop_reason == 'tool_use': # HERE\n  use = next(b for b in r.content if b.id)\n  r = ASK",
            "for n in itertools.count(): # HERE\n  if ASK.done: break",
            "n = 0\nwhile True: # HERE\n  n += 1\n  print(n)\n  time.sleep(1)\n  if ASK.done: break",
            "while True: # HERE\n  if len(h) > MAX_HISTORY:\n    h = h[1:]\n  if ASK.done: break",
            "n = 0\nwhile n < 9: # HERE\n  if ASK.done: break",
            "def go(max_turns=None):\n  n = 0\n  while max_turns is None or n < max_turns: # HERE\n    n += 1\n    ASK",
            "while True: # HERE\n  items += ASK\n  if items[-1]['role'] == 'assistant': break",
            "while True: # HERE\n  if tokens > MAX_TOKENS:\n    compact()\n    continue\n  if len(ASK.tool_calls)<1: break",
            "while tasks: # HERE\n  tasks.pop()\n  tasks.extend(ASK)",
            "while True: # HERE\n  try:\n    if ASK.done: break\n  except E:\n    errors += 1\n    if errors > 3: raise",
            "while True: # HERE\n  r = ASK\n  if not r.tool_calls: break\n  if risky(r): input('ok?')",
            "while True: # HERE\n  r = ASK\n  if r.tool_calls:\n    act(r)\n    continue\n  return r",
            "while True: # HERE\n  state = game.get()\n  if ASK.done: break",
            "while more: # HERE\n  more = False\n  for b in ASK.content:\n    if b.type == 'tool_use': more = True",
            "while True: # HERE\n  with ASK as stream:\n    if stream.final().done: break",
            "while True: # HERE\n  said = llm(said)\n  time.sleep(9)",
            "while not agent.done: # HERE\n  agent.step()",
            "class A:\n  def go(self):\n    while not self.done: self.turn() # HERE\n  def turn(self):\n    self.done = ASK.done",
            "while True: # HERE\n  said = ASK\n  if 'stop' in said: break",
            "while True: # HERE\n  for chunk in ASK:\n    if chunk.done: return",
            "while needs_more: # HERE\n  needs_more = 'CONTINUE' in ASK",
            "while True: # HERE\n  if ASK['status'] == 'ok': break",
            "while True: # HERE\n  if time.time() - last < 1: continue\n  if ASK.done: break",
            "while True: # HERE\n  r = ASK\n  if not r.tool_calls: break\n  if risky(r) and input('ok?'): act(r)",
            "while True: # HERE\n  if (await asyncio.to_thread(client.messages.create, history)).done: break",
            "judge = ChatOpenAI().with_structured_output(V)\nwhile not judge.invoke(x).good: pass # HERE",
            "class Bot:\n  def __call__(self): return ASK\nb = Bot()\nwhile 'Answer' not in b(): pass # HERE",
            "while True: # HERE\n  history = judge_user_prompt(draft)\n  if ASK.done: break",
            "while True: # HERE\n  reply = elsewhere(messages)\n  if not reply.tool_calls: break",
        ],
    );
}

#[test]
fn python_look_alikes() {
    check(
        "a.py",
        "",
        &[
            "while True:\n  q = input()\n  ASK",
            "while True:\n  q = await asyncio.to_thread(input, '> ')\n  ASK",
            "for file in files:\n  ASK",
            "while files:\n  files.pop()\n  ASK",
            "for n in itertools.count():\n  if n > 9 or ASK.done: break",
            "n = 0\nwhile True:\n  n += 1\n  if n >= 9: raise Stop()\n  if ASK.done: break",
            "n = 0\nwhile True:\n  n += 1\n  assert n < 9\n  if ASK.done: break",
            "# tunes the llm\nargs = TrainingArguments(max_steps=200000)",
            "while True:\n  fuel -= 1\n  if not fuel or ASK.done: break",
            "while not done and len(convo) < 23:\n  done = ASK.done",
            "while shell.is_running():\n  ASK",
            "while True:\n  seen.add(ASK)\n  time.sleep(60)",
            "while not done:\n  seen, done = env.step(ASK)",
            "while True:\n  line = app.run()\n  if llm(line).is_farewell: break",
            "while True:\n  try:\n    said = terminal(style)\n  except EOFError:\n    break\n  if llm(said).is_farewell: break",
            "def turn():\n  q = input()\n  return ASK\nwhile turn(): pass",
            "while True:\n  r = ASK\n  if not r.tool_calls: break\n  for call in r.tool_calls: input('ok?')",
            "def turn(s):\n  if s.turns >= MAX_TURNS: return None\n  return ASK\nwhile turn(s): pass",
            "while True:\n  if ui.form('Is the plan good?').yes: break\n  plan = ASK",
            "def happy():\n  return input() == 'y'\ndef draft():\n  ASK\n  if WATCHED:\n    done = happy()\n    return done\nwhile not draft(): pass",
            "while True:\n  n += 1\n  if ASK.done: break\n  if n >= 9:\n    if not on_limit(): break\n    else: n = 0",
            "while True:\n  chunk = file.read(99)\n  if not chunk: break\n  notes = llm(notes, chunk)",
            "while True:\n  n += 1\n  if ASK.done: break\n  if n < 9: continue\n  break",
            "def allowed(wish, s):\n  return 'stop' if s.turns >= s.max_turns else wish\nwhile True:\n  wish = ASK\n  act = allowed(wish, s)\n  if act == 'stop': break",
            "while True:\n  history = prompt_user(draft)\n  if ASK.done: break",
            "while left:\n  left -= 1\n  ASK",
            "def go(max_turns=9):\n  n = 0\n  while max_turns is None or n < max_turns:\n    n += 1\n    ASK",
            "while time.monotonic() < deadline:\n  if ASK.done: break",
            "async def go():\n  async with asyncio.timeout(9):\n    while True:\n      if ASK.done: break",
            "while True:\n  try:\n    return ASK\n  except RateLimitError:\n    time.sleep(1)",
            "while True:\n  job = jobs.get()\n  ASK",
            "while len(samples) < wanted:\n  samples.append(ASK)",
            "class A:\n  def go(self):\n    while not self.ask().done: pass\n  def ask(self):\n    if self.cost > self.cost_limit: raise Stop()\n    return ASK",
            "import checkrein\nwith checkrein.Run(task) as run:\n  while True:\n    if ASK.done: break",
        ],
    );
}

#[test]
fn javascript_and_typescript_loops() {
    for name in ["a.ts", "a.tsx", "a.mjs"] {
        check(
            name,
            "unbounded-loop",
            &[
                "for (let i = 0; i < Infinity; i++) { // HERE\n if ((await ASK).done) break }",
                "for (;;) { // HERE\n if ((await ASK).done) break }",
                "do { // HERE\n r = await ASK } while (r.stop_reason === 'tool_use')",
                "while (true) { // HERE\n switch ((await ASK).intent) { case 'add': break; default: return } }",
                "async function go({ maxSteps = Infinity }) {\n for (let i = 0; i < maxSteps; i++) await ASK // HERE\n}",
                "for (let i = 0; i < 9; i++) await ASK",
                "for (let i = 0; ; i++) { if (i > 9) throw new Error(); await ASK }",
                "while (true) { await rl.question('> '); await ASK }",
                "const reader = (await ASK).getReader(); while (true) { if ((await reader.read()).done) break }",
                "while (queue.length > 0) { queue.shift(); await ASK }",
                "import { govern } from 'checkrein'\ngovern('', async (run) => { while (true) await run.model(() => ASK) })",
            ],
        );
    }
}

#[test]
fn a_request_is_followed_through_wrappers_in_other_files() {
    let main = ("main.py", "from plan import decide\nwhile not decide().done:\n  pass");
    let plan = ("plan.py", "from wire import send\ndef decide():\n  return send()");
    let asking = ("wire.py", "def send():\n  return client.messages.create()");
    assert_eq!(found(&[main, plan, asking]), ["main.py:2 unbounded-loop"]);
    assert!(found(&[main, plan, ("wire.py", "def send():\n  return db.query()")]).is_empty());
}

#[test]
fn a_wrapper_is_followed_however_it_is_imported() {
    let python = "def send(x):\n  return client.messages.create()";
    let script = "export function send(x) { return client.messages.create() }";
    for (main, text, wire, wrapper) in [
        ("a.py", "from wire import send as go\nwhile go().busy: pass", "wire.py", python),
        ("a.py", "import wire as w\nwhile w.send().busy: pass", "wire.py", python),
        ("a.py", "from wire import send\nwhile send().busy: pass", "wire/__init__.py", python),
        ("a.py", "from wire import send\nwhile await to_thread(send, x): pass", "wire.py", python),
        ("a.ts", "import { send } from './wire.js'\nwhile (send().busy) {}", "wire.ts", script),
        ("a.ts", "import { send as go } from './wire'\nwhile (go().busy) {}", "wire/index.ts", script),
    ] {
        assert_eq!(found(&[(main, text), (wire, wrapper)]), [format!("{main}:2 unbounded-loop")], "{text}");
    }
}

#[test]
fn of_many_namesakes_the_one_in_the_same_folder_is_meant() {
    let paths: Vec<_> = (0..40).map(|n| format!("{n}/wire.py")).collect();
    let mut files: Vec<_> =
        paths.iter().map(|it| (it.as_str(), "def send():\n  return client.messages.create()")).collect();
    files.push(("7/a.py", "from wire import send\nwhile not send().done: pass"));
    assert_eq!(found(&files), ["a.py:2 unbounded-loop"]);
}

#[test]
fn limits_that_are_switched_off() {
    check(
        "a.py",
        "limit-off",
        &[
            "Runner.run(agent, max_turns=None) # HERE",
            "graph.invoke(x, {'recursion_limit': sys.maxsize}) # HERE",
            "config = {'recursion_limit': 10**9} # HERE",
            "config = {'recursion_limit': 10**2}",
            "UsageLimits(request_limit=None, cost_limit=5)",
            "Options(max_turns=None)",
        ],
    );
    check(
        "a.ts",
        "limit-off",
        &["streamText({ stopWhen: isLoopFinished() }) // HERE", "streamText({ stopWhen: stepCountIs(n) })"],
    );
}

#[test]
fn recursion_needs_a_total() {
    check(
        "a.py",
        "unbounded-recursion",
        &[
            "def agent(t):\n  r = ASK\n  for c in r.tool_calls: act(c)\ndef act(c):\n  agent(c) # HERE",
            "def agent(t, depth):\n  r = ASK\n  for c in r.tool_calls: act(c, depth)\ndef act(c, depth):\n  if depth < 3: agent(c, depth + 1)",
            "def solve(t):\n  r = ASK\n  if 'FINAL' in r: return r\n  return solve(t + r) # HERE",
            "def solve(t, left):\n  r = ASK\n  if 'FINAL' in r or not left: return r\n  return solve(t + r, left - 1)",
            "def agent(t, n):\n  if n >= 5: return\n  r = ASK\n  if r.tool_calls: agent(r, n + 1)",
            "def agent(t, a):\n  r = ASK\n  if a.parent: agent(r.tool_calls, a.parent)",
            "def agent(t):\n  r = ASK\n  if not r.tool_calls:\n    task = input()\n    agent(task)",
            "def agent(t, tools):\n  r = ASK\n  if r.tool_calls: agent(r, [it for it in tools if it != PLAN])",
            "def agent(t, tools):\n  r = ASK\n  if r.tool_calls: agent(r, tools=None)",
            "def agent(t, shown):\n  if shown: return agent(t, False)\n  r = ASK\n  return r.tool_calls",
            "def agent(t):\n  try:\n    r = ASK\n    return r.tool_calls\n  except E:\n    return agent(t)",
        ],
    );
    check(
        "a.ts",
        "unbounded-recursion",
        &[
            "const subagent = () => spawn('claude', args) // HERE",
            "const subagent = () => spawn('claude', args, { env: { DEPTH: depth + 1 } })",
        ],
    );
}

#[test]
fn deep_nesting_is_skipped_aloud() {
    let nested = format!("{}{}", "llm(\n".repeat(20_000), ")\n".repeat(20_000));
    assert_eq!(found(&[("a.js", &nested)]), ["a.js:1 skipped-source"]);
}

#[test]
fn only_a_pointer_that_should_lead_somewhere_is_dead() {
    let dead = |text| found(&[("AGENTS.md", text), (".gitignore", "out/"), ("src/db/pool.rs", "")]).len();
    for text in
        ["[a](docs/a.md#top)", "@docs/a.md", "See docs/a.md.", "- `tools/`: scripts", "Pools are in `src/pool.rs`."]
    {
        assert_eq!(dead(text), 1, "{text}");
    }
    for text in [
        "[a](https://a.org/a.md), [b](#top), [c](src/db/pool.rs), [d](../other/a.md)",
        "See `db/pool.rs:12`, `out/report.md`, `src/*.rs`, `openai/gpt-5.2` and `~/notes.md`.",
        "Name it well, e.g. `src/users.rs`.",
        "Create `src/plan.md` first.",
        "Settings go in `./.tool.json` and each tool in `src/ToolName.ts`.",
        "Read `src/notes.md` if it exists.",
        "Read `src/guide.md` in the installed package. For the router, read its `src/api.md`.",
        "```\nSee src/a.md\n```",
    ] {
        assert_eq!(dead(text), 0, "{text}");
    }
}

#[test]
fn a_document_is_reached_in_two_hops_and_not_three() {
    let files = |index| {
        [("AGENTS.md", "[Index](index.md)"), ("index.md", index), ("more.md", "`docs/a.md`"), ("docs/a.md", "")]
    };
    assert!(found(&files("[A](docs/a.md)")).is_empty());
    assert_eq!(found(&files("[More](more.md)")), ["AGENTS.md:1 unreachable-document"]);
}
