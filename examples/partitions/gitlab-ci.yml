# Add to .gitlab-ci.yml. The first job writes a pipeline with one job for each partition of the
# site. Each keeps its JUnit results and its records, which `stackgen catalog --records` can show.
# The runners need stackgen, jq and a container runtime; tag each with the partitions that it serves.
variables:
  SITE: default

plan-partitions:
  stage: build
  script:
    - stackgen list --site "$SITE" --format json > list.json
    - |
      jq '[.results[].builds[].partition] | unique | map({key: "build-\(.)", value: {
        tags: [.],
        variables: {PARTITION: ., STACKGEN_CACHE: "$CI_PROJECT_DIR/cache"},
        script: ["stackgen build --site \"$SITE\" --partition \"$PARTITION\" --junit junit.xml"],
        artifacts: {when: "always", paths: ["cache/records"], reports: {junit: "junit.xml"}}
      }}) | from_entries' list.json > partitions.yml
  artifacts:
    paths: [partitions.yml]

build-partitions:
  stage: test
  needs: [plan-partitions]
  trigger:
    strategy: depend
    include:
      - artifact: partitions.yml
        job: plan-partitions
