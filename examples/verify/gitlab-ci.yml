# Add to .gitlab-ci.yml, and give the project a weekly pipeline schedule. For easyconfigs or a
# Spack repository, name their folder after `stackgen verify`.
verify-sources:
  image: python:3.12
  variables:
    # Where you install stackgen from.
    STACKGEN: stackgen[easybuild] @ git+https://example.org/stackgen.git
    GIT_DEPTH: "0" # --changed-since needs the history
    STACKGEN_CACHE: $CI_PROJECT_DIR/.stackgen-cache
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
  cache: # Old bytes let verify name the files that have changed.
    key: stackgen
    paths: [.stackgen-cache/sources]
    when: always
  before_script:
    - pip install "$STACKGEN"
  script:
    - stackgen verify --junit verify.xml ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed-since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"}
  allow_failure:
    exit_codes: 3 # A server that is down is a warning; a changed source is a failure.
  artifacts:
    when: always
    reports:
      junit: verify.xml
