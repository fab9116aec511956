# Copy to .github/workflows/audit.yml. It audits what the site would build. To audit the deployed
# tree, use a runner that can read it, and add --prefix to both commands.
name: Audit

on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Where you install stackgen from.
  STACKGEN: stackgen @ git+https://example.org/stackgen.git
  DUMPS: https://storage.googleapis.com/osv-vulnerabilities

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$STACKGEN"
      - name: Audit
        shell: bash
        run: |
          for ecosystem in GIT PyPI; do
            curl --fail --silent --show-error --create-dirs \
              --output "$RUNNER_TEMP/osv/$ecosystem.zip" "$DUMPS/$ecosystem/all.zip"
          done
          stackgen sbom --out audit/bill.cdx.json
          stackgen audit --advisories "$RUNNER_TEMP/osv" --junit audit/junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audit
          path: audit
