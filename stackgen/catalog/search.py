"""What the front page's search looks through. It is loaded only once someone searches."""

import json
from collections.abc import Mapping

from stackgen.catalog.content import Catalog, PackagePage
from stackgen.model.toolchains import toolchains_above

FILE = "index.search.js"
_MOST_SEARCHED = 10_000
"""How many characters of a description the search looks at."""
_PLATFORM_WORDS = {"nvidia": "nvidia cuda gpu", "amd": "amd rocm hip gpu", "opencl": "opencl gpu"}

FileNames = Mapping[str, Mapping[str, frozenset[str]]]
"""For each package, the names of the files of each of its modules."""


def search_script(catalog: Catalog, files: FileNames) -> bytes:
    """A script, since a page that was opened from disk may read no other file."""
    index = [
        [_words(entry), {m: " ".join(sorted(x)) for m, x in files[entry.package].items() if x}]
        for entry in catalog.packages
    ]
    return f"window.searchIndex = {json.dumps(index, separators=(',', ':'))};\n".encode()


def _words(entry: PackagePage) -> str:
    texts = [entry.package, entry.name, entry.summary, entry.description[:_MOST_SEARCHED]]
    texts += [entry.category, *(_PLATFORM_WORDS[vendor] for vendor in entry.vendors)]
    texts += [name for support in entry.gpus for name in support.architectures or ()]
    for build in entry.builds:
        texts += build.variants
        texts += [build.version, build.toolchain, build.compiler or "", *build.gpus]
        texts += [build.toolchain_name, *build.targets, *toolchains_above(build.toolchain)]
        texts += [each.module for each in build.tools.values()]
        for offer in build.offers:
            texts += [offer.partition]
            texts += [each.line.removeprefix("module load") for each in offer.commands]
            texts += [name for each in offer.flaws for name in (each.id, *each.aliases)]
    return " ".join(dict.fromkeys(" ".join(texts).lower().split()))
