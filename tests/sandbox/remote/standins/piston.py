"""Piston, with the stock python and gcc packages. A jail takes the place of isolate."""

import base64
import gzip
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.sandbox.remote.standins.base import Response, StandIn
from tests.sandbox.remote.standins.jail import jailed

STOCK_CAPS = {
    "run_timeout": 3000,
    "run_cpu_time": 3000,
    "compile_timeout": 10_000,
    "compile_cpu_time": 10_000,
    "output_max_size": 1024,
    "max_file_size": 10_000_000,
}
# As docs/providers.md has them.
RAISED_CAPS = {
    "run_timeout": 90_000,
    "run_cpu_time": 60_000,
    "compile_timeout": 40_000,
    "compile_cpu_time": 20_000,
    "output_max_size": 200_000_000,
    "max_file_size": 1_000_000_000,
}
STOCK_BODY_BYTES = 100 * 1024

_COMPILE = 'for name; do mv "$name" "$name.cpp"; done; g++ -std=c++17 *.cpp; chmod +x a.out'
_RUN = {"python": 'python3 "$@"', "c++": 'shift; ./a.out "$@"'}


class PistonStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self._jobs = set()
        self.reset()

    def reset(self):
        super().reset()
        self.caps = dict(RAISED_CAPS)
        self.body_bytes = 512 << 20
        # Added to each stage's wall time, as on a server with more jobs than cores.
        self.waited_ms = 0
        self.languages = ["python", *(["c++"] if shutil.which("g++") else [])]
        for job in list(self._jobs):
            job.kill()

    def environment(self):
        return {"REWARD_PISTON_ENDPOINTS": self.url}

    def route(self, request):
        return request.path.removeprefix("/api/v2/")

    def runtimes(self, _):
        return Response(
            200, [{"language": name, "version": "1.0.0", "aliases": []} for name in self.languages]
        )

    def execute(self, request):
        if len(request.body) > self.body_bytes:
            return Response(
                400, {"stack": "PayloadTooLargeError: request entity too large\n    at readStream"}
            )
        job = request.json()
        if job["language"] not in self.languages:
            return Response(400, {"message": f"{job['language']}-{job['version']} runtime is unknown"})
        for name, cap in self.caps.items():
            if job.get(name, 0) > cap:
                return Response(400, {"message": f"{name} cannot exceed the configured limit of {cap}"})
        with tempfile.TemporaryDirectory(prefix="stand-in-box-") as box:
            for file in job["files"]:
                content = file["content"].encode()
                content = base64.b64decode(content) if file["encoding"] == "base64" else content
                self.received.append(gzip.decompress(content) if file["name"].endswith("gz") else content)
                Path(box, file["name"]).parent.mkdir(parents=True, exist_ok=True)
                Path(box, file["name"]).write_bytes(content)
            return Response(200, {"language": job["language"], "version": "1.0.0", **self._stages(job, box)})

    def _stages(self, job, box):
        names = [file["name"] for file in job["files"] if file["encoding"] == "utf8"]
        stages = {}
        if job["language"] == "c++":
            stages["compile"] = self._stage("compile", job, box, _COMPILE, names)
            if stages["compile"]["code"] != 0:
                return stages | {"run": stages["compile"]}
        return stages | {"run": self._stage("run", job, box, _RUN[job["language"]], [names[0], *job["args"]])}

    def _stage(self, stage, job, box, script, args):
        script = f"ulimit -f {self.caps['max_file_size'] // 1000}; {script}"
        command = jailed("--cap-drop", "ALL", "--bind", box, "/box", "--chdir", "/box", "bash", "-c", script)
        limits = (job[f"{stage}_{name}"] for name in ("timeout", "cpu_time", "memory_limit"))
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with psutil.Popen([*command, stage, *args], **pipes) as process, ThreadPoolExecutor() as pool:
            streams = {name: pool.submit(getattr(process, name).read) for name in ("stdout", "stderr")}
            self._jobs.add(process)
            result = _watch(process, *limits)
            self._jobs.remove(process)
        result["wall_time"] += self.waited_ms
        for name, status in ("stdout", "OL"), ("stderr", "EL"):
            result[name] = streams[name].result().decode(errors="replace")
            if len(result[name]) > self.caps["output_max_size"]:
                result |= {name: "", "status": status, "code": None, "signal": "SIGKILL"}
        return result


def _descendants(pid):
    """psutil's own `children` reads every process of the machine."""
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, path.read_text().split()):
            yield psutil.Process(child)
            yield from _descendants(child)


def _watch(process, wall_ms, cpu_ms, memory_bytes):
    started = time.monotonic()
    used = {"cpu_time": 0, "wall_time": 0, "memory": 0, "message": None}
    while process.poll() is None:
        time.sleep(0.02)
        used["wall_time"] = (time.monotonic() - started) * 1000
        with suppress(psutil.Error, OSError):
            resident = {child: child.memory_info().rss for child in _descendants(process.pid)}
            cpu_seconds = sum(sum(child.cpu_times()[:4]) for child in resident)
            used["cpu_time"] = max(used["cpu_time"], cpu_seconds * 1000)
            used["memory"] = min(max(used["memory"], sum(resident.values())), memory_bytes)
            if sum(resident.values()) > memory_bytes:
                max(resident, key=resident.get).kill()
        if used["wall_time"] > wall_ms or used["cpu_time"] > cpu_ms:
            process.kill()
            process.wait()
            return used | {"status": "TO", "code": None, "signal": "SIGKILL"}
    code = process.returncode
    return used | {"status": "RE" if code else None, "code": code, "signal": None}
