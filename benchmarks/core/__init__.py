"""The shipped core stack, really deployed with EasyBuild or Spack, with every smoke test."""
