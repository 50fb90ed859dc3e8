name: gitmem
description: Review a pull request with gitmem, or build the index once for every clone.

inputs:
  mode:
    description: >-
      `review` reports on the change and checks the memories. `push` builds the pack and pushes it.
      `install` only puts gitmem on the PATH.
    default: review
  range:
    description: What to review. By default the pull request, or else the last commit.
    default: ""
  fail-on:
    description: "What fails a review: `any`, `stale` or `malformed` memories, or `never`."
    default: any
  lineage:
    description: Whether a pushed pack holds the history of every symbol.
    default: "false"
  vectors:
    description: Whether a pushed pack holds vectors. If so, the model is cached between runs.
    default: "true"
  discussions:
    description: >-
      Whether a pushed pack holds the pull requests and issues, fetched first. The job then needs
      to read `issues` and `pull-requests`.
    default: "false"
  token:
    description: The token that fetches the discussions.
    default: ${{ github.token }}
  annotations:
    description: Whether a review puts each warning on its line in the pull request.
    default: "true"
  python-version:
    description: The Python that runs gitmem. The job's own stays as it is.
    default: "3.12"

outputs:
  report:
    description: >-
      The path of the review in markdown. The file is empty if there is nothing to say, and there is
      no path if the review failed.
    value: ${{ steps.report.outputs.path }}

runs:
  using: composite
  steps:
    - name: Check the mode and the checkout
      id: checkout
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
      run: |
        case "$MODE" in
          review | push | install) ;;
          *) echo "::error title=gitmem::The mode must be review, push or install." && exit 2 ;;
        esac
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "shallow=true" >>"$GITHUB_OUTPUT"
          echo "::warning title=gitmem::This checkout is shallow, so gitmem cannot see the history. Give actions/checkout fetch-depth: 0."
        fi

    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # With -I, Python imports nothing from the checkout, which may be a stranger's.
    - name: Install gitmem
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home="$RUNNER_TEMP/gitmem"
        "$PYTHON" -I -m venv "$home/env"
        scripts="$home/env/bin"
        [ -d "$scripts" ] || scripts="$home/env/Scripts"
        "$scripts/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        mkdir -p "$home/bin"
        cp "$scripts"/gitmem* "$home/bin"
        echo "$home/bin" >>"$GITHUB_PATH"
        echo "version=$("$home/bin/gitmem" --version)" >>"$GITHUB_OUTPUT"

    - if: inputs.mode != 'review' && inputs.vectors == 'true'
      uses: actions/cache@v4
      with:
        path: ~/.cache/huggingface/hub
        key: models-${{ runner.os }}-${{ steps.install.outputs.version }}-${{ env.GITMEM_EMBEDDER }}

    # A pack only saves time, so all else goes on without one.
    - name: Start from the last pack
      if: inputs.mode == 'push'
      continue-on-error: true
      shell: bash
      run: gitmem pack pull --if-present

    # It goes on from the last pack's discussions, and the next run goes on from these.
    - name: Fetch the discussions
      if: inputs.mode == 'push' && inputs.discussions == 'true'
      continue-on-error: true
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
      run: gitmem forge sync

    - name: Build and push the pack
      if: inputs.mode == 'push'
      shell: bash
      env:
        LINEAGE: ${{ inputs.lineage }}
        VECTORS: ${{ inputs.vectors }}
        DISCUSSIONS: ${{ inputs.discussions }}
      run: |
        command=(gitmem pack push)
        [ "$LINEAGE" != true ] || command+=(--lineage)
        [ "$VECTORS" = true ] || command+=(--no-vectors)
        [ "$DISCUSSIONS" != true ] || command+=(--discussions)
        "${command[@]}"

    - name: Load the pack
      if: inputs.mode == 'review'
      continue-on-error: true
      shell: bash
      env:
        GITMEM_EMBEDDER: none
      run: gitmem pack pull --if-present --index

    # A shallow checkout may lack the base altogether, and has had its warning.
    - name: Report on the change
      id: report
      if: inputs.mode == 'review'
      continue-on-error: ${{ steps.checkout.outputs.shallow == 'true' }}
      shell: bash
      env:
        GITMEM_EMBEDDER: none
        RANGE: ${{ inputs.range }}
      run: |
        report="$RUNNER_TEMP/gitmem-review.md"
        pull_request="${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF...HEAD}"
        gitmem why --diff="${RANGE:-${pull_request:-HEAD^!}}" --markdown >"$report"
        echo "path=$report" >>"$GITHUB_OUTPUT"
        cat "$report" >>"$GITHUB_STEP_SUMMARY"

    # The checkout is a trial merge, but GitHub counts lines in the pull request's own last commit.
    - name: Put each warning on its line
      if: inputs.mode == 'review' && inputs.annotations == 'true' && steps.report.outputs.path != ''
      continue-on-error: true
      shell: bash
      env:
        GITMEM_EMBEDDER: none
        RANGE: ${{ inputs.range }}
        TIP: ${{ github.event.pull_request.head.sha }}
      run: |
        pull_request="${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF...${TIP:-HEAD}}"
        gitmem why --diff="${RANGE:-${pull_request:-HEAD^!}}" --annotations

    # It prints the memories' own words, which the runner must not take for commands.
    - name: Check the memories
      if: inputs.mode == 'review'
      shell: bash
      env:
        GITMEM_EMBEDDER: none
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        gitmem memory check --fail-on="$FAIL_ON" 2>&1
