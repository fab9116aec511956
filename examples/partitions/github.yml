# Copy to .github/workflows/. It builds each partition of the site in a job of its own, and keeps
# the JUnit results and the records, which `stackgen catalog --records` can show.
name: Build every partition

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # Where you install stackgen from, and the site to build.
  STACKGEN: stackgen @ git+https://example.org/stackgen.git
  SITE: default

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      partitions: ${{ steps.list.outputs.partitions }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx install "$STACKGEN"
      - id: list
        run: |
          stackgen list --site "$SITE" --format json > list.json
          echo "partitions=$(jq -c '[.results[].builds[].partition] | unique' list.json)" >> "$GITHUB_OUTPUT"

  build:
    needs: plan
    # For tests that run on a GPU, name a runner of that partition here, and add --require-gpu below.
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        partition: ${{ fromJSON(needs.plan.outputs.partitions) }}
    env:
      PARTITION: ${{ matrix.partition }}
      STACKGEN_CACHE: ${{ github.workspace }}/cache
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap debian-archive-keyring mmdebstrap uidmap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          pipx install "$STACKGEN"
      - id: build
        run: stackgen build --site "$SITE" --partition "$PARTITION" --junit junit.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.partition }}
          path: |
            junit.xml
            cache/records
