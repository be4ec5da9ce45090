name: Decisions
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # Set the repository variable LORE_PACKAGE to the wheel or the git URL that you install Lore from.
      - run: pipx install "$PACKAGE"
        env:
          PACKAGE: ${{ vars.LORE_PACKAGE }}
      # The decisions are read from before the change, so that deleting a record does not hide it.
      - run: |
          git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
          lore decisions extract "$RUNNER_TEMP/base"
      - run: lore check --format github "$BASE..HEAD"
