"""Turns recipes and a site into builds. There is no solver: each choice follows a fixed rule."""

from stackgen.resolve.matrix import AbsentBuild, Matrix, resolve, resolve_matrix

__all__ = ["AbsentBuild", "Matrix", "resolve", "resolve_matrix"]
