"""Has real Spack call packages' methods: `spack python spack_caller.py LIST OUT`.

LIST is JSON: pairs of a spec that states every variant, and the name of its argument method.
OUT becomes JSON: for each, the arguments, and the variables of the build and of the module.
"""

import json
import sys

import spack.builder
import spack.spec
from spack.util.environment import EnvironmentModifications


def variables(method):
    changes, found = EnvironmentModifications(), {}
    method(changes)
    changes.apply_modifications(found)
    return found


def results(text, method):
    # The spec is whole as it is, and a solve for each would take hours.
    spec = spack.spec.Spec(text + " arch=linux-debian12-x86_64")
    spack.spec.substitute_abstract_variants(spec)
    spec._mark_concrete()
    spec._prefix = spack.util.prefix.Prefix("/prefix")
    builder = spack.builder.create(spec.package)
    return {
        "arguments": [str(each) for each in getattr(builder, method)()],
        "build": variables(builder.setup_build_environment),
        "run": variables(spec.package.setup_run_environment),
    }


def main(listing, out):
    with open(listing) as stream:
        found = [results(*each) for each in json.load(stream)]
    with open(out, "w") as stream:
        json.dump(found, stream)


main(*sys.argv[1:])
