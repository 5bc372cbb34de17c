"""E2B and Morph. A VM is a folder and a jail, in which the commands that install and call our runner run."""

import base64
import email
import json
import os
import shutil
import struct
import subprocess
import tempfile
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl

from tests.sandbox.remote.standins.base import KEY, Response, StandIn
from tests.sandbox.remote.standins.jail import jailed

_DISK = "/var/tmp"


class Machine:
    def __init__(self, settings, options):
        self.id = uuid.uuid4().hex
        self.settings = settings
        self.disk = Path(tempfile.mkdtemp(prefix="stand-in-vm-"))
        self.processes = set()
        self._options = [*options, *(["--cap-add", "ALL"] if os.getuid() == 0 else [])]

    def run(self, *command):
        arguments = jailed("--bind", self.disk, _DISK, *self._options, *command)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(arguments, **pipes) as process:
            self.processes.add(process)
            stdout, stderr = process.communicate()
            self.processes.remove(process)
        return process.returncode, stdout, stderr

    def jobs(self):
        for path in self.disk.glob("*/jobs/*"):
            with suppress(OSError, zlib.error):
                yield zlib.decompress(path.read_bytes())

    def stop(self):
        for process in list(self.processes):
            process.kill()
        shutil.rmtree(self.disk, ignore_errors=True)


class Cloud(StandIn):
    def __init__(self):
        self.vms = {}
        super().__init__()
        self.reset()

    def reset(self):
        super().reset()
        self.lose_vms()
        self.outputs = []
        self.most_vms = 0
        # More options for each new VM's jail.
        self.image = []

    def lose_vms(self):
        while self.vms:
            self.vms.popitem()[1].stop()

    def running(self):
        return len(self.vms)

    def boot(self, settings):
        vm = Machine(settings, self.image)
        self.vms[vm.id] = vm
        self.most_vms = max(self.most_vms, len(self.vms))
        return vm

    def run(self, vm, *command):
        result = vm.run(*command)
        self.received.extend(vm.jobs())
        self.outputs.append(result[1])
        return result

    def stop(self, request):
        if vm := self.vms.pop(request.path.rpartition("/")[2], None):
            vm.stop()
            return Response(204)
        return self.gone(request)

    def labelled(self, wanted):
        return [vm for vm in list(self.vms.values()) if wanted.items() <= vm.settings["metadata"].items()]

    def gone(self, _):
        return Response(404, {"code": 404, "message": "The sandbox was not found"})

    def unauthorized(self, _):
        return Response(401, {"code": 401, "message": "Invalid API key"})


class E2bStandIn(Cloud):
    def environment(self):
        return {"E2B_API_KEY": KEY, "E2B_API_URL": self.url, "E2B_SANDBOX_URL": self.url}

    def route(self, request):
        if "/sandboxes" in request.path:
            if request.headers["X-API-KEY"] != KEY:
                return "unauthorized"
            return {"POST": "start", "GET": "find", "DELETE": "stop"}[request.method]
        if request.headers["E2b-Sandbox-Id"] not in self.vms:
            return "gone"
        return {"/process.Process/Start": "execute", "/files": "upload", "/health": "health"}[request.path]

    def start(self, request):
        return Response(201, self._describe(self.boot(request.json())))

    def find(self, request):
        return Response(
            200, list(map(self._describe, self.labelled(dict(parse_qsl(request.query["metadata"])))))
        )

    def health(self, _):
        return Response(204)

    def upload(self, request):
        header = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        boundary = email.message_from_bytes(header).get_boundary().encode()
        content = request.body.partition(b"\r\n\r\n")[2].rpartition(b"\r\n--" + boundary)[0]
        path = Path(request.query["path"])
        (self.vms[request.headers["E2b-Sandbox-Id"]].disk / path.relative_to(_DISK)).write_bytes(content)
        return Response(200, [{"name": path.name, "type": "file", "path": str(path)}])

    def execute(self, request):
        assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'root:').decode()}"
        process = json.loads(request.body[5:])["process"]
        vm = self.vms[request.headers["E2b-Sandbox-Id"]]
        code, stdout, stderr = self.run(vm, process["cmd"], *process["args"])
        events = [
            {"start": {"pid": 1}},
            {"data": {"stdout": base64.b64encode(stdout).decode()}},
            {"data": {"stderr": base64.b64encode(stderr).decode()}},
            {"end": {"exitCode": code, "exited": True}},
        ]
        frames = [(0, json.dumps({"event": event}).encode()) for event in events] + [(2, b"{}")]
        stream = b"".join(struct.pack(">BI", flag, len(body)) + body for flag, body in frames)
        return Response(200, stream, "application/connect+json")

    def _describe(self, vm):
        return {
            "templateID": vm.settings["templateID"],
            "sandboxID": vm.id,
            "clientID": "stand-in",
            "envdVersion": "0.5.0",
            "state": "running",
            "metadata": vm.settings["metadata"],
            "startedAt": "2026-01-01T00:00:00Z",
            "endAt": "2026-01-01T01:00:00Z",
            "cpuCount": 2,
            "memoryMB": 2048,
            "diskSizeMB": 4096,
            "pausedRetentionSeconds": None,
            "expiresAt": None,
        }


class MorphStandIn(Cloud):
    def environment(self):
        return {"MORPH_API_KEY": KEY, "MORPH_BASE_URL": self.url, "REWARD_MORPH_SNAPSHOT": "snapshot_1"}

    def route(self, request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return "unauthorized"
        if request.path.endswith("/exec"):
            return "execute" if request.path.split("/")[2] in self.vms else "gone"
        if request.method == "GET":
            return "find" if request.path == "/instance" else "poll"
        return {"POST": "start", "DELETE": "stop"}[request.method]

    def reset(self):
        super().reset()
        self.first_status = "ready"

    def start(self, request):
        return Response(200, self._describe(self.boot(request.json())) | {"status": self.first_status})

    def poll(self, request):
        return Response(200, self._describe(self.vms[request.path.split("/")[2]]))

    def find(self, request):
        wanted = {name.removeprefix("metadata[")[:-1]: value for name, value in request.query.items()}
        return Response(200, {"data": list(map(self._describe, self.labelled(wanted)))})

    def execute(self, request):
        vm = self.vms[request.path.split("/")[2]]
        code, stdout, stderr = self.run(vm, "sh", "-c", " ".join(request.json()["command"]))
        return Response(200, {"exit_code": code, "stdout": stdout.decode(), "stderr": stderr.decode()})

    def _describe(self, vm):
        return {
            "id": vm.id,
            "created": 0,
            "status": "ready",
            "metadata": vm.settings["metadata"],
            "spec": {"vcpus": 2, "memory": 2048, "disk_size": 4096},
            "refs": {"snapshot_id": "snapshot_1", "image_id": "image_1"},
            "networking": {},
        }
