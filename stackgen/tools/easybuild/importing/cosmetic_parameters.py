"""Which parameters do not change what is installed, so that Spack can do without them."""

import re
from typing import Any

_ALWAYS = re.compile(
    "|".join(
        (
            r"name|version|versionprefix|versionsuffix|toolchain|easyblock|(github|bitbucket)_account",
            r"homepage|description|doc(urls|paths)|whatis|citing|usage|examples|\w+_contacts",
            r"software_license(_urls)?|moduleclass|hidden|deprecated|mod(un)?loadmsg|modaltsoftname",
            r"download_instructions|build_info_msg|postinstallmsgs|easybuild_version|buildstats",
            r"\w*sanity_\w+|options|download_dep_fail|check_(ldshared|readelf_rpath)",
            r"unversioned_packages|unrecognized_configure_options|(banned|required)_linked_\w+",
            r"runtest|(pre)?testopts|test_cmd|tests|testinstall|(max)?parallel",
            r"fix_\w+_shebang_for|keepsymlinks|separate_build_dir|abs_path_compilers|tar_config_opts",
        )
    )
)
_WHEN = {"build_type": ("Release", "release"), "use_pip": (True,), "install_libdir": ("lib",)}
_STEPS = ("test", "sanitycheck", "testcases")
_TUNING = re.compile(r"(no|low|default)?opt|optarch|unroll|vectorize|debug|verbose|rpath|pic")


def is_idle(name: str, value: Any) -> bool:
    if name == "skipsteps":
        return isinstance(value, list) and all(step in _STEPS for step in value)
    if name == "toolchainopts":
        return isinstance(value, dict) and all(_TUNING.fullmatch(str(key)) for key in value)
    return bool(_ALWAYS.fullmatch(name)) or value in _WHEN.get(name, ())
