"""From the modules that the tools write to a generation that users can load.

The tools write each module under a flat name, by which builds and smoke tests load it. Publishing
gives it its place and name in the site's layout. No published file names its own folder, so a
generation works wherever it is copied or linked.
"""

from stackgen.deploy.modulefiles.generation import held_for_layout, index_files
from stackgen.deploy.modulefiles.loading import (
    check_module_tool,
    load_fault,
    module_root,
    published_case,
    write_spider_cache,
)
from stackgen.deploy.modulefiles.offers import Offer, is_current, offer
from stackgen.deploy.modulefiles.placement import Placement, placement_of

__all__ = [
    "Offer",
    "Placement",
    "check_module_tool",
    "held_for_layout",
    "index_files",
    "is_current",
    "load_fault",
    "module_root",
    "offer",
    "placement_of",
    "published_case",
    "write_spider_cache",
]
