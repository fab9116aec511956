"""Seeded Spack packages whose argument and environment methods branch in many ways."""

import itertools
import random
import textwrap

from tests.importing.samples import sha

VERSIONS = ("1.0", "2.0", "2.5")
METHODS = {
    "CMakePackage": "cmake_args",
    "AutotoolsPackage": "configure_args",
    "MesonPackage": "meson_args",
}
DIRECTIVES = f"""
version("2.0", sha256="{sha("2.0")}")
version("2.5", sha256="{sha("2.5")}")
variant("a", default=True, description="A")
variant("b", default=False, description="B")
variant("late", default=True, description="Only in new versions", when="@2:")
variant("kind", default="x", values=("x", "y", "z"), description="One of three")
variant("parts", default="p", values=("p", "q"), multi=True, description="Some of two")
"""
_CONDITIONS = (
    *("+a", "~a", "+b", "~b", "+late", "~late", "+a +b", "+a @2:", "@:1", "@2:", "@2.5"),
    *("kind=x", "kind=y", "parts=p", "parts=q", "platform=darwin"),
)


def specs(rng, count):
    """The default build, and `count` others."""
    every = itertools.product(VERSIONS, "+~", "+~", "+~", "xyz", ("p", "q", "p,q"))
    chosen = [("2.5", "+", "~", "+", "x", "p"), *rng.sample(list(every), count)]
    return [
        f"@={version} {a}a {b}b kind={kind} parts={parts}"
        + ("" if version == "1.0" else f" {late}late")
        for version, a, b, late, kind, parts in chosen
    ]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.base = self.rng.choice(sorted(METHODS))
        self._count = itertools.count()

    def body(self):
        arguments = ["spec = self.spec", "args = []", 'word = "w"', *self.block(self.argument, 0)]
        methods = [(f"{METHODS[self.base]}(self)", [*arguments, "return args"])]
        for when in ("build", "run"):
            lines = self.block(self.build_change if when == "build" else self.run_change, 0)
            methods.append((f"setup_{when}_environment(self, env)", ["spec = self.spec", *lines]))
        texts = (f"def {head}:\n" + "\n".join(_indented(lines)) for head, lines in methods)
        return DIRECTIVES + "\n" + "\n\n".join(texts)

    def test(self, depth=0):
        choice, condition = self.rng.choice, self.rng.choice(_CONDITIONS)
        if depth < 1 and self.rng.random() < 0.25:
            return f"({self.test(1)} {choice(['and', 'or'])} {self.test(1)})"
        return choice(
            [
                *[f"spec.satisfies({condition!r})"] * 3,
                f"not spec.satisfies({condition!r})",
                f"{condition!r} in spec",
                f"{condition!r} not in spec",
                f'spec.variants["kind"].value == "{choice("xyz")}"',
                f'spec.variants["{choice("ab")}"].value',
                f'self.version {choice(["<", ">=", "=="])} Version("2.0")',
            ]
        )

    def block(self, statement, depth):
        lines = []
        for _ in range(self.rng.randint(1, 2 if depth else 3)):
            if depth < 2 and self.rng.random() < 0.5 / (depth + 1):
                heads = [f"if {self.test()}:", f"elif {self.test()}:", "else:"]
                for head in (heads[0], *(h for h in heads[1:] if self.rng.random() < 0.35)):
                    lines += [head, *_indented(self.block(statement, depth + 1))]
            else:
                lines += statement(depth)
        return lines

    def _name(self):
        """Mostly a new name, and now and then one that may be set already."""
        return f"n{self.rng.randint(0, 1) if self.rng.random() < 0.15 else next(self._count)}"

    def _value(self):
        return self.rng.choice(['"1"', '"a b"', '"{x}"', "self.prefix.lib", "str(self.version)"])

    def argument(self, depth):
        name, choice = self._name(), self.rng.choice
        start = f"--with-{name}" if self.base == "AutotoolsPackage" else f"-D{name}"
        forms = [
            [f'args.append("{start}=%s" % {self._value()})'],
            [f'args += ["{start}=" + word]'],
            [f'word = "{choice("uv")}"'],
            [f'args.append("{start}=" + ("ON" if {self.test()} else "OFF"))'],
            ["if not args:", f'    args.append("{start}=first")'],
            [f'args.append(f"{start}={{len(args)}}")'],
            [f'args.insert(0, "{start}=0")'],
            [f'args.extend(f"{start}{{each}}=1" for each in spec.variants["parts"].value)'],
            [
                'for each in "ab":',
                '    if f"+{each}" in spec:',
                f'        args += [f"{start}{{each}}=1"]',
            ],
            ["return args"] if depth else ["other = args", f'other.append("{start}=2")'],
        ]
        if self.base == "CMakePackage":
            variant = choice(["a", "late", "kind", "parts"])
            forms += [[f'args.append(self.define_from_variant("{name}", "{variant}"))']] * 2
            forms += [[f'args.append(self.define("{name}", {self.test()}))']] * 2
        if self.base == "AutotoolsPackage":
            helper = choice(["enable_or_disable", "with_or_without"])
            forms += [[f'args += self.{helper}("{choice(["a", "late", "kind", "parts"])}")']] * 2
            forms += [[f'args.append("--{choice(["with", "without"])}-{name}")']] * 2
        return choice(forms)

    def build_change(self, depth):
        forms = [f'env.set("{self._name().upper()}", {self._value()})'] * 4
        return [self.rng.choice([*forms, "return" if depth else "pass"])]

    def run_change(self, depth):
        path = f'"PATH{self.rng.randint(0, 1)}", self.prefix.{self.rng.choice("pqr")}'
        forms = [f"env.prepend_path({path})"] * 6 + self.build_change(depth) * 5
        return [self.rng.choice(forms)]


def _indented(lines):
    return textwrap.indent("\n".join(lines), "    ").split("\n")
