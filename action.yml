name: Reef
description: Runs your analyzers, and shows reviewers what a pull request acked.
branding:
  icon: check-circle
  color: blue

inputs:
  since:
    description: >-
      Only what is new since the merge base with this commit or ref fails, and the acks made since
      are listed. Default: the base of the pull request. Empty: every open finding fails.
    default: ${{ github.event.pull_request.base.sha }}
  packages:
    description: Python packages to install beside Reef, with spaces between, such as analyzers.
    default: ""
  args:
    description: Further arguments of `reef check`, with spaces between.
    default: ""
  working-directory:
    description: The folder to check.
    default: .
  python:
    description: The Python that Reef is installed with.
    default: python3

outputs:
  verdict:
    description: "`pass`, `fail` or `unknown`."
    value: ${{ steps.check.outputs.verdict }}

# Inputs reach the scripts as variables, so that none of them is ever read as code.
runs:
  using: composite
  steps:
    - name: Install Reef
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        PACKAGES: ${{ inputs.packages }}
      run: |
        read -r -d '' -a packages <<<"$PACKAGES" || true
        "$PYTHON" -m venv "$RUNNER_TEMP/reef"
        "$RUNNER_TEMP/reef/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH" "${packages[@]}"

    - name: Fetch the history
      if: inputs.since != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SINCE: ${{ inputs.since }}
      run: |
        if ! git merge-base --end-of-options "$SINCE" HEAD >/dev/null 2>&1; then
          deeper=()
          if [[ "$(git rev-parse --is-shallow-repository)" == true ]]; then deeper=(--unshallow); fi
          git fetch --quiet --no-tags "${deeper[@]}" origin \
            '+refs/heads/*:refs/remotes/origin/*' "$(git rev-parse HEAD)" ||
            echo "::warning::Could not fetch the history. Check out with fetch-depth: 0."
        fi

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SINCE: ${{ inputs.since }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a args <<<"$ARGS" || true
        if [[ -n "$SINCE" ]]; then args+=("--since=$SINCE"); fi
        # Last, so that the analyzers which the job has installed itself come first.
        export PATH="$PATH:$RUNNER_TEMP/reef/bin"
        code=0
        "$RUNNER_TEMP/reef/bin/reef" check --format github --summary "$GITHUB_STEP_SUMMARY" \
          "${args[@]}" || code=$?
        if [[ ! -s "$GITHUB_STEP_SUMMARY" ]]; then
          printf '## Reef: unknown (no answer)\n\nThe log says why.\n' >>"$GITHUB_STEP_SUMMARY"
        fi
        case "$code" in 0) verdict=pass ;; 1) verdict=fail ;; *) verdict=unknown ;; esac
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
        exit "$code"
