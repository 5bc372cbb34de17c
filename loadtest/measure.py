"""Clocks and gauges that the benchmarks share."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import TypeVar

import psutil

T = TypeVar("T")


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def in_turns(*actions: Callable[[], object], rounds: int) -> list[float]:
    """Return each action's median time. They take turns, so that the machine's drift falls on all alike."""
    return medians([timed(action) for action in actions] for _ in range(rounds))


def medians(rounds: Iterable[Iterable[float]]) -> list[float]:
    return [median(column) for column in zip(*rounds, strict=True)]


def report(name: str, figure: float, unit: str = "", note: str = "") -> None:
    digits = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    print(f"  {name:<68}{digits:>7}{unit:<4} {note}".rstrip(), flush=True)


def report_time(name: str, seconds: float, baseline: float) -> None:
    """Print a time as a multiple of the baseline's."""
    report(name, seconds / baseline, "x", f"{duration(seconds)} against {duration(baseline)}")


def report_speed(name: str, seconds: float, baseline: float) -> None:
    """Print how many times as fast as the baseline something is."""
    report(name, baseline / seconds, "x", f"as fast: {duration(seconds)} against {duration(baseline)}")


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


@contextmanager
def meanwhile(action: Callable[[], object]) -> Iterator[None]:
    """Repeat the action in a thread while the block runs."""
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            action()

    with ThreadPoolExecutor(1) as thread:
        repeating = thread.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeating.result()


def process_tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """Their own, and that of the children they have reaped."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def own_cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def memory_bytes(pid: int) -> int:
    """Of a process tree: resident pages, a shared one counted once, and the spool files that it holds."""
    total = 0
    for process in process_tree(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            total += descriptor.stat().st_size if "memfd:" in str(descriptor.readlink()) else 0
    return total


def memory_samples(pid: int) -> AbstractContextManager[list[int]]:
    return sampled(lambda: memory_bytes(pid), every_seconds=0.02)


@contextmanager
def sampled(read: Callable[[], T], every_seconds: float) -> Iterator[list[T]]:
    """A list that gains one reading now, and more while the block runs."""
    samples, done = [read()], threading.Event()

    def sample() -> None:
        while not done.wait(every_seconds):
            samples.append(read())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()
