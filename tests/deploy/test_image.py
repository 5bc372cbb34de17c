"""The image, built by buildah and run by podman with compose.yaml's options and default seccomp."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from loadtest.services import await_true
from tests.deploy.tools import compose_services, need, run, skip_unless

IMAGE = "localhost/reward-service"
URL = "http://127.0.0.1:8790"


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    """The podman command, on a store of its own that holds the image."""
    need("debootstrap", "buildah", "podman", "runc")
    skip_unless(os.geteuid() == 0, "debootstrap needs root")
    folder = tmp_path_factory.mktemp("image")
    store = [f"--root={folder}/store", f"--runroot={folder}/run", "--storage-driver=overlay"]
    podman = ["podman", *store, "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"]

    # Stands in for debian:bookworm-slim, so that no registry is needed.
    run("debootstrap", "--variant=minbase", "bookworm", folder / "base")
    run(
        "tar",
        "-C",
        folder / "base",
        "--exclude=./var/cache/apt/archives/*.deb",
        "-cf",
        folder / "base.tar",
        ".",
    )
    run(*podman, "import", "--change=ENV PATH=/usr/sbin:/usr/bin", folder / "base.tar", "localhost/base")

    build = ["buildah", *store, "bud", "--isolation=chroot", "--pull-never", "--format=docker"]
    if bundle := os.environ.get("PIP_CERT"):
        build += [f"--volume={bundle}:/ca.pem:ro", "--build-arg=PIP_CERT=/ca.pem"]
    run(*build, "--build-arg=BASE=localhost/base", "--file=docker/Dockerfile", f"--tag={IMAGE}", ".")
    yield podman
    run(*podman, "rm", "--all", "--force", "--time=0")
    run(*podman, "rmi", "--all", "--force")


def start(podman, island):
    service = compose_services()["reward-service"]
    options = [
        "--read-only",
        "--read-only-tmpfs=false",
        "--security-opt=no-new-privileges",
        *(f"--cap-drop={name}" for name in service["cap_drop"]),
        # Docker's defaults for a tmpfs.
        *(f"--tmpfs={mount},noexec,nosuid,nodev" for mount in service["tmpfs"]),
        *(f"--volume={volume['source']}:{volume['target']}" for volume in service["volumes"]),
        *(f"--env={name}={value}" for name, value in service["environment"].items()),
        # podman's own defaults are above some hosts' hard limits.
        "--ulimit=nofile=4096:4096",
        "--ulimit=nproc=4096:4096",
    ]
    name = run(
        *podman, "run", "--detach", "--pull=never", f"--network=ns:{island.network}", *options, IMAGE
    ).strip()

    def printed():
        assert inspect(podman, name)["State"]["Running"], run(*podman, "logs", name, check=False).stderr
        return re.search(r"curl .*Bearer (\w+).*", run(*podman, "logs", name))

    await_true("the printed curl", printed)
    return name, printed()[0], printed()[1]


def inspect(podman, name):
    return json.loads(run(*podman, "inspect", name))[0]


def test_the_service_alone_in_its_container(podman, island):
    name, curl, token = start(podman, island)

    assert json.loads(island.run("sh", "-c", curl))["scores"]["accuracy"] == [1.0]
    assert not island.get(f"{URL}/rewards"), "served without the token"
    island.run(sys.executable, "-m", "loadtest.smoke", env={"REWARD_URL": URL, "REWARD_TOKEN": token})
    run(*podman, "healthcheck", "run", name)
    run(*podman, "exec", name, "python", "-c", "import e2b, morphcloud, pyarrow, rjieba")

    status = Path(f"/proc/{inspect(podman, name)['State']['Pid']}/status").read_text()
    assert {"Uid:\t10001\t10001\t10001\t10001", "CapBnd:\t0000000000000000", "Seccomp:\t2"} <= set(
        status.splitlines()
    )

    run(*podman, "stop", "--time=120", name)
    assert inspect(podman, name)["State"]["ExitCode"] == 0

    assert start(podman, island)[2] == token, "a new container made a new token"
