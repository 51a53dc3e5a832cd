# For https://pre-commit.com. The hooks install the release of this version, unless it is on the PATH.
- id: checkrein-rules-lock
  name: lock the agent rules
  description: Writes agent-rules.lock.json when the rules have changed.
  entry: scripts/released rules lock
  language: script
  files: &rules (?i)(^|/)(agent-rules\.(.*\.)?(md|json)|rule_checker\.py)$
  pass_filenames: false
- id: checkrein-rules-lock-check
  name: check that the agent rules' lock is staged
  description: Fails when the staged lock is missing, or differs from the staged rules.
  entry: scripts/released rules lock --check --staged
  language: script
  files: *rules
  pass_filenames: false
- id: checkrein-lint
  name: lint the agents
  description: Finds broken guards and invitations to loop in agent files, instruction files and source code.
  entry: scripts/released lint
  language: script
  always_run: true
  pass_filenames: false
