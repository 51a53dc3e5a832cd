# For https://pre-commit.com. The hooks run the checkrein that is on the PATH.
- id: checkrein-rules-lock
  name: lock the agent rules
  description: Writes agent-rules.lock.json when the rules have changed.
  entry: checkrein rules lock
  language: system
  files: &rules (?i)(^|/)(agent-rules\.(.*\.)?(md|json)|rule_checker\.py)$
  pass_filenames: false
- id: checkrein-rules-lock-check
  name: check that the agent rules' lock is staged
  description: Fails when the staged lock is missing, or differs from the staged rules.
  entry: checkrein rules lock --check --staged
  language: system
  files: *rules
  pass_filenames: false
- id: checkrein-lint
  name: lint the agents
  description: Finds broken guards and invitations to loop in agent files, instruction files and source code.
  entry: checkrein lint
  language: system
  always_run: true
  pass_filenames: false
