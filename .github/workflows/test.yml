name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Python ${{ matrix.python }} ${{ matrix.tests }} ${{ matrix.spack }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    continue-on-error: ${{ matrix.spack == 'develop' }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.11", tests: ""}
          - {python: "3.x", tests: ""}
          - {python: "3.11", tests: --longest}
          - {python: "3.11", tests: --long, spack: v0.23.0}
          - {python: "3.11", tests: --long, spack: v1.1.0, packages: v2025.11.0}
          # With later packages Spack downloads its compiler wrapper, and the tests are offline.
          - {python: "3.11", tests: --long, spack: v1.2.0, packages: v2026.03.0}
          - {python: "3.11", tests: --long, spack: develop, packages: v2026.03.0}
    env:
      # The hosted runners have no GPU, and some tests need Spack 1. Any other skip fails the run.
      STACKGEN_TEST_EXPECTED_SKIPS: GPU|nvcc|the site is for Spack${{ matrix.spack == 'v0.23.0' && '|Spack 1' || '' }}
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
      - if: matrix.spack
        name: Fetch Spack, and set it up to work offline
        run: |
          git clone --depth 1 --branch ${{ matrix.spack }} https://github.com/spack/spack /opt/spack
          cp tests/helpers/spack-config/all/* /opt/spack/etc/spack
          echo "SPACK_ROOT=/opt/spack" >> "$GITHUB_ENV"
      - if: matrix.packages
        name: Fetch Spack's packages
        run: |
          git clone --depth 1 --branch ${{ matrix.packages }} https://github.com/spack/spack-packages /opt/spack-packages
          cp tests/helpers/spack-config/1/* /opt/spack/etc/spack
          echo 'repos:: {builtin: /opt/spack-packages/repos/spack_repo/builtin}' > /opt/spack/etc/spack/repos.yaml
      - if: matrix.spack
        name: Have Spack index its packages, which the tests copy for each of their users
        run: |
          sudo chown -R root: /opt/spack*
          sudo env "PATH=$PATH" HOME=/root /opt/spack/bin/spack providers mpi
      - name: Test, as root, since the tests of deploy make users in private namespaces
        run: |
          sudo git config --system --add safe.directory "$PWD"
          sudo --preserve-env env "PATH=$PATH" HOME=/root scripts/test ${{ matrix.tests }}
      - if: matrix.tests == ''
        run: sudo env "PATH=$PATH" sh -c 'scripts/check && scripts/check-install python3'
