"""Compares two of real EasyBuild's readings, with no help from the importer's own code.

Only these may differ: white space in the description, quoting and spacing of configure options,
the order of dependencies, the form of checksums, how a source's URL is split and the name that it
is saved under, and an easyblock made explicit.
"""

import shlex
from pprint import pformat

DOWNLOADS = ("sources", "source_urls", "checksums")


def differences(original, rendered):
    """The names of the parameters that differ, and `filename` or `module` if those do."""
    if "error" in rendered:
        return [rendered["error"]]
    ours, theirs = _normal(rendered), _normal(original)
    if "easyblock" not in theirs:
        ours.pop("easyblock", None)
    return sorted(key for key in {*ours, *theirs} if ours.get(key) != theirs.get(key))


def _normal(reading):
    found = {**reading["parameters"], "filename": reading["filename"], "module": reading["module"]}
    found["description"] = str(found.get("description")).split()
    if isinstance(found.get("configopts"), str):
        try:
            found["configopts"] = shlex.split(found["configopts"])
        except ValueError:
            found["configopts"] = found["configopts"].split()
    for key in ("dependencies", "builddependencies"):
        found[key] = sorted(map(pformat, found.get(key, ())))
    sources, bases, checksums = (_listed(found.pop(key, [])) for key in DOWNLOADS)
    bases = bases or reading["default_source_urls"]
    files = [*sources, *found.get("patches", ()), *found.get("postinstallpatches", ())]
    names = [_name(each) for each in files] + [None] * len(checksums)
    digests = [_digests(each, name) for each, name in zip(checksums, names, strict=False)]
    while digests and not digests[-1]:
        digests.pop()
    found["checksums"] = digests
    found["sources"] = [_download(source, bases) for source in sources] if sources else bases
    return found


def _listed(value):
    return list(value) if isinstance(value, list | tuple) else [value]


def _name(file):
    if isinstance(file, dict):
        return file.get("filename") or file.get("name")
    return _listed(file)[0]


def _digests(checksum, name):
    if isinstance(checksum, dict):
        return _digests(checksum.get(name, list(checksum.values())), name)
    if isinstance(checksum, list | tuple):
        return {digest for each in checksum for digest in _digests(each, name)}
    return {checksum.lower()} if isinstance(checksum, str) and len(checksum) >= 32 else set()


def _download(source, bases):
    rest = dict(source) if isinstance(source, dict) else {"filename": source}
    remote = rest.pop("download_filename", None) or rest["filename"]
    del rest["filename"]
    urls = [_url(base, remote) for base in (*(rest.pop("source_urls", None) or ()), *bases)]
    if "git_config" in rest:
        return rest
    return [remote] if "://" in remote else list(dict.fromkeys(urls)) or remote, rest


def _url(base, remote):
    if isinstance(base, tuple):
        return f"{base[0]}/{remote}/{base[1]}"
    return f"{base}{remote}" if base.endswith(("=", "/")) else f"{base}/{remote}"
