"""One bad file for each kind of error: the line, the cause and the remedy."""

import contextlib
import random

import pytest

from stackgen import InputError, load, parse_recipe, parse_site
from stackgen.paths import shipped
from stackgen.render import render
from tests.helpers.projects import recipe_text

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


def test_an_error_shows_the_place_the_line_and_the_remedy():
    text = "variants:\n  cuda: {}\ndependencies:\n  - zlib\n  - spec: cuda\n    when: +cdua\n"
    with pytest.raises(InputError) as caught:
        parse_recipe(recipe_text(text=text), "recipes/prims/recipe.yaml")
    assert str(caught.value) == (
        'recipes/prims/recipe.yaml:16: dependencies[1].when: no variant named "cdua"\n'
        "    when: +cdua\n"
        '           ^^^^ did you mean "cuda"?'
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sumary: x  #!", 'did you mean "summary"'),
        ("sanity:\n  files:\n    - {path: a, wen: +b}  #!", 'did you mean "when"'),
        ("summary: a\nsummary: b  #!", "repeated"),
        ("conflicts:\n  - when: @1.2:  #!", "in quotes"),
        ("conflicts:\n  - when: %gcc  #!", "in quotes"),
        ("sanity:\n\tfiles: []  #!", "not tabs"),
        ("sanity:\n  files:\n    - {libdir}/x.so  #!", "in quotes"),
        ("sanity:\n  files: [../etc/passwd]  #!", "stays inside"),
        ("versions:\n  1.0:\n    sha256: abc  #!", "64 hex digits"),
        ("versions:  #!\n  1.1: {}\n  1.01: {}", "one version"),
        ("versions:\n  main: {branch: main}  #!", "has no git"),
        ("build:\n  system: scons  #!", "'cmake'"),
        ("build:\n  system: cmake\n  options:\n    A: '{zlib.prefix}'  #!", "not among the dep"),
        ("build:\n  system: cmake\n  options:\n    A: {prefix}  #!", "unknown key"),
        ("build:\n  system: cmake\n  options:\n    A: {variant: x}  #!", "no variant"),
        ("build:\n  system: cmake\n  options:\n    A;id: 1  #!", "option's name"),
        ("build:\n  system: native  #!", "needs an easybuild"),
        ("variants:\n  t: {values: [a, b], default: c}  #!", 'cannot be "c"'),
        ("variants:\n  t: {default: ture}  #!", "true or false"),
        ("gpus:\n  cuda: {architectures: [gfx90a]}  #!", "not a cuda"),
        ("conflicts:\n  - when: target=zen99  #!", "archspec knows no"),
        ("smoke:\n  a: {run: x, expect: '('}  #!", "regular expression"),
        ("summary: !!python/object/apply:os.system [id]  #!", "expected one text"),
        ("summary: " + "[" * 100 + "]" * 100 + "  #!", "deeper than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_recipe_is_reported_at_its_line(text, cause):
    content = recipe_text(text=text)
    [line] = [number for number, row in enumerate(content.splitlines(), 1) if row.endswith("#!")]
    with pytest.raises(InputError) as caught:
        parse_recipe(content, "r.yaml")
    assert str(caught.value).startswith(f"r.yaml:{line}: ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "empty"),
        (b"- a\n", "keys with values"),
        (b"format: 2\nnew: key\n", "reads format 1"),
        (b"format: 1\nbuilds: []\n---\nformat: 1\n", "second document"),
        (b"format: 1\nbuilds: [caf\xe9]\n", "UTF-8"),
        ("format:\xa01\nbuilds: []\n".encode(), "no-break space"),
        ("format: 1\nbuilds: []\nspack:\n\xa0\xa0version: 1\n".encode(), "no-break space"),
        (b"```yaml\nformat: 1\nbuilds: []\n```\n", "Markdown fence"),
        (b"format: 1\nbuilds: []\ntarget: zen33\n", 'did you mean "zen3"'),
        (BOMB.encode(), "aliases add more"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_site_has_one_message_that_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_site(content, "s.yaml")
    assert len(caught.value.problems) == 1


def test_every_error_of_every_file_is_listed(workspace):
    workspace.recipe("a", "colour: red\nlanguages: [cobol]")
    workspace.recipe("b", "patches: [gone.patch]")
    workspace.site("a", text="gpus: [sm_1]")
    done = workspace.run("lint")
    assert done.exit_code == 2
    assert done.stdout.endswith("Found error: 4.\n")


ODD_VALUES = [
    "",
    "[]",
    "{}",
    "[[a]]",
    "{a: {b: c}}",
    "none",
    "'{'",
    "'@'",
    "+x",
    "*x",
    "0",
    "é",
    "''",
]


@pytest.mark.parametrize("name", ["clblast", "kokkos", "rocthrust", "cudpp"])
def test_a_damaged_project_gives_a_clear_error_or_valid_files(name, workspace):
    chance = random.Random(name)
    recipe = (shipped() / "recipes" / name / "recipe.yaml").read_text().partition("\nsmoke:")[0]
    site = (shipped() / "site" / f"{'cudpp' if name == 'cudpp' else 'default'}.yaml").read_text()
    originals = {f"recipes/{name}/recipe.yaml": recipe, "site/default.yaml": site}
    rendered = 0
    for _ in range(150):
        for path, text in originals.items():
            workspace.write(path, text)
        path = chance.choice(list(originals))
        lines = originals[path].splitlines()
        row = chance.choice([n for n, line in enumerate(lines) if "sha256" not in line])
        start = lines[row].partition(":")[0]
        other = chance.choice(lines).partition(":")[2]
        cut = lines[row][: chance.randint(0, len(lines[row]))]
        lines[row] = chance.choice(
            [f"{start}: {chance.choice(ODD_VALUES)}", f"{start}:{other}", cut]
        )
        workspace.write(path, "\n".join(lines))
        with contextlib.suppress(InputError):
            for file, content in render(load(workspace.root).resolve([name])).files.items():
                if file.endswith((".py", ".eb")):
                    rendered += bool(compile(content, file, "exec"))
    assert rendered
