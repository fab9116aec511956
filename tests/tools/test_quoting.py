"""Whatever a recipe's text holds, the tools read it back as it was typed."""

import ast
import json
import os
import random
import subprocess
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from stackgen.model import Placeholder, Text
from stackgen.model.text import escape
from stackgen.render import render
from stackgen.support.easyconfig_syntax import WIDTH, assignment
from stackgen.support.python_syntax import docstring, string
from stackgen.tools.easybuild.render.commands import shell_word
from stackgen.tools.easybuild.render.files import easyconfig_path
from stackgen.tools.spack.render.spelling import join_parts

PIECES = [*"%$'\"\\`{};& \n#*é☃=", '"""', "%(name)s", "%%(version)s", "${X}", "word", "long" * 20]
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=20).map("".join))


@settings(max_examples=500)
@given(texts)
def test_python_reads_back_any_text(text):
    assert ast.literal_eval(string(text)) == text
    assert ast.literal_eval(docstring(text)).replace("\n    ", "\n") == text
    mixed = Text.of(text, Placeholder("prefix"), text)
    names = {"self": SimpleNamespace(prefix="/p")}
    assert eval(join_parts(mixed, lambda _: "self.prefix"), names) == f"{text}/p{text}"


@settings(max_examples=500)
@given(texts, st.sampled_from(["description", "configopts"]))
def test_an_easyconfig_holds_any_text_in_its_columns(text, name):
    statement = assignment(name, text)
    assert ast.literal_eval(statement.partition(" = ")[2]) == text
    assert all(len(line) <= WIDTH and line == line.rstrip() for line in statement.split("\n"))


@given(texts.filter(lambda text: "\0" not in text))
def test_the_shell_reads_back_any_text(text):
    word = shell_word(Text.of("-DA=", text, Placeholder("env", "V"), text), None)
    said = subprocess.check_output(
        ["bash", "-c", f"printf %s {word}"], env=os.environ | {"V": "a *"}
    )
    assert said.decode() == f"-DA={text}a *{text}"


READ = """
import json, sys
from easybuild.framework.easyconfig.easyconfig import EasyConfig
from easybuild.tools.options import set_up_configuration
set_up_configuration(args=[], silent=True)
configs = map(EasyConfig, sys.argv[1:])
print(json.dumps([[config["description"], config["configopts"]] for config in configs]))
"""


def test_real_easybuild_reads_back_seeded_texts(workspace, real_easybuild, tmp_path):
    chance = random.Random(2)
    typed = ["a" + "".join(chance.choices(PIECES, k=12)) + "z" for _ in range(40)]
    for number, text in enumerate(typed):
        file = workspace.recipe(
            f"p{number}", f"build: {{system: meson, options: {{a: {json.dumps(escape(text))}}}}}"
        )
        file.write_text(file.read_text().replace("A library.", json.dumps(text)))
    workspace.site(*(f"p{number}" for number in range(len(typed))))
    stack = workspace.resolve()
    files = render(stack).files
    paths = [
        workspace.write(p, files[f"easybuild/{p}"]) for p in map(easyconfig_path, stack.builds)
    ]
    answers = json.loads(real_easybuild.python("-c", READ, *paths))
    for text, (description, options) in zip(typed, answers, strict=True):
        assert description == "\n".join(line.rstrip(" ") for line in text.split("\n"))
        assert (
            subprocess.check_output(["bash", "-c", f"printf %s {options}"], text=True)
            == f"-Da={text}"
        )
