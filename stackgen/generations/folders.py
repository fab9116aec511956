"""One slot's folder of modules: stackgen's own files, and those that admins have added by hand."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.generations.index import PATH_FILE, index_files, index_links
from stackgen.generations.preamble import LOADED_TEXTS, with_preamble
from stackgen.generations.records import ModuleSet
from stackgen.generations.user_builds import INDEXING
from stackgen.runtimes import HostRuntime, shell
from stackgen.runtimes.command import RuntimeCommand
from stackgen.store.records import DamagedRecordError, JsonFile, read, write
from stackgen.support.files import ensure_dir, flush, remove_dir, replace_file, write_tree

# Both module tools pass over a name that ends in a tilde.
SPIDER_CACHE, OWN_FILES = ".spider~", ".stackgen~"
_FLUSHES_AT_ONCE = 32


class OwnFiles(JsonFile):
    """What stackgen has put into a folder. It is kept there, in case the set's record is lost."""

    files: tuple[str, ...]
    links: dict[str, str]
    keys: tuple[str, ...]
    """Those of the installations that its modules use."""

    @classmethod
    def of(cls, modules: ModuleSet) -> "OwnFiles":
        files = {name for entry in modules.entries.values() for name in entry.files}
        return cls(
            files=tuple(sorted(files | index_files(modules).keys())),
            links=index_links(modules),
            keys=tuple(sorted(modules.keys_in_use)),
        )

    @classmethod
    def kept_in(cls, folder: Path) -> "OwnFiles | None":
        """Nothing where it is gone or damaged."""
        with suppress(DamagedRecordError):
            return read(folder / OWN_FILES, cls)
        return None


@dataclass(frozen=True)
class HandAdded:
    """The files in a folder of modules that are not stackgen's."""

    folder: Path = Path()
    names: tuple[str, ...] = ()
    outranks_defaults: bool = False
    """Whether a `default` among them stays, where the site names another."""

    @classmethod
    def among(cls, folder: Path, own: OwnFiles) -> "HandAdded":
        known = {*own.files, OWN_FILES}
        names = (
            name
            for name in _files_below(folder)
            if name not in known and _target(folder / name) != own.links.get(name, "")
        )
        try:
            return cls(folder, tuple(sorted(names)))
        except PermissionError as error:
            message = "cannot be read, so it cannot be carried into the next generation"
            remedy = "let every admin read it, or have its owner run this"
            raise InputError(Problem(message, str(error.filename), remedy=remedy)) from None

    def contents(self) -> dict[str, object]:
        """What a copy must have in common with them."""
        paths = {name: self.folder / name for name in self.names}
        return {n: _target(p) or (p.stat().st_mode, p.read_bytes()) for n, p in paths.items()}

    def copy_to(self, target: Path) -> None:
        """What was closed to others stays so."""
        for name in self.names:
            for part in (*reversed(Path(name).parents[:-1]), Path(name)):
                source, copy = self.folder / part, target / part
                status = source.lstat()
                if stat.S_ISDIR(status.st_mode):
                    copy.mkdir(exist_ok=True)
                else:
                    shutil.copyfile(source, copy, follow_symlinks=False)
                if not (stat.S_ISLNK(status.st_mode) or status.st_mode & stat.S_IROTH):
                    os.chown(copy, -1, status.st_gid)
                    copy.chmod(stat.S_IMODE(status.st_mode))


def write_folder(
    folder: Path,
    modules: ModuleSet,
    texts: Mapping[str, bytes],
    added: HandAdded,
    root: Path,
    *,
    keep_copies: bool = True,
) -> None:
    """Write the module files `texts` for the tree `root`, with their index and what was `added`."""
    files, links = index_files(modules), index_links(modules)
    links = {n: to for n, to in links.items() if not (added.outranks_defaults and n in added.names)}
    for name, text in texts.items():
        copy, files[name] = with_preamble(name, text, root)
        if keep_copies and not (file := root / LOADED_TEXTS / copy).exists():
            replace_file(file, files[name])
    # One module cannot be there in both languages.
    taken = {name.removesuffix(".lua") for name in (*files, *links)}
    if clashes := [name for name in added.names if name.removesuffix(".lua") in taken]:
        message = "was added by hand, and stackgen needs that name; nothing was published"
        remedy = "move it away, and run this again"
        raise InputError(*(Problem(message, f"{added.folder}/{n}", remedy=remedy) for n in clashes))
    write_tree(ensure_dir(folder), files)
    for name, target in links.items():
        ensure_dir((folder / name).parent)
        (folder / name).symlink_to(target)
    added.copy_to(folder)
    paths = [path for path in folder.rglob("*") if not path.is_symlink()]
    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
        list(pool.map(flush, [*paths, folder]))
    write(folder / OWN_FILES, OwnFiles.of(modules).model_copy(update={"links": links}), indent=None)


def read_texts(folder: Path, modules: ModuleSet) -> dict[str, bytes]:
    """The module files of a set, as far as `folder` still has them."""
    names = {name for entry in modules.entries.values() for name in entry.files}
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def module_root(modules: Path) -> Path:
    """The folder to `module use`: `modules` itself, or the top of its hierarchy."""
    file = modules / PATH_FILE
    return modules / file.read_text(encoding="utf-8").splitlines()[0] if file.exists() else modules


def write_spider_cache(draft: Path, link: Path) -> None:
    """Put Lmod's cache into a folder that users will reach through `link`.

    The two are then switched together. Without a cache, Lmod reads the modules themselves.
    """
    cache, root = draft / SPIDER_CACHE, shlex.quote(str(module_root(draft)))
    table = ensure_dir(cache) / "spiderT.lua"
    line = f'{INDEXING}=1 "${{LMOD_DIR:?}}/spider" -o spiderT {root} > {shlex.quote(str(table))}'
    # It only reads files, so it needs no namespace of its own.
    if HostRuntime().capture(RuntimeCommand(shell.script(line), network=True))[0]:
        remove_dir(cache)
        return
    # Lmod looks a cache up by the literal path.
    replace_file(table, table.read_bytes().replace(bytes(draft), bytes(link)), durable=True)
    folder = link / SPIDER_CACHE
    settings = f'scDescriptT = {{{{dir = "{folder}", timestamp = "{folder}/spiderT.lua"}}}}\n'
    replace_file(cache / "lmodrc.lua", settings, durable=True)


def _files_below(folder: Path) -> Iterator[str]:
    pending = [""] if folder.exists() else []
    while pending:
        within = pending.pop()
        with os.scandir(folder / within) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield within + entry.name
                elif within or entry.name != SPIDER_CACHE:
                    pending.append(f"{within}{entry.name}/")


def _target(path: Path) -> str | None:
    return os.readlink(path) if path.is_symlink() else None
