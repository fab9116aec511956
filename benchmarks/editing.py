"""Edit imported public recipes, and follow upstream's next version around the edit.

The first part changes an option, a flag and a dependency in each recipe of a seeded sample. Each
change must reach every rendered file of the recipe's builds, or be refused. The second part imports
an older file, edits the recipe, and imports a newer file.
"""

import argparse
import random
import sys
import tempfile
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackgen import InputError, load, parse_recipe
from stackgen.editing import rewritten
from stackgen.importing import import_paths
from stackgen.loading.document import parse_document
from stackgen.model import ProvidedSoftware
from stackgen.render import render
from stackgen.resolve import resolve
from stackgen.support.yaml_text import dump

PUBLIC_EASYCONFIGS = Path(sys.prefix, "easybuild/easyconfigs")
_LIBRARY = "edited-lib"
_COMMENT = "# This comment is the packager's."


def _add_option(recipe: dict[str, Any]) -> None:
    recipe["build"].setdefault("options", {})["EDITED_OPTION"] = "1"


def _add_flag(recipe: dict[str, Any]) -> None:
    flags = recipe["build"].setdefault("flags", {})
    flags["cpp"] = [*_as_list(flags.get("cpp")), "-DEDITED_FLAG"]


def _add_dependency(recipe: dict[str, Any]) -> None:
    recipe["dependencies"] = [*_as_list(recipe.get("dependencies")), _LIBRARY]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


EDITS: dict[str, Callable[[dict[str, Any]], None]] = {
    "EDITED_OPTION": _add_option,
    "EDITED_FLAG": _add_flag,
    _LIBRARY: _add_dependency,
}


def edit_each(files: Sequence[Path], out: Path, rebase: bool) -> Iterator[tuple[str, str]]:
    """For each edit of each recipe: reached, refused, lost or not built; and which it is."""
    import_paths(files, out, variables={"HOME": "/home"}, rebase=rebase)
    project = load(out)
    needed = {each.name for name in project.own for each in project[name].recipe.dependencies}
    names = {_LIBRARY, "cmake", "python", *needed} if rebase else {_LIBRARY}
    modules = {name: (ProvidedSoftware(version="999", module=f"{name}/999"),) for name in names}
    site = project.site.model_copy(update={"provided": {**project.site.provided, **modules}})
    for name in project.own:
        document = parse_document(Path(project[name].file).read_bytes())
        own = tuple(each for each in site.builds if each.spec.name == name)
        alone = site.model_copy(update={"builds": own})
        try:
            is_built = any(
                len(x.skipped) < 2 for x in resolve(alone, project, [name]).builds_of(name)
            )
        except InputError:
            is_built = False
        for mark, change in EDITS.items():
            change(edited := deepcopy(document))
            outcome = _outcome(alone, project, name, edited, mark) if is_built else "not built"
            yield outcome, f"{name}: {mark}"


def _outcome(site: Any, project: Any, name: str, document: dict[str, Any], mark: str) -> str:
    try:
        package = replace(project[name], recipe=parse_recipe(dump(document)))
        stack = resolve(site, ChainMap({name: package}, project), [name])
        builds = tuple(stack.builds_of(name))
        rendered = render(replace(stack, builds=builds, packages={name: package}))
    except InputError:
        return "refused"
    if rendered.refusals:
        return "refused"
    for_spack = any("spack" not in each.skipped for each in builds)
    endings = (".eb", "/package.py") if for_spack else (".eb",)
    texts = [text for path, text in rendered.files.items() if path.endswith(endings)]
    return "reached" if all(mark.encode() in each for each in texts) else "lost"


def follow(older: Path, newer: Path, out: Path) -> str:
    """`merged`, `conflict`, `failed` or `lost`."""
    variables = {"HOME": "/home"}
    [first] = import_paths([older], out, variables=variables).reports
    [alone] = import_paths([newer], out.with_suffix(".new"), variables=variables).reports
    if not (first.package and alone.package):
        return "failed"
    file = out / "recipes" / first.package / "recipe.yaml"
    document = parse_document(text := file.read_bytes())
    for change in (_add_dependency, *([_add_option] if "options" in document["build"] else [])):
        change(document)
    edited = rewritten(text.decode(), document).replace("\nbuild:", f"\n{_COMMENT}\nbuild:")
    file.write_text(edited, encoding="utf-8")
    [second] = import_paths([newer], out, variables=variables).reports
    text_now = file.read_text(encoding="utf-8")
    if second.error:
        is_shown = "conflict" in second.error.message or "no valid recipe" in second.error.message
        return "conflict" if is_shown and text_now == edited else "failed"
    wanted = load(out.with_suffix(".new"))[alone.package].recipe.versions.keys()
    marks = [each for each in (*EDITS, _COMMENT) if each in edited]
    is_whole = all(each in text_now for each in marks)
    return "merged" if is_whole and wanted <= parse_recipe(text_now).versions.keys() else "lost"


def easyconfig_pairs(rng: random.Random) -> Iterator[tuple[Path, Path]]:
    """The first and the last file of a package, where their versions differ."""
    folders = sorted(x for x in PUBLIC_EASYCONFIGS.glob("?/*") if x.is_dir())
    for folder in rng.sample(folders, len(folders)):
        files = sorted(folder.glob("*.eb"))
        versions = {file.name.removeprefix(folder.name).split("-")[1] for file in files}
        if len(versions) > 1:
            yield files[0], files[-1]


def package_pairs(older: Path, newer: Path, rng: random.Random) -> Iterator[tuple[Path, Path]]:
    """A package in two releases of Spack's collection, where it has gained a version."""
    files = sorted(older.glob("*/package.py"))
    for file in rng.sample(files, len(files)):
        later = newer / file.parent.name / file.name
        counts = [each.read_bytes().count(b" version(") for each in (file, later) if each.exists()]
        if counts[1:] and counts[1] > counts[0]:
            yield file, later


def _report(title: str, outcomes: Sequence[tuple[str, str]]) -> bool:
    faults = [f"    {kind}: {which}" for kind, which in outcomes if kind in ("lost", "failed")]
    counts = Counter(kind for kind, _ in outcomes).most_common()
    summary = ", ".join(f"{count} {kind}" for kind, count in counts)
    print(
        "MISSED" if faults else "met   ",
        f"{title}: {summary}",
        *faults,
        sep="\n" if faults else " ",
    )
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.editing", description=__doc__)
    add = parser.add_argument
    add("--packages", nargs=2, type=Path, metavar="DIR", help="Spack's packages: older, and newer")
    add("--edits", type=int, default=200, help="recipes to edit, from each collection")
    add("--merges", type=int, default=50, help="packages to follow, from each collection")
    add("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, verdicts = random.Random(options.seed), []
    folders = sorted(x for x in PUBLIC_EASYCONFIGS.glob("?/*") if any(x.glob("*.eb")))
    samples = {"easyconfigs": [max(x.glob("*.eb")) for x in rng.sample(folders, options.edits)]}
    pairs = {"easyconfigs": easyconfig_pairs(rng)}
    if options.packages:
        files = sorted(options.packages[0].glob("*/package.py"))
        samples["Spack's packages"] = rng.sample(files, options.edits)
        pairs["Spack's packages"] = package_pairs(*options.packages, rng)
    with tempfile.TemporaryDirectory() as scratch:
        for number, (title, sample) in enumerate(samples.items()):
            for rebase in (False, True) if sample else ():
                outcomes = list(edit_each(sample, Path(scratch, f"{number}-{rebase}"), rebase))
                verdicts.append(_report(f"edits of {title}{', rebased' * rebase}", outcomes))
            outcomes = [
                (follow(older, newer, Path(scratch, f"{number}-{index}")), newer.parent.name)
                for index, (older, newer) in zip(range(options.merges), pairs[title], strict=False)
            ]
            verdicts.append(_report(f"newer files of {title}", outcomes))
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
