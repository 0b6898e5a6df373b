"""A month's page of `cmdmeter serve`, against the same month's `report --by day,command`."""

import shutil
import statistics
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import made_up_team
from timing import Job

USERS, RUNS, DAYS = 200, 1_000_000, 365
MONTH = "2026-11"


def measure(binary: Path, state: Path, rounds: int = 11) -> tuple[float, float]:
    """The median milliseconds of the page and of the report. `state` is a CMDMETER_HOME, which is filled once."""
    variables = {"HOME": str(state / "home"), "CMDMETER_HOME": str(state), "TZ": "UTC"}
    if not (state / "config.toml").exists():
        exports = state / "exports"
        (state / "home").mkdir(parents=True, exist_ok=True)
        made_up_team.write(binary, exports, USERS, RUNS, DAYS)
        Job([str(binary), "import", str(exports)], variables).run()
        (exports / "config.toml").rename(state / "config.toml")
        shutil.rmtree(exports)
    flags = ["--by", "day,command", "--since", MONTH, "--until", MONTH]
    report = Job([str(binary), "report", *flags], variables, must_print="/modernize:build")
    command = [str(binary), "serve", "--no-open"]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            address = f"{server.stdout.readline().decode().strip()}?since={MONTH}&until={MONTH}"
            # In turns, as `timing.race` does. The server keeps no figure from one request to the next.
            times = [(timed_page(address), report.timed()[1]) for _ in range(rounds + 1)][1:]
        finally:
            server.terminate()
    return statistics.median(page for page, _ in times), statistics.median(report for _, report in times)


def timed_page(address: str) -> float:
    url = urlsplit(address)
    began = time.perf_counter()
    connection = HTTPConnection(url.netloc)
    connection.request("GET", f"{url.path}?{url.query}")
    response = connection.getresponse()
    page = response.read()
    taken = (time.perf_counter() - began) * 1000
    connection.close()
    if response.status != 200 or b"modernize:build" not in page:
        raise RuntimeError(f"{url.query} was answered with status {response.status}: {page[-500:]!r}")
    return taken
