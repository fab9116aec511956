"""What `eb` is told beside one of its own easyconfigs, since the file itself stays as it is."""

from stackgen.model.build import Build
from stackgen.model.machine import target_flags
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.model.toolchains import with_subtoolchains


def site_options(build: Build, site: Site) -> dict[str, str]:
    """The site's processor and GPUs."""
    options = {}
    gcc = next((t for t in with_subtoolchains(build.toolchain) if t.name == "GCCcore"), None)
    if build.target and gcc:
        options["optarch"] = target_flags(build.target, Spec.parse(f"gcc@{gcc.version}"))
    for platform, option in (
        ("cuda", "cuda-compute-capabilities"),
        ("rocm", "amdgcn-capabilities"),
    ):
        own = [each.easybuild for each in site.gpus if each.platform == platform]
        if own and uses_gpus(build, platform):
            options[option] = ",".join(own)
    return options


def uses_gpus(build: Build, platform: str) -> bool:
    words = ("cuda", "nvhpc") if platform == "cuda" else ("rocm", "hip")
    return any(link.name.startswith(words) for link in build.links)
