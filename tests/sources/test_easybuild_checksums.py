"""`verify` passes an easyconfig's checksum only where EasyBuild itself does."""

import hashlib
import json
import zlib

from tests.helpers.archives import sha256
from tests.sources.test_unchecked import ARCHIVE, WRONG, url  # noqa: F401

GOOD, MD5, SIZE = sha256(ARCHIVE), hashlib.md5(ARCHIVE).hexdigest(), len(ARCHIVE)
SHA512 = hashlib.sha512(ARCHIVE).hexdigest()
CASES = {
    "ok": [
        [[GOOD, MD5]],
        [[GOOD, ("size", SIZE)]],
        [(WRONG, GOOD)],
        [(GOOD, "short")],
        [(GOOD.upper(), MD5)],
        [[[WRONG, GOOD]]],
        [[["md5", MD5]]],
        [[(WRONG, GOOD), WRONG]],
        [("sha512", SHA512)],
        [("crc32", f"0x{zlib.crc32(ARCHIVE)}")],
        [("adler32", f"0x{zlib.adler32(ARCHIVE)}")],
        [{"p.tar.gz": [GOOD, MD5]}],
    ],
    "unpinned": [[("size", SIZE)], [["size", SIZE]], [None], [{"p.tar.gz": None}]],
    "mismatch": [
        [[GOOD, WRONG]],
        [[WRONG, GOOD]],
        [[GOOD, ("size", 1)]],
        [[WRONG, (GOOD, MD5)]],
        [GOOD.upper()],
        [("size", 1)],
        [("sha256", MD5)],
        [{"p.tar.gz": [GOOD, WRONG]}],
    ],
    "unchecked": [
        [GOOD[:-1]],
        [SHA512],
        [""],
        [("short", GOOD)],
        [(GOOD, None)],
        [["md5", MD5]],
        [("size", str(SIZE))],
        [{"other.tar.gz": GOOD}],
        {"p.tar.gz": GOOD},
        GOOD,
    ],
}
ASK = """
import ast, json, sys
from easybuild.framework.easyconfig.types import check_type_of_param_value
from easybuild.tools import filetools, options
options.set_up_configuration([], silent=True)
def passes(checksums):
    try:
        _, checksums = check_type_of_param_value('checksums', checksums, auto_convert=True)
        return filetools.verify_checksum(sys.argv[1], checksums[0])
    except filetools.EasyBuildError:
        return False
open(sys.argv[3], 'w').write(json.dumps(list(map(passes, ast.literal_eval(sys.argv[2])))))
"""


def test_each_form_of_checksum(project, url, real_easybuild, tmp_path):  # noqa: F811
    cases = [(status, each) for status, forms in CASES.items() for each in forms]
    file, answer = tmp_path / "p.tar.gz", tmp_path / "answer"
    file.write_bytes(ARCHIVE)
    real_easybuild.python("-c", ASK, file, repr([each for _, each in cases]), answer)
    for n, (_, checksums) in enumerate(cases):
        text = f"name = 'p'\nversion = '1'\ntoolchain = SYSTEM\nsources = ['{url}']\n"
        project.write(f"ec/{n}.eb", f"{text}checksums = {checksums!r}\n")
    found = {row["file"].rpartition("/")[2]: row for row in project.results("verify", "ec")[1]}
    for n, passes in enumerate(json.loads(answer.read_text())):
        assert found[f"{n}.eb"]["status"] == cases[n][0], cases[n]
        assert passes == (cases[n][0] in ("ok", "unpinned")), cases[n]
