"""Questions that only Spack can answer. `spack python` runs this, so it must suit Python 3.6.

It imports only `spack.package`, since Spack's other modules change from one release to the next.
The answer is one line of JSON after a marker, since Spack may print warnings around it.
"""

import json
import sys
from typing import Any

MARKER = "stackgen-answer: "
_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}


def _spec(nodes: "list[Any]", specfile_version: int) -> Any:
    from spack.package import Spec

    return Spec.from_dict({"spec": {"_meta": {"version": specfile_version}, "nodes": nodes}})


def solved(texts: "list[str]", lock_file: str) -> "list[Any]":
    """The concrete spec that an environment's `spack.lock` has for each of its specs."""
    from spack.package import Spec

    with open(lock_file, encoding="utf-8") as file:
        lock = json.load(file)
    roots = {Spec(root["spec"]): root["hash"] for root in lock["roots"]}
    graphs = (_graph(roots[Spec(text)], lock["concrete_specs"]) for text in texts)
    return [_spec(nodes, lock["_meta"]["specfile-version"]) for nodes in graphs]


def _graph(root: str, nodes: "dict[str, Any]") -> "list[Any]":
    """The root's node, and then all those that it refers to."""
    found, pending = {root: nodes[root]}, [nodes[root]]
    while pending:
        node = pending.pop()
        for other in filter(None, [*node.get("dependencies", ()), node.get("build_spec")]):
            if other["hash"] not in found:
                found[other["hash"]] = nodes[other["hash"]]
                pending.append(nodes[other["hash"]])
    return list(found.values())


def about_solution(texts: "list[str]") -> "list[dict[str, Any]]":
    """What the environment in the current folder made of each of its specs."""
    return [_describe(spec) for spec in solved(texts, "spack.lock")]


def about_roots(texts: "list[str]") -> "list[str]":
    """The hash of each. The first word is the folder of the environment."""
    return [spec.dag_hash() for spec in solved(texts[1:], texts[0] + "/spack.lock")]


def about_packages(files: "list[str]") -> "list[dict[str, Any]]":
    """What its package says about each of the concrete nodes in a file."""
    with open(files[0], encoding="utf-8") as file:
        return [_package(node) for node in json.load(file)]


def _package(node: "dict[str, Any]") -> "dict[str, Any]":
    alone = {key: node[key] for key in node if key not in ("dependencies", "build_spec")}
    try:
        spec = _spec([alone], 4 if "compiler" in node else 5)
        package = spec.package
    except Exception as error:
        return {"error": f"Spack has no package for it: {error}"}
    release = package.versions.get(spec.version, {})
    try:
        url = str(package.url_for_version(spec.version)) if release.get("sha256") else ""
    except Exception:  # A package's own code.
        url = ""
    licences = getattr(package, "licenses", {})
    return {
        "description": " ".join((type(package).__doc__ or "").split()),
        "homepage": str(getattr(package, "homepage", "") or ""),
        "license": next((own for when, own in licences.items() if spec.satisfies(when)), ""),
        "url": url,
        "sha256": release.get("sha256"),
        "patches": {
            each.sha256: str(getattr(each, "relative_path", "") or getattr(each, "url", ""))
            for own in package.patches.values()
            for each in own
            if each.sha256 in node.get("patches", ())
        },
        "provides": sorted({each.name for each in package.virtuals_provided}),
    }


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
        "absent_variants": absent_variants(spec),
        "loaded": [_node(each) for each in loaded],
        "needed": [_node(each) for each in spec.traverse(root=False)],
    }


def absent_variants(root: Any) -> "list[str]":
    """What is asked of packages that only pretend to have it, as in `zlib+pic, for curl`."""
    found = []
    for spec in root.traverse():
        asked = ""
        for name in () if spec.external else getattr(spec.package, "absent_variants", ()):
            for value in sorted(set(map(str, spec.variants[name].value)) - {"unasked"}):
                sign = {"True": "+", "False": "~"}.get(value)
                asked += sign + name if sign else f" {name}={value}"
        if asked:
            users = [each for each in root.traverse() if each.dependencies(spec.name)]
            names = sorted(each.name for each in users if each.namespace != spec.namespace)
            found.append(spec.name + asked + (f", for {' or '.join(names)}" if names else ""))
    return found


def _node(spec: Any) -> "dict[str, Any]":
    direct = spec.dependencies(deptype=("link", "run"))
    return {
        "name": spec.name,
        "version": str(spec.version),
        "hash": spec.dag_hash(),
        "namespace": spec.namespace,
        "external": spec.external,
        "downloads": not spec.external and _downloads(spec.package),
        "loads": [name for each in direct for name in each.external_modules or ()],
    }


def _downloads(package: Any) -> bool:
    """False also for a source that lies beside its package.py, as a compiler wrapper's may."""
    return bool(package.has_code) and not str(getattr(package, "url", "")).startswith("file:")


def _compilers(spec: Any) -> "dict[str, str]":
    found = {}
    for edge in spec.edges_to_dependencies():
        paths = (edge.spec.extra_attributes or {}).get("compilers", {})
        for language in set(edge.virtuals) & set(paths):
            found[_VARIABLES[language]] = paths[language]
    return found


if __name__ == "__main__":
    questions = {"solution": about_solution, "roots": about_roots, "packages": about_packages}
    question: Any = questions.get(sys.argv[1], lambda _: {"python": sys.executable})
    print(MARKER + json.dumps(question(sys.argv[2:])))
