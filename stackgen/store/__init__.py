"""What is installed. Nothing here needs a project or a tool."""

from stackgen.store.installation import Installation
from stackgen.store.store import DevelopmentFiles, Store, module_file

__all__ = ["DevelopmentFiles", "Installation", "Store", "module_file"]
