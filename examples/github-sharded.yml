# For a large repository, in place of the pack job of github.yml. Replace OWNER/gitmem@REF with the
# repository that you take gitmem from and a commit of it, and main with your default branch.
name: gitmem pack

on:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: gitmem-pack

jobs:
  shard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      matrix:
        part: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/gitmem@REF
        with:
          mode: install
      - run: gitmem pack pull --if-present
        continue-on-error: true
      - run: gitmem pack build --lineage --shard "$PART/$PARTS" -o "$RUNNER_TEMP/$PART.pack"
        env:
          PART: ${{ matrix.part }}
          PARTS: ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: gitmem-shard-${{ matrix.part }}
          path: ${{ runner.temp }}/${{ matrix.part }}.pack
          retention-days: 1

  push:
    needs: shard
    runs-on: ubuntu-latest
    permissions:
      contents: write # for refs/gitmem/
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/gitmem@REF
        with:
          mode: install
          vectors: false # merging needs no model
      - uses: actions/download-artifact@v5
        with:
          pattern: gitmem-shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - run: gitmem pack merge -o "$RUNNER_TEMP/whole.pack" "$RUNNER_TEMP"/shards/*.pack
      - run: gitmem pack push "$RUNNER_TEMP/whole.pack"
