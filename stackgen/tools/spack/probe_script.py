"""What Spack would download and configure for each spec of a solved environment.

Like `inquiry.py`, it imports only `spack.package`.
"""

import json
import os
import runpy
import sys
from typing import Any, Dict  # noqa: UP035

import spack.package

Answer = Dict[str, Any]  # noqa: UP006


def options(package: Any) -> Any:
    create = getattr(spack.package, "create_builder", None)
    builder = create(package) if create else package.builder  # The latter is Spack 0.23's way.
    if hasattr(package, "make_args"):
        return package.make_args()
    if hasattr(package, "config_settings"):
        settings = package.config_settings(package.spec, package.prefix)
        return [f"--config-settings={name}={value}" for name, value in settings.items()]
    for method in ("cmake_args", "meson_args", "configure_args"):
        if hasattr(builder, method):
            return getattr(builder, method)()
    return []


def known_options(package: Any) -> Any:
    """Nothing for options that use what exists only during a build, such as `make_jobs`."""
    try:
        return options(package)
    except (AttributeError, NameError, KeyError):
        return []


def examine(spec: Any) -> Answer:
    package = spec.package
    fetcher = package.fetcher
    prefixes = {each.name: str(each.prefix) for each in spec.traverse()}
    for edge in spec.edges_to_dependencies():
        prefixes.update(dict.fromkeys(edge.virtuals, str(edge.spec.prefix)))
    return {
        "namespace": spec.namespace,
        "url": fetcher.url,
        "sha256": getattr(fetcher, "digest", None),
        "options": [str(option) for option in known_options(package) if option],
        "prefix": str(spec.prefix),
        "source": getattr(package, "source_folder", package.stage.source_path),
        "prefixes": prefixes,
    }


def main(scratch: str) -> None:
    with open(os.path.join(scratch, "request.json")) as file:
        request = json.load(file)
    inquiry = runpy.run_path(os.path.join(os.path.dirname(__file__), "inquiry.py"))
    specs = inquiry["solved"](request["specs"], request["lock"])
    ask = inquiry["absent_variants"] if request.get("absent_variants") else examine
    answers = {text: ask(specs[index]) for index, text in enumerate(request["specs"])}
    with open(os.path.join(scratch, "answer.json"), "w") as file:
        json.dump(answers, file)


if __name__ == "__main__":
    main(sys.argv[1])
