"""The shell functions with which a script edits, unpacks and finds what it has installed."""

from stackgen.model.text import Text

_PREFIX = Text.parse("{prefix}")

EDIT = Text.of(
    r"""edit() { python3 -I - "$@" <<'END'
import os, re, sys
need, old, new, *names = sys.argv[1:]
def fill(found):
    group = lambda n: (found.group(int(n[1])) or "") if int(n[1]) <= found.re.groups else n[0]
    return re.sub(r"\\([1-9])", group, new)
matched = False
for name in filter(os.path.isfile, names):
    with open(name, "rb") as file:
        rows = [(row.rstrip("\n"), row.endswith("\n")) for row in map(os.fsdecode, file)]
    rows = [(*re.subn(old, fill, row), "\n" if ends else "") for row, ends in rows]
    if any(count for _, count, _ in rows):
        matched = True
        os.chmod(name, os.stat(name).st_mode | 0o200)
        with open(name, "wb") as file:
            file.write(os.fsencode("".join(row + end for row, _, end in rows)))
if need == "required" and not matched:
    sys.exit("error: the edit " + repr(old) + " matches nothing in " + " ".join(names))
END
}"""
)
UNPACK = Text.of(
    """unpack() {
  mkdir "$1.all"
  if [ "$2" = zip ]; then unzip -q "$1"/* -d "$1.all"; else tar -xf "$1"/* -C "$1.all"; fi
  if [ -z "$3" ] || [ ! -d "$1.all/$3" ]; then rm -rf "$1.all/__MACOSX"; fi
  set -- "$1" "$1.all"/*
  if [ $# = 2 ] && [ -d "$2" ]; then mv "$2" "$1.source"; else mv "$1.all" "$1.source"; fi
}"""
)
_SEARCH_PATHS = {
    "PATH": "/bin",
    "CPATH": "/include",
    "LIBRARY_PATH": "/lib",
    "LD_LIBRARY_PATH": "/lib",
    "PKG_CONFIG_PATH": "/lib/pkgconfig",
    "CMAKE_PREFIX_PATH": "",
}
USE_PREFIX = Text.of(
    "use_prefix() {\n",
    *(
        Text.of(f"  export {name}=", _PREFIX, f'{folder}"${{{name}:+:${name}}}"\n')
        for name, folder in _SEARCH_PATHS.items()
    ),
    "  for folder in ", _PREFIX, "/lib*/python*/site-packages; do\n",
    '    export PYTHONPATH="$folder${PYTHONPATH:+:$PYTHONPATH}"\n  done\n}',
)  # fmt: skip
