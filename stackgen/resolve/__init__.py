"""Turns recipes and a site into builds. There is no solver: each choice follows a fixed rule."""

from stackgen.resolve.resolver import resolve

__all__ = ["resolve"]
