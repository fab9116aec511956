"""How a text spells a build's GPU architectures: `{cuda_arch}`, or `{cuda_arch|sm_*|,}`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch

DOTTED = "*.*"
_ALLOWED = re.compile(r"[\w =,.:;+/*@\[\]-]*", re.ASCII)


@dataclass(frozen=True)
class ArchitectureList:
    variant: str
    pattern: str = "*"
    """One architecture: `*` stands for `90` or `gfx90a`, and `*.*` for `9.0`."""
    separator: str = ";"

    @staticmethod
    def parse(text: str) -> "ArchitectureList":
        variant, *parts = text.split("|")
        if not parts:
            return ArchitectureList(variant)
        if len(parts) > 2 or "*" not in parts[0] or not all(map(_ALLOWED.fullmatch, parts)):
            raise ValueError(
                f'"{{{text}}}" is not a list of architectures; write {{{variant}|PATTERN}} or '
                f"{{{variant}|PATTERN|SEPARATOR}}, with a * in the pattern, and with no other "
                "signs than =,.:;+/@[]-"
            )
        if DOTTED in parts[0] and PLATFORM_OF_VARIANT[variant] != "cuda":
            raise ValueError(f"only NVIDIA's architectures have the spelling {DOTTED}")
        return ArchitectureList(variant, parts[0], parts[1] if parts[1:] else " ")

    def spell(self, values: Iterable[str]) -> str:
        """In the order of their text, as Spack keeps them."""
        architectures = (GpuArch.parse(each, known_only=False) for each in sorted(values))
        return self.separator.join(
            self.pattern.replace(DOTTED, each.easybuild).replace("*", each.spack)
            for each in architectures
        )

    def __str__(self) -> str:
        if self == ArchitectureList(self.variant):
            return self.variant
        rest = [] if self.separator == " " else [self.separator]
        return "|".join([self.variant, self.pattern, *rest])
