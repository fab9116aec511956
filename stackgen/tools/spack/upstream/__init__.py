"""Packages as the maintainers of Spack's public repository write them."""
