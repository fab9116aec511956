"""Real Spack's reading of packages: `spack python spack_reader.py LIST OUT`.

LIST has one `namespace.name` a line. OUT becomes JSON: by name, what Spack sees or its error.
"""

import json
import sys

import spack.fetch_strategy
import spack.repo
import spack.spec

CHECKSUMS = ("sha256", "sha512", "sha384", "sha224", "sha1", "md5", "checksum")
REVISIONS = ("commit", "tag", "branch", "preferred", "deprecated")


def describe_version(package, version, arguments):
    found = {key: arguments[key] for key in REVISIONS if arguments.get(key)}
    found["checksums"] = [arguments[key].lower() for key in CHECKSUMS if arguments.get(key)]
    try:
        fetcher = spack.fetch_strategy.for_package_version(package, version)
        found["url"] = getattr(fetcher, "url", None)
        found["submodules"] = bool(getattr(fetcher, "submodules", False))
        found["expand"] = getattr(fetcher, "expand_archive", True)
    except Exception as error:
        found["url"] = type(error).__name__
    return found


def describe_variant(variant):
    values = None if variant.values is None else sorted(map(str, variant.values))
    default = variant.default
    default = sorted(map(str, default)) if isinstance(default, tuple) else str(default).split(",")
    return [sorted(value.lower() for value in default), values, variant.multi, variant.sticky]


def describe(cls):
    package = cls(spack.spec.Spec(cls.name))
    return {
        "versions": {
            str(version): describe_version(package, version, arguments)
            for version, arguments in cls.versions.items()
        },
        "variants": {
            f"{name} when {when}": describe_variant(variant)
            for when, variants in cls.variants.items()
            for name, variant in variants.items()
            if str(when).strip() != "os=none"  # These stand in for a shadowed package's.
        },
        "dependencies": {
            f"{name} when {when}": [str(dependency.spec), dependency.depflag]
            for when, dependencies in cls.dependencies.items()
            for name, dependency in dependencies.items()
        },
        "conflicts": len([each for listed in cls.conflicts.values() for each in listed]),
        "provides": sorted(f"{s} when {w}" for w, specs in cls.provided.items() for s in specs),
        "patches": sorted(
            [str(when), patch.sha256, patch.level]
            for when, patches in cls.patches.items()
            for patch in patches
        ),
    }


def main(listing, out):
    readings = {}
    with open(listing) as names:
        for name in names.read().split():
            try:
                reading = describe(spack.repo.PATH.get_pkg_class(name))
            except Exception as error:
                reading = {"error": f"{type(error).__name__}: {error}"}
            readings[name.rpartition(".")[2]] = reading
    with open(out, "w") as stream:
        json.dump(readings, stream)


main(*sys.argv[1:])
