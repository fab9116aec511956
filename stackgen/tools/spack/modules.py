"""Having Spack write a build's module."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from stackgen.install.installer import Installer, Job
from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.tools.spack.config import Solution
from stackgen.tools.spack.render.files import spack_module

_SET = "stackgen"
_LIBRARY_PATHS = ["LIBRARY_PATH", "LD_LIBRARY_PATH"]


def module_name(build: Build, site: Site) -> str:
    return spack_module(build)


def inputs(build: Build, site: Site) -> Iterable[object]:
    """What only Spack knows that changes the module and not the files."""
    return ()


def refresh(
    installer: Installer, job: Job, solutions: Mapping[Build, Solution]
) -> tuple[dict[str, Any], str]:
    """The `modules` section for one build, and the command that writes its modules."""
    solution = solutions[job.build]
    names = {each.node.hash: installer.module(build) for build, each in solutions.items()}
    nodes = (solution.node, *solution.loaded)
    projections = {node.spec: names[node.hash] for node in nodes if node.hash in names}
    settings = {
        # The installer would otherwise write into the site's own module tree.
        "default": {"enable:": []},
        "prefix_inspections": {
            "./include": ["CPATH"],
            "./lib": _LIBRARY_PATHS,
            "./lib64": _LIBRARY_PATHS,
        },
        _SET: {
            "roots": {"tcl": str(installer.store.inside(job.modules))},
            "arch_folder": False,
            "tcl": {
                "hash_length": 0,
                "projections": {**projections, "all": "{name}/{version}-{hash:7}"},
                "exclude": [node.spec for node in solution.loaded if not node.has_module],
                "all": {"autoload": "direct", "conflict": ["{name}"]},
                **{node.spec: {"load": list(node.loads)} for node in nodes if node.loads},
            },
        },
    }
    own = [node for node in solution.loaded if node.has_module and node.hash not in names]
    specs = shlex.join(node.spec for node in (solution.node, *own))
    return settings, f"spack module tcl --name={_SET} refresh -y --upstream-modules {specs}"


def finish(installer: Installer, job: Job) -> None:
    """Tidy up after Spack has written the modules."""
    (job.modules / "module-index.yaml").unlink(missing_ok=True)
