"""Spack's own packages as builds of a site, and the trees that it has installed."""
