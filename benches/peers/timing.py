"""Whole processes, timed in turns so that a change in the machine's speed hits all alike."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    command: list[str]
    variables: dict[str, str]
    prepare: Callable[[], None] = lambda: None
    stdin: str = ""
    must_print: str = ""

    def run(self, *wrapper: str) -> str:
        done = subprocess.run(
            [*wrapper, *self.command], env=self.variables, input=self.stdin, capture_output=True, text=True, check=False
        )
        if done.returncode or self.must_print not in done.stdout:
            raise RuntimeError(f"{self.command} exited {done.returncode}: {done.stdout[:200]} {done.stderr[:500]}")
        return done.stderr if wrapper else done.stdout


def race(jobs: list[Job], rounds: int) -> list[float]:
    """Each job's median in milliseconds, after one round to warm the caches."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            job.prepare()
            began = time.perf_counter()
            job.run()
            taken.append((time.perf_counter() - began) * 1000)
    return [statistics.median(taken[1:]) for taken in times]


def peak_megabytes(job: Job) -> float:
    """By GNU time: a child of this interpreter would start from the interpreter's own peak."""
    job.prepare()
    return int(job.run("/usr/bin/time", "-f", "%M").split()[-1]) * 1024 / 1e6
