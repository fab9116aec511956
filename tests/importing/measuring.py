"""Round trips that the real EasyBuild and Spack judge, for the tests and the benchmark."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import stackgen
from stackgen.render import render, write_output
from stackgen.tools.spack.render.files import repository_path
from tests.importing.comparison import differences

HERE = Path(__file__).parent
NAMESPACE = "imported"


def render_project(project, out):
    """Render a project, with a namespace that Spack's caches know from nothing else."""
    stack = stackgen.load(project).resolve()
    spack = stack.site.spack.model_copy(update={"namespace": NAMESPACE})
    object.__setattr__(stack, "site", stack.site.model_copy(update={"spack": spack}))
    write_output(render(stack).files, out)
    return stack


def read_with_easybuild(paths, work):
    """EasyBuild's reading of each of `paths`, with `work` for its home."""
    return _ask_easybuild("read", paths, work)


def seconds_to_load(paths, work):
    """The processor time in which EasyBuild, as it comes, loads `paths`."""
    return _ask_easybuild("time", paths, work)


def _ask_easybuild(task, paths, work):
    work.mkdir(parents=True, exist_ok=True)
    (work / "list").write_text("".join(f"{path}\n" for path in paths))
    user = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--net"]
    script = [sys.executable, HERE / "easybuild_reader.py", task, work / "list", work / "read"]
    lmod = os.environ.get("LMOD_CMD", "/usr/share/lmod/lmod/libexec/lmod")
    environment = {**os.environ, "HOME": str(work), "LMOD_CMD": lmod}
    subprocess.run([*user, *script], env=environment, check=True, capture_output=True)
    return pickle.loads((work / "read").read_bytes())


def easyconfig_differences(originals, out, work):
    """For each of EasyBuild's `originals`, what differs in the file rendered under `out`."""
    rendered = read_with_easybuild(sorted(out.glob("easybuild/*/*/*.eb")), work)
    by_name = {Path(path).name: reading for path, reading in rendered.items()}
    missing = {"error": "no easyconfig of that name"}
    return {
        path: differences(reading, by_name.get(reading.get("filename"), missing))
        for path, reading in originals.items()
    }


def run_spack(spack, repository, work, *arguments):
    """Run Spack offline, with `repository` over its own."""
    work.mkdir(parents=True, exist_ok=True)
    (work / "repos.yaml").write_text(json.dumps({"repos": [str(repository)] if repository else []}))
    scope = ["-C", work] if repository else []
    command = ["unshare", "--map-root-user", "--net", spack / "bin" / "spack", *scope, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def builtin_packages(spack, work):
    code = "import spack.repo; print(spack.repo.PATH.get_repo('builtin').packages_path)"
    return Path(run_spack(spack, None, work, "python", "-c", code).stdout.strip())


def read_with_spack(spack, repository, names, work):
    work.mkdir(parents=True, exist_ok=True)
    namespace = NAMESPACE if repository else "builtin"
    (work / "list").write_text("".join(f"{namespace}.{name}\n" for name in names))
    script = (HERE / "spack_reader.py", work / "list", work / "read")
    done = run_spack(spack, repository, work, "python", *script)
    assert done.returncode == 0, done.stderr
    return json.loads((work / "read").read_text())


def repository_of(stack, out):
    return out / "spack" / repository_path(stack.site)


def package_differences(original, rendered):
    """The parts of Spack's reading that differ."""
    if "error" in rendered:
        return [rendered["error"]]

    def read(parts, name):
        # A loop of versions in step names each exactly, where the original may have `@1.9.3`.
        if name == "dependencies":
            return json.loads(json.dumps(parts[name]).replace("@=", "@"))
        return parts[name]

    return [part for part in original if read(original, part) != read(rendered, part)]


def audit(spack, repository, names, work):
    """Spack's complaints about `names` in `repository`; empty if it has none."""
    readings = read_with_spack(spack, repository, names, work)
    errors = [f"{name}: {each['error']}" for name, each in readings.items() if "error" in each]
    done = run_spack(spack, repository, work, "audit", "packages", *names)
    passed = done.returncode == 0 and re.search(r"passed", done.stdout)
    return errors if passed else [*errors, done.stdout + done.stderr]
