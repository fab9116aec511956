"""`stackgen verify` beside curl, Spack and this machine's sha256 speed, on a loopback server.

Each figure is the best of five runs of the whole command, start-up included, with an empty cache.
Spack is timed once, where SPACK_ROOT names a 1.x, on one package that has all the versions.
"""

import argparse
import hashlib
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.helpers.archives import make_archive, sha256
from tests.helpers.server import Reply, Server

SOURCES, SOURCE_SIZE, DELAY, CONNECTIONS = 500, 100_000, 0.05, 8
LARGE_SIZE = 2_000_000_000
MOST_MEGABYTES = 150
RUNS = 5

RECIPE = """\
format: 1
name: {name}
homepage: https://example.org
description: A library.
source:
  url: {url}
versions:
  1.0:
    sha256: {sha256}
build:
  system: make
"""


@contextmanager
def serving(replies: Mapping[str, Reply]) -> Iterator[str]:
    """A server's URL. It runs in a process of its own."""
    context = multiprocessing.get_context("fork")
    urls = context.SimpleQueue()

    def serve() -> None:
        with Server() as server:
            for path, reply in replies.items():
                server.serve(path, reply)
            urls.put(server.url)
            time.sleep(3600)

    process = context.Process(target=serve, daemon=True)
    process.start()
    try:
        yield urls.get()
    finally:
        process.kill()


def measure(command: Sequence[object], work: Path, runs: int = RUNS) -> tuple[float, float]:
    """The least seconds and the most megabytes of some runs."""
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment |= {"STACKGEN_MIRROR": "", "STACKGEN_CACHE": str(work / "cache")}
    environment |= {"SPACK_USER_CACHE_PATH": str(work / "spack-cache")}
    # An installed package has its bytecode; a checkout gets it in the first run.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(work / "bytecode")}
    seconds, megabytes = [], []
    for _ in range(runs):
        shutil.rmtree(work / "cache", ignore_errors=True)
        start = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)), cwd=work, env=environment, stdout=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{' '.join(map(str, command[:8]))} failed")
        seconds.append(time.perf_counter() - start)
        megabytes.append(usage.ru_maxrss * 1024 / 1e6)
    return min(seconds), max(megabytes)


def write_recipes(work: Path, pins: Mapping[str, str]) -> None:
    """One for each URL."""
    for number, (url, digest) in enumerate(pins.items()):
        folder = work / "recipes" / f"p{number}"
        folder.mkdir(parents=True)
        (folder / "recipe.yaml").write_text(RECIPE.format(name=folder.name, url=url, sha256=digest))


def verify(work: Path, pins: Mapping[str, str]) -> tuple[float, float]:
    write_recipes(work, pins)
    return measure([sys.executable, "-m", "stackgen", "verify", "--strict"], work)


def spack(work: Path, pins: Mapping[str, str]) -> None:
    """Time Spack with no repository but ours, no mirror and no solve."""
    repository = work / "spack_repo" / "bench"
    (repository / "packages/p").mkdir(parents=True)
    (repository / "repo.yaml").write_text("repo: {namespace: bench, api: v2.0}\n")
    lines = ["from spack.package import *", "class P(PackageBase):"]
    for number, (url, digest) in enumerate(pins.items()):
        lines.append(f'    version("1.{number}", sha256="{digest}", url="{url}")')
    (repository / "packages/p/package.py").write_text("\n".join(lines))
    (work / "scope").mkdir()
    (work / "scope/repos.yaml").write_text(f"repos:: {{bench: {repository}}}\n")
    (work / "scope/mirrors.yaml").write_text("mirrors:: {}\n")
    (work / "scope/config.yaml").write_text(f"config: {{source_cache: {work}/cache}}\n")
    command = [Path(os.environ["SPACK_ROOT"], "bin/spack"), "-C", work / "scope"]
    measure([*command, "list"], work, runs=1)
    versions = [f"1.{number}" for number in range(len(pins))]
    for title, arguments in {
        "spack mirror create": ["mirror", "create", "--all", "-d", work / "mirror"],
        "spack checksum --verify": ["checksum", "--verify", "--batch", "p", *versions],
    }.items():
        print(f"  {title:<26}{measure([*command, *arguments], work, runs=1)[0]:6.2f} s")


@contextmanager
def small_sources() -> Iterator[dict[str, str]]:
    """The checksum of each, by its URL."""
    chance = random.Random(0)
    archives = {
        f"/p-1.{number}.tar.gz": make_archive({"data": chance.randbytes(SOURCE_SIZE)})
        for number in range(SOURCES)
    }
    with serving({path: Reply(data, delay=DELAY) for path, data in archives.items()}) as server:
        yield {server + path: sha256(data) for path, data in archives.items()}


@contextmanager
def large_source(path: Path) -> Iterator[dict[str, str]]:
    block, digest = os.urandom(1_000_000), hashlib.sha256()
    with path.open("wb") as file:
        for _ in range(LARGE_SIZE // len(block)):
            file.write(block)
            digest.update(block)
        os.fsync(file.fileno())
    with serving({"/large.bin": Reply(path)}) as server:
        yield {f"{server}/large.bin": digest.hexdigest()}


def many_small(work: Path, with_spack: bool) -> None:
    print(f"{SOURCES} sources of {SOURCE_SIZE // 1000} kB, {DELAY * 1000:.0f} ms a request")
    with small_sources() as pins:
        parallel = ["--parallel", "--parallel-immediate", "--parallel-max", CONNECTIONS]
        quiet = ["--no-progress-meter", "--fail", "--remote-name-all"]
        curl, _ = measure(["curl", *parallel, *quiet, *pins], work)
        ours, _ = verify(work, pins)
        print(f"  {'curl --parallel':<26}{curl:6.2f} s")
        print(f"  {'stackgen verify':<26}{ours:6.2f} s", end="  ")
        print(f"{ours / curl:.2f} times curl", flush=True)
        if with_spack:
            spack(work, pins)


def one_large(work: Path) -> bool:
    print(f"One source of {LARGE_SIZE / 1e9:g} GB")
    with large_source(work / "large.bin") as pins:
        hashing, _ = measure(["openssl", "dgst", "-sha256", work / "large.bin"], work)
        ours, megabytes = verify(work, pins)
    print(f"  {'openssl dgst -sha256':<26}{hashing:6.2f} s")
    print(f"  {'stackgen verify':<26}{ours:6.2f} s", end="  ")
    print(f"{hashing / ours:.0%} of its speed", end=", ")
    print(f"{megabytes:.0f} MB (target: under {MOST_MEGABYTES})")
    return megabytes < MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-spack", action="store_true", help="leave out Spack, which is slow")
    with_spack = not parser.parse_args().no_spack and "SPACK_ROOT" in os.environ
    # The large source is first: a child's peak memory starts at that of this process.
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        is_met = one_large(Path(large))
        many_small(Path(small), with_spack)
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
