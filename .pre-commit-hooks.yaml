- id: gitmem-review
  name: gitmem why --diff
  description: Show the reasons, reverts, memories and callers that a commit touches. It never fails one.
  entry: gitmem why --diff --staged
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: gitmem-memory-check
  name: gitmem memory check
  description: Fail while a shared memory is stale or malformed.
  entry: gitmem memory check --scope shared
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
