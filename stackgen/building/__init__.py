"""What a build is, and how one tool makes it: all that EasyBuild and Spack have in common."""
