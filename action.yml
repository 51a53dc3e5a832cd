name: checkrein check
description: Score a change against the rules in docs/agent-rules.md, as the base branch has them.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch or commit to score against. By default the base of the pull request, or what was there before the push.
    default: ""
  rules:
    description: A rule file, in place of the project's.
    default: ""
  author:
    description: Who made the change, agent or person, for the rules that bind only agents. By default its commits tell.
    default: ""
  trust:
    description: Set to true to run the project's own checks, which run code from the checkout.
    default: "false"
  report:
    description: Where the report for a gate goes.
    default: rule_report.json
  sarif:
    description: A file to write SARIF to.
    default: ""
  working-directory:
    description: The project's folder.
    default: .
  binary:
    description: A checkrein that is installed already. By default the action builds its own, with cargo.
    default: ""

runs:
  using: composite
  steps:
    - name: Build checkrein
      if: inputs.binary == ''
      shell: bash
      # Built from the action's own folder, so that the checkout's cargo settings play no part.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path crates/cli --root "$RUNNER_TEMP/checkrein"

    - name: Score the change
      shell: bash
      env:
        AUTHOR: ${{ inputs.author }}
        BASE: ${{ inputs.base }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        BINARY: ${{ inputs.binary }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FOLDER: ${{ inputs.working-directory }}
        REPORT: ${{ inputs.report }}
        RULES: ${{ inputs.rules }}
        SARIF: ${{ inputs.sarif }}
        TRUST: ${{ inputs.trust }}
      run: |
        cd -- "$FOLDER"
        if [[ -n $BASE ]]; then
          base=$BASE
        elif [[ -n ${GITHUB_BASE_REF:-} ]]; then
          base=origin/$GITHUB_BASE_REF
        elif git cat-file -e "$BEFORE^{commit}" 2>/dev/null; then
          base=$BEFORE
        else
          # A new branch, or one whose history was replaced.
          base=origin/$DEFAULT_BRANCH
        fi
        options=("--base=$base" --head=HEAD --format=github "--report=$REPORT")
        if [[ -n $AUTHOR ]]; then options+=("--author=$AUTHOR"); fi
        if [[ -n $RULES ]]; then options+=("--rules=$RULES"); fi
        if [[ -n $SARIF ]]; then options+=("--sarif=$SARIF"); fi
        if [[ $TRUST == true ]]; then options+=(--trust); fi
        "${BINARY:-$RUNNER_TEMP/checkrein/bin/checkrein}" check "${options[@]}"
