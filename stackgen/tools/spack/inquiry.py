"""Questions that only Spack can answer. `spack python` runs this, so it must suit Python 3.6.

The answer is one line of JSON after a marker, since Spack may print warnings around it.
"""

import json
import sys
from typing import Any

MARKER = "stackgen-answer: "
_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}


def about_itself(packages: "list[str]") -> "dict[str, Any]":
    """The package repositories, the variants of `packages`, and what else a solve depends on."""
    import spack.config
    import spack.repo
    import spack.store
    import spack.util.path

    sections = ("packages", "compilers", "concretizer", "upstreams")
    return {
        "repos": {repo.namespace: repo.root for repo in spack.repo.PATH.repos},
        "indexes": spack.util.path.canonicalize_path(spack.config.get("config:misc_cache")),
        "python": sys.executable,
        "variants": {name: _variants(name) for name in packages if spack.repo.PATH.exists(name)},
        "install_tree": spack.store.parse_install_tree(spack.config.get("config"))[0],
        "config": json.dumps([spack.config.get(name) for name in sections], default=str),
    }


def _variants(name: str) -> "list[str]":
    import spack.error
    import spack.repo

    try:
        return sorted(spack.repo.PATH.get_pkg_class(name).variant_names())
    except spack.error.SpackError:
        return []  # The package is broken, which may be why the site has its own.


def about_solution(texts: "list[str]") -> "list[dict[str, Any]]":
    """What the active environment made of each of its specs."""
    import spack.environment
    import spack.spec

    solved = dict(spack.environment.active_environment().concretized_specs())
    return [_describe(solved[spack.spec.Spec(text)]) for text in texts]


def _describe(spec: Any) -> "dict[str, Any]":
    loaded = list(spec.traverse(root=False, deptype=("link", "run")))
    roots = {}
    for edge in spec.edges_to_dependencies():
        for name in (edge.spec.name, *edge.virtuals):
            roots[name] = str(edge.spec.prefix)
    return {
        "node": _node(spec),
        "prefix": str(spec.prefix),
        "roots": roots,
        "variants": {
            name: [str(value) for value in variant.value]
            for name, variant in spec.variants.items()
            if isinstance(variant.value, tuple)
        },
        "compilers": _compilers(spec),
        "loaded": [_node(each) for each in loaded],
        "needed": [_node(each) for each in spec.traverse(root=False)],
    }


def _node(spec: Any) -> "dict[str, Any]":
    import spack.config

    readers = (spack.config.get(f"packages:{n}:permissions:read") for n in (spec.name, "all"))
    direct = spec.dependencies(deptype=("link", "run"))
    return {
        "name": spec.name,
        "version": str(spec.version),
        "hash": spec.dag_hash(),
        "namespace": spec.namespace,
        "external": spec.external,
        "restricted": next(filter(None, readers), "world") != "world",
        "loads": [name for each in direct for name in each.external_modules or ()],
    }


def _compilers(spec: Any) -> "dict[str, str]":
    found = {}
    for edge in spec.edges_to_dependencies():
        paths = (edge.spec.extra_attributes or {}).get("compilers", {})
        for language in set(edge.virtuals) & set(paths):
            found[_VARIABLES[language]] = paths[language]
    return found


if __name__ == "__main__":
    about = about_solution if sys.argv[1] == "solution" else about_itself
    print(MARKER + json.dumps(about(sys.argv[2:])))
