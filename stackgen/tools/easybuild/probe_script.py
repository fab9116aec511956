"""EasyBuild's checks of easyconfigs, and what it would download and configure for each."""

import contextlib
import io
import json
import os
import sys
from typing import Any, Dict, List  # noqa: UP035

from easybuild.framework import easyblock
from easybuild.framework.easyconfig.easyconfig import process_easyconfig
from easybuild.framework.easyconfig.style import check_easyconfigs_style
from easybuild.tools import LooseVersion, version
from easybuild.tools.build_log import EasyBuildError
from easybuild.tools.modules import modules_tool
from easybuild.tools.options import set_up_configuration
from easybuild.tools.robot import resolve_dependencies

Answer = Dict[str, Any]  # noqa: UP006
Texts = List[str]  # noqa: UP006


def first_download(block: Any, scratch: str) -> Answer:
    """Run EasyBuild's own fetch step with the download replaced by a note of the address."""
    asked: Texts = []

    def note(address: str) -> str:
        asked.append(address)
        return os.path.join(scratch, "request.json")

    def clone(_name: str, _folder: str, config: Answer) -> str:
        return note("{url}/{repo_name}.git".format(**config))

    easyblock.download_file = lambda _name, url, *_, **__: note(url)
    easyblock.get_source_tarball_from_git = clone
    block.fetch_sources(block.cfg["sources"][:1], block.cfg["checksums"])
    checksum = block.src[0]["checksum"] if block.src else None
    if isinstance(checksum, dict):
        checksum = checksum.get(block.src[0]["name"])
    return {"url": asked[0] if asked else None, "sha256": checksum}


def examine(path: str, scratch: str) -> Answer:
    faults: Texts = []
    answer: Answer = {"faults": faults}
    report = io.StringIO()
    with contextlib.redirect_stdout(report):
        if check_easyconfigs_style([path]):
            faults.append("style: " + report.getvalue().replace(path, "").strip())
    try:
        parsed = process_easyconfig(path)
        block = easyblock.get_easyblock_instance(parsed[0])
        faults += block.check_checksums()
        answer.update(first_download(block, scratch))
        answer.update(
            prefix=os.path.join(scratch, "prefix"), source=os.path.join(scratch, "source")
        )
        known = {"installdir": answer["prefix"], "start_dir": answer["source"], "parallel": 1}
        block.cfg.template_values.update(known)
        answer["options"] = {key: block.cfg[key] for key in ("configopts", "installopts")}
        resolve_dependencies(parsed, modules_tool(), retain_all_deps=True)
    except EasyBuildError as error:
        faults.append(error.msg)
    return answer


def main(scratch: str) -> None:
    with open(os.path.join(scratch, "request.json")) as file:
        request = json.load(file)
    if LooseVersion(str(version.VERSION)) < "5":
        sys.exit(f"this is EasyBuild {version.VERSION}; the easyconfigs need 5")
    arguments = [
        "--allow-use-as-root-and-accept-consequences",  # nothing is installed here
        "--local-var-naming-check=error",
        "--robot=" + request["robot"],
        "--sourcepath=" + os.path.join(scratch, "sources"),
        "--tmpdir=" + scratch,
    ]
    set_up_configuration(args=arguments, silent=True)
    answers = {path: examine(path, scratch) for path in request["easyconfigs"]}
    with open(os.path.join(scratch, "answer.json"), "w") as file:
        json.dump(answers, file)


if __name__ == "__main__":
    main(sys.argv[1])
