"""What both tools would install without a word, and users could not use, is never published."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.long

PORT = 8123
SERVE = f"import socket, time; s = socket.create_server(('127.0.0.1', {PORT})); print(flush=True)"
# Its configuration file and its header go where no search looks.
MISPLACED = """cmake_minimum_required(VERSION 3.16)
project(small NONE)
install(FILES {header} SmallConfig.cmake DESTINATION inc)
"""
FINDS_IT = """cmake_minimum_required(VERSION 3.16)
project(user NONE)
find_package(Small REQUIRED)
"""


def library(cluster, name, header, smoke):
    files = {"CMakeLists.txt": MISPLACED.format(header=header), header: "", "SmallConfig.cmake": ""}
    recipe = {
        "versions": {"1.0": {"sha256": cluster.source(files, f"{name}-1.0")}},
        "sanity": {"files": [f"inc/{header}"]},
        "smoke": {"use": smoke},
    }
    cluster.project.recipe(name, yaml.safe_dump(recipe))


def installing(cluster, name, command):
    """A package whose whole install step is `command`, with the prefix as `$P`."""
    makefile = "all:\ninstall:\n\tP=$(PREFIX) sh -e install.sh\n"
    checksum = cluster.source({"Makefile": makefile, "install.sh": command}, f"{name}-1.0")
    cluster.project.recipe(name, f"versions: {{1.0: {{sha256: {checksum}}}}}\nbuild: make\n")


@pytest.mark.skipif(not Path("/usr/include/zlib.h").exists(), reason="no zlib.h in /usr")
def test_a_smoke_test_that_could_only_use_an_older_copy(each_tool, cluster):
    older = cluster.folder / "older"
    (older / "lib/cmake/Small").mkdir(parents=True)
    (older / "lib/cmake/Small/SmallConfig.cmake").touch()
    cluster.env["CMAKE_PREFIX_PATH"] = older
    library(cluster, "small", "small.h", {"cmake": "smoke", "run": "true"})
    cluster.project.write("recipes/small/smoke/CMakeLists.txt", FINDS_IT)
    library(cluster, "zed", "zlib.h", {"run": "echo '#include <zlib.h>' > a.c && cc -c a.c"})
    cluster.site("small", "zed")
    rows = cluster.rows("deploy", code=1)
    assert "Small" in rows["small"]["error"]
    assert "/usr/include/zlib.h" in rows["zed"]["error"]
    assert [row["smoke"][0]["verdict"] for row in rows.values()] == ["failed", "failed"]

    assert "No module is published" in cluster.run("status", "--check", code=1).stdout
    assert set(cluster.results("status", field="state").values()) == {"not-deployed"}


def test_a_download_while_building_needs_the_sites_permission(each_tool, cluster):
    ip = shutil.which("ip", path="/usr/sbin:/usr/bin")
    cluster.node.run("root", ip, "link", "set", "lo", "up")
    server = cluster.node.start("carol", sys.executable, "-c", f"{SERVE}; time.sleep(3600)")
    assert server.stdout.readline()
    for name in ("greedy", "allowed"):
        cluster.program(name, build=f"bash -c 'echo > /dev/tcp/127.0.0.1/{PORT}'")
    cluster.site("greedy", "allowed", deploy={"network": ["allowed"]})
    rows = cluster.rows("deploy", code=1)
    assert "points to an undeclared dependency" in rows["greedy"]["error"]
    assert cluster.offered() == ["allowed/1.0"]
    [record] = cluster.prefix.glob("store/allowed-*/installation.json")
    assert yaml.safe_load(record.read_text())["network"] is True


def test_no_files_and_a_first_line_past_the_kernels_limit(each_tool, cluster):
    installing(cluster, "hollow", "mkdir -p $P/bin $P/lib/nothing")
    shell = f"$P/{'x' * 200}/sh"
    script = f"mkdir -p $P/bin $(dirname {shell}); ln -s /bin/sh {shell}\n"
    script += f"printf '#!%s\\necho it runs\\n' {shell} > $P/bin/long; chmod +x $P/bin/long"
    installing(cluster, "long", script)
    cluster.site("hollow", "long")
    rows = cluster.rows("deploy", code=1)
    assert "has no files" in rows["hollow"]["error"]
    if each_tool == "spack":  # It puts a wrapper of its own in front of such a line.
        assert cluster.says("long") == ["it runs"]
    else:
        assert "bin/long: its #! line has" in rows["long"]["error"]
        assert cluster.offered() == []
