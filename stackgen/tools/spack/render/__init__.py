"""Renders recipes as Spack packages, and a site as a Spack environment."""
