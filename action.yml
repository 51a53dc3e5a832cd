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
    description: A file to write the report for a gate to.
    default: ""
  sarif:
    description: A file to write SARIF to.
    default: ""
  working-directory:
    description: The project's folder.
    default: .
  binary:
    description: A checkrein that is installed already. By default the action installs the release of its own version.
    default: ""
  sha256:
    description: The checksum that the release's archive must have. By default the one in the release's SHA256SUMS.
    default: ""
  releases:
    description: The URL of a mirror of the releases, which has a folder such as v0.2.0 for each.
    default: ""

runs:
  using: composite
  steps:
    - name: Score the change
      shell: bash
      env:
        AUTHOR: ${{ inputs.author }}
        BASE: ${{ inputs.base }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        BINARY: ${{ inputs.binary }}
        CHECKREIN_RELEASES: ${{ inputs.releases }}
        CHECKREIN_SHA256: ${{ inputs.sha256 }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FOLDER: ${{ inputs.working-directory }}
        REPORT: ${{ inputs.report }}
        REPOSITORY: ${{ github.action_repository }}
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
        options=("--base=$base" --head=HEAD --format=github)
        if [[ -n $AUTHOR ]]; then options+=("--author=$AUTHOR"); fi
        if [[ -n $REPORT ]]; then options+=("--report=$REPORT"); fi
        if [[ -n $RULES ]]; then options+=("--rules=$RULES"); fi
        if [[ -n $SARIF ]]; then options+=("--sarif=$SARIF"); fi
        if [[ $TRUST == true ]]; then options+=(--trust); fi
        : "${CHECKREIN_RELEASES:=${REPOSITORY:+$GITHUB_SERVER_URL/$REPOSITORY/releases/download}}"
        CHECKREIN_TOOLS=$RUNNER_TEMP/checkrein "${BINARY:-$GITHUB_ACTION_PATH/scripts/released}" check "${options[@]}"
