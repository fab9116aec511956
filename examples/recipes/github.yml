# Copy to .github/workflows/recipes.yml. It checks the packages that a pull request changes, and all
# that depend on them. A pull request from a fork gets the verdicts in the run's summary alone.
name: Check recipes

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: recipes-${{ github.ref }}
  cancel-in-progress: true

env:
  # Where you install stackgen from.
  STACKGEN: stackgen[easybuild] @ git+https://example.org/stackgen.git
  # If the repository has this folder, it must hold what `stackgen render` writes.
  RENDERED: out
  BASE: origin/${{ github.base_ref }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: |
          pip install "$STACKGEN"
          sudo apt-get update && sudo apt-get install -y bubblewrap debian-archive-keyring mmdebstrap uidmap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint
        run: stackgen lint --changed-since "$BASE" --strict --format github
      - name: Verify the new sources
        run: stackgen verify --changed-since "$BASE" --format github
      - name: Compare the rendered files
        run: |
          if [ -n "$(git ls-files "$RENDERED")" ]; then
            stackgen render --changed-since "$BASE" --out "$RENDERED" --check
          fi
      - name: Build
        run: stackgen build --changed-since "$BASE" --format json >"$RUNNER_TEMP/builds.json"
      - name: Report the verdicts
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          IS_OURS: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          [ -s "$RUNNER_TEMP/builds.json" ] || exit 0
          jq -r '
            if .results == [] then "Nothing had to be built." else
              "| Module | Tool | Build | Smoke tests |", "| --- | --- | --- | --- |",
              (.results[] | "| `\(.module)` | \(.tool) | \(.status) | "
                + ([.smoke[] | "\(.name): \(.verdict)"] | join(", ")) + " |")
            end' "$RUNNER_TEMP/builds.json" | tee -a "$GITHUB_STEP_SUMMARY" >"$RUNNER_TEMP/body.md"
          if [ "$IS_OURS" = true ]; then
            gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/body.md"
          fi
