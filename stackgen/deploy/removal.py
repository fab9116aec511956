"""Take modules out of a tree. Their installations stay until clean-up."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress

from stackgen.deploy.channels import existing_channel, starting_point, successor
from stackgen.deploy.manifest import Change, Entry
from stackgen.deploy.selection import label, select
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.model import TOOLS, Tool
from stackgen.records import Records
from stackgen.support.files import remove_dir


def remove_modules(
    tree: Tree,
    names: Iterable[str],
    tool: Tool | None = None,
    *,
    dry_run: bool = False,
    partitions: Iterable[str] = (),
    message: str = "",
) -> list[Entry]:
    """Unpublish the modules that `names` mean. Their installations stay, for running jobs."""
    with tree.in_use(), tree.locked(), ExitStack() as held:
        manifests = {
            (view, each): starting_point(view, each)
            for view in tree.views(partitions)
            for each in ([tool] if tool else TOOLS)
        }
        leaving = select([e for each in manifests.values() for e in each.entries.values()], names)
        gone: dict[tuple[Tree, Tool], list[str]] = {}
        for entry in leaving:
            gone.setdefault((tree.of(entry), entry.tool), []).append(entry.module)
        staying = {
            place: {m: e for m, e in manifests[place].entries.items() if m not in modules}
            for place, modules in gone.items()
        }
        if problems := [
            problem
            for entry in leaving
            for problem in _still_needed(entry, [*staying[tree.of(entry), entry.tool].values()])
        ]:
            raise InputError(*problems)
        if dry_run:
            return leaving
        change, drafts = Change(action="remove", message=message), {}
        for (view, each), modules in gone.items():
            old = manifests[view, each]
            new = old.with_entries(staying[view, each], old.defaults)
            new, files = successor(view, each, new, modules)
            drafts[view, each] = held.enter_context(view.draft(each, new, files, change))
        for (view, each), draft in drafts.items():
            view.switch(each, draft)
    if not tree.channel:
        forget_results(leaving)
    return leaving


def remove_channel(tree: Tree, channel: str, *, dry_run: bool = False) -> None:
    """End a channel, with its history. Those who ask for it get the live modules from now on."""
    with tree.in_use(), tree.locked():
        existing_channel(tree, channel)
        # The links go first, so that none is ever left dangling.
        for top in () if dry_run else (tree.root, tree.root / "generations"):
            remove_dir(top / "channels" / channel)


def forget_results(entries: Iterable[Entry]) -> None:
    """Keep the catalogue from showing what was deployed under these modules' names."""
    # An admin with no home folder has no records either.
    with suppress(InputError):
        for entry in entries:
            where = {"partition": entry.partition} if entry.partition else {}
            Records().forget("deploy", entry.package, tool=entry.tool, module=entry.module, **where)


def _still_needed(entry: Entry, staying: Sequence[Entry]) -> Iterator[Problem]:
    if users := [each.module for each in staying if each.needs.get(entry.module) == entry.key]:
        message = f"{label(entry)} is needed by {', '.join(users)}; nothing was removed"
        yield Problem(message, remedy="name them too, to remove them together")
