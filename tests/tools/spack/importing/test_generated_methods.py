"""Whatever `import` calls lossless gives real Spack the same arguments and variables, and whatever
it calls portable gives them to EasyBuild too. STACKGEN_TEST_SEED picks other packages."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from stackgen.model.site import Site
from stackgen.resolve import resolve
from tests.helpers.tools import Spack, spack_roots, spack_version
from tests.importing.samples import Imported, package
from tests.tools.spack.importing import generated_methods as generated

SEED = int(os.environ.get("STACKGEN_TEST_SEED", "1"))
PACKAGES, SPECS = 60, 7

pytestmark = pytest.mark.long


class Trial:
    def __init__(self, folder):
        roots = [root for root in spack_roots() if not spack_version(root).startswith("0.")]
        if not roots:
            pytest.skip("Spack 1 is not installed")
        rng, self.bodies, self.cases = random.Random(SEED), {}, []
        for number in range(PACKAGES):
            writer, name = generated.Writer(f"{SEED}/{number}"), f"made{number}"
            self.bodies[name] = writer.body()
            package(folder / "in", self.bodies[name], name, writer.base)
            method = generated.METHODS[writer.base]
            self.cases += [(name, spec, method) for spec in generated.specs(rng, SPECS)]
        own = folder / "in" / "spack_repo" / "site"
        (own / "repo.yaml").write_text("repo:\n  namespace: site\n  api: v2.0\n")
        site = folder / "out" / "site" / "default.yaml"
        site.parent.mkdir(parents=True)
        site.write_text("format: 1\nbuilds: []\n")
        self.result = Imported(folder / "out", own)
        for path, content in self.result.files.items():
            (folder / "rendered" / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / "rendered" / path).write_bytes(content)
        [rendered] = (folder / "rendered").rglob("repo.yaml")
        spack = Spack(roots[0], folder)
        repos = {"site": str(own), "stackgen": str(rendered.parent)}
        (spack.config / "repos.yaml").write_text(json.dumps({"repos": repos}))
        asked = [
            (f"{each}.{name}{spec}", method) for each in repos for name, spec, method in self.cases
        ]
        (folder / "list").write_text(json.dumps(asked))
        script = [Path(__file__).with_name("spack_caller.py"), folder / "list", folder / "got"]
        spack("-C", spack.config, "python", *script)
        answers = json.loads((folder / "got").read_text())
        self.originals, self.renderings = answers[: len(self.cases)], answers[len(self.cases) :]


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("methods"))


def meaning(arguments):
    """For each option, what it is set to and in which order. CMake's types play no part."""
    found = {}
    for argument in filter(None, arguments):
        plain = re.sub(r"^(-D\w+):[A-Z]+=", r"\1=", argument)
        found.setdefault(re.sub(r"^--\w+-|=.*", "", plain), []).append(plain)
    return found


def comparable(result):
    return {**result, "arguments": meaning(result["arguments"])}


def test_spack_gets_the_same_from_what_is_lossless(trial):
    assert all(report.lossless for report in trial.result.reports)
    for (name, spec, _), ours, theirs in zip(
        trial.cases, trial.renderings, trial.originals, strict=True
    ):
        assert comparable(ours) == comparable(theirs), f"{spec}\n{trial.bodies[name]}"
    # Carried code is the same by itself, so the test means something only where there is none.
    recipes = [trial.result.project[name].recipe for name in trial.bodies]
    assert sum(not recipe.spack.code for recipe in recipes) > PACKAGES // 3


def test_easybuild_gets_the_same_from_what_is_portable(trial):
    compared = 0
    for (name, spec, _), theirs in zip(trial.cases, trial.originals, strict=True):
        site = Site.model_validate({"format": 1, "builds": [name + spec]})
        [build] = resolve(site, {name: trial.result.project[name]}).builds
        if "easybuild" in build.skipped:
            continue
        steps, compared = build.steps, compared + 1
        words = steps.settings.arguments.configure if steps.settings else ()
        texts = [*steps.arguments, *(each.value for each in words)]
        paths = {
            variable: ":".join(f"/prefix/{each}" for each in reversed(folders))
            for variable, folders in steps.module_paths.items()
        }
        ours = {
            "arguments": [_filled(t) for t in texts if "CMAKE_INSTALL_LIBDIR" not in t.plain],
            "build": {variable: _filled(text) for variable, text in steps.env.items()},
            "run": {variable: _filled(text) for variable, text in steps.module_env.items()} | paths,
        }
        assert comparable(ours) == comparable(theirs), f"{spec}\n{trial.bodies[name]}"
    assert compared > len(trial.cases) // 3


def _filled(text):
    return text.plain.replace("{prefix}", "/prefix")
