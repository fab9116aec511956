"""The variables that builds and tests get. The admin's search paths are not among them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# Last, so that what was left in /usr/local cannot hide a program that the site provides in /usr.
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin"
EVERYWHERE = {
    "LANG": "C.UTF-8",
    "TAR_OPTIONS": "--no-same-owner",
    # Tests start a few ranks on one node, whatever its cores and whoever runs them.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
GPU_CHOICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
"""A batch system chooses a job's GPUs through these."""

_OF_THE_USER = ("HOME", "USER", "LOGNAME", "TERM", "TZ", "TMPDIR", *GPU_CHOICES)
# How the site has set up its module tool, without what the admin has loaded.
_MODULE_SETUP = re.compile(
    r"MODULEPATH(_ROOT)?|MODULESHOME|MODULERCFILE|LMOD_(?!FAMILY_)\w+|MODULES_(?!LM|FAMILY_)\w+"
    r"|BASH_FUNC_(module|_module_raw|ml)(%%|\(\))"
)
_NETWORK = re.compile(r"(?i:\w+_proxy)|SSL_CERT_\w+|\w+_CA_BUNDLE|GIT_SSL_\w+|SSH_AUTH_SOCK")


def variables(pattern: re.Pattern[str]) -> dict[str, str]:
    """Those of this process whose whole names match."""
    return {name: value for name, value in os.environ.items() if pattern.fullmatch(name)}


def named(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def host_environment(network: bool = False) -> dict[str, str]:
    """What every command on this machine starts with."""
    fixed = {"PATH": SYSTEM_PATH, "PYTHONNOUSERSITE": "1", **EVERYWHERE}
    online = variables(_NETWORK) if network else {}
    return named(_OF_THE_USER) | variables(_MODULE_SETUP) | online | fixed


def module_path_outside(tree: Path) -> str:
    """`MODULEPATH` without the folders in `tree`, whose modules would hide their successors."""
    folders, real = os.environ.get("MODULEPATH", "").split(":"), tree.resolve()
    return ":".join(each for each in folders if each and real not in Path(each).resolve().parents)
