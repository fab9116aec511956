"""What a deploy would do with a whole site. Planning writes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.caching.inputs import unrecorded
from stackgen.deploy.channels import starting_point
from stackgen.deploy.defaults import check_defaults
from stackgen.deploy.modulefiles import check_module_tool
from stackgen.deploy.ownership import check_owner
from stackgen.deploy.plan import DeployPlan, PlannedBuild, compare, why_not_here
from stackgen.deploy.snapshot import Snapshot
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.generations.records import BuildEnvironment, GenerationChange, PublishedModule, Slot
from stackgen.install.finder import InstallationFinder, ReusePolicy
from stackgen.install.installer import Installer
from stackgen.install.left_out import LeftOut, left_out
from stackgen.loading import Project, locate
from stackgen.model import Build, Site, Stack, Tool, with_dependencies
from stackgen.model.build import licence_group
from stackgen.paths import shipped
from stackgen.render.stack import older_targets, require_tool
from stackgen.resolve.matrix import Matrix, PartlyResolvedError
from stackgen.runtimes import Runtime, open_runtime
from stackgen.store.licences import group_id
from stackgen.support.processes import ask
from stackgen.tools import DEFAULT_TOOL, backend
from stackgen.tools.refusals import refusals


@dataclass(frozen=True, kw_only=True)
class DeployOptions:
    """The flags of `stackgen deploy`."""

    tools: Sequence[Tool] = ()
    """By default, the site's."""
    partitions: Sequence[str] = ()
    runtime: str | None = None
    cores: int | None = None
    timeout: float | None = None
    run_tests: bool = False
    require_gpu: bool = False
    deep: bool = False
    take_over: bool = False
    rebuild: bool = False
    """Whether the named packages, or with no names all that are stale, are built again."""
    accept: bool = False
    """Whether the named packages, or with no names all, are recorded as fine though stale."""
    partly: bool = False
    """Whether the other builds are planned where some cannot be resolved."""
    only_adopted: bool = False
    """Whether all that would have to be built is left alone."""
    message: str = ""


@dataclass(frozen=True)
class Deployment:
    """All that one command would publish, in one step."""

    project: Project
    tree: Tree
    plans: tuple[DeployPlan, ...]
    change: GenerationChange
    """What the history will say."""
    planned: datetime
    options: DeployOptions = DeployOptions()
    names: tuple[str, ...] = ()
    """The packages that were asked for."""
    left_out: tuple[LeftOut, ...] = ()
    notices: tuple[str, ...] = ()
    unresolved: InputError | None = None
    """Why some builds are in no plan. Such a deployment can only be shown."""

    @property
    def items(self) -> list[PlannedBuild]:
        return [item for plan in self.plans for item in plan.items]

    def accepts(self, build: Build) -> bool:
        """Whether a stale installation of the build is to be recorded as fine."""
        return self.options.accept and (build.name in self.names or not self.names)

    def obstacle(self, plan: DeployPlan) -> str:
        """Why this machine cannot carry a plan out; nothing if it can."""
        return why_not_here(self.project.site, plan.slot.partition, plan.place)


def plan_deploy(
    project: Project, tree: Tree, names: Iterable[str] = (), options: DeployOptions | None = None
) -> Deployment:
    """Plan the site's builds, or those of `names`, and the rebuilds that their changes force."""
    planned, options, site = datetime.now(UTC), options or DeployOptions(), project.site
    if options.rebuild and options.accept:
        raise InputError("give --rebuild or --accept, not both")
    names = tuple(project.build_names(names))
    unresolved = None
    try:
        matrix = project.matrix(names, partitions=options.partitions)
    except PartlyResolvedError as error:
        if not (options.partly and error.rest.builds):
            raise
        matrix, unresolved, names = (
            error.rest,
            error,
            tuple(n for n in names if error.rest.overview.builds_of(n)),
        )
    if options.only_adopted:
        stacks = {
            name: replace(stack, builds=tuple(each for each in stack.builds if each.adopted))
            for name, stack in matrix.stacks.items()
        }
        matrix = Matrix(matrix.site, stacks)
    tools = options.tools or [site.deploy.tool or DEFAULT_TOOL]
    if len(tools) == 1 and names and not options.only_adopted:
        require_tool(matrix.overview, tools[0], names)
    tree = replace(tree, salvages=options.take_over)
    snapshot = tree.snapshot()
    if site.deploy.defaults and not unresolved:
        # A default needs a build on some partition, not on each.
        builds = project.matrix(names).builds if options.partitions else matrix.builds
        if problems := locate(check_defaults(project, builds, snapshot.entries())):
            raise InputError(*problems)
    planner = _DeployPlanner(project, tree, snapshot, names, options)
    plans = [planner.plan(stack, tool) for stack in matrix.stacks.values() for tool in tools]
    if options.require_gpu:
        # A partition with only CPU code passes beside one that has GPU code.
        is_any = any(plan.has_device_tests for plan in plans)
        plans = [p.requiring_gpu() if p.has_device_tests or not is_any else p for p in plans]
    change, absent = _change_of(project, options.message), tuple(left_out(matrix, tools))
    notices = tuple(dict.fromkeys(_notices(matrix, tools, tree)))
    return Deployment(
        project, tree, tuple(plans), change, planned, options, names, absent, notices, unresolved
    )


def settings_of(site: Site, tool: Tool, options: DeployOptions) -> BuilderSettings:
    return BuilderSettings(
        site_config=site.deploy.tool_config,
        cores=options.cores,
        timeout=options.timeout,
        arguments=backend(tool).identity().site_arguments(site.deploy),
        revision=site.deploy.revision,
        run_tests=options.run_tests or site.deploy.run_tests,
    )


def installer_for(
    stack: Stack,
    tree: Tree,
    tool: Tool,
    runtime: Runtime,
    options: DeployOptions,
    reuse: ReusePolicy,
    system: BuildPlatform,
) -> Installer:
    site, own = stack.site, backend(tool)
    identity = own.identity()(stack, system, settings_of(site, tool, options))
    # What is there is judged by the tree's modes, and what is new gets the site's.
    access = tree.marker.updated(site.deploy.group, site.deploy.umask)
    builder = own.builder()(identity, runtime, replace(tree.store, access=access))
    return Installer(InstallationFinder(identity, tree.store, reuse), builder)


@dataclass(frozen=True)
class _DeployPlanner:
    project: Project
    tree: Tree
    snapshot: Snapshot
    names: tuple[str, ...]
    options: DeployOptions

    def plan(self, stack: Stack, tool: Tool) -> DeployPlan:
        project, options, site, names = self.project, self.options, stack.site, self.names
        if problems := locate(refusals(stack, str(project.site_file or ""), [tool])):
            raise InputError(*problems)
        chosen = options.runtime or _site_runtime(site)
        runtime = open_runtime(chosen, site.container, project.root)
        place = BuildEnvironment(
            runtime=runtime.name,
            image=runtime.image_id,
            container=site.container if runtime.isolated else None,
            project=project.root.absolute(),
            site=project.site_file and project.site_file.absolute(),
        )
        published = starting_point(self.tree, self.snapshot, Slot(stack.partition, tool))
        reuse = ReusePolicy(
            published={module: entry.key for module, entry in published.entries.items()},
            rebuild=names if options.rebuild else (),
            rebuild_stale=options.rebuild and not names,
            deep=options.deep,
        )
        system = BuildPlatform.of(runtime)
        while True:
            installer = installer_for(stack, self.tree, tool, runtime, options, reuse, system)
            items = tuple(compare(installer.finder, self.tree, self.snapshot, published))
            if not options.take_over:
                keys = {item.module: item.key for item in items}
                check_owner(self.tree.root, published, place, site.target, keys)
            plan = DeployPlan(names, installer, place, items, published)
            if not (stranded := self._stranded(plan)):
                if plan.pending:
                    check_module_tool(site, runtime)
                for item in plan.pending:
                    if group := licence_group(item.build):
                        group_id(group, f"deploy {item.module}, which is licensed to")
                return plan
            listed = names or [request.spec.name for request in site.builds]
            known = {*project, *project.collected}
            more = {entry.name for entry, _ in stranded if entry.name in known} - {*listed}
            if not more or options.only_adopted:
                raise InputError(*(self._cannot_rebuild(*each) for each in stranded))
            names = tuple(dict.fromkeys([*listed, *sorted(more)]))
            stack = self._only_needed(project.resolve(names, partition=stack.partition), plan)

    def _affected_modules(self, plan: DeployPlan) -> list[PublishedModule]:
        """The published modules; for a channel also the live ones that a promotion would leave."""
        entries = list(plan.published.entries.values())
        if self.tree.channel:
            live = self.snapshot.live.modules(plan.slot).entries
            entries += [live[module] for module in live if module not in plan.published.replaces]
        return entries

    def _stranded(self, plan: DeployPlan) -> list[tuple[PublishedModule, str]]:
        """The modules that the plan leaves out, though it changes a module that they load."""
        keys = {item.module: item.key for item in plan.items}
        return [
            (entry, needed)
            for entry in self._affected_modules(plan)
            for needed, key in entry.needs.items()
            if entry.module not in keys and keys.get(needed, key) != key
        ]

    def _only_needed(self, stack: Stack, plan: DeployPlan) -> Stack:
        """A stack that was widened for some dependents, without those packages' other builds."""
        planned, entries = {item.module for item in plan.items}, self._affected_modules(plan)
        modules = planned | {each.module for each in entries if not planned.isdisjoint(each.needs)}
        wanted = [each for each in stack.builds if plan.installer.identity.module(each) in modules]
        return replace(stack, builds=tuple(with_dependencies(wanted)))

    def _cannot_rebuild(self, entry: PublishedModule, needed: str) -> Problem:
        flags = {"tool": entry.tool, "partition": entry.partition, "channel": self.tree.channel}
        where = " ".join(f"--{flag} {value}" for flag, value in flags.items() if value)
        remove = f"stackgen remove {entry.module} {where}"
        return Problem(
            f"{needed} has changed, so the published {entry.module} must be rebuilt, "
            "but the site no longer builds it",
            remedy=f'add "{entry.spec}" to its builds, or run: {remove}',
        )


def _site_runtime(site: Site) -> str:
    chosen = site.deploy.runtime or ("container" if site.has_container else "host")
    return "auto" if chosen == "container" else chosen


def _notices(matrix: Matrix, tools: Sequence[Tool], tree: Tree) -> Iterable[str]:
    for stack in matrix.stacks.values():
        yield from older_targets(stack)
        failing = (each for tool in tools for each in backend(tool).bound_to_fail(stack))
        yield from (f"{each.message}; {each.remedy}" for each in failing)
    others = {x.tool for x in matrix.site.builds if x.collection and x.tool} - set(tools)
    yield from (f"the site's collection entries for {each} need --tool {each}" for each in others)
    for build in matrix.builds:
        meant = build.request.skipped if build.request else {}
        yield from (f"{tool} skips {build.spec}: {meant[tool]}" for tool in tools if tool in meant)
    yield from (f"{fault}; a deploy restores it" for fault in tree.series.faults(tree.channel))


@unrecorded()  # It reaches the history only when something is published.
def _change_of(project: Project, message: str) -> GenerationChange:
    """A deploy by this user, with the project's git commit if it has one."""
    git = ("git", "--no-optional-locks", "-C", project.root)
    is_in_git, commit = ask(*git, "rev-parse", "--verify", "HEAD")
    if not is_in_git or project.root == shipped():
        return GenerationChange(message=message)
    read = (each.resolve() for each in (project.root / "recipes", *project.site_layers))
    paths = [path for path in read if path.is_relative_to(project.root.resolve())]
    _, changes = ask(*git, "status", "--porcelain", "--", *paths)
    return GenerationChange(message=message, commit=f"{commit}-dirty" if changes else commit)
