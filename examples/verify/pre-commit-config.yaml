# Add to .pre-commit-config.yaml, with the repository and the release that you take stackgen from.
repos:
  - repo: https://example.org/stackgen.git
    rev: v0.1.0
    hooks:
      - id: stackgen-verify
