"""Has Spack write the modules of installations in an old tree, all in one run."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from stackgen.building.builder import BuildJob, BuildOutcome
from stackgen.building.diagnosis import BuildError
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.site import Site
from stackgen.store import module_file
from stackgen.support.files import write_tree
from stackgen.tools.module_help import mend_spacks
from stackgen.tools.module_text import with_encoding
from stackgen.tools.spack import modules
from stackgen.tools.spack.collection.nodes import dependencies_of, is_a_build
from stackgen.tools.spack.collection.trees import records_in
from stackgen.tools.spack.config import ConcreteSpec
from stackgen.tools.spack.host import SpackInstallation
from stackgen.tools.spack.render.collection import upstreams


def written_by_spack(
    spack: SpackInstallation, site: Site, wanted: Sequence[AdoptedInstallation]
) -> dict[str, bytes]:
    """Each one's module, by its hash. It is absent where Spack could not write it."""
    trees = dict.fromkeys(each.adopted.tree for each in site.builds if each.adopted)
    records = {a: r for tree in trees if tree for a, r in records_in(Path(tree)).items()}
    wanted = [each for each in wanted if records.get(each.address, {}).get("installed")]
    nodes = {address: _node(address, records) for address in records}
    own = [nodes[each.address] for each in wanted]
    with tempfile.TemporaryDirectory(prefix="stackgen-") as name:
        scope = Path(name)
        without = [node for a, node in nodes.items() if not is_a_build(records[a]["spec"])]
        writer, settings = modules.settings(site, scope / "modules", own, without, {})
        sections = {
            "config": {"install_tree:": {"root": f"{scope}/store"}},
            "upstreams:": upstreams(site),
            "modules": settings,
        }
        files = {
            f"{key.rstrip(':')}.yaml": yaml.safe_dump({key: own}) for key, own in sections.items()
        }
        write_tree(scope, {file: text.encode() for file, text in files.items()})
        if own:
            command = modules.refresh_command(writer, own)
            spack.ask(f"--config-scope={scope}", *command, local_config=site.deploy.tool_config)
        top = scope / "modules" / ("Core" if writer == "lmod" else "")
        found = {each.address: module_file(top, each.module) for each in wanted}
        return {address: file.read_bytes() for address, file in found.items() if file}


def adopt(job: BuildJob, text: bytes | None, site: Site, version: str) -> BuildOutcome:
    """Put that module into the job's folder."""
    adopted = job.build.adopted
    assert adopted
    if text is None:
        raise BuildError(f"Spack has written no module for {adopted.prefix}; is it still there?")
    text = mend_spacks(modules.without_hierarchy(text), job.build.recipe.description)
    write_tree(job.modules, {adopted.module + site.modules.ending: with_encoding(text)})
    return BuildOutcome(Path(adopted.prefix), job.modules, version)


def _node(address: str, records: dict[str, dict[str, dict[str, object]]]) -> ConcreteSpec:
    spec = records[address]["spec"]
    direct = (a for a, types in dependencies_of(spec) if a in records and set(types) != {"build"})
    externals = (records[each]["spec"].get("external") for each in direct)
    loads = [name for each in externals if isinstance(each, dict) for name in each["module"] or ()]
    fields = {key: spec[key] for key in ("name", "version", "namespace")}
    return ConcreteSpec(**fields, hash=address, external="external" in spec, loads=tuple(loads))
