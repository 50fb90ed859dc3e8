# Copy this to .github/workflows/gitmem.yml. Replace OWNER/gitmem@REF with the repository that you
# take gitmem from and a commit of it, and main with your default branch.
name: gitmem

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: gitmem-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  pack:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write # for refs/gitmem/
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/gitmem@REF
        with:
          mode: push

  # It runs none of the pull request's code and needs no secret, so forks get it too.
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/gitmem@REF
