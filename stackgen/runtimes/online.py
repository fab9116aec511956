"""The user's network settings, for the few containers that download: none of them builds."""

import os
import ssl
from dataclasses import replace
from pathlib import Path

from stackgen.runtimes.command import PRIVATE, Mount, RuntimeCommand

_BUNDLE = PRIVATE / "certificates.pem"


def with_network_settings(command: RuntimeCommand) -> RuntimeCommand:
    """Add the proxies, certificates and pip configuration that work on this machine."""
    env = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("PIP_") or name.lower().endswith("_proxy")
    }
    env.pop("PIP_CACHE_DIR", None)
    for name in ("~/.config/pip/pip.conf", "~/.pip/pip.conf"):
        file = Path(os.path.expanduser(name))
        if file.is_file():
            env.setdefault("PIP_CONFIG_FILE", str(file))
    named = [Path(value) for value in (*env.values(), "/etc/pip.conf")]
    mounts = [Mount(path) for path in named if path.is_absolute() and path.exists()]
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile:
        mounts.append(Mount(Path(bundle), _BUNDLE))
        env = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "GIT_SSL_CAINFO"), str(_BUNDLE)) | env
    return replace(command, env={**env, **command.env}, mounts=(*mounts, *command.mounts))
