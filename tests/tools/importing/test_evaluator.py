import ast
import builtins
from pathlib import Path

import pytest

from stackgen.errors import InputError
from stackgen.tools.importing.evaluator import UNSET, Evaluator, UnknownValue, parse


def evaluate(code, **variables):
    evaluator = Evaluator(Path("file.eb"), variables)
    scope = evaluator.new_scope()
    reasons = [evaluator.attempt(statement, scope) for statement in ast.parse(code).body]
    return scope.maps[0], [reason for reason in reasons if reason], evaluator


@pytest.mark.parametrize(
    "code",
    [
        "x = '%s-%03d %%' % ('a', 7) + '%(k)s' % {'k': 1.5}",
        "v = '1.2.3'; x = f'{v!r:>10} {v.split(\".\")[0]} {2 * 3:03}'",
        "x = '{}-{n}-{0[0]}'.replace('{}', '{0}').format('ab', n=2)",
        "x = ['lib%s.%s' % (a, b) for a in 'xy' for b in ('a', 'so') if a + b != 'xa']",
        "x = {k: v for k, v in zip('ab', range(2))}; x['c'] = 3; del x['a']; x.update(d=4)",
        "x = []\nfor i, n in enumerate('abcd'):\n if i < 1: continue\n if i > 2: break\n x += [n]",
        "x = 0\nwhile x < 5: x += 2\nelse: x *= 10",
        "a, *x, b = '1.2.3.4'.split('.')",
        "a = [1]; x = a; a += [2]",
        "def f(a, b=2, *c): return a * b + len(c)\nx = f(1), f(2, b=4), f(1, 1, 0, 0)",
        "x = sorted(['bb', 'a'], key=lambda s: -len(s)), max(1, 2), sum([[1], [2]], [])",
        "x = [*map(str, (1, 2)), *filter(None, ['', 'a'])][::-1]",
        "x = 1 < 2 <= 2 and not None or 'z', 'a' if '' else 'b'",
        "import os.path\nx = os.path.join('a', os.path.basename('b/c'))",
        "try:\n x = {}['k']\nexcept KeyError:\n x = 'caught'",
        "x = ''.join(chr(c) for c in range(ord('a'), ord('d'))), isinstance(1, (str, int))",
    ],
)
def test_it_agrees_with_python(code):
    expected = {}
    exec(code, expected)
    names, reasons, _ = evaluate(code)
    assert (names["x"], reasons) == (expected["x"], [])


@pytest.mark.parametrize(
    "expression",
    [
        "open(PATH, 'w')",
        "__import__('os').system('touch ' + PATH)",
        "os.system('touch ' + PATH)",
        "subprocess.run(['touch', PATH])",
        "eval('open(PATH, \"w\")')",
        "().__class__.__base__.__subclasses__()",
        "'{0.__class__}'.format(1)",
        "'{0.call}'.format(len)",
        "getattr(os, 'system')",
        "(lambda: 0).__globals__",
        "str(len)",
        "sorted([PATH], key=open)",
    ],
)
def test_nothing_of_the_file_runs(expression, tmp_path):
    trace = tmp_path / "ran"
    names, reasons, _ = evaluate(f"import os, subprocess\nPATH = {str(trace)!r}\nx = {expression}")
    assert isinstance(names["x"], UnknownValue)
    assert len(reasons) == 1
    assert not trace.exists()


def test_a_file_imports_nothing(monkeypatch):
    evaluator = Evaluator(Path("file.eb"), {})
    scope, [statement] = evaluator.new_scope(), ast.parse("import antigravity").body
    with monkeypatch.context() as patched:
        patched.setattr(builtins, "__import__", None)
        reason = evaluator.attempt(statement, scope)
    assert reason == ""


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "x = 'a' * 10**12",
        "x = [0] * 10**10",
        "x = 9 ** 9 ** 9",
        "x = 2\nwhile True: x *= x",
        "x = 'ab'\nfor i in range(99): x += x",
        "x = list(range(10**12))",
        "x = '%999999999999d' % 1",
        "x = '{:>999999999999}'.format(1)",
        "x = f'{1:999999999999}'",
        "x = 'a'.ljust(10**12)",
        "x = ('a' * 10**5).replace('a', 'b' * 10**5)",
        "x = ('a' * 10**5).join('b' * 10**5)",
        "x = ('%(a)s' * 10**5) % {'a': 'b' * 10**5}",
        "x = [1]\nfor i in range(20): x = [x, x, x, x]\ny = str(x)",
        "x = ()\nfor i in range(10**5): x = (x,)\ny = {x}",
        "x = []\nx.append(x)\ny = x == x",
        "def f(): return f()\nf()",
        "x = [1 for a in range(999) for b in range(999) for c in range(999)]",
        "import itertools\nx = itertools.product(*[range(99)] * 9)",
    ],
)
def test_a_file_past_the_bounds_is_refused(code):
    with pytest.raises(InputError, match=r"file.eb:\d+: .*(more than|too large|too deeply)"):
        evaluate(code)


def test_what_follows_from_an_unknown_value_is_unknown():
    names, reasons, _ = evaluate("a = f()\nb = a + 1\nc = [1]\nif a: c.append(2)\nc += [3]\nd = 4")
    assert len(reasons) == 3
    assert (names["b"].known, names["c"].known, names["d"]) == ((), ([1, 3],), 4)


def test_the_use_of_the_environment_is_recorded():
    code = "from os import getenv as g, environ\nx = g('A'), g('B', 'b'), 'C' in environ"
    names, _, evaluator = evaluate(code, A="a", B=UNSET, C=UNSET, UNUSED="u")
    assert names["x"] == ("a", "b", False)
    assert evaluator.environment.used == {"A": "a", "B": None, "C": None}


@pytest.mark.parametrize("use", ["'%s/bin' % v", "v + '/bin'", "f'{v}/bin'", "v.split('.')"])
def test_a_variable_that_is_not_set_never_becomes_the_text_none(use):
    _, reasons, _ = evaluate(f"import os\nv = os.getenv('ROOT')\nx = {use}", ROOT=UNSET)
    assert reasons == ["ROOT is not set; give it with --env ROOT=VALUE"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x = 1\nprint 'old'\n", "2: not valid Python 3"),
        (b"x = 1\n\n\nx = 'caf\xe9'", "not UTF-8"),
        (b"x = 1\0", "not valid Python 3|not UTF-8"),  # as the version of Python has it
        (b"x = " + b"-" * 100_000 + b"1", "too deeply"),
        (b"#" * 2_000_001, "larger than the limit of 2 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unreadable_file_has_a_clear_error(content, message, tmp_path):
    (tmp_path / "f.eb").write_bytes(content)
    with pytest.raises(InputError, match=message):
        parse(tmp_path / "f.eb")
