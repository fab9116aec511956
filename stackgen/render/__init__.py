"""Turns a stack into EasyBuild's and Spack's files. Only `output` touches the disk."""

from stackgen.render.output import Changes, compare_output, read_manifest, write_output
from stackgen.render.stack import render, render_partitions, require_tool
from stackgen.tools.easybuild.render.files import EASYSTACK, easybuild_files, easyconfig_path
from stackgen.tools.easybuild.render.parameters import easyconfig_parameters
from stackgen.tools.rendered import Rendered
from stackgen.tools.spack.render.environment import spack_spec
from stackgen.tools.spack.render.files import package_folder, repository_path
from stackgen.tools.spack.render.package import spack_package_files

__all__ = [
    "EASYSTACK",
    "Changes",
    "Rendered",
    "compare_output",
    "easybuild_files",
    "easyconfig_parameters",
    "easyconfig_path",
    "package_folder",
    "read_manifest",
    "render",
    "render_partitions",
    "repository_path",
    "require_tool",
    "spack_package_files",
    "spack_spec",
    "write_output",
]
