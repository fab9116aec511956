"""A whole build system: a script named `setup`, which takes NAME=value words, and then make."""

from stackgen.systems import BuildSystem


class Toy(BuildSystem):
    name = "toy"
    switch_words = ("yes", "no")
    spack_base = "AutotoolsPackage"
    spack_arguments = "configure_args"

    def easybuild_parameters(self, build, options, modules):
        return {"easyblock": "ConfigureMake", "configure_cmd": "./setup", "configopts": options}
