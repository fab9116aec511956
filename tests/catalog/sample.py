"""A small stack with one of everything, and results for it, kept as the commands keep them."""

from stackgen import load
from stackgen.building.smoke import SmokeResult
from stackgen.install import Result, Status
from stackgen.install.results import keep_results

SITE = """
description: A cluster for tests
gpus: [sm_90, gfx90a]
deploy: {prefix: /apps/our stack}
provided:
  cmake: {version: 3.31.6, prefix: /usr}
  cuda: {version: 12.9.1, module: cuda/12.9.1, prefix_env: CUDA_HOME}
  hip: {version: 6.0.2, module: rocm/6.0.2, prefix_env: ROCM_PATH}
  zlib: {version: 1.3.1, easybuild: zlib/1.3.1}
"""
RECIPES = {
    "Core": """
        summary: Memory pools for the café's other libraries
        dependencies: ["zlib@1.2:"]
        smoke:
          pool: {run: pool --check}
    """,
    "Scan": """
        summary: Prefix sums on NVIDIA GPUs
        license: Apache-2.0
        versions:
          2.0: {sha256: 5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef}
          1.10: {sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08}
          1.9: {deprecated: true}
        variants:
          shared: {description: Build shared libraries, default: true}
          types: {description: Element types, values: [int, float], multi: true, default: [int]}
        gpus:
          cuda: {architectures: [sm_80, sm_90]}
        dependencies: [core, cuda]
        smoke:
          device: {run: scan 1000, device: cuda}
          host: {run: scan --host}
          old: {run: scan --old, when: "@1.9"}
    """,
    "Reduce": """
        summary: Reductions on AMD GPUs, built on a scan
        gpus:
          rocm: {}
        dependencies: [core, hip]
        smoke:
          device: {run: reduce, device: hip}
    """,
    "App": """
        summary: A solver
        dependencies: [scan, reduce, core]
        easybuild: {skip: it has no easyblock}
    """,
    "Unbuilt": "",
}


def write_sample(workspace):
    for name, text in RECIPES.items():
        workspace.recipe(name, text)
    workspace.site("scan@2.0", "scan@1.10 ~shared", "reduce", "app", text=SITE)


def keep(workspace, spec, tool, status="passed", command="build", error="", **verdicts):
    """Record a run of the first build whose spec starts with `spec`."""
    project = load(workspace.root)
    build = next(each for each in project.resolve().builds if each.spec.startswith(spec))
    devices = {"ran-on-gpu": "Test GPU", "ran-on-cpu": "Test CPU"}
    smoke = tuple(
        SmokeResult(name=name, verdict=verdict, device=devices.get(verdict, ""))
        for name, verdict in verdicts.items()
    )
    result = Result(build, tool, build.module, Status(status), smoke=smoke, error=error)
    keep_results(project, [result], command)


def keep_sample_results(workspace):
    ran = {"device": "ran-on-gpu", "host": "ran-on-cpu"}
    keep(workspace, "scan@2.0", "easybuild", command="deploy", **ran)
    keep(workspace, "scan@2.0", "spack", device="compiled", host="ran-on-cpu")
    keep(workspace, "reduce", "easybuild", device="compiled")
    keep(workspace, "reduce", "spack", "failed", error="the compiler stopped\nat line 3 of the log")
