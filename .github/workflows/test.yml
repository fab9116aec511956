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
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", tests: ""}
          - {python: "3.x", tests: ""}
          - {python: "3.11", tests: --long}
    env:
      # The hosted runners have no GPU. Any other skip fails the run.
      STACKGEN_TEST_EXPECTED_SKIPS: GPU|nvcc|the site is for Spack
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The compatibility tests run the released commits.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces in which the tests run the real tools
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the real libraries
        run: |
          pipx run --spec . stackgen mirror --out "$RUNNER_TEMP/mirror"
          echo "STACKGEN_MIRROR=$RUNNER_TEMP/mirror" >> "$GITHUB_ENV"
      - name: Fetch both series of Spack, and set them up to work offline
        run: |
          cd /opt
          git clone --depth 1 --branch v1.1.0 https://github.com/spack/spack spack-1
          git clone --depth 1 --branch v0.23.0 https://github.com/spack/spack spack-0.23
          git clone --depth 1 --branch v2025.11.0 https://github.com/spack/spack-packages
          for spack in spack-1 spack-0.23; do
            echo 'bootstrap: {enable: false}' > "$spack/etc/spack/bootstrap.yaml"
            echo 'mirrors:: {}' > "$spack/etc/spack/mirrors.yaml"
          done
          echo 'repos:: {builtin: /opt/spack-packages/repos/spack_repo/builtin}' > spack-1/etc/spack/repos.yaml
          sudo chown -R root: spack-1 spack-0.23 spack-packages
          echo "STACKGEN_TEST_SPACKS=/opt/spack-1:/opt/spack-0.23" >> "$GITHUB_ENV"
      - name: Test, as root, since the tests of deploy make users in private namespaces
        run: |
          sudo git config --system --add safe.directory "$PWD"
          sudo --preserve-env env "PATH=$PATH" HOME=/root scripts/test ${{ matrix.tests }}
      - if: matrix.tests == ''
        run: sudo env "PATH=$PATH" sh -c 'scripts/check && scripts/check-install python3'
