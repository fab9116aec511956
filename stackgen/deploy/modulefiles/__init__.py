"""From the modules that the tools write to those that users can load.

The tools write each module under a flat name, by which builds and smoke tests load it. Publishing
gives it its place and name in the site's layout. No published file names its own folder, so a
generation works wherever it is copied or linked.
"""

from stackgen.deploy.modulefiles.loading import check_module_tool, load_fault, published_case
from stackgen.deploy.modulefiles.offers import for_users, is_current, offer

__all__ = ["check_module_tool", "for_users", "is_current", "load_fault", "offer", "published_case"]
