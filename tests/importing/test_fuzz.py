"""Whatever a file holds, it fails with a message, or gives a project that loads and renders."""

import ast
import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackgen.importing import UNSET, lint_paths
from stackgen.loading.document import parse_document
from stackgen.model.tools import EasyBuildBuild
from stackgen.support.yaml_text import dump, python_value
from tests.importing.samples import PATCH, Imported, easyconfig, package, sha

SEEDS = range(int(os.environ.get("STACKGEN_FUZZ_ROUNDS", "4")))
FILES_A_ROUND = 40

EASYCONFIG = """
import os
from easybuild.tools import LooseVersion
if LooseVersion(version) > '0.9':
    maxparallel = 2
local_v = version.split('.')[0]
versionsuffix = '-v%s' % local_v
toolchain = {'name': 'GCC', 'version': os.getenv('V', '14.3.0')}
toolchainopts = {'pic': True}
docurls = ['https://example.org/doc']
whatis = ['Description: x']
sources = [{'filename': SOURCE_TAR_GZ, 'download_filename': 'v%(version)s.tar.gz'}]
patches = [('fix.patch', 1)]
builddependencies = [('CMake', '3.31.3')]
dependencies = [('zlib', '1.3.1', '', SYSTEM), ('Python', '3.13.1', '', ('GCC', '14.3.0'))]
preconfigopts = 'export A="b" && '
configopts = ' '.join(['-D%s=$EBROOTZLIB' % x for x in ('A', 'B')])
start_dir = 'src'
exts_list = [('e', '1', {'patches': ['fix.patch'], 'source_tmpl': 'e.tgz'})]
sanity_check_paths = {'files': [f'lib/libp.{SHLIB_EXT}', ('a', 'b')], 'dirs': ['include']}
sanity_check_commands = ['p --help']
modextravars = {'P': '%(installdir)s'}
modextrapaths = {'PATH': ['sbin']}
moduleclass = 'lib'
"""
PACKAGE = f"""
git = "https://example.org/prims.git"
tags = ["a"]
if platform.uname().machine != "none":
    depends_on("perl", type="build")
sanity_check_is_file = ["bin/p"]
root_cmakelists_dir = "src"
maintainers("someone")
license("MIT")
version("main", branch="main", submodules=True)
for v in ["0.9", "0.8"]:
    version(v, sha256="{sha("0")}", deprecated=True)
variant("shared", default=True, description="Shared")
variant("types", default="a", values=("a", "b"), multi=True, when="@1:")
with when("+shared"):
    depends_on("zlib@1.2:", type=("build", "link"))
depends_on("c", type="build")
conflicts("types=b", when="@0.8", msg="No")
provides("blas", when="~shared")
patch("fix.patch", level=0, when="@1.0")
resource(name="r", url="https://example.org/r.zip", sha256="{sha("r")}", placement="r")

def url_for_version(self, version):
    return "https://example.org/{{0}}/p-{{1}}.tgz".format(version.up_to(1), version)

def cmake_args(self):
    args = [self.define_from_variant("SHARED", "shared"), self.define("A", [1, "b"])]
    if self.spec.satisfies("+shared"):
        args.append("-DZ=" + self.spec["zlib"].prefix)
    return args

def setup_run_environment(self, env):
    env.set("P", self.prefix.bin)
"""
ODD_VALUES = [
    *("None", "True", "0", "-1", "1.5", "1e999", "b'x'", "...", "[]", "()", "{}", "{1}", "[[]]"),
    *("[None]", "(1, 2)", "{1: 2}", "{'tuple': []}", "{'name': 1}", "[('a',)]", "len", "os", "x.y"),
    *("''", "' '", "'.'", "'..'", "'/'", "'a/../../b'", "'%'", "'%s'", "'%(x)s'", "'%(name)s'"),
    *("'{x}'", "'{version}'", "'$'", "'\"'", "'a: b'", "'@:'", "'^x'", "'+nope'", "'%gcc +a'"),
    *(r"'a\nb'", r"'\0'", r"'\ud800'", r"'\ue000'", r"'\u2028'", "'é'", "'-'", "'a' * 300"),
    *("'target=nope'", "'cuda_arch=1'", "'prims'", "'http://['", "'recipe.yaml'", "lambda: 0"),
]


def mutated(text, chance):
    """`text` with a few expressions replaced, statements dropped or bytes changed."""
    if chance.random() < 0.1:
        data = bytearray(text.encode())
        data[chance.randrange(len(data))] = chance.randrange(256)
        return bytes(data)
    tree = ast.parse(text)
    for _ in range(chance.randint(1, 3)):
        nodes = list(ast.walk(tree))
        values = [n for n in nodes if isinstance(n, ast.expr) and not isinstance(n, ast.Name)]
        victim = chance.choice(values)
        other = ast.unparse(chance.choice(values)) if chance.random() < 0.3 else None
        new = ast.Name(f"({other or chance.choice(ODD_VALUES)})")
        for node in nodes:
            for field, child in ast.iter_fields(node):
                if isinstance(node, ast.JoinedStr | ast.FormattedValue):
                    continue
                if child is victim:
                    setattr(node, field, new)
                elif isinstance(child, list) and victim in child:
                    child[child.index(victim)] = new
    bodies = [tree.body, getattr(tree.body[-1], "body", tree.body)]
    if chance.random() < 0.3:
        body = chance.choice(bodies)
        del body[chance.randrange(len(body))]
    return ast.unparse(tree).encode()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tool", ["easybuild", "spack"])
def test_only_a_clear_error_comes_out(tool, seed, tmp_path):
    chance = random.Random(seed)
    for number in range(FILES_A_ROUND):
        if tool == "easybuild":
            name, version = f"P{number // 3}", f"1.{number // 2}"
            path = easyconfig(tmp_path / "in", EASYCONFIG, name, version, f"{number}.eb")
        else:
            path = package(tmp_path / "in", PACKAGE, f"p{number}", head="import platform")
        (path.parent / "fix.patch").write_text(PATCH)
        path.write_bytes(mutated(path.read_text(), chance))
    lint_paths([tmp_path / "in"], {"V": UNSET})
    result = Imported(tmp_path / "out", tmp_path / "in", variables={"V": UNSET})
    assert sum(report.status != "failed" for report in result.reports) > FILES_A_ROUND / 5
    assert all(report.package or report.error.message for report in result.reports)
    for name, content in result.files.items():
        if name.endswith((".eb", "package.py")):
            ast.parse(content)


TEXT = st.text(st.characters() | st.sampled_from(" \n\t:#-'\"\\{}[],?|>&*!%@`"), max_size=12)
SCALARS = st.none() | st.booleans() | st.integers() | TEXT | st.sampled_from(["no", "1", "<<", "~"])
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(SCALARS, inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(VALUES)
def test_any_parameter_is_read_back_from_the_yaml_that_is_written(value):
    text = dump({"parameters": {"p": python_value(value)}})
    read = EasyBuildBuild.model_validate(parse_document(text.encode())).parameters["p"]
    assert repr(read) == repr(value)
