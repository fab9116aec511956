"""Guesses a package's licence and description from the files that people read."""

import re

from stackgen.systems.drafting.findings import SourceTree

_BSD = "redistribution and use in source and binary forms"
# Words that each licence has, in lower case and without punctuation.
_LICENCES = {
    "Apache-2.0 WITH LLVM-exception": ("apache license v2 0 with llvm exceptions",),
    "Apache-2.0": ("apache license version 2 0",),
    "MIT": ("permission is hereby granted free of charge to any person obtaining a copy",),
    "BSD-3-Clause": (_BSD, "endorse or promote products"),
    "BSD-2-Clause": (_BSD,),
    "BSL-1.0": ("boost software license version 1 0",),
    "MPL-2.0": ("mozilla public license version 2 0",),
    "AGPL-3.0-only": ("gnu affero general public license version 3 19 november 2007",),
    "LGPL-3.0-only": ("gnu lesser general public license version 3 29 june 2007",),
    "LGPL-2.1-only": ("gnu lesser general public license version 2 1 february 1999",),
    "GPL-3.0-only": ("gnu general public license version 3 29 june 2007",),
    "GPL-2.0-only": ("gnu general public license version 2 june 1991",),
    "ISC": ("distribute this software for any purpose with or without fee is hereby granted",),
    "Zlib": ("altered source versions must be plainly marked as such",),
    "Unlicense": ("free and unencumbered software released into the public domain",),
}
_INCLUDES = {
    "Apache-2.0 WITH LLVM-exception": "Apache-2.0",
    "BSD-3-Clause": "BSD-2-Clause",
    "LGPL-3.0-only": "GPL-3.0-only",
}
_READ_OF_README = 20_000
_SHORTEST, _LONGEST = 40, 400
_MARKUP = (
    (r"!\[[^][]*\]\([^()]*\)|<[^<>]*>", ""),
    (r"\[([^][]*)\](\([^()]*\)|\[[^][]*\])", r"\1"),
    (r"\*\*|__|`_?", ""),
)


def guess_licence(tree: SourceTree) -> str:
    """An SPDX expression of all the licences that are recognised; empty for none."""
    text = " ".join(tree.at_top(r"(licen[cs]e|copying|copyright).*"))
    words = " ".join(re.findall(r"[a-z\d]+", text.lower()))
    found = [name for name, marks in _LICENCES.items() if all(mark in words for mark in marks)]
    covered = {_INCLUDES.get(name) for name in found}
    stated = re.search(r"SPDX-License-Identifier: *([\w.+() -]+)", text)
    return " AND ".join(n for n in found if n not in covered) or (stated[1] if stated else "")


def guess_description(tree: SourceTree) -> str:
    """The first sentences of the README's first paragraph of prose; empty for none."""
    readmes = [*tree.at_top(r"readme\.(md|rst)"), *tree.at_top(r"readme(\.\w+)?"), ""]
    readme = readmes[0][:_READ_OF_README]
    readme = re.sub(r"(?s)```.*?```|<!--.*?-->", "", readme)
    readme = re.sub(r"(?m)^#.*|^.+\n[=~-]{3,} *$", "", readme)
    for paragraph in re.split(r"\n\s*\n", readme):
        if not re.match(r"\n* {0,3}(\*\*|\[(?!!))?\w", paragraph):
            continue
        for markup, plain in _MARKUP:
            paragraph = re.sub(markup, plain, paragraph)
        text = one_line(paragraph)
        if len(text) >= _SHORTEST and "|" not in text:
            end = text.rfind(". ", 0, _LONGEST) + 1
            return text if len(text) <= _LONGEST else text[: end or _LONGEST]
    return ""


def one_line(text: str) -> str:
    """`text` with single spaces, and nothing that cannot be printed."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
