name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Python ${{ matrix.python }} ${{ matrix.tests }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", tests: ""}
          - {python: "3.x", tests: ""}
          - {python: "3.11", tests: --long}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Allow the user namespaces in which the tests run the real tools
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the real libraries
        run: |
          pipx run --spec . stackgen mirror --out "$RUNNER_TEMP/mirror"
          echo "STACKGEN_MIRROR=$RUNNER_TEMP/mirror" >> "$GITHUB_ENV"
      - run: scripts/test ${{ matrix.tests }}
      - if: matrix.tests == ''
        run: scripts/check && scripts/check-install python3
