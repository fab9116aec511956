"""Turns a Spack package into a recipe. What does not fit stays Python, in the `spack:` section."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.fields import FORMAT
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import package_key
from stackgen.support.yaml_text import python_value
from stackgen.systems import SYSTEMS
from stackgen.tools.importing.drafts import (
    NO_HOMEPAGE,
    Draft,
    is_inside,
    line_of,
    prose,
    read_file,
    validated,
)
from stackgen.tools.importing.evaluator import UnknownError, changed_names
from stackgen.tools.importing.report import FileReport, Note
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing import verbatim_code as carrying
from stackgen.tools.spack.importing.directives import Directive, directives_in
from stackgen.tools.spack.importing.entries import APPEND, Entries, entries_of
from stackgen.tools.spack.importing.members import entries_of_member
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.releases import releases_of
from stackgen.tools.spack.importing.repository import Repository

_OF_BASE = {each.spack_base: name for name, each in SYSTEMS.items() if each.imported_from_spack}
_MIRROR_BASES = ("GNUMirrorPackage", "SourceforgePackage", "SourcewarePackage", "XorgPackage")
_URL_MEMBERS = ("url", "urls", "url_for_version", "url_version")
_ORDER = list(Recipe.model_fields)

Piece = Directive | ast.stmt


def draft_of(
    file: PackageFile, name: str, easybuild_name: str | None, clash: str, is_imported: bool
) -> Draft:
    """The recipe `name` for a package. `clash` is a reason to keep it from EasyBuild."""
    return _Conversion(file, name, easybuild_name, clash, is_imported).draft()


class _Conversion:
    """Every directive and member starts in the recipe, and is carried if the recipe refuses it."""

    def __init__(
        self,
        file: PackageFile,
        name: str,
        easybuild_name: str | None,
        clash: str,
        is_imported: bool,
    ) -> None:
        self.file, self.clash, self.is_imported = file, clash, is_imported
        alike = easybuild_name and package_key(easybuild_name) == name
        self.name = easybuild_name if easybuild_name and alike else name
        self.easybuild_name = None if alike or clash else easybuild_name
        self.releases = releases_of(file)
        systems = [_OF_BASE[base] for base in file.bases if base in _OF_BASE]
        one_system = len(systems) == 1 and not file.called("build_system")
        self.system_name = systems[0] if one_system and self.releases.is_whole else "native"
        self.system = SYSTEMS[self.system_name]
        self.modelled: dict[Piece, Entries] = {}
        self.carried: dict[Piece, str] = dict(file.unknown.items())
        self.files: dict[str, bytes] = {}
        self.left_behind = [
            file.note(each.lineno, "what it says for other machines or environments")
            for each in file.per_machine
        ]
        self.left_behind += [
            file.note(each.lineno, "a recipe cannot hold the keywords of a class")
            for each in file.node.keywords
        ]
        self.repository = Repository(file)
        self.repository.anchor_imports()
        self.left_behind += self.repository.missing_modules()

    def draft(self) -> Draft:
        self._model_directives()
        self._model_members()
        while True:
            document, owners = self._neutral()
            obstacles = sorted(set(self._obstacles()))
            document |= self._sections(document, obstacles)
            try:
                recipe = validated(Recipe, document)
            except InputError as error:
                self._carry_refused(error, owners)
            else:
                break
        file = self.file
        notes = (tuple(sorted(set(self.left_behind))), tuple(obstacles))
        report = FileReport(
            file.path, "spack", recipe.key, None, *notes, file.evaluator.environment.used
        )
        usable = any(map(recipe.is_release, recipe.versions))
        build = recipe.key if usable else f"{recipe.key}@={max(recipe.versions)}"
        builds = [build] if file.called("version") else []
        package = Package(recipe, self.files, recipe.key)
        return Draft(document, package, builds, [report], self.repository.settings)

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
        self.carried |= dict.fromkeys(self.releases.as_code, "an argument is a function")

    def _has_its_file(self, directive: Directive) -> bool:
        name = directive.first
        if directive.name != "patch" or not isinstance(name, str) or "://" in name:
            return True
        inside = is_inside(name.removeprefix("./"))
        if inside and (content := read_file(self.file.path.parent / name)) is not None:
            self.files[name.removeprefix("./")] = content
            return True
        reason = f"the patch {name} is not in the package's folder"
        self.left_behind.append(self.file.note(directive.line, reason))
        return False

    def _model_members(self) -> None:
        variants = self._neutral()[0].get("variants", {})
        for statement in self.file.node.body:
            name = self._member_name(statement)
            if statement in self.carried or not name:
                continue
            try:
                if name in _URL_MEMBERS and not self.releases.keeps_own_urls:
                    self.modelled[statement] = []
                else:
                    self.modelled[statement] = entries_of_member(
                        self.file, statement, name, self.system, variants
                    )
            except UnknownError as error:
                self.carried[statement] = str(error)

    def _member_name(self, statement: ast.stmt) -> str:
        defines = ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign | ast.AugAssign
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return statement.name
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return statement.names[0].name
        if isinstance(statement, ast.Delete) and ast.Subscript not in map(type, statement.targets):
            return ""
        if isinstance(statement, defines):
            return next(iter(changed_names(statement)), "")
        # A block or a call that calls no directive is there to set or change attributes.
        lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        if any(directive.line in lines for directive in self.file.directives):
            return ""
        return next(iter(changed_names(statement)), "")

    def _carry_refused(self, error: InputError, owners: dict[FieldPath, Piece]) -> None:
        refused = {
            owners[problem.path[:length]]: problem.message
            for problem in error.problems
            for length in range(1, len(problem.path) + 1)
            if problem.path[:length] in owners
        }
        if not refused:
            raise InputError(
                Problem(f"it makes no valid recipe: {error.problems[0]}", str(self.file.path))
            )
        for piece, reason in refused.items():
            del self.modelled[piece]
            self.carried[piece] = reason

    def _neutral(self) -> tuple[dict[str, Any], dict[FieldPath, Piece]]:
        """The recipe without the tools' sections, and the piece that each place comes from."""
        # Patches apply in order, so they are all in one place.
        if any(_is_patch(piece) for piece in self.carried):
            for piece in list(filter(_is_patch, self.modelled)):
                del self.modelled[piece]
                self.carried[piece] = "it is applied in order with a patch that only Spack can use"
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
                place[last], owners[*parents, last] = value, piece
        document["languages"] = sorted(set(document["languages"]))
        if document["languages"] == (["c", "cxx"] if self.system.compiles else []):
            del document["languages"]
        return dict(sorted(document.items(), key=lambda item: _ORDER.index(item[0]))), owners

    def _obstacles(self) -> Iterator[Note]:
        file = self.file
        others = [base for base in file.bases if base not in (*_OF_BASE, *_MIRROR_BASES)]
        if self.clash:
            yield Note(0, self.clash)
        if others or (self.system.is_native and self.releases.is_whole):
            bases = " and ".join(others or file.bases)
            yield file.note(file.node.lineno, f"EasyBuild has no equal of {bases}")
        yield from self.releases.obstacles[:1]
        for decorator in file.node.decorator_list:
            yield file.note(decorator.lineno, "only Spack can use the class's decorator")
        for piece, reason in self.carried.items() if not self.system.is_native else ():
            if isinstance(piece, Directive):
                yield from filter(None, [carrying.directive_obstacle(file, piece, reason)])
            else:
                yield from filter(None, [carrying.member_obstacle(file, piece, reason)])
        for statement in file.script.tree.body:
            if isinstance(statement, ast.ClassDef) and statement.name.endswith("Builder"):
                yield file.note(statement.lineno, f"only Spack can use {statement.name}")

    def _sections(self, document: dict[str, Any], obstacles: list[Note]) -> dict[str, Any]:
        file = self.file
        code, attributes = self._class_code()
        usual = [] if self.system.is_native else [self.system.spack_base]
        bases = [] if file.bases == usual else file.bases
        decorators = [ast.unparse(each) for each in file.node.decorator_list]
        used = " ".join((*bases, *decorators, code))
        imports, before, after = carrying.module_code(file, used, self.is_imported)
        files = []
        for name, content in carrying.files_beside(file) if code or before or after else ():
            if content is None:
                self.left_behind.append(Note(0, f"the file {name} cannot be kept with a recipe"))
            else:
                self.files[name] = content
                files.append(name)
        patches = document.get("patches", ())
        named = {each.get("file") if isinstance(each, dict) else each for each in patches}
        omit = ["homepage"] if document["homepage"] == NO_HOMEPAGE else []
        if "license" in document and file.called("license")[0] in self.carried:
            omit.append("license")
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
        easybuild = {"skip": line_of(reasons[0].reason)} if reasons else {}
        easybuild = without_empty({"name": self.easybuild_name, **easybuild})
        return without_empty({"easybuild": easybuild, "spack": spack})

    def _class_code(self) -> tuple[str, dict[str, Any]]:
        """The carried pieces: as code in their own order, and as attributes where they are data."""
        file = self.file
        pieces: dict[Piece, str] = {}
        data: dict[str, Any] = {}
        for piece in self.carried:
            if isinstance(piece, Directive):
                pieces[piece] = piece.code
                continue
            names = changed_names(piece) if not isinstance(piece, ast.FunctionDef) else []
            known = piece not in file.unknown and all(map(file.is_data, names))
            # Attributes come before the code, where one would hide the directive of its name.
            known = known and not any(map(file.called, set(names) - {"maintainers"}))
            if names and known and not isinstance(piece, ast.ClassDef):
                data |= {name: file.attribute(name) for name in names}
            else:
                pieces[piece] = carrying.source_of(file, piece)
        # Carried code may read any other attribute, and the table that a loop ran over is one.
        around = carrying.module_code(file, "", self.is_imported)[1:]
        readers = [code for piece, code in pieces.items() if not isinstance(piece, Directive)]
        words = set(re.findall(r"\w+", "\n".join((*readers, *around))))
        if not self.is_imported:
            data = {name: value for name, value in data.items() if name in words or name[0] != "_"}
        for name in words.intersection(file.scope.maps[0]).difference(data):
            if file.is_data(name) and name not in ("homepage", "git") and not file.called(name):
                data[name] = file.attribute(name)
        ordered = sorted(pieces, key=lambda p: p.line if isinstance(p, Directive) else p.lineno)
        attributes = {name: python_value(data[name]) for name in file.scope.maps[0] if name in data}
        return carrying.joined(pieces[piece] for piece in ordered), attributes


def _identity(directive: Directive) -> tuple[str, str]:
    name = directive.keywords.get("name") if directive.name == "resource" else directive.first
    return directive.name, name if isinstance(name, str) and directive.name != "license" else ""


def _is_patch(piece: Piece) -> bool:
    if isinstance(piece, Directive):
        return piece.name == "patch"
    return not isinstance(piece, ast.FunctionDef) and "patch" in directives_in(piece)
