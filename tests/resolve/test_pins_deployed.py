"""Imported easyconfigs that depend on each other, deployed by the real EasyBuild."""

import hashlib
import io
import json
import sys
import tarfile

import pytest

from tests.helpers.projects import run
from tests.helpers.tools import run_offline

EASYCONFIG = """
easyblock = 'Tarball'
name = '{name}'
version = '1.0'
homepage = 'https://example.org'
description = 'A script.'
toolchain = SYSTEM
source_urls = ['{folder}']
sources = ['{name}-1.0.tar.gz']
checksums = ['{sha256}']
dependencies = {dependencies}
postinstallcmds = ['true {name}']
sanity_check_paths = {{'files': ['bin/{name}'], 'dirs': []}}
sanity_check_commands = ['{name}']
moduleclass = 'tools'
"""


def easyconfig(folder, name, script, dependencies):
    archive, content = folder / f"{name}-1.0.tar.gz", f"#!/bin/sh\n{script}\n".encode()
    member = tarfile.TarInfo(f"{name}-1.0/bin/{name}")
    member.size, member.mode = len(content), 0o755
    with tarfile.open(archive, "w:gz") as tar:
        tar.addfile(member, io.BytesIO(content))
        tar.addfile(tarfile.TarInfo(f"{name}-1.0/README"))
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    file = folder / f"{name}-1.0.eb"
    fields = {"name": name, "folder": folder.as_uri(), "sha256": sha256}
    file.write_text(EASYCONFIG.format(**fields, dependencies=dependencies))
    return file


@pytest.mark.long
def test_both_deploy_and_a_change_to_one_rebuilds_the_other(tmp_path, real_easybuild):
    project = tmp_path / "project"
    welcome = easyconfig(tmp_path, "welcome", "greet", [("greet", "1.0")])
    greet = easyconfig(tmp_path, "greet", "echo hello", [])
    assert run("import", welcome, greet, "--out", project).exit_code == 0

    def deploy(*more):
        command = [sys.executable, "-m", "stackgen", "deploy", "--format=json", *more]
        command += ["--project", project, "--prefix", tmp_path / "tree"]
        printed = run_offline(command, real_easybuild.env)
        return json.JSONDecoder().raw_decode(printed[printed.index("{\n") :])[0]["results"]

    assert [row["module"] for row in deploy()] == ["greet/1.0", "welcome/1.0"]
    assert [row["reused"] for row in deploy("--dry-run")] == [True, True]
    for file in project.rglob("*.yaml"):
        file.write_text(file.read_text().replace("cmds: [true greet]", "cmds: [true again]"))
    assert [row["state"] for row in deploy("--dry-run")] == ["changed", "changed"]
