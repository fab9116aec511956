"""An easystack as `collection` entries."""

from typing import Any

from stackgen.errors import FieldPath
from stackgen.tools.easybuild.configuration import changes_the_build
from stackgen.tools.importing.lists import BuildList

_ON = ("true", "yes", "1", "")
_FROM_GITHUB = "save those easyconfigs in a folder, and give that folder as a PATH"
_REMEDIES = {
    "from-pr": _FROM_GITHUB,
    "from-commit": _FROM_GITHUB,
    "try": "import its easyconfig as a recipe, and edit that",
    "cuda-compute-capabilities": "name the GPUs under the site's `gpus`",
    "optarch": "name the processor as the site's `target`",
}


def read_easystack(document: dict[str, Any]) -> BuildList:
    listed = BuildList()
    for key in document.keys() - {"easyconfigs", "easybuild_version"}:
        listed.refuse((key,), f"{key} is no key of an easystack that stackgen can honour")
    if not isinstance(entries := document["easyconfigs"] or [], list):
        listed.refuse(("easyconfigs",), "expected a list of easyconfigs", "start each with a dash")
        return listed
    for index, entry in enumerate(entries):
        path: FieldPath = ("easyconfigs", index)
        is_pair = isinstance(entry, dict) and len(entry) == 1
        name, own = next(iter(entry.items())) if is_pair else (entry, "")
        options = own.get("options") or {} if isinstance(own, dict) else {}
        is_plain = own in ("", {"options": options}, {"options": ""}) and isinstance(options, dict)
        if not (name and isinstance(name, str) and is_plain):
            listed.refuse(path, "expected a file's name, perhaps with `options` below it", "")
            continue
        keys: dict[str, Any] = {"collection": name.removesuffix(".eb") + ".eb"}
        for option, value in options.items():
            if option == "hidden":
                keys |= {"hidden": True} if str(value).lower() in _ON else {}
            elif option == "group" and isinstance(value, str):
                keys["group"] = str(value)
            elif changes_the_build(option, value):
                remedy = _REMEDIES.get("try" if option.startswith("try-") else option)
                remedy = (
                    remedy or "put it under the site's `deploy.easybuild_options`, for all builds"
                )
                message = f"{name}: the option {option} cannot be honoured for one entry"
                listed.refuse((*path, name, "options", option), message, remedy)
        listed.entries.append(keys)
    return listed
