"""Whether symbolic links lead somewhere."""

import os
from collections.abc import Iterator

from stackgen.building.inspection.files import COMMAND
from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.libraries import GPU_DRIVER, PUBLIC_LIBRARY
from stackgen.building.inspection.subject import InspectionSubject

_OF_THE_NODE = ("/dev/", "/proc/", "/sys/", "/run/", "/var/run/")


def check_links(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    links = subject.files.links
    absent = subject.session.absent(map(subject.path, links))
    for name in links:
        target = os.readlink(f"{subject.folder}/{name}")
        # Elsewhere, a link to /tmp is a place for the software's own scratch files.
        is_code = COMMAND.fullmatch(name) or (PUBLIC_LIBRARY.fullmatch(name) and ".so" in name)
        if subject.is_private(target) or (is_code and subject.is_temporary(target)):
            yield InspectionFinding(
                "broken-link", name, f"it points to {target}, which users will not have"
            )
        elif subject.path(name) in absent and not _comes_with_the_node(f"{subject.folder}/{name}"):
            yield InspectionFinding(
                "broken-link", name, f"it points to {target}, which does not exist"
            )


def _comes_with_the_node(link: str) -> bool:
    end = os.path.realpath(link)
    is_driver = GPU_DRIVER.fullmatch(os.path.basename(end)) and end.startswith(("/usr/", "/lib"))
    return bool(is_driver) or end.startswith(_OF_THE_NODE)
