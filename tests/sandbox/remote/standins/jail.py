"""The bubblewrap jail that takes the place of a provider's VM or box. It has no network."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

_SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]


def jailed(*options):
    shared = [
        word for path in [*_SYSTEM, sys.base_prefix, sys.prefix] for word in ("--ro-bind-try", path, path)
    ]
    return [
        *("bwrap", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--die-with-parent", "--new-session"),
        *("--clearenv", "--setenv", "PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin"),
        *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", *shared, *map(str, options)),
    ]


@cache
def why_no_jail():
    if not shutil.which("bwrap"):
        return "needs bubblewrap"
    # The runner makes namespaces of its own inside the jail.
    nested = ["unshare", "--map-root-user", "--pid", "--fork", "--mount", "--net", "true"]
    tried = subprocess.run(jailed("--cap-add", "ALL", *nested), capture_output=True)
    return tried.returncode and "needs bubblewrap"
