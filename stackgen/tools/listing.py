"""What only the tool knows about how a module is to be offered. It is kept beside the module."""

from pathlib import Path

from pydantic import Field

from stackgen.store.records import JsonRecord
from stackgen.support.files import read_file, replace_file

_FILE = ".listing.json"


class ModuleListing(JsonRecord):
    name: str = ""
    """The name that the site's naming scheme gives it."""
    folder: str = ""
    """The folder of the module path in which that scheme puts it."""
    provided: dict[str, str] = Field(default_factory=dict)
    """That scheme's names for the modules of the site's own tree, by their flat names."""
    hidden: bool = False

    @staticmethod
    def read(modules: Path) -> "ModuleListing":
        try:
            return ModuleListing.model_validate_json(read_file(f"{modules}/{_FILE}"))
        except FileNotFoundError:
            return ModuleListing()

    def write(self, modules: Path) -> None:
        replace_file(modules / _FILE, self.model_dump_json())
