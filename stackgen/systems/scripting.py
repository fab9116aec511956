"""Decides whether a tool runs stackgen's script, or its own class for the build system."""

from collections.abc import Collection

from stackgen.model.fields import Tool
from stackgen.model.options import BuildSettings
from stackgen.model.steps import PHASES
from stackgen.systems import system_of


def is_scripted(
    tool: Tool,
    settings: BuildSettings,
    components: Collection[str],
    class_fits: bool = True,
    class_iterates: bool = False,
) -> bool:
    """`class_fits` says whether the tool's class works with the build's dependencies, and
    `class_iterates` whether it can run once for each of several lists of options.
    """
    if components or system_of(settings).only_script or not class_fits:
        return True
    if settings.is_plain:
        return False
    is_replaced = any(settings.steps.in_place_of(phase) for phase in PHASES)
    has_own_install = system_of(settings).commands and settings.install_targets
    # An easyblock has a parameter for each command's words. Spack's classes have not.
    has_arguments = tool == "spack" and any(settings.arguments.of(phase) for phase in PHASES)
    has_passes = settings.passes and not (class_iterates and _differ_only_in_words(settings))
    return bool(has_passes or is_replaced or has_arguments or not has_own_install)


def _differ_only_in_words(settings: BuildSettings) -> bool:
    words = {"when", "options", "arguments"}
    return not settings.copies and all(each.model_fields_set <= words for each in settings.passes)
