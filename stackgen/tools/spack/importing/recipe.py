"""Turns a Spack package into a recipe. What does not fit stays Python, in the `spack:` section."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.fields import FORMAT
from stackgen.model.gpu import ARCH_VARIANT, Platform
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.model.versions import Version, VersionRange
from stackgen.systems import SYSTEMS
from stackgen.tools.importing.drafts import (
    NO_HOMEPAGE,
    ImportDraft,
    is_inside,
    line_of,
    prose,
    read_if_fits,
    validated,
)
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.names import NameTable
from stackgen.tools.importing.report import FOR_OTHER_MACHINES, FileReport, ImportNote
from stackgen.tools.importing.versioning import when, without_empty
from stackgen.tools.spack.importing import verbatim_code as carrying
from stackgen.tools.spack.importing.choices import VariantChoices
from stackgen.tools.spack.importing.conventions import (
    conventional_entries,
    easybuild_name,
    sanity_of,
)
from stackgen.tools.spack.importing.default_build import DefaultBuild
from stackgen.tools.spack.importing.directives import Directive, directives_in
from stackgen.tools.spack.importing.entries import APPEND, Entries, entries_of, implied_entries
from stackgen.tools.spack.importing.gpus import attempts, entries_for_all, gpu_entries, platforms_of
from stackgen.tools.spack.importing.in_step import loops_in_step
from stackgen.tools.spack.importing.members import (
    defined_names,
    entries_of_member,
    is_used_elsewhere,
    member_name,
)
from stackgen.tools.spack.importing.methods import MethodTranslator
from stackgen.tools.spack.importing.obstacles import (
    class_obstacles,
    directive_obstacle,
    member_obstacle,
    only_spack,
)
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.releases import ImportedVersions, releases_of, version_to_build
from stackgen.tools.spack.importing.repository import SourceRepository

_OF_BASE = {each.spack_base: name for name, each in SYSTEMS.items() if not each.rules.is_native}
_KEEP_THEIR_METHODS = ("autotools", "cmake", "meson", "python")
"""The systems for which stackgen writes no method that would undo those that are carried."""
_URL_MEMBERS = ("url", "urls", "url_for_version", "url_version")
_OWN_CHECKS = ("sanity_check_is_file", "sanity_check_is_dir")
_ORDER = list(Recipe.model_fields)


@dataclass(frozen=True)
class ConversionRequest:
    """What the import wants of one package's recipe."""

    name: str
    names: NameTable
    clash: str = ""
    """A reason to keep it from EasyBuild."""
    is_imported: bool = False
    """Whether other packages import its module."""
    versions: tuple[VersionRange, ...] = ()
    """What the version of its build must fit."""
    hip: Version | None = None
    """The release of HIP that the build is rebased onto."""


@dataclass(frozen=True, eq=False)
class _MemberGroup:
    """Members of the class that are translated together; none for what stackgen adds."""

    statements: tuple[ast.stmt, ...] = ()


_PORTED = _MemberGroup()
"""What the methods do in the default build."""
_CONVENTIONS, _SUITE, _GPUS = _MemberGroup(), _MemberGroup(), _MemberGroup()

Piece = Directive | ast.stmt | _MemberGroup


def draft_of(file: PackageFile, wish: ConversionRequest) -> ImportDraft | None:
    """The recipe for a package; None if it has no version that is wished for."""
    releases, platforms = releases_of(file), platforms_of(file)
    if wish.hip and "rocm" in platforms and not wish.versions:
        # AMD releases its libraries in step with HIP.
        in_step = replace(wish, versions=(VersionRange.exactly(wish.hip),))
        wish = in_step if version_to_build(releases, in_step.versions) else wish
    if not (version := version_to_build(releases, wish.versions)):
        return None
    refused: dict[frozenset[Platform], ImportDraft] = {}
    for opened in attempts(platforms):
        draft = _Conversion(file, wish, releases, version, opened).draft()
        if draft.reports[0].portable:
            break
        refused[opened] = draft
    else:
        return draft
    notes = tuple(
        replace(note, reason=f"+{platform}: {note.reason}")
        for platform in platforms
        if platform not in opened
        for note in refused[min((x for x in refused if platform in x), key=len)].reports[0].reasons
    )
    only = draft.document.get("easybuild", {}).get("when", "").split()
    notes += tuple(
        ImportNote(
            0, f"+{platform}: the recipe has what the package's methods do only for ~{platform}"
        )
        for platform in ARCH_VARIANT
        if f"~{platform}" in only and platform not in platforms
    )
    return replace(draft, reports=[replace(draft.reports[0], gpu_obstacles=notes)])


class _Conversion:
    """Every directive and member starts in the recipe, and is carried if the recipe refuses it.

    If methods are then all that stands against EasyBuild, Spack keeps them as they are, and the
    recipe's own keys say what they do in the default build.
    """

    def __init__(
        self,
        file: PackageFile,
        wish: ConversionRequest,
        releases: ImportedVersions,
        version: Version,
        opened: frozenset[Platform],
    ) -> None:
        """EasyBuild is to make the builds for the `opened` platforms too."""
        self.file, self.wish, self.releases, self.version = file, wish, releases, version
        self.choices, self.platforms = VariantChoices(file, opened), platforms_of(file)
        own = None if wish.clash else easybuild_name(file, wish.names)
        alike = own and package_key(own) == wish.name
        self.name = own if own and alike else wish.name
        self.easybuild_name = None if alike else own
        systems = [_OF_BASE[base] for base in file.bases if base in _OF_BASE]
        is_known = len(systems) == 1 and not file.called("build_system") and releases.is_whole
        is_known &= bool(releases.source)
        is_known &= "Package" not in file.bases or bool(file.methods("install"))
        self.base_system = systems[0] if is_known and not file.extends_a_package else "native"
        self.system_name = self.base_system
        self.modelled: dict[Piece, Entries] = {}
        self.carried: dict[Directive | ast.stmt, str] = dict(file.unknown.items())
        self.implied: dict[Directive | ast.stmt, _MemberGroup] = {}
        self.looped: dict[Piece, list[Directive]] = {}
        """For the first directive of a loop that is one entry, all of them."""
        self.parts: list[_MemberGroup] = []
        self.is_ported = False
        self.files: dict[str, bytes] = {}
        self.left_behind = [file.note(each.lineno, FOR_OTHER_MACHINES) for each in file.per_machine]
        self.left_behind += [
            file.note(each.lineno, "a recipe cannot hold the keywords of a class")
            for each in file.node.keywords
        ]
        self.repository = SourceRepository(file)
        self.repository.anchor_imports()
        self.left_behind += self.repository.missing_modules()

    def draft(self) -> ImportDraft:
        self._model_directives()
        self._model_loops()
        self._model_gpus()
        self._model_members()
        self._model_methods()
        draft = self._settled(None)
        build = DefaultBuild(self.choices, self.version, draft.package.recipe.variants)
        if not self._untranslated():
            return draft
        if notes := tuple(sorted(set(self._obstacles(build)))):
            # What the methods make of GPUs is known only once they are ported.
            return _with_obstacles(draft, notes) if self.platforms else draft
        statements = [each for part in self._untranslated() for each in part.statements]
        try:
            self._port(build)
            return self._settled(build)
        except UnknownError as error:
            return _with_obstacles(draft, (only_spack(self.file, statements, str(error)),))

    def _settled(self, ported: DefaultBuild | None) -> ImportDraft:
        file = self.file
        while True:
            untranslated = [] if self.is_ported else self._untranslated()
            if untranslated and self.system_name not in _KEEP_THEIR_METHODS:
                self._go_native()
            document, owners = self._neutral()
            build = ported or DefaultBuild(self.choices, self.version, document.get("variants", ()))
            reasons = ((p.statements, self.carried[p.statements[0]]) for p in untranslated)
            notes = [only_spack(file, members, reason) for members, reason in reasons if reason]
            obstacles = sorted({*self._obstacles(build), *notes})
            if not obstacles and "sanity" not in document:
                software = self.wish.names.in_easybuild(file.name) or ""
                sanity = sanity_of(document, software, self.version)
                document = _ordered(document | without_empty({"sanity": sanity}))
            document = _ordered(document | without_empty({"tolerate": self._tolerance(document)}))
            document |= self._sections(document, obstacles, build)
            try:
                recipe = validated(Recipe, document)
            except InputError as error:
                self._carry_refused(error, owners)
            else:
                break
        both = (tuple(sorted(set(self.left_behind))), tuple(obstacles))
        used = file.evaluator.environment.used
        report = FileReport(file.path, "spack", recipe.key, None, *both, used)
        is_usual = recipe.is_release(self.version) and not self.wish.versions
        entry = recipe.key if is_usual else f"{recipe.key}@={self.version}"
        builds = [entry] if file.called("version") else []
        package = Package(recipe, dict(self.files), recipe.key)
        return ImportDraft(document, package, builds, [report], self.repository.settings)

    def _untranslated(self) -> list[_MemberGroup]:
        return [part for part in self.parts if part not in self.modelled]

    def _go_native(self) -> None:
        self.system_name = "native"
        for part in (*self.parts, _CONVENTIONS, _SUITE):
            if part in self.modelled:
                self._carry(part, "")

    def _carry(self, piece: Piece, reason: str) -> None:
        self.modelled.pop(piece, None)
        own = (
            piece.statements if isinstance(piece, _MemberGroup) else self.looped.get(piece, [piece])
        )
        for each in own:
            self.modelled.pop(each, None)
            self.carried[each] = reason

    def _model_directives(self) -> None:
        file = self.file
        singles = ("variant", "resource", "license")
        counts = Counter(_identity(each) for each in file.directives if each.name in singles)
        for directive in file.directives:
            if directive.name == "version" or not self._has_its_file(directive):
                continue
            try:
                if counts[_identity(directive)] > 1:
                    raise UnknownError(f"a recipe has one {directive.name} of a name")
                with file.evaluator.guard():
                    self.modelled[directive] = entries_of(directive)
            except UnknownError as error:
                self.carried[directive] = str(error)
                with suppress(UnknownError), file.evaluator.guard():
                    if entries := implied_entries(directive):
                        self.implied[directive] = part = _MemberGroup()
                        self.modelled[part] = entries
        self.carried |= dict.fromkeys(self.releases.as_code, "an argument is a function")

    def _model_loops(self) -> None:
        directives = [each for each in self.modelled if isinstance(each, Directive)]
        on_any_hip = bool(self.wish.hip) and "rocm" in self.platforms
        for members, entries in loops_in_step(directives, self.choices.versions, on_any_hip):
            for each in members:
                self.modelled[each] = entries if each is members[0] else []
            self.looped[members[0]] = members

    def _model_gpus(self) -> None:
        self.modelled[_GPUS] = gpu_entries(self.file, self.platforms)
        for statement, directives in self.file.per_architecture.items():
            try:
                with self.file.evaluator.guard():
                    entries = entries_for_all(statement, directives, self.platforms)
            except UnknownError as error:
                self.carried[statement] = str(error)
            else:
                stated = [entry for own in self.modelled.values() for entry in own]
                self.implied[statement] = part = _MemberGroup()
                self.modelled[part] = [entry for entry in entries if entry not in stated]

    def _has_its_file(self, directive: Directive) -> bool:
        name = directive.first
        if directive.name != "patch" or not isinstance(name, str) or "://" in name:
            return True
        inside = is_inside(name.removeprefix("./"))
        if inside and (content := read_if_fits(self.file.path.parent / name)) is not None:
            self.files[name.removeprefix("./")] = content
            return True
        reason = f"the patch {name} is not in the package's folder"
        self.left_behind.append(self.file.note(directive.line, reason))
        return False

    def _model_members(self) -> None:
        for statement in self.file.node.body:
            name = member_name(self.file, statement)
            if statement in self.carried or not name:
                continue
            try:
                is_an_address = name in _URL_MEMBERS and not self.releases.keeps_own_urls
                self.modelled[statement] = (
                    [] if is_an_address else entries_of_member(self.file, name)
                )
            except UnknownError as error:
                self.carried[statement] = str(error)

    def _model_methods(self) -> None:
        file = self.file
        methods = MethodTranslator(file, self.system_name, self.choices, None)
        for names, translate in methods.parts():
            statements = [
                each for each in file.node.body if names.intersection(defined_names(each))
            ]
            self.parts.append(part := _MemberGroup(tuple(statements)))
            try:
                if is_used_elsewhere(file, statements, self.wish.is_imported):
                    raise UnknownError("other code uses it")
                self.modelled[part] = translate()
            except UnknownError as error:
                self._carry(part, str(error) or "a recipe cannot say what it does")
                continue
            for statement in statements:
                self.carried.pop(statement, None)
        self._add_conventions(methods)

    def _add_conventions(self, methods: MethodTranslator) -> None:
        """Add what Spack has no use for, or has from code that stays."""
        description = ast.get_docstring(self.file.node) or ""
        self.modelled.pop(_SUITE, None)
        with suppress(UnknownError):
            self.modelled[_SUITE] = methods.test_suite()
        if self.system_name != "native":
            self.modelled[_CONVENTIONS] = conventional_entries(
                self.file, description, self.wish.names
            )

    def _port(self, build: DefaultBuild) -> None:
        """Give Spack all its methods, and the recipe what they do in the default build."""
        # A site has one toolkit, which decides the version that it can build.
        for build.any_version in (True, False) if self.choices.gpus else (False,):
            methods = MethodTranslator(self.file, self.base_system, self.choices, build)
            try:
                entries = [entry for _, translate in methods.parts() for entry in translate()]
                break
            except UnknownError:
                if not build.any_version:
                    raise
        for part in self.parts:
            self._carry(part, "")
        self.system_name, self.is_ported = methods.system, True
        entries += ((("gpus", each, "takes"), "one") for each in sorted(self.choices.take_one))
        if code := self.choices.gpus.get("rocm"):
            # Spack's HIP tells hipcc in this way.
            targets = when("{amdgpu_target|*|,}", code.when, "value")
            entries.insert(0, (("build", "env", "HCC_AMDGPU_TARGET"), targets))
        self.modelled[_PORTED] = entries
        self._add_conventions(methods)

    def _carry_refused(self, error: InputError, owners: dict[FieldPath, Piece]) -> None:
        refused = {
            owners[problem.path[:length]]: self._reason(problem)
            for problem in error.problems
            for length in range(1, len(problem.path) + 1)
            if problem.path[:length] in owners
        }
        if not refused:
            raise InputError(
                Problem(f"it makes no valid recipe: {error.problems[0]}", str(self.file.path))
            )
        if _PORTED in refused:
            raise UnknownError(refused[_PORTED])
        for piece, reason in refused.items():
            self._carry(piece, reason)

    def _reason(self, problem: Problem) -> str:
        """The recipe lacks a variant that stays Python, but the package does not."""
        name = problem.culprit
        if problem.message == f'no variant named "{name}"' and name in self.choices.variants:
            return f'it depends on the variant "{name}", which a recipe cannot hold'
        return problem.message

    def _neutral(self) -> tuple[dict[str, Any], dict[FieldPath, Piece]]:
        """The recipe without the tools' sections, and the piece that each place comes from."""
        # Patches apply in order, so they are all in one place.
        if any(_is_patch(piece) for piece in self.carried):
            for piece in list(filter(_is_patch, self.modelled)):
                self._carry(piece, "it is applied in order with a patch that only Spack can use")
        file = self.file
        document: dict[str, Any] = {
            "format": FORMAT,
            "name": self.name,
            "description": prose(ast.get_docstring(file.node) or "") or file.name,
            "homepage": NO_HOMEPAGE,
            "languages": [],
            **without_empty({"source": dict(self.releases.source)}),
            "versions": self.releases.versions,
            "build": {"system": self.system_name},
        }
        match file.called("license"):
            case [Directive(args=(str(licence),), conditions=())] if line_of(licence):
                document["license"] = line_of(licence)
        owners: dict[FieldPath, Piece] = {}
        for piece, entries in self.modelled.items():
            for (*parents, last), value in entries:
                place: Any = document
                for key, following in zip(parents, (*parents[1:], last), strict=False):
                    place = place.setdefault(key, [] if following == APPEND else {})
                if last == APPEND:
                    last = len(place)
                    place.append(None)
                place[last], owners[*parents, last] = copy(value), piece
        document["languages"] = sorted(set(document["languages"]))
        if document["languages"] == (
            ["c", "cxx"] if SYSTEMS[self.system_name].rules.compiles else []
        ):
            del document["languages"]
        return _ordered(document), owners

    def _tolerance(self, document: dict[str, Any]) -> dict[str, list[str]]:
        """Spack has built these versions with fuzz allowed, and without a look at the options."""
        versions, build = list(document["versions"]), document["build"]
        has_patches = any(map(_is_patch, (*self.modelled, *self.carried)))
        has_options = not build.keys().isdisjoint(("options", "arguments", "passes"))
        is_checked = has_options and SYSTEMS[self.system_name].warns_of_options
        return without_empty(
            {"fuzz": has_patches and versions, "unknown_options": is_checked and list(versions)}
        )

    def _obstacles(self, build: DefaultBuild) -> Iterator[ImportNote]:
        """Those other than the methods."""
        file, system = self.file, SYSTEMS[self.base_system]
        if self.wish.clash:
            yield ImportNote(0, self.wish.clash)
        yield from self.releases.obstacles[:1]
        if not self.releases.is_whole:
            return
        yield from class_obstacles(file, system, build)
        if self.choices.gpus and _GPUS not in self.modelled:
            yield file.note(file.node.lineno, "only Spack knows which builds are for GPUs")
        for version, note in self.releases.unfit.items():
            build.leave_out(version)
            yield from [note] if version == self.version else []
        in_parts = {statement for part in self.parts for statement in part.statements}
        for piece, reason in self.carried.items() if not system.rules.is_native else ():
            if self.implied.get(piece) in self.modelled:
                continue
            if isinstance(piece, Directive):
                yield from filter(None, [directive_obstacle(file, piece, reason, system, build)])
            elif isinstance(piece, ast.stmt) and piece not in in_parts:
                yield from filter(None, [member_obstacle(file, piece, reason)])

    def _sections(
        self, document: dict[str, Any], obstacles: list[ImportNote], build: DefaultBuild
    ) -> dict[str, Any]:
        file, system = self.file, SYSTEMS[self.system_name]
        code, attributes = carrying.class_code(file, self.carried, self.wish.is_imported)
        usual = [] if system.rules.is_native else [system.spack_base]
        bases = [] if file.bases == usual else file.bases
        decorators = [ast.unparse(each) for each in file.node.decorator_list]
        used = " ".join((*bases, *decorators, code))
        imports, before, after = carrying.module_code(file, used, self.wish.is_imported)
        files = []
        for name, content in carrying.files_beside(file) if code or before or after else ():
            if content is None:
                self.left_behind.append(
                    ImportNote(0, f"the file {name} cannot be kept with a recipe")
                )
            else:
                self.files[name] = content
                files.append(name)
        patches = document.get("patches", ())
        named = {each.get("file") if isinstance(each, dict) else each for each in patches}
        omit = ["homepage"] if document["homepage"] == NO_HOMEPAGE else []
        if "license" in document and file.called("license")[0] in self.carried:
            omit.append("license")
        omit += ["build"] if self.is_ported else []
        has_checks = "sanity" in document or "imports" in document["build"]
        if has_checks and not any(map(file.attribute, _OWN_CHECKS)):
            omit.append("sanity")
        omit += [] if file.called("version") else ["versions"]
        spack = {
            "name": package_key(self.name) != file.name and file.name,
            "bases": bases,
            "decorators": decorators,
            "imports": imports,
            "omit": [*omit, "url"] if self.releases.keeps_own_urls else omit,
            "attributes": attributes,
            "versions": self.releases.arguments,
            "files": sorted({*files, *self.files} - named),
            "before": before,
            "code": code,
            "after": after,
        }
        spack = {"defaults": False, **without_empty(spack)}
        reasons = [*obstacles, *self.left_behind]
        only = "" if reasons else build.condition()
        easybuild = {"skip": line_of(reasons[0].reason)} if reasons else {"when": only}
        easybuild = without_empty({"name": self.easybuild_name, **easybuild})
        return without_empty({"easybuild": easybuild, "spack": spack})


def _with_obstacles(draft: ImportDraft, notes: tuple[ImportNote, ...]) -> ImportDraft:
    return replace(draft, reports=[replace(draft.reports[0], obstacles=notes)])


def _ordered(document: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(document.items(), key=lambda item: _ORDER.index(item[0])))


def _identity(directive: Directive) -> tuple[str, str]:
    name = directive.keywords.get("name") if directive.name == "resource" else directive.first
    return directive.name, name if isinstance(name, str) and directive.name != "license" else ""


def _is_patch(piece: Piece) -> bool:
    if isinstance(piece, Directive):
        return piece.name == "patch"
    return not isinstance(piece, ast.FunctionDef | _MemberGroup) and "patch" in directives_in(piece)
