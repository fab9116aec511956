"""Whether the files lie where the module looks for them."""

import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

_SEARCHED = re.compile(r"(s?bin|lib|include)(/|$)|lib64/")


def check_layout(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    """An install step that takes the prefix for DESTDIR puts a second prefix under it."""
    names = subject.files.names
    if any(map(_SEARCHED.match, names)):
        return
    for inner in (str(subject.prefix).lstrip("/"), "usr/local", "usr"):
        own = [name[len(inner) + 1 :] for name in names if name.startswith(f"{inner}/")]
        # A cross compiler's system root has usr/lib and usr/include, and is given by its path.
        if inner == "usr" and any(name.startswith("include/") for name in own):
            return
        if any(map(_SEARCHED.match, own)):
            if not subject.session.has_value(subject.path(inner.partition("/")[0])):
                detail = "the software lies in this folder, where its module does not look"
                yield InspectionFinding("layout", inner, detail)
            return
