"""What is installed. Nothing here needs a project or a tool."""

from stackgen.store.installation import Installation
from stackgen.store.store import Contents, Store, module_file

__all__ = ["Contents", "Installation", "Store", "module_file"]
