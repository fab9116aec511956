"""The parameters that every easyconfig may set, and those of each EASYBLOCK/SOFTWARE asked for."""

import contextlib
import json
import os
import sys

from easybuild.framework.easyconfig.default import DEFAULT_CONFIG
from easybuild.framework.easyconfig.easyconfig import get_easyblock_class
from easybuild.framework.easyconfig.parser import ALTERNATIVE_EASYCONFIG_PARAMETERS
from easybuild.tools.build_log import EasyBuildError
from easybuild.tools.options import set_up_configuration


def main(scratch: str) -> None:
    with open(os.path.join(scratch, "request.json")) as file:
        request = json.load(file)
    # The site's configuration may add easyblocks. Nothing is installed here.
    arguments = ["--allow-use-as-root-and-accept-consequences", "--tmpdir=" + scratch]
    set_up_configuration(args=arguments, silent=True)
    known = {"": [*DEFAULT_CONFIG, *ALTERNATIVE_EASYCONFIG_PARAMETERS]}
    for key in request["easyblocks"]:
        easyblock, _, software = key.partition("/")
        with contextlib.suppress(EasyBuildError):
            known[key] = list(get_easyblock_class(easyblock or None, name=software).extra_options())
    with open(os.path.join(scratch, "answer.json"), "w") as file:
        json.dump(known, file)


if __name__ == "__main__":
    main(sys.argv[1])
