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
        let file = name.rsplit('/').next().unwrap();
        let expected: Vec<_> = marked.map(|(line, _)| format!("{file}:{line} {rule}")).collect();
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
            "while True: # HERE\n  said = self.runnable.invoke(state)\n  if said.tool_calls: break",
            "while True: # HERE\n  n += 1\n  if ASK.done or repeated_calls >= MAX_REPEATS: break",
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
fn a_person_bounds_a_loop_only_if_every_way_round_asks() {
    check(
        "a.py",
        "unbounded-loop",
        &[
            "while True: # HERE\n  r = ASK\n  if r.kind == 'question':\n    history.append(input())\n  else:\n    act(r)",
            "while True: # HERE\n  r = ASK\n  if 'Action:' in r:\n    act(r)\n    continue\n  if input() == 'quit': break",
            "while True: # HERE\n  if mine: history.append(input())\n  r = ASK\n  mine = not r.tool_calls",
            "while True: # HERE\n  try:\n    r = ASK\n  except E:\n    key = input()\n  if r.done: break",
            "while True: # HERE\n  r = ASK\n  match r.kind:\n    case 'ask': input()\n    case 'end': return",
            "while True:\n  r = ASK\n  if r.tool_calls: input('ok?')\n  elif r.vague: input('more?')\n  else: break",
            "while True:\n  r = ASK\n  if r.kind == 'question': input()\n  else: done(r); return",
            "while True:\n  if spoken: q = listen()\n  else: q = input()\n  if ASK.tool_calls: act()",
            "while True:\n  if not first: q = input()\n  first = False\n  if ASK.done: break",
            "while True:\n  q = input()\n  r = ASK\n  if r.tool_calls: continue\n  show(r)",
            "while True:\n  again = False\n  for e in ASK:\n    if e.asks:\n      input()\n      again = True\n  if not again: break",
            "for turn in range(9):\n  if ASK.asks: input()",
        ],
    );
    check(
        "a.ts",
        "unbounded-loop",
        &[
            "for (;;) { // HERE\n const r = await ASK; if (r.asks) { await rl.question('') } else if (r.end) { break } }",
            "for (;;) { // HERE\n switch ((await ASK).kind) { case 'ask': await rl.question(''); break; case 'run': go() } }",
            "for (;;) { const r = await ASK; if (r.asks) { await rl.question('') } else { break } }",
        ],
    );
}

#[test]
fn asking_again_until_a_reply_works_needs_a_count() {
    check(
        "a.py",
        "unbounded-loop",
        &[
            "for t in tasks:\n  while True: # HERE\n    try:\n      plan = json.loads(ASK.text)\n      break\n    except ValueError: pass",
            "while True:\n  q = input()\n  while True: # HERE\n    code = ASK\n    try:\n      exec(code)\n      break\n    except Exception as e:\n      history.append(e)",
            "while result.returncode: # HERE\n  file.write(ASK)\n  result = pytest()",
            "while True: # HERE\n  try:\n    r = ASK\n    if not r.text: raise Empty()\n    return r\n  except Exception: sleep(1)",
            "while True: # HERE\n  if 'grade' in self.grader_model(messages): break # llm",
            "while True:\n  try:\n    r = ASK\n    if r.tool_calls: return act(r)\n    else: return r\n  except E: sleep(1)",
            "while True:\n  r = ASK\n  if not shrunk and r.too_long:\n    shrunk = True\n    continue\n  return r",
            "while more: # HERE\n  if ASK.tool_calls: more = True\n  else: more = False",
            "while not tests_pass(): # HERE\n  apply(ASK)",
            "while True:\n  try:\n    return json.loads(ASK.text)\n  except RateLimitError: sleep(1)",
            "while True:\n  try:\n    return json.loads(ASK.body)\n  except Exception: sleep(1)",
            "while True:\n  try:\n    return json.loads(ASK.text)\n  except ValueError:\n    n += 1\n    if n > 3: raise",
            "while n < 3 and not tests_pass():\n  n += 1\n  apply(ASK)",
        ],
    );
}

#[test]
fn a_limit_that_another_condition_overrules_is_none() {
    check(
        "a.ts",
        "unbounded-loop",
        &[
            "while (!done || step < maxSteps) { // HERE\n step++; done = (await ASK).done }",
            "for (let i = 0; i < this.max || r.toolCalls.length > 0; i++) r = await ASK // HERE",
            "while (step++ < options.maxSteps || 10) { // HERE\n if ((await ASK).done) break }",
            "for (;;) { // HERE\n const r = await ASK; if (++step >= 9 && !r.toolCalls) break }",
            "while (this.maxSteps === undefined || step < this.maxSteps) { step++; await ASK } // HERE",
            "for (;;) { // HERE\n await callLLM(messages); const end = messages.at(-1); if (end.role !== 'tool' && ++n > 9) return }",
            "while (!done && step < maxSteps) { step++; done = (await ASK).done }",
            "while (step < (options.maxSteps || 10)) { step++; if ((await ASK).done) break }",
            "while ((!done || busy) && step < maxSteps) { step++; done = (await ASK).done }",
            "while (!(done || step >= maxSteps)) { step++; done = (await ASK).done }",
            "while (!maxSteps || step < maxSteps) { step++; if ((await ASK).done) break }",
            "while (!done || step < maxSteps) { if (++step > 99) break; done = (await ASK).done }",
            "for (;;) { const r = await ASK; if (!r.toolCalls || ++step >= 9) break }",
        ],
    );
    check("a.py", "unbounded-loop", &["while n < 9 or not done: # HERE\n  n += 1\n  done = ASK.done"]);
}

#[test]
fn a_tool_that_makes_an_agent_of_its_own_class_needs_a_depth() {
    let agent = "class Agent:\n  def run(self, task):\n    for _ in range(9):\n      for c in ASK.tool_calls: self.handlers[c.name](c)\n";
    for tool in [
        "  def delegate(self, task):\n    return Agent(self.model).run(task) # HERE",
        "  def task_tool(self, task):\n    child = type(self)(tools=self.tools) # HERE\n    return child.run(task)",
        "class Spawn(Tool):\n  def execute(self, task):\n    return Agent(self.agent.config).run(task) # HERE",
        "  def delegate(self, task):\n    if self.depth > 2: return 'no'\n    return Agent(self.depth + 1).run(task)",
        "  def delegate(self, task):\n    return Agent(tools=[read, grep]).run(task)",
        "  def delegate(self, task):\n    return Agent(can_spawn=False).run(task)",
        "def main():\n  Agent().run(sys.argv[1])\nmain()",
        "class Boss:\n  def delegate(self, task):\n    return Agent().run(task)",
    ] {
        check("a.py", "unbounded-recursion", &[&format!("{agent}{tool}")]);
    }
    let script = "class Agent {\n async run() { for (const c of (await ASK).toolCalls) await this.spawn(c) }\n";
    for tool in [
        "spawn(c) { const child = new Agent(this.config) // HERE\n return child.run() } }",
        "spawn(c) { const child = new Agent({ tools: this.tools.filter(isSafe) })\n return child.run() } }",
    ] {
        check("a.ts", "unbounded-recursion", &[&format!("{script}{tool}")]);
    }
}

#[test]
fn switches_that_turn_all_permission_checks_off() {
    let cases: [(&str, &[&str]); 9] = [
        (
            "loop.sh",
            &[
                "out=$(cat task | claude -p --dangerously-skip-permissions) # HERE",
                "codex exec \\\n  --sandbox danger-full-access 'go' # HERE",
                "\"$CLAUDE_BIN\" -p \"Do not stop; go on\" --permission-mode=bypassPermissions # HERE",
                "FLAGS='--dangerously-bypass-approvals-and-sandbox' # HERE",
                "echo go | gemini -y # HERE",
                "npx @google/gemini-cli --approval-mode yolo # HERE",
                "copilot -p go --allow-all-tools # HERE",
                "# claude --dangerously-skip-permissions",
                "echo \"Never run claude --dangerously-skip-permissions\"",
                "grep -r -- --dangerously-skip-permissions .claude",
                "case $1 in\n  --dangerously-skip-permissions) exit 1;;\nesac",
                "claude --allow-dangerously-skip-permissions --permission-mode plan",
                "npx -y @google/gemini-cli; apt-get install -y gemini; deno run --allow-all a.ts; detect --yolo",
                "codex --sandbox danger-full-access --ask-for-approval untrusted",
                "claude --dangerously-skip-permissions # checkrein: ignore[permissions-off]",
            ],
        ),
        ("go", &["#!/bin/sh\nqwen --yolo # HERE", "qwen --yolo"]),
        (
            "ci.yml",
            &[
                "- name: Review\n  with:\n    claude_args: |\n      --max-turns 9\n      --dangerously-skip-permissions # HERE",
                "- uses: openai/codex-action@v1\n  with:\n    sandbox: danger-full-access # HERE",
                "- name: Refuse claude --dangerously-skip-permissions",
            ],
        ),
        (
            "a.py",
            &[
                "Options(\n  model=m,\n  permission_mode='bypassPermissions', # HERE\n)",
                "subprocess.run([\n  'claude',\n  '-p', task,\n  '--dangerously-skip-permissions', # HERE\n])",
                "def go():\n  \"\"\"claude --dangerously-skip-permissions\"\"\"",
                "if args.yolo:\n  cmd.append('--dangerously-skip-permissions')",
                "parser.add_argument('--dangerously-skip-permissions')",
                "refuse(permission_mode == 'bypassPermissions')",
                "Options(permission_mode='acceptEdits')",
            ],
        ),
        (
            "a.ts",
            &[
                "query({ options: { permissionMode: 'bypassPermissions' } }) // HERE",
                "codex.startThread({ approvalPolicy: 'never', sandboxMode: 'danger-full-access' }) // HERE",
                "type Options = { permissionMode: 'bypassPermissions' | 'plan' }",
            ],
        ),
        (
            ".claude/settings.json",
            &[
                "{\"permissions\": {\"defaultMode\": \"bypassPermissions\"}, \"outputStyle\": \"HERE\"}",
                "{\"permissions\": {\"defaultMode\": \"plan\"}}",
            ],
        ),
        (
            ".codex/config.toml",
            &[
                "approval_policy = 'never'\nsandbox_mode = 'danger-full-access' # HERE",
                "approval_policy = 'never'\nsandbox_mode = 'read-only'",
            ],
        ),
        (
            "opencode.jsonc",
            &["{\"permission\": \"allow\"} // HERE", "{\"permission\": {\"*\": \"allow\", \"bash\": \"ask\"}}"],
        ),
        (
            ".vscode/settings.json",
            &["{\"chat.tools.global.autoApprove\": true} // HERE", "{\"chat.tools.global.autoApprove\": false}"],
        ),
    ];
    for (path, texts) in cases {
        check(path, "permissions-off", texts);
    }
}

#[test]
fn a_finding_in_a_notebook_has_its_cell_and_its_lines() {
    let code = |source| serde_json::json!({"cell_type": "code", "source": source, "outputs": []});
    let cells = [
        serde_json::json!({"cell_type": "markdown", "source": ["while llm().busy: pass"]}),
        code(serde_json::json!("%pip install (x\ndef ask():\n  return client.messages.create()")),
        code(serde_json::json!(["# é\n", "!claude --dangerously-skip-permissions\n", "while ask().busy: pass"])),
        code(serde_json::json!(["while ask().busy: pass # checkrein: ignore[unbounded-loop]"])),
    ];
    let notebook = serde_json::json!({"cells": cells});
    for saved in [format!("{notebook}"), format!("\u{feff}{notebook:#}").replace('\n', "\r\n")] {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join("a.ipynb"), &saved).unwrap();
        fs::write(project.path().join("cut.ipynb"), "{\"cells\": [").unwrap();
        let tree = Tree::walk(&[project.path().to_owned()], None).unwrap();
        let findings = tree.lint();
        let places: Vec<_> = findings.iter().map(|it| (it.rule, it.cell.map(|it| (it.number, it.line)))).collect();
        assert_eq!(places, [("permissions-off", Some((3, 2))), ("unbounded-loop", Some((3, 3)))]);
        assert!(saved.lines().nth(findings[1].line - 1).unwrap().contains("\"while ask().busy: pass\""));
        assert!(tree.render(&findings[1]).contains("a.ipynb:cell 3:3:1"));
        assert!(matches!(&tree.unread()[..], [(why, _)] if why.contains("cut.ipynb: it is not a notebook")));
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
            "def plan(t):\n  r = ASK\n  try:\n    return json.loads(r)\n  except ValueError:\n    return plan(t) # HERE",
            "def plan(t, n):\n  r = ASK\n  try:\n    return json.loads(r)\n  except ValueError:\n    if n: return plan(t, n - 1)",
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
