"""One package model for EasyBuild and Spack."""

__version__ = "0.1.0"
