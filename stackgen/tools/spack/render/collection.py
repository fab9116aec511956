"""The environment in which Spack solves a site's `collection` entries, with its own packages."""

from typing import Any

from stackgen.model.build import Stack
from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.machine import compiler_name, compiler_package, nearest_target
from stackgen.model.site import Site
from stackgen.tools.spack.render.environment import provided_packages

_UNIFY = {"true": True, "false": False, "when_possible": "when_possible"}


def collection_settings(site: Site) -> dict[str, Any]:
    """All of `spack.yaml` but its specs. `site` is seen as one partition and toolchain."""
    trees = upstreams(site)
    concretizer: dict[str, Any] = {
        "unify": _UNIFY[site.spack.unify],
        "reuse": {"from": [{"type": "local"}, {"type": "external"}]} if trees else False,
    }
    if site.target:
        concretizer["targets"] = {"host_compatible": False}
    packages = _of_the_site(site)
    for name, settings in site.spack.packages.items():
        packages[name] = packages.get(name, {}) | (settings if isinstance(settings, dict) else {})
    return {"concretizer": concretizer, "packages": packages, "upstreams:": trees}


def upstreams(site: Site) -> dict[str, Any]:
    """The install trees that the site has adopted from."""
    trees = sorted({x.adopted.tree for x in site.builds if x.adopted and x.adopted.tree})
    return {f"stackgen-adopted-{n}": {"install_tree": tree} for n, tree in enumerate(trees, 1)}


def _of_the_site(site: Site) -> dict[str, Any]:
    packages = provided_packages(Stack(site, {}, ()), with_fortran=True)
    for key, entries in site.provided.items():
        # Spack prefers these, and builds a newer one where a package needs that.
        if all(each.replaceable or (each.prefix == "/usr" and not each.module) for each in entries):
            for name in {each.spack.name if each.spack else key for each in entries}:
                if "extra_attributes" not in str(packages.get(name)):
                    packages.get(name, {}).pop("buildable", None)
    everything = packages.setdefault("all", {})
    if site.target:
        everything["target"] = [nearest_target(site.target, site.compiler)]
    for platform, variant in ARCH_VARIANT.items():
        if own := [each.spack for each in site.gpus if each.platform == platform]:
            everything.setdefault("variants", []).append(f"{variant}={','.join(own)}")
    if compiler := site.compiler:
        version = f"@{compiler.versions}" if compiler.versions else ""
        name = compiler_name(compiler.name)
        if site.spack.is_legacy:
            everything["compiler"] = [name + version]
        for language in () if site.spack.is_legacy else ("c", "cxx", "fortran"):
            packages.setdefault(language, {})["prefer"] = [compiler_package(name) + version]
    return packages
