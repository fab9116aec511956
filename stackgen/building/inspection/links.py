"""Whether symbolic links lead somewhere."""

import os
from collections.abc import Iterator

from stackgen.building.inspection.findings import Finding
from stackgen.building.inspection.libraries import GPU_DRIVER
from stackgen.building.inspection.subject import Subject

_OF_THE_NODE = ("/dev/", "/proc/", "/sys/", "/run/", "/var/run/")


def check_links(subject: Subject) -> Iterator[Finding]:
    links = subject.files.links
    absent = subject.session.absent(map(subject.path, links))
    for name in links:
        target = os.readlink(f"{subject.folder}/{name}")
        if subject.is_private(target):
            yield Finding("broken-link", name, f"it points to {target}, which users will not have")
        elif subject.path(name) in absent and not _comes_with_the_node(f"{subject.folder}/{name}"):
            yield Finding("broken-link", name, f"it points to {target}, which does not exist")


def _comes_with_the_node(link: str) -> bool:
    end = os.path.realpath(link)
    is_driver = GPU_DRIVER.fullmatch(os.path.basename(end)) and end.startswith(("/usr/", "/lib"))
    return bool(is_driver) or end.startswith(_OF_THE_NODE)
