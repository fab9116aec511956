- id: stackgen-verify
  name: stackgen verify
  description: Check the sources of changed recipes, easyconfigs and Spack packages against upstream.
  entry: stackgen verify
  language: python
  additional_dependencies: ["easybuild>=5.1,<6"]
  files: (^|/)(recipe\.yaml|packages/[^/]+/package\.py|[^/]+\.eb)$
  require_serial: true # Parallel runs would each open their own connections to a host.
