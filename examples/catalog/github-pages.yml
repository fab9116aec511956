# Copy to .github/workflows/catalog.yml, and set the repository's Pages source to GitHub Actions.
# Each checking job hands its records to the last one, which publishes what they found.
name: Publish the catalogue

on:
  push:
    branches: [main]
  schedule:
    - cron: "41 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

env:
  # Where you install stackgen from.
  STACKGEN: stackgen[easybuild] @ git+https://example.org/stackgen.git
  STACKGEN_CACHE: ${{ github.workspace }}/cache

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: verify
            runner: ubuntu-latest
            arguments: verify --format github
          # For tests that run on a GPU, name a runner that has one and add --gpu.
          - name: build
            runner: ubuntu-latest
            arguments: build --tool easybuild
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$STACKGEN"
      - run: stackgen ${{ matrix.arguments }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }} # a failure is a result too
        with:
          name: records-${{ matrix.name }}
          path: ${{ env.STACKGEN_CACHE }}/records

  publish:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$STACKGEN"
      - uses: actions/download-artifact@v4
        with:
          pattern: records-*
          merge-multiple: true
          path: from-jobs
      # records/ is for results that you commit, such as those of `deploy` on the cluster.
      - name: Write the catalogue
        run: |
          mkdir -p from-jobs records
          stackgen catalog --records from-jobs --records records --out public
      - uses: actions/upload-pages-artifact@v3
        with:
          path: public
      - uses: actions/deploy-pages@v4
        id: pages
