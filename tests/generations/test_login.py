"""`init.sh` and `init.csh`.

The samples of `/proc/cpuinfo` were written for these tests from each processor's instruction sets,
and not copied from machines.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from stackgen.generations.login import HELPER, login_of, login_scripts
from stackgen.generations.records import SlotRecord
from stackgen.model import Site
from stackgen.support.files import write_tree
from tests.deploy.cluster import MODULE_TOOLS, module_init
from tests.helpers.projects import Workspace

CPUINFO = Path(__file__).parent.parent / "data" / "cpuinfo"
TARGETS = ["x86_64_v2", "zen2", "zen3", "zen4", "skylake_avx512", "sapphirerapids", "neoverse_v2"]
GPUS = {
    "cpu": {"target": "zen4"},
    "a100": {"target": "zen2", "gpus": ["sm_80"]},
    "h100": {"target": "zen2", "gpus": ["sm_90a"]},
    "mi250": {"target": "zen3", "gpus": ["gfx90a"]},
}


class Login:
    """A tree with only modules in it, and a node that looks at it."""

    def __init__(self, folder):
        self.root, self.node = folder / "tree", Workspace(folder / "node")

    def deploy(self, partitions, *processors):
        site = Site.model_validate({"format": 1, "builds": [], "partitions": partitions})
        for name in partitions or [""]:
            self.publish(f"partitions/{name}" if name else ".", name)
        own = {"tool": "easybuild", "home": 1, "processors": processors}
        slots = [SlotRecord(partition=name, **own) for name in partitions or [""]]
        write_tree(self.root, login_scripts(self.root, "", login_of(site), slots))

    def publish(self, place, word):
        folder = self.root / place / "modules/easybuild"
        for name, text in (("base", f"setenv BASE {{{word}}}"), ("top", "depends-on base/1")):
            (folder / name).mkdir(parents=True)
            (folder / name / "1").write_text(f"#%Module\n{text}\n")

    def program(self, name, output):
        self.node.write(f"bin/{name}", f"#!/bin/sh\necho {output}\n").chmod(0o755)

    def chosen(self, sample):
        """The partition that a node with this processor gets, or what it is told."""
        self.node.write("proc/cpuinfo", (CPUINFO / sample).read_text())
        self.program("uname", {"grace": "aarch64", "power9": "ppc64le"}.get(sample, "x86_64"))
        script = f'eval "$(sh {self.root}/{HELPER} sh {self.node.root})"'
        path = f"{self.node.root}/bin:/usr/bin:/bin"
        return self.run("sh", f'{script}; printf %s "$STACKGEN_ACTIVE_PARTITION"', PATH=path)

    def run(self, shell, script, **env):
        if not shutil.which(shell):
            pytest.skip(f"{shell} is not installed")
        env = {"PATH": os.environ["PATH"], "HOME": str(self.node.root), **env}
        file = self.node.write("script", script + "\n")
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run([shell, file], env=env, **how)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()


@pytest.fixture
def login(tmp_path):
    return Login(tmp_path)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("zen2", "zen2"),
        ("zen3", "zen3"),
        ("zen4", "zen4"),
        ("masked-zen4", "zen3"),
        ("skylake", "skylake_avx512"),
        ("sapphire-rapids", "sapphirerapids"),
        ("grace", "neoverse_v2"),
    ],
)
def test_a_node_gets_the_newest_code_that_it_can_run(login, sample, expected):
    login.deploy({target: {"target": target} for target in TARGETS})
    assert login.chosen(sample) == expected


def test_code_for_the_other_vendor_is_the_last_resort(login):
    login.deploy({"intel": {"target": "skylake_avx512"}, "amd": {"target": "zen2"}})
    assert login.chosen("zen4") == "amd"
    shutil.rmtree(login.root / "partitions/amd")
    assert login.chosen("zen4") == "intel"


@pytest.mark.parametrize("sample", ["zen2", "sapphire-rapids", "grace"])
def test_a_node_that_can_run_nothing_is_told_so(login, sample):
    login.deploy({"new": {"target": "zen3"}})
    assert login.chosen(sample).startswith("stackgen: this node can run no partition")


@pytest.mark.parametrize(
    ("model", "asked", "expected"),
    [
        ("NVIDIA A100-SXM4-80GB", "", "a100"),
        ("NVIDIA A40", "", "a100"),
        ("NVIDIA GH200 120GB", "", "h100"),
        ("Tesla V100-PCIE-32GB", "", "cpu"),
        ("NVIDIA RTX A1000", "7.5", "cpu"),
        ("NVIDIA RTX A6000", "8.6", "a100"),
    ],
)
def test_nvidia_gpus(login, model, asked, expected):
    login.deploy(GPUS)
    login.node.write("proc/driver/nvidia/gpus/0000:01:00.0/information", f"Model: \t\t {model}\n")
    login.program("nvidia-smi", asked)
    assert login.chosen("zen4") == expected


def test_amd_gpus_count_only_beside_a_processor_that_fits(login):
    login.deploy(GPUS)
    assert login.chosen("zen4") == "cpu"
    for number, version in enumerate([0, 90010]):
        file = f"sys/class/kfd/kfd/topology/nodes/{number}/properties"
        login.node.write(file, f"simd_count 0\ngfx_target_version {version}\n")
    assert login.chosen("zen4") == "mi250"
    assert "can run no partition" in login.chosen("zen2")


def test_partitions_that_differ_in_their_system(login):
    login.deploy({"old": {"os": "rhel8"}, "new": {"os": "rhel9"}})
    login.node.write("etc/os-release", 'ID="rocky"\nID_LIKE="rhel fedora"\nVERSION_ID="9.4"\n')
    assert login.chosen("zen2") == "new"


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_site_without_partitions_under_set_eu_and_twice(login, shell):
    login.deploy({})
    script = f'set -eu; . {login.root}/init.sh; . {login.root}/init.sh; echo "$MODULEPATH"'
    assert login.run(shell, script) == f"{login.root}/modules/easybuild"
    theirs = "/it's $odd/*:/other"
    assert login.run(shell, script, MODULEPATH=theirs) == f"{login.root}/modules/easybuild:{theirs}"


def test_a_channel_falls_back_where_it_has_nothing(login):
    login.deploy({"any": {}, "gpu": {"gpus": ["gfx90a"]}})
    login.publish("channels/testing/partitions/gpu", "testing")
    (login.root / "channels/testing/current").mkdir()

    def path(**env):
        return login.run("sh", f". {login.root}/init.sh; echo $MODULEPATH", **env)

    usual = f"{login.root}/partitions/any/modules/easybuild"
    assert path(STACKGEN_CHANNEL="testing") == usual
    assert "/channels/testing/" in path(STACKGEN_CHANNEL="testing", STACKGEN_PARTITION="gpu")
    assert path(STACKGEN_CHANNEL="..").endswith(
        f"no channel .., so you get the usual modules\n{usual}"
    )
    assert path(STACKGEN_PARTITION="gup").endswith(
        "no partition gup, so you get no modules from there"
    )


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_a_job_loads_the_inherited_modules_again(login, tool):
    login.deploy({"any": {}, "gpu": {"gpus": ["gfx90a"]}})
    job = f'set -eu; STACKGEN_PARTITION=gpu; . {login.root}/init.sh; echo "$BASE $LOADEDMODULES"'
    job += '; echo "$MODULEPATH" | grep -c partitions/'
    script = f". {module_init(tool)}; . {login.root}/init.sh; module load top 2>/dev/null"
    output = login.run("bash", f"{script}; echo $BASE; dash -c '{job}' 2>/dev/null")
    assert output.splitlines() == ["any", "gpu base/1:top/1", "1"]


@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_csh(login, tool):
    login.deploy({"any": {}, "gpu": {"gpus": ["gfx90a"]}})
    lines = [f"source {module_init(tool).with_name('csh')}", f"source {login.root}/init.csh"]
    lines += ["module load base", "echo $BASE", "setenv STACKGEN_PARTITION gpu", lines[1], lines[1]]
    assert login.run("tcsh", "\n".join([*lines, "echo $BASE"])).split() == ["any", "gpu"]


@pytest.mark.parametrize(("sample", "fits"), [("zen4", True), ("zen2", False), ("grace", False)])
def test_without_partitions_a_node_must_run_the_code_too(login, sample, fits):
    login.deploy({}, "x86_64_v2", "zen3")
    refusal = "stackgen: this node cannot run code for x86_64_v2 and zen3, so it gets no modules"
    assert login.chosen(sample).startswith(refusal) != fits
    script = (
        f'eval "$(sh {login.root}/{HELPER} sh {login.node.root} 2>/dev/null)"; echo $MODULEPATH'
    )
    assert bool(login.run("sh", script, PATH=f"{login.node.root}/bin:/usr/bin:/bin")) == fits


def test_a_generic_amd_target_stands_for_its_members(login):
    login.deploy({"cpu": {}, "mi300": {"gpus": ["gfx9-4-generic"]}, "mi350": {"gpus": ["gfx950"]}})
    for version, expected in ((90010, "cpu"), (90402, "mi300"), (90500, "mi350")):
        file = "sys/class/kfd/kfd/topology/nodes/1/properties"
        login.node.write(file, f"gfx_target_version {version}\n")
        assert login.chosen("zen4") == expected


def test_power_gets_its_own_generation(login):
    login.deploy({name: {"target": name} for name in ("power8le", "power9le", "power10le")})
    assert login.chosen("power9") == "power9le"


def test_words_that_a_shell_knows_stay_text(login):
    login.deploy({"esac": {}, "in": {"gpus": ["gfx90a"]}})
    script = f". {login.root}/init.sh; echo $STACKGEN_ACTIVE_PARTITION"
    assert login.run("sh", script, STACKGEN_PARTITION="esac") == "esac"
    theirs = "/wow!/it's !!"
    path = login.run(
        "tcsh", f"source {login.root}/init.csh\nprintenv MODULEPATH", MODULEPATH=theirs
    )
    assert path == f"{login.root}/partitions/esac/modules/easybuild:{theirs}"
