"""A site's `modules:` section."""

from typing import Annotated, Literal

from pydantic import PrivateAttr

from stackgen.model.fields import Model, matching


class ModuleSettings(Model):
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
    footer: str = ""
    """Code in that language for the end of every build's module."""
    _scheme: str = PrivateAttr("")

    @property
    def ending(self) -> str:
        """What the name of a module's file has after the module's name."""
        return ".lua" if self.syntax == "lua" else ""

    @property
    def is_plain(self) -> bool:
        """Whether the tools write Tcl and need no naming scheme."""
        return self.syntax == "tcl" and not self.scheme

    @property
    def scheme(self) -> str:
        """The text of the file that `layout` names, once a project has read it."""
        return self._scheme

    def with_scheme(self, text: str) -> "ModuleSettings":
        changed = self.model_copy()
        changed._scheme = text
        return changed
