"""The one record of an installation, made from the several that format 1 kept."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stackgen.legacy.layout import all_series, manifest_in
from stackgen.legacy.records import OldEntry, OldInstallation, OldPrefix
from stackgen.model.ingredients import Ingredient, IngredientDependency, Ingredients
from stackgen.model.origin import Origin
from stackgen.model.spec import package_key
from stackgen.store import Installation, Store
from stackgen.store.circumstances import ExternalInput, ExternalInputs, Fingerprints
from stackgen.store.installation import Inputs
from stackgen.store.records import DamagedRecordError, parse, read
from stackgen.store.store import INVENTORY, RECORD
from stackgen.support.credentials import redact
from stackgen.support.digests import digest

_WATCHED_FOLDERS, _WATCHED_DEPTH = ("bin", "include", "lib", "lib64"), 3


@dataclass(frozen=True)
class CompatibleStore(Store):
    """A store that also reads format 1. The inputs of such an installation are not complete."""

    def installation_of(self, entry: OldEntry) -> Installation:
        """What a generation knew of an installation, which may be gone by now."""
        record = self._old_record(entry.key) or OldInstallation(
            **entry.model_dump(include=OldInstallation.model_fields.keys() - {"format"}),
            image=entry.place.image,
            created=entry.planned,
            modules=self.folder(entry.key),
            module_path=(),
        )
        theirs = {"prefix": entry.prefix, "dependencies": entry.dependencies, "module_path": ()}
        return self._joined(record.model_copy(update=theirs), entry)

    def _convert(self, key: str, content: bytes) -> Installation | None:
        if not (record := parse(content, OldInstallation, self.folder(key) / RECORD)):
            return None
        entry = self._published.get(key)
        with suppress(DamagedRecordError):
            entry = entry or read(self.folder(key) / "provenance.json", OldEntry)
        return self._joined(record, entry)

    def _joined(self, record: OldInstallation, entry: OldEntry | None) -> Installation:
        known = ("revision", "variants", "toolchain", "compiler", "target", "options")
        inputs = Inputs(
            format=1,
            tool=record.tool,
            package=record.package,
            version=record.version,
            system=record.image,
            group=record.group,
            **({name: getattr(entry, name) for name in known} if entry else {}),
        )
        sources = tuple(map(_public, entry.sources)) if entry else ()
        exact = entry and entry.ingredients
        ingredients = exact or self._inferred(record, entry, sources)
        same = OldInstallation.model_fields.keys() & Installation.model_fields.keys()
        has_password = any("***" in str(each.url or each.git) for each in sources)
        return Installation(
            **{name: getattr(record, name) for name in same - {"format", "identity"}},
            identity=record.identity or self._later_identity(record.key),
            inputs=inputs,
            recipe=entry.recipe if entry else "",
            sources=sources,
            patches=entry.patches if entry else {},
            ingredients=ingredients,
            has_exact_ingredients=bool(exact),
            direct_dependencies=_direct(record, entry, ingredients),
            circumstances=self._circumstances(entry) if entry else ExternalInputs(),
            has_inventory=bool(record.identity) or (self.folder(record.key) / INVENTORY).exists(),
            has_closed_recipes=has_password or any(map(self._is_licensed, record.dependencies)),
        )

    def _old_record(self, key: str, modules: str = "") -> OldInstallation | None:
        with suppress(DamagedRecordError):
            return read(self.folder(key) / modules / RECORD, OldInstallation)
        return None

    def _later_identity(self, key: str) -> str:
        """The late form noted its own hash beside a module of the early form's installation."""
        records = (self._old_record(key, each.name) for each in self.folder(key).glob("modules-*"))
        return next((each.identity for each in records if each and each.identity), "")

    def _is_licensed(self, key: str) -> bool:
        return key in self._licensed

    @cached_property
    def _licensed(self) -> set[str]:
        return {each.parent.name for each in self.installations.glob("*/group")}

    @cached_property
    def _published(self) -> dict[str, OldEntry]:
        """These are newer than `provenance.json`, which was written only once."""
        found: dict[str, OldEntry] = {}
        for series in all_series(self.root):
            with suppress(DamagedRecordError):
                found = {e.key: e for e in manifest_in(series.current).entries.values()} | found
        return found

    @cached_property
    def _fingerprints(self) -> tuple[Fingerprints, dict[Path, str]]:
        return Fingerprints(), {}

    def _circumstances(self, entry: OldEntry) -> ExternalInputs:
        items = (self._provided(name, was) for name, was in entry.provided.items())
        host = next((each.host for each in entry.provided.values()), "")
        return ExternalInputs(host=host, items=tuple(items))

    def _provided(self, name: str, was: OldPrefix) -> ExternalInput:
        """With today's fingerprint if the prefix has not changed, else with one that differs."""
        item = ExternalInput(kind="prefix", name=name, path=str(was.prefix), at_run_time=True)
        fingerprints, old = self._fingerprints
        if was.prefix not in old:
            tops = (was.prefix / each for each in _WATCHED_FOLDERS)
            files = sorted(each for top in tops for each in _listing(top, _WATCHED_DEPTH))
            old[was.prefix] = digest(was.prefix.resolve(), files)
        with suppress(OSError):
            if old[was.prefix] == was.fingerprint:
                return fingerprints.taken(item)
        return item.model_copy(update={"fingerprint": was.fingerprint})

    def _inferred(
        self, record: OldInstallation, entry: OldEntry | None, sources: tuple[Origin, ...]
    ) -> Ingredients:
        """The early form did not tell direct dependencies from the rest."""
        loaded, patches = (entry.needs, entry.patches.values()) if entry else ({}, ())
        origins = [each for each in sources if each.sha256 not in patches]
        ours = [found for key in record.dependencies if (found := self._old_facts(key))]
        needs = [
            IngredientDependency(
                Ingredient(package, version),
                ("link",) if key in loaded.values() else ("build",),
                spec,
            )
            for key, package, version, spec, _ in ours
        ]
        prefixes = {prefix for *_, prefix in ours}
        roots = {name: root for name, root in record.roots.items() if root not in prefixes}
        needs += [
            IngredientDependency(Ingredient(name), ("link",), place=str(root))
            for name, root in roots.items()
        ]
        stems = tuple(key.rpartition("-")[0] for key in record.dependencies)
        for module in record.build_modules:
            name, _, version = module.partition("/")
            if module not in loaded and not f"{package_key(name)}-{version}".startswith(stems):
                needs.append(
                    IngredientDependency(
                        Ingredient(package_key(name), version), ("link",), place=module
                    )
                )
        return Ingredients(
            Ingredient(record.package, record.version, next(iter(origins), None)),
            extra_sources=tuple(
                Ingredient(f"source-{n}", origin=o) for n, o in enumerate(origins[1:], 2)
            ),
            needs=tuple(needs),
        )

    def _old_facts(self, key: str) -> tuple[str, str, str, str, Path] | None:
        """From either form of the record, since an upgrade may have rewritten it already."""
        with suppress(DamagedRecordError):
            if found := self._old_record(key) or read(self.folder(key) / RECORD, Installation):
                return key, found.package, found.version, found.spec, found.prefix
        return None


def _direct(
    record: OldInstallation, entry: OldEntry | None, ingredients: Ingredients
) -> dict[str, str]:
    modules = {key: module for module, key in entry.needs.items()} if entry else {}
    stems = {f"{each.part.name}-{each.part.version}" for each in ingredients.needs if each.spec}
    named = ((key, key.rpartition("-")[0]) for key in record.dependencies)
    return {modules.get(key, stem): key for key, stem in named if stem in stems}


def _public(origin: Origin) -> Origin:
    url, git = (each and redact(each) for each in (origin.url, origin.git))
    return replace(origin, url=url, git=git, mirrors=())


def _listing(folder: Path, depth: int) -> Iterator[tuple[str, int, int]]:
    with suppress(OSError), os.scandir(folder) as found:
        for each in found:
            if not each.is_dir(follow_symlinks=False):
                status = each.stat(follow_symlinks=False)
                yield each.path, status.st_size, int(status.st_mtime)
            elif depth > 1 and each.name != "__pycache__":
                yield from _listing(Path(each.path), depth - 1)
