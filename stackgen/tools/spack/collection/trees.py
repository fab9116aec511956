"""Finds what Spack has installed in a folder, from its database. It only reads."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stackgen.errors import InputError, Problem
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.spec import spell_variant
from stackgen.support.files import read_file
from stackgen.tools.found import AdoptableInstallation, RefusedInstallation, one_line
from stackgen.tools.spack.collection.nodes import (
    dependencies_of,
    externals_of,
    facts_about,
    is_a_build,
    patches_of,
    target_of,
    variants_of,
)
from stackgen.tools.spack.collection.packages import module_version
from stackgen.tools.spack.host import below_padding, find_spack


def records_in(tree: Path) -> dict[str, Any]:
    """Those of its database, by hash; none where it has no database."""
    file = tree / ".spack-db" / "index.json"
    try:
        records: dict[str, Any] = json.loads(read_file(file))["database"]["installs"]
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise InputError(
            Problem("this file is damaged", str(file), (), "run `spack reindex`")
        ) from None
    return records


def installed_in(
    folder: Path, known: Mapping[str, AdoptedInstallation]
) -> Iterator[AdoptableInstallation | RefusedInstallation]:
    """`folder` is an install tree, or a Spack that has its tree in the usual place."""
    tree = below_padding(folder / "opt/spack" if (folder / "opt/spack").is_dir() else folder)
    records = records_in(tree)
    own = {
        address: each
        for address, each in records.items()
        if each.get("installed") and is_a_build(each["spec"]) and not each.get("deprecated_for")
    }
    new = [each["spec"] | {"hash": a} for a, each in own.items() if a not in known]
    facts = facts_about(find_spack(), new) if new else {}
    specs = {address: each["spec"] for address, each in records.items()}
    for address, record in own.items():
        node, prefix = record["spec"], Path(record["path"])
        if address in known:
            yield AdoptableInstallation(known[address])
            continue
        if not os.path.isdir(prefix) or facts[address].error:
            yield RefusedInstallation(
                prefix, one_line(facts[address].error) or "its folder is gone"
            )
            continue
        # Without the hash, EasyBuild's module of that name could take its place.
        module = f"{node['name']}/{module_version(node['version'])}-{address[:7]}"
        needs = [
            records.get(each, {}).get("deprecated_for") or each
            for each, types in dependencies_of(node)
            if {"link", "run"} & set(types)
            and (is_a_build(records[each]["spec"]) if each in records else each in known)
        ]
        variants = variants_of(node).items()
        try:
            adopted = AdoptedInstallation(
                tool="spack",
                name=node["name"],
                version=node["version"],
                prefix=str(prefix),
                module=module,
                needs=tuple(needs),
                hash=address,
                tree=str(tree),
                variants=" ".join(w for x in variants if " " not in (w := spell_variant(*x))),
                target=target_of(node),
                provides=facts[address].provides,
                description=one_line(facts[address].description),
                homepage=one_line(facts[address].homepage),
                url=one_line(facts[address].url),
                sha256=facts[address].sha256,
                license=one_line(facts[address].license),
                patches=patches_of(node, facts[address]),
                externals=externals_of(node, specs.get),
            )
        except ValidationError as error:
            yield RefusedInstallation(
                prefix, error.errors()[0]["msg"].removeprefix("Value error, ")
            )
        else:
            yield AdoptableInstallation(adopted, hidden=not record.get("explicit"))
