"""`spack module ARGUMENTS`, without some variables. `spack python` runs this, so it must suit 3.6.

Spack reads each value as a format before it applies its own filter, and fails on a brace.
"""

import sys
from typing import Any


def main(names: "list[str]", arguments: "list[str]") -> None:
    import spack.main
    from spack.util.environment import EnvironmentModifications

    original = EnvironmentModifications.set

    def set_unless_left_out(self: Any, name: str, *more: Any, **options: Any) -> None:
        if name not in names:
            original(self, name, *more, **options)

    EnvironmentModifications.set = set_unless_left_out
    print(spack.main.SpackCommand("module")(*arguments))


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2:])
