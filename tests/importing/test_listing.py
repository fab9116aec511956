from stackgen.importing import lint_paths, list_sources
from tests.importing.samples import easyconfig, package, sha


def test_it_lists_sources_extensions_and_git(tmp_path):
    easyconfig(
        tmp_path,
        f"""
        source_urls += ['https://example.org/old/']
        git = {{'url': 'https://example.org', 'repo_name': 'data', 'tag': 'v%(version)s'}}
        sources += [{{'filename': 'data.tar.xz', 'git_config': git}}]
        checksums = [('{sha("a")}', ('md5', '{sha("b")[:32]}'))]
        exts_list = [('ext', '2.1', {{'checksums': [{{'ext-2.1.tar.gz': '{sha("e")}'}}]}})]
        """,
    )
    archive, git, extension = list_sources([tmp_path]).sources
    assert archive.urls == (
        "https://example.org/releases/prims-1.0.tar.gz",
        "https://example.org/old/prims-1.0.tar.gz",
    )
    assert archive.checksums == (("sha256", sha("a")), ("md5", sha("b")[:32]))
    assert (archive.package, archive.version, archive.line) == ("prims", "1.0", 8)
    assert (git.origin.git, git.origin.tag) == ("https://example.org/data.git", "v1.0")
    assert (extension.package, extension.origin.sha256) == ("ext", sha("e"))


def test_spack_derives_each_url_from_one(tmp_path):
    package(tmp_path, f'version("2.10-rc1", sha256="{sha("2")}")')
    assert [source.origin.url for source in list_sources([tmp_path]).sources] == [
        "https://example.org/releases/prims-1.0.tar.gz",
        "https://example.org/releases/prims-2.10-rc1.tar.gz",
    ]


def test_a_resource_has_the_version_of_its_condition(tmp_path):
    package(tmp_path, 'resource(name="r", url="https://example.org/r.tgz", when="@1.0")')
    assert [source.version for source in list_sources([tmp_path]).sources] == ["1.0", "1.0"]


def test_one_url_with_two_checksums_names_both_files(tmp_path):
    more = f"source_urls = ['http://www.example.org/releases']\nchecksums = ['{sha('other')}']"
    files = [easyconfig(tmp_path, more), package(tmp_path, name="renamed")]
    [error], _ = lint_paths(files)
    assert all(str(part) in str(error) for part in (*files, sha("other"), sha("1.0")))


def test_name_and_version_alone_raise_no_alarm(tmp_path):
    easyconfig(tmp_path, f"sources = ['v1.0.zip']\nchecksums = ['{sha('zip')}']")
    easyconfig(tmp_path, f"checksums = [('{sha('older')}', '{sha('1.0')}')]", file="either.eb")
    package(tmp_path)
    assert lint_paths([tmp_path]) == ([], [])


def test_an_unreadable_file_is_an_error_and_no_checksum_a_warning(tmp_path):
    easyconfig(tmp_path, "checksums = []")
    easyconfig(tmp_path, "del toolchain", name="Bad")
    [error], [warning] = lint_paths([tmp_path])
    assert "Bad-1.0.eb: it sets no toolchain" in str(error)
    assert "has no checksum" in str(warning)


def test_two_sources_that_share_a_fallback_raise_no_alarm(tmp_path):
    more = f"""
        sources = [
            {{'filename': x, 'download_filename': 'v1.zip', 'source_urls': ['https://' + x]}}
            for x in ('a.example', 'b.example')
        ]
        checksums += ['{sha("b")}']
        """
    assert lint_paths([easyconfig(tmp_path, more)]) == ([], [])
