"""Reads a Perl distribution's metadata and prerequisites."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from stackgen.systems.drafting.findings import DetectedDependency, DetectedProject, SourceTree

_WITH_PERL = re.compile(
    r"[a-z]\w*(::\w+)*|B|Carp|Config|Cwd|Data::Dumper|Digest::(MD5|SHA)|DynaLoader|Encode|English"
    r"|Errno|Exporter|ExtUtils::\w+|Fcntl|File::(Basename|Copy|Find|Path|Spec(::\w+)?|Temp|stat)"
    r"|FileHandle|FindBin|Getopt::(Long|Std)|HTTP::Tiny|IO::(File|Handle|Select|Socket(::\w+)?)"
    r"|IPC::Open[23]|JSON::PP|List::Util|MIME::Base64|Math::Big\w+|POSIX|Pod::Usage|Scalar::Util"
    r"|Socket|Storable|Sub::Util|Symbol|Term::ANSIColor|Test(::(Builder|More|Simple))?"
    r"|Text::(Balanced|ParseWords|Wrap)|Tie::(Array|Hash|Scalar)|Time::(HiRes|Local|Piece)|XSLoader"
)
_LICENCES = {"perl": "Artistic-1.0-Perl OR GPL-1.0-or-later", "artistic_2": "Artistic-2.0"}
_PHASES = {"runtime": "requires", "configure": "configure_requires", "build": "build_requires"}


def read_perl(tree: SourceTree, found: DetectedProject) -> None:
    meta: Any = None
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        text = tree.texts.get("META.json")
        meta = json.loads(text) if text else yaml.safe_load(tree.texts.get("META.yml", ""))
    meta = meta if isinstance(meta, dict) else {}
    found.name, found.version, found.summary = (
        str(meta[key]) if isinstance(meta.get(key), str) else ""
        for key in ("name", "version", "abstract")
    )
    licence = (
        re.search(r"perl|artistic_2", str(meta.get("license"))[:100])
        if isinstance(meta.get("license"), str | list)
        else None
    )
    found.licence = _LICENCES[licence[0]] if licence else ""
    found.needs.append(DetectedDependency("perl", at_run_time=True))
    for phase, key in _PHASES.items():
        listed = _below(meta, "prereqs", phase, "requires") or _below(meta, key)
        for module in (each for each in map(str, listed) if not _WITH_PERL.fullmatch(each)):
            name, is_run = f"perl-{module.replace('::', '-')}", phase == "runtime"
            is_needed = not module.startswith("Test")
            found.needs.append(
                DetectedDependency(name, is_needed, for_building=not is_run, at_run_time=is_run)
            )
    path = (found.name or re.sub(r"-v?\d[\w.]*$", "", tree.root)).replace("-", "/")
    if re.fullmatch(r"\w+(/\w+)*", path, re.ASCII) and not tree.names.isdisjoint(
        (f"lib/{path}.pm", f"{path.rpartition('/')[2]}.pm")
    ):
        found.checks.append(f"perl -M{path.replace('/', '::')} -e 1")


def _below(value: Any, *keys: str) -> dict[Any, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
