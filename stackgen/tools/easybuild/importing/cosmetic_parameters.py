"""Which parameters do not change what is installed, so that Spack can do without them."""

import re
from functools import lru_cache
from typing import Any

_ALWAYS = re.compile(
    "|".join(
        (
            r"name|version|versionprefix|versionsuffix|toolchain|easyblock|(github|bitbucket)_account",
            r"homepage|description|doc(urls|paths)|whatis|citing|usage|examples|\w+_contacts",
            r"software_license(_urls)?|moduleclass|hidden|deprecated|mod(un)?loadmsg|modaltsoftname",
            r"download_instructions|build_info_msg|postinstallmsgs|easybuild_version|buildstats",
            r"\w*sanity_\w+|options|modulename|download_dep_fail|check_(ldshared|readelf_rpath)",
            r"unversioned_packages|unrecognized_configure_options|(banned|required)_linked_\w+",
            r"runtest|(pre)?testopts|test_cmd|tests|testinstall|(max)?parallel|bin_lib_subdirs",
            r"fix_\w+_shebang_for|keepsymlinks|separate_build_dir|abs_path_compilers|tar_config_opts",
            r"exts_filter|use_pip_extras|(req|max)_py_m(aj|in)ver|ndebug|ignore_test_result",
        )
    )
)
_WHEN = {"build_type": ("Release", "release"), "use_pip": (True,), "install_libdir": ("lib",)}


def is_cosmetic(name: str, value: Any) -> bool:
    return _is_always_cosmetic(name) or value in _WHEN.get(name, ())


@lru_cache(maxsize=512)
def _is_always_cosmetic(name: str) -> bool:
    return bool(_ALWAYS.fullmatch(name))
