"""What EasyBuild's maintainers would call a Spack package, how they would class it, and what they
would import to check it. Where their collection has the software, it is asked."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from posixpath import basename, join
from typing import Any

from stackgen.errors import InputError, UnavailableError
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing.lookup import public_files
from stackgen.tools.easybuild.importing.reading import read_easyconfig
from stackgen.tools.importing.names import NameTable, collections
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.reading import PackageFile

_PREFIXES = ("py-", "r-", "perl-")
_CLASSES = {
    "bio": r"genom|genetic|bioinformatic|phylogen|protein|\b[DR]NA\b|sequencing|neuroimag",
    "chem": r"chemi(cal|stry)|molecular dynamics|density.functional|electronic.structure",
    "astro": r"astronom|astrophys|cosmolog",
    "geo": r"geospatial|geograph|climate|seismic|meteorolog|\bocean",
    "phys": r"physics",
    "ai": r"(deep|machine) learning|neural network",
    "perf": r"profil(er|ing)\b|benchmark",
    "math": r"linear algebra|solver|numerical|statistic|regression",
    "vis": r"visuali[sz]|plotting|graphic|\bX11\b|X Window",
}
_FOLDERS = {"python": "{python.site_packages}", "perl": "lib", "r": "rlib"}
_CHANGE_THE_FILES = {
    *("configopts", "buildopts", "installopts", "preinstallopts", "postinstallcmds", "patches"),
    *("dependencies", "components", "exts_list", "files_to_copy", "install_cmd"),
}
_MOST_FILES = 5
_MODULE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")


def easybuild_name(file: PackageFile, names: NameTable) -> str | None:
    """The table's name; else a language's package has its own, if nothing else is called so."""
    if paired := names.in_easybuild(file.name):
        return paired
    prefix = next((each for each in _PREFIXES if file.name.startswith(each)), "")
    bare = file.name.removeprefix(prefix)
    rivals = {start + bare for start in ("", *_PREFIXES)} - {file.name}
    if not prefix or not rivals.isdisjoint(collections().spack) or bare in names.keys_in_easybuild:
        return None
    cpan = re.search(r"/([\w-]+?)-v?\d[^/]*$", file.text("url"))
    spellings = [file.text("pypi").partition("/")[0], file.text("cran"), file.text("bioc")]
    spellings.append(cpan[1] if cpan else "")
    own = next((each for each in spellings if package_key(each) == bare), bare)
    return None if _easyconfig_text(own) or not own[:1].isalnum() else own


def conventional_entries(file: PackageFile, description: str, names: NameTable) -> Entries:
    paired = names.in_easybuild(file.name)
    stated = re.search(r"^moduleclass = '(\w+)'", _easyconfig_text(paired or ""), re.MULTILINE)
    by_field = (name for name, words in _CLASSES.items() if re.search(words, description, re.I))
    is_a_library = re.search(r"\blibrar(y|ies)\b", description, re.I) or file.name.startswith("lib")
    usual = "bio" if file.text("bioc") else next(by_field, "lib" if is_a_library else "tools")
    category = stated[1] if stated else usual
    entries: Entries = [] if category == "lib" else [(("module", "class"), category)]
    if "PythonPackage" in file.bases:
        entries += [(("build", "imports", APPEND), each) for each in _imports(file, paired)]
    return entries


def sanity_of(document: Mapping[str, Any], software: str, version: Version) -> dict[str, list[Any]]:
    """Paths that a build of `version` is sure to have. `software` is its name in EasyBuild."""
    build = document["build"]
    if folder := _FOLDERS.get(build["system"]):
        return {"dirs": [folder]}
    copies = [each for each in build.get("copy", ()) if "when" not in each and "paths" in each]
    names = ((each.get("to", ""), each.get("as") or basename(each["paths"])) for each in copies)
    files = [join(folder, name) for folder, name in names if re.fullmatch(r"[\w.+-]+", name)]
    if not files and build.keys() == {"system"} and "variants" not in document:
        checked = _checked_files(software, str(version))[:_MOST_FILES]
        condition = f"@={version}" if len(document["versions"]) > 1 else ""
        return {"files": [when(each, condition, "path") for each in checked]} if checked else {}
    return {"files": files[:_MOST_FILES]} if files else {}


def _checked_files(software: str, version: str) -> list[str]:
    """The programs and headers that EasyBuild checks after the plainest build of this version."""
    with suppress(UnavailableError, InputError):
        for file in public_files(software):
            if re.match(rf"{re.escape(f'{software}-{version}')}(-|\.eb)", file.name):
                config = read_easyconfig(file, {})
                if config.parameters.keys() & _CHANGE_THE_FILES or not config.get("easyblock"):
                    continue
                match config.get("sanity_check_paths"):
                    case {"files": list(files)}:
                        paths = (each for each in files if isinstance(each, str))
                        return [p for p in paths if re.fullmatch(r"(bin|include)/[\w./+-]+", p)]
    return []


def _imports(file: PackageFile, paired: str | None) -> list[str]:
    """A wrong name would fail a good build, so none is guessed."""
    own = file.attribute("import_modules")
    if isinstance(own, list | tuple):
        known = [each for each in own if isinstance(each, str) and "." not in each][:1]
    else:
        found = collections()
        places = [(paired, paired)] if paired else []
        places += [
            (each, found.members[each][file.name]) for each in found.holders.get(file.name, ())
        ]
        checked = (_checked_imports(software).get(package_key(name)) for software, name in places)
        known = [next((each for each in checked if each is not None), "")]
    return [each for each in known if _MODULE.fullmatch(each)]


def _easyconfig_text(software: str) -> str:
    with suppress(UnavailableError):
        for file in public_files(software)[-1:]:
            return file.read_text(encoding="utf-8")
    return ""


@lru_cache(maxsize=1024)
def _checked_imports(software: str) -> dict[str, str]:
    """What an easyconfig imports to check each of its Python packages; empty for nothing."""

    def checked(name: str, options: Any) -> str:
        stated = options.get("modulename") if isinstance(options, dict) else None
        return name.lower().replace("-", "_") if stated is None else str(stated or "")

    if not re.search(r"PythonPackage|PythonBundle|name = 'Python'", _easyconfig_text(software)):
        return {}
    try:
        config = read_easyconfig(public_files(software)[-1], {})
    except InputError:
        return {}
    if config.get("easyblock") == "PythonPackage":
        return {package_key(software): checked(software, config.get("options"))}
    listed = [each for each in config.get("exts_list") or () if isinstance(each, tuple)]
    return {package_key(str(each[0])): checked(str(each[0]), each[-1]) for each in listed}
