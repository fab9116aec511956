"""The Python that sets a build's variables and runs its shell commands."""

import re
from collections.abc import Callable, Iterable, Sequence

from stackgen.model.text import COMPILERS, Placeholder, Text
from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Code,
    Statement,
    branches,
    call,
    string,
)
from stackgen.systems.shell import (
    CommandWords,
    Node,
    ShellCases,
    ShellLine,
    ShellVariable,
    WhenTesting,
    functions,
    leaves,
    quoted,
)
from stackgen.systems.variables import COMPILER_VARIABLES, FLAG_VARIABLES
from stackgen.tools.spack.render.options import OptionCode
from stackgen.tools.spack.render.spelling import RecipeSpeller

_WIDEST = 70
_SET_BY_SPACK = {
    *(
        name
        for table in (COMPILER_VARIABLES, FLAG_VARIABLES)
        for names in table.values()
        for name in names
    ),
    *("CPPFLAGS", "LDFLAGS", "PATH"),
}


def are_late(nodes: Sequence[Node]) -> bool:
    """Whether a variable reads one that has no value until `setup_build_environment` is over."""
    variables = [each for each in leaves(nodes) if isinstance(each, ShellVariable)]
    unset = _SET_BY_SPACK | {each.name for each in variables}
    return any(
        each.name in (COMPILERS if each.kind == "tool" else unset if each.kind == "env" else ())
        for variable in variables
        for each in variable.value.placeholders
    )


def environment(spelling: RecipeSpeller, nodes: Sequence[Node], late: bool) -> list[Statement]:
    """Statements that set variables: in `env`, or if they are `late`, in the process itself."""

    def assign(name: str, code: Code) -> Statement:
        if late:
            spelling.modules.add("os")
            return call("os.environ.update", f"{name}={code}")
        return call("env.set", string(name), code)

    def statements(node: ShellLine | ShellVariable) -> list[Statement]:
        assert isinstance(node, ShellVariable)
        if not node.adds:
            return [assign(node.name, spelling.text(node.value))]
        if not node.value:
            return []
        if late:
            return [
                assign(
                    node.name,
                    spelling.text(Text.of(Placeholder("env", node.name), " ", node.value)),
                )
            ]
        return [call("env.append_flags", string(node.name), spelling.text(node.value))]

    defaults = {
        e.name: e.default for e in leaves(nodes) if isinstance(e, ShellVariable) and e.default
    }
    starts = [assign(name, string(default)) for name, default in defaults.items()]
    return [*starts, *_conditional(spelling, nodes, statements)]


def running(spelling: RecipeSpeller, nodes: Sequence[Node]) -> list[Statement]:
    """Statements that run `nodes` as one script."""
    if not nodes:
        return []
    body = _conditional(spelling, [*functions(nodes), *nodes], lambda node: _adding(spelling, node))
    start: list[Code] = []
    while body and isinstance(first := body[0], BracketGroup) and first.start == "script.append(":
        start += first.items
        del body[0]
    bash = 'which("bash", required=True)'
    if len(start) == 1 and not body:
        return [call(bash, '"-ec"', *start)]
    return [
        BracketGroup("script = [", start, "]"),
        *body,
        call(bash, '"-ec"', '"\\n".join(script)'),
    ]


def listing(spelling: RecipeSpeller, nodes: Sequence[Node], name: str) -> list[Statement]:
    """Statements that put the words which `nodes` add to a variable in the list `name`."""

    def append(node: ShellLine | ShellVariable) -> list[Statement]:
        assert isinstance(node, ShellVariable)
        return [call(f"{name}.append", spelling.text(node.value))]

    return [f"{name} = []", *_conditional(spelling, nodes, append)]


def _conditional(
    spelling: RecipeSpeller,
    nodes: Iterable[Node],
    leaf: Callable[[ShellLine | ShellVariable], list[Statement]],
) -> list[Statement]:
    statements: list[Statement] = []
    for node in nodes:
        if isinstance(node, ShellCases):
            statements += branches(
                (spelling.test(condition), _conditional(spelling, inner, leaf) or ["pass"])
                for condition, inner in node.cases
            )
        elif isinstance(node, WhenTesting):
            inner = _conditional(spelling, node.nodes, leaf)
            always = spelling.stack.site.deploy.run_tests
            statements += inner if always else [Block("if self.run_tests", inner)]
        else:
            statements += leaf(node)
    return statements


def _adding(spelling: RecipeSpeller, node: ShellLine | ShellVariable) -> list[Statement]:
    line = node.line if isinstance(node, ShellVariable) else node
    if not line.words:
        rows = _rows(Text.of(line.text, line.end))
        return [call("script.append", _code(spelling, row)) for row in rows]
    words = line.words
    start = line.text
    if not (words.options or any(each.when for each in words.arguments)):
        rest = (Text.of(" ", quoted(each.value)) for each in words.arguments)
        return [call("script.append", _code(spelling, Text.of(start, *rest, line.end)))]
    spelling.modules.add("shlex")
    parts = [*_chunks(spelling, Text.of(start, " ")), '" ".join(map(shlex.quote, args))']
    joined = _joined([*parts, string(line.end)])
    return [*_arguments(spelling, words), call("script.append", joined)]


def _code(spelling: RecipeSpeller, text: Text) -> Code:
    first, *others = _chunks(spelling, text)
    return _joined([first, *others]) if others else first


def _joined(pieces: Sequence[str]) -> Code:
    return call('"".join', BracketGroup("[", pieces, "]"))


def _chunks(spelling: RecipeSpeller, text: Text) -> list[str]:
    """Expressions for the pieces of `text`, cut at spaces so that each fits a line."""
    if len(whole := spelling.shell(text)) <= _WIDEST:
        return [whole]
    chunks = [Text()]
    for part in text.parts:
        for word in re.findall(r"\S+ *|\s+", part) if isinstance(part, str) else [part]:
            if chunks[-1] and len(spelling.shell(Text.of(chunks[-1], word))) > _WIDEST:
                chunks.append(Text())
            chunks[-1] = Text.of(chunks[-1], word)
    return [spelling.shell(each) for each in chunks]


def _rows(text: Text) -> list[Text]:
    """The lines of `text`, which the script joins again."""
    rows = [Text()]
    for part in text.parts:
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        rows[-1] = Text.of(rows[-1], first)
        rows += map(Text.of, others)
    return rows


def _arguments(spelling: RecipeSpeller, words: CommandWords) -> list[Statement]:
    statements = OptionCode(spelling, words.system, defines=False).statements(words.options)
    for each in words.arguments:
        append = call("args.append", spelling.text(each.value))
        statements += branches([(spelling.test(each.when), [append])])
    return statements
