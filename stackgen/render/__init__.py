"""Turns a stack into EasyBuild's and Spack's files. Only `output` touches the disk."""

from stackgen.render.easybuild.files import EASYSTACK, easybuild_files, easyconfig_path
from stackgen.render.easybuild.parameters import easyconfig_parameters
from stackgen.render.output import Changes, compare_output, read_manifest, write_output
from stackgen.render.rendered import Rendered
from stackgen.render.spack.environment import spack_spec
from stackgen.render.spack.files import package_folder, repository_path
from stackgen.render.spack.package import spack_package_files
from stackgen.render.stack import render, require_tool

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
    "repository_path",
    "require_tool",
    "spack_package_files",
    "spack_spec",
    "write_output",
]
