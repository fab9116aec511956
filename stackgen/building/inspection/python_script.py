"""Print what a Python can import, and what requirements' markers are judged by, as JSON.

This runs as a script under the installation's Python, which may be as old as 2.7.
Its arguments are folders to search before that Python's own.
"""

import json
import os
import platform
import sys


def distributions(folders):  # type: (list[str]) -> dict[str, str]
    """Each one's version by its name. The first on the search path counts."""
    found = {}  # type: dict[str, str]
    for folder in filter(os.path.isdir, folders):
        for entry in sorted(os.listdir(folder)):
            if not entry.lower().endswith((".dist-info", "egg-info")):
                continue
            top = os.path.join(folder, entry)
            files = [os.path.join(top, "METADATA"), os.path.join(top, "PKG-INFO"), top]
            for path in list(filter(os.path.isfile, files))[:1]:
                with open(path, "rb") as file:
                    lines = file.read(4096).decode("utf-8", "replace").splitlines()
                fields = dict(line.partition(": ")[::2] for line in reversed(lines))
                found.setdefault(fields.get("Name", ""), fields.get("Version", ""))
    return found


def modules(folders):  # type: (list[str]) -> list[str]
    """The names that may be top-level modules in the folders."""
    entries = (entry for each in filter(os.path.isdir, folders) for entry in os.listdir(each))
    return sorted({entry.partition(".")[0] for entry in entries})


if __name__ == "__main__":
    markers = {
        "python_version": ".".join(platform.python_version_tuple()[:2]),
        "python_full_version": platform.python_version(),
        "implementation_version": platform.python_version(),
        "implementation_name": platform.python_implementation().lower(),
        "platform_python_implementation": platform.python_implementation(),
    }
    own = [os.path.realpath(each) for each in sys.argv[1:]]
    others = [each for each in sys.path if os.path.realpath(each) not in own]
    answer = {
        "markers": markers,
        "distributions": list(distributions(sys.argv[1:] + sys.path).items()),
        "standard": modules([os.path.dirname(os.__file__)]),
        "elsewhere": modules(others) + list(sys.builtin_module_names),
    }
    print(json.dumps(answer))
