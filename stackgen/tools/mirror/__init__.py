"""One folder of downloads that is both a source path for EasyBuild and a mirror for Spack."""
