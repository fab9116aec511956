# Copy to .github/workflows/bump.yml. Under Settings > Actions, let workflows create pull requests.
# A pull request that the default token opens starts no other workflow; to have your checks run on
# it, give GH_TOKEN the token of a GitHub App.
name: Bump recipes

on:
  schedule:
    - cron: "41 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: bump

env:
  # Where you install stackgen from.
  STACKGEN: stackgen[easybuild] @ git+https://example.org/stackgen.git
  # If the repository has this folder, each pull request renders into it again.
  RENDERED: out

jobs:
  bump:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$STACKGEN"
      - name: Open a pull request for each new release
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          base=$(git branch --show-current)
          work=$RUNNER_TEMP

          # The site's stack, and the recipe even if the site does not build it.
          render() {
            rm -rf "${work:?}/$2"
            stackgen render --out "$work/$2" && stackgen render "$1" --out "$work/$2"
          } >/dev/null

          # One server that is down does not hold up the rest, but the run ends as failed.
          status=0
          stackgen outdated --format json >"$work/outdated.json" || status=$?
          jq -r '.results[] | select(.detail) | "\(.package): \(.status): \(.detail)"' "$work/outdated.json"
          jq -r '.results[] | select(.status == "outdated") | "\(.package) \(.latest)"' \
            "$work/outdated.json" >"$work/releases"

          while read -r name version <&3; do
            git switch --quiet --discard-changes "$base"
            render "$name" before || true
            draft=()
            stackgen bump "$name" "$version" --in-step --move-pins | tee "$work/bump.txt" || draft=(--draft)
            if git diff --quiet; then
              status=1
              continue
            fi
            # Recipes in step share a branch.
            moved=$(git diff --name-only --relative=recipes | cut -d/ -f1 | paste -sd' ')
            series=bump/${moved%% *}
            branch=$series/$version
            is_open=
            if git ls-remote --exit-code --heads origin "$branch" >/dev/null; then
              # It was declined, is up to date, or has someone's own commits.
              is_open=$(gh pr list --head "$branch" --state open --json number --jq '.[].number')
              git fetch --quiet origin "$branch"
              if [ -z "$is_open" ] || [ "$(git rev-parse FETCH_HEAD^)" = "$(git rev-parse HEAD)" ] ||
                [ "$(git log -1 --format=%an FETCH_HEAD)" != "$(git config user.name)" ]; then
                continue
              fi
            fi
            render "$name" after 2>>"$work/bump.txt" || draft=(--draft)
            git -C "$work" diff --no-index --find-renames before after >"$work/rendered.diff" || true
            {
              printf '~~~~diff\n%s\n~~~~\n\n' "$(head -c 20000 "$work/bump.txt")"
              printf 'What EasyBuild and Spack get:\n\n'
              printf '~~~~diff\n%s\n~~~~\n' "$(head -c 40000 "$work/rendered.diff")"
            } >"$work/body.md"
            if [ -n "$(git ls-files "$RENDERED")" ]; then
              stackgen render --out "$RENDERED" >/dev/null || draft=(--draft)
              git add --all "$RENDERED"
            fi
            git switch --quiet --force-create "$branch"
            git commit --quiet --all --message "Add $moved $version"
            git push --quiet --force origin "$branch"
            if [ -n "$is_open" ]; then
              gh pr edit "$branch" --body-file "$work/body.md"
              continue
            fi
            gh pr create --base "$base" --head "$branch" --title "Add $moved $version" \
              --body-file "$work/body.md" "${draft[@]}"
            for older in $(git ls-remote --heads origin "$series/*" | cut -d/ -f3-); do
              if [ "$older" != "$branch" ] &&
                [ -n "$(gh pr list --head "$older" --state open --json number --jq '.[].number')" ]; then
                gh pr close "$older" --comment "Replaced by the pull request for $version."
              fi
            done
          done 3<"$work/releases"
          exit "$status"
