"""Format 1 of trees and stores. No other code knows it.

It has two forms. The early one (commit dd3f425) hashed rendered text, and had no partitions,
channels or lists of files. The late one (commit 3f34f1e) hashed the model's fields. Both kept a
series of generations for each tool and partition.
"""

from stackgen.legacy.installations import CompatibleStore
from stackgen.legacy.proofs import Proof, prove
from stackgen.legacy.upgrade import leftovers, needs_upgrade, open_series, upgrade

__all__ = [
    "CompatibleStore",
    "Proof",
    "leftovers",
    "needs_upgrade",
    "open_series",
    "prove",
    "upgrade",
]
