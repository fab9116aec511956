"""A site's `modules:` section."""

from typing import Annotated, Literal

from pydantic import PrivateAttr

from stackgen.model.fields import Model, matching


class Modules(Model):
    """How module files are written and arranged."""

    syntax: Literal["tcl", "lua"] = "tcl"
    """The language of module files. Only Lmod reads Lua."""
    layout: Annotated[
        str,
        matching(
            r"flat|hierarchy|[^\x00-\x1f]+\.py",
            "a layout: write flat, hierarchy, or the path of a naming scheme's .py file",
        ),
    ] = "flat"
    """`flat`, `hierarchy`, or the path of a file with your own EasyBuild naming scheme."""
    _scheme: str = PrivateAttr("")

    @property
    def scheme(self) -> str:
        """The text of the file that `layout` names, once a project has read it."""
        return self._scheme

    def with_scheme(self, text: str) -> "Modules":
        changed = self.model_copy()
        changed._scheme = text
        return changed
