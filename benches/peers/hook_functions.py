#!/usr/bin/env python3
"""Rewrites packaging/hook-functions.ld, the linker script that keeps together the functions a hook runs.

It samples the benchmark's hooks with `perf` for ten minutes. BINARIES must be a static build that has its symbols:

    CARGO_PROFILE_RELEASE_STRIP=false packaging/release.py
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from compare import HOOK_EVENTS, REPOSITORY, Lab
from timing import Job

SCRIPT = REPOSITORY / "packaging/hook-functions.ld"
FIRINGS = 150
KERNEL_START = 1 << 63


def sampled_functions(job: Job, perf: str, samples: Path) -> set[str]:
    """Page faults find the functions that are too short for the clock."""
    functions = set()
    for _ in range(FIRINGS):
        job.prepare()
        job.run(perf, "record", "-NB", "-e", "cpu-clock/freq=20000/,page-faults/period=1/", "-o", str(samples), "--")
        listing = [perf, "script", "-i", str(samples), "--no-demangle", "-F", "ip,sym"]
        # It warns of lost samples, which other firings make up for.
        lines = subprocess.check_output(listing, text=True, stderr=subprocess.DEVNULL).splitlines()
        for address, name in map(str.split, lines):
            if int(address, 16) < KERNEL_START and name != "[unknown]":
                functions.add(name)
    return functions


def pattern(function: str) -> str:
    """Without the hashes in its name, which change with every build."""
    function = re.sub(r"\.llvm\.\d+$", "", function)
    is_rust = function.startswith("_R")
    return re.sub(r"(Cs|B)[0-9a-zA-Z]*_", "*", function).rstrip("*") + "*" if is_rust else function


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binaries", type=Path)
    parser.add_argument("--kit", type=Path, default=REPOSITORY.parent / "shared")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "target/peers")
    args = parser.parse_args()
    perf = shutil.which("perf") or sys.exit("perf is not installed")
    lab = Lab(args.work.resolve(), args.kit.resolve(), args.binaries.resolve(), former=Path())
    functions: set[str] = set()
    with TemporaryDirectory() as scratch:
        for event in HOOK_EVENTS.values():
            functions |= sampled_functions(lab.hook("1gb", *event), perf, Path(scratch, "samples"))
    if not any("cmdmeter" in function for function in functions):
        sys.exit("No function was seen. Has the hook been stripped of its symbols?")
    sections = "".join(f".text*.{each}\n" for each in sorted(set(map(pattern, functions))))
    heading = "/* Written by benches/peers/hook_functions.py. A name that no longer exists does no harm. */"
    SCRIPT.write_text(f"{heading}\nSECTIONS {{ .text.hook : {{ *(\n{sections}) }} }} INSERT BEFORE .text;\n")


if __name__ == "__main__":
    main()
