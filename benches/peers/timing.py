"""Whole processes, timed in turns so that a change in the machine's speed hits all alike."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile


@dataclass(frozen=True)
class Job:
    command: list[str]
    variables: dict[str, str]
    prepare: Callable[[], None] = lambda: None
    stdin: str = ""
    must_print: str = ""

    def run(self, *wrapper: str) -> str:
        return self.timed(*wrapper)[0]

    def timed(self, *wrapper: str) -> tuple[str, float]:
        """Its output, and the milliseconds from start to exit. `subprocess` would add some of its own."""
        command = [*wrapper, *self.command]
        with TemporaryFile("w+") as stdin, TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
            stdin.write(self.stdin)
            stdin.seek(0)
            streams = [(os.POSIX_SPAWN_DUP2, file.fileno(), at) for at, file in enumerate((stdin, stdout, stderr))]
            began = time.perf_counter()
            _, status = os.waitpid(os.posix_spawn(command[0], command, self.variables, file_actions=streams), 0)
            taken = (time.perf_counter() - began) * 1000
            stdout.seek(0)
            stderr.seek(0)
            printed, said = stdout.read(), stderr.read()
        if status or self.must_print not in printed:
            raise RuntimeError(f"{self.command} ended with status {status}: {printed[:200]} {said[:500]}")
        return said if wrapper else printed, taken


def race(jobs: list[Job], rounds: int) -> list[float]:
    """Each job's median in milliseconds, after one round to warm the caches."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            job.prepare()
            taken.append(job.timed()[1])
    return [statistics.median(taken[1:]) for taken in times]


def peak_megabytes(job: Job, rounds: int = 5) -> float:
    """The median, by GNU time: a child of this interpreter would start from the interpreter's own peak."""
    peaks = []
    for _ in range(rounds):
        job.prepare()
        peaks.append(int(job.run("/usr/bin/time", "-f", "%M").split()[-1]) * 1024 / 1e6)
    return statistics.median(peaks)
