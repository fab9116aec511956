"""EasyBuild and Spack."""
