"""Reads a Spack `package.py`, and turns it into a recipe."""
