"""Spack as an installer."""
