"""Refuses a build that needs an option which its project does not have.

CMake and `configure` only warn of one, and then build without the feature. Meson stops by itself.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from stackgen.model.arguments import switch_name, words
from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.options import BuildPass, BuildSettings, OptionCase
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Setting, Spec
from stackgen.model.text import Text
from stackgen.model.versions import VersionRange
from stackgen.systems import system_of
from stackgen.systems.base import BuildSystem
from stackgen.systems.shell import Node, ShellLine, ShellVariable, first, when

Options = Mapping[Text, Sequence[OptionCase]]

WARNING = "(were not used by the project|WARNING: unrecognized options):"
"""The names follow this, up to the next line that is not indented."""
REFUSAL = "the project does not have the option"
REMEDY = "fix it, give it a `when`, or list the version in tolerate.unknown_options"

CHECKED = Text.of(
    f"""checked() {{
  local log=$(mktemp) unknown
  (set -o pipefail; "$@" 2>&1 | tee "$log") || return
  unknown=$(sed -En '/{WARNING}/,/^[^ ]/p' "$log" |
    tr ', ' '\\n' | grep -xE "${{needed_options// /|}}" | sort -u | xargs)
  rm "$log"
  [ -z "$unknown" ] && return
  echo configure: "error: {REFUSAL} $unknown" >&2
  echo '{REMEDY}' >&2
  return 1
}}"""
)
"""A shell function that runs the command which configures, and reads its warning."""

NOTED = Text.of(
    f"""noted() {{
  local log="$option_notes/log" unused="$option_notes/last"
  (set -o pipefail; "$@" 2>&1 | tee "$log") || return
  sed -En '/{WARNING}/,/^[^ ]/p' "$log" |
    tr ', ' '\\n' | grep -xE "${{needed_options// /|}}" > "$unused" || true
  cat "$unused" >> "$option_notes/unused"
  for word; do echo "${{word#-D}}"; done | sed 's/[:=].*//' |
    grep -vxFf "$unused" >> "$option_notes/read"
}}"""
)
"""In place of `CHECKED` in one of several passes: it notes what was read, and what was not."""

_READ_BY_A_PASS = Text.of(
    f"""read_by_a_pass() {{
  local unknown=$(grep -vxFf "$option_notes/read" "$option_notes/unused" | sort -u | xargs)
  rm -r "$option_notes"
  [ -z "$unknown" ] && return
  echo configure: "error: {REFUSAL} $unknown in any pass" >&2
  echo '{REMEDY}' >&2
  return 1
}}"""
)

_OFF = re.compile(r"(?i)--(disable|without)-.*|[^=]*=(off|no|n|false|0|none|)")


def over_passes(passes: Sequence[Node]) -> list[Node]:
    """`passes`, which configure with `NOTED`, and then a refusal of what none of them read."""
    start = 'option_notes=$(mktemp -d); touch "$option_notes/read" "$option_notes/unused"'
    end = ShellLine(Text.of("read_by_a_pass"), function=_READ_BY_A_PASS)
    return [ShellLine(Text.of(start)), *passes, end]


def needed_options(
    recipe: Recipe, settings: BuildSettings, of_site: Options | None = None
) -> list[Node]:
    """Nodes that add to `$needed_options` a regular expression for each option that must be known.

    `settings` has its conditions open, and `of_site` has the options of the site's own builds.
    """
    checked = [each for each in recipe.versions if each not in recipe.tolerate.unknown_options]
    if not (checked and system_of(settings).warns_of_options):
        return []
    finder = _NeededOptionFinder(recipe, system_of(settings))
    nodes = [*finder.in_options(of_site or {}, is_asked=True), *finder.in_part(settings)]
    for one in settings.passes:
        nodes += when(one.when, *finder.in_part(one, _turns_on(one.when)))
    if len(checked) == len(recipe.versions):
        return nodes
    return when(Spec(versions=VersionRange.exactly(*checked)), *nodes)


class _NeededOptionFinder:
    """An option is needed where a variant asks for it and it is not off."""

    def __init__(self, recipe: Recipe, system: BuildSystem) -> None:
        self.recipe, self.system = recipe, system

    def in_part(self, part: BuildSettings | BuildPass, is_asked: bool = False) -> Iterator[Node]:
        yield from self.in_options(part.options, is_asked)
        for each in part.arguments.configure:
            yield from when(each.when, *self._if_on(each.value, is_asked or _turns_on(each.when)))

    def in_options(self, options: Options, is_asked: bool) -> Iterator[Node]:
        for name, cases in options.items():
            values: list[tuple[Spec, list[Node]]] = []
            for case in cases:
                if case.value is not None:
                    # A case that is left over after `when: ~fast` is one for `+fast`.
                    asked = is_asked or _turns_on(case.when) or any(c.variants for c, _ in values)
                    argument = self.system.assignment(name.plain, case.value)
                    values.append((case.when, self._if_on(argument, asked)))
                elif case.variant_name:
                    yield from when(case.when, *self._of_variant(name, case, case.variant_name))
            while values and not values[-1][1]:
                values.pop()
            yield from first(values)

    def _if_on(self, argument: Text, is_asked: bool) -> list[Node]:
        """A path, such as `FOO_ROOT`, is a hint that CMake may have no use for."""
        is_needed = self.system.needs_every_option or (is_asked and not argument.placeholders)
        return self._need(argument) if is_needed and not _OFF.fullmatch(argument.plain) else []

    def _of_variant(self, name: Text, case: OptionCase, variant: str) -> Iterator[Node]:
        recipe, system = self.recipe, self.system
        if case.chosen:
            yield from self._need(system.switch(switch_name(name, "*"), case, True))
        elif case.each:
            pairs = (pair for each in recipe.versions for pair in words(recipe, variant, each))
            for value, word in dict.fromkeys(pairs):
                switch = system.switch(switch_name(name, word), case, True)
                yield from when(_having(variant, (value,)), *self._need(switch))
        elif variant in PLATFORM_OF_VARIANT:
            return  # Projects rename their list of GPUs, so recipes give it under several names.
        elif (values := recipe.variants[variant].values) is None:
            switch = system.switch(name.plain, case, True)
            yield from when(_having(variant, True), *self._need(switch))
        elif need := self._need(system.assignment(name.plain, Text.of("x"))):
            on = [value for value in values if not _OFF.fullmatch(f"={value}")]
            is_always_on = len(on) == len(values) and recipe.variants[variant].default
            yield from need if is_always_on else first((_having(variant, (v,)), need) for v in on)

    def _need(self, argument: Text) -> list[Node]:
        name = self.system.reported_name(argument.plain)
        pattern = Text.of(name.replace("+", "[+]").replace("*", ".*"))
        return [ShellVariable("needed_options", pattern, adds=True)] if name else []


def _having(variant: str, setting: Setting) -> Spec:
    return Spec(variants=((variant, setting),))


def _turns_on(condition: Spec) -> bool:
    return any(setting and setting != ("none",) for _, setting in condition.variants)
