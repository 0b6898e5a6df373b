#!/usr/bin/env python3
"""Runs a command with all that building for a target needs, fetching what is missing.

    packaging/toolchain.py aarch64-apple-darwin cargo-zigbuild clippy --target aarch64-apple-darwin

Zig compiles the C and links, for every platform. The tools are kept in `tools` under Cargo's target folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
CHECKOUT = PACKAGING.parent
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
TOOLS = BUILD / "tools"


def environment(target: str) -> dict[str, str]:
    """The variables under which `cargo-zigbuild` and `maturin` build for a target."""
    variables = dict(os.environ)
    variables["PATH"] = os.pathsep.join([str(python_tools()), variables["PATH"]])
    variables["ZIG_GLOBAL_CACHE_DIR"] = variables["ZIG_LOCAL_CACHE_DIR"] = str(TOOLS / "zig")
    variables["CARGO_ZIGBUILD_CACHE_DIR"] = str(TOOLS / "zigbuild")
    flags = []
    if not Path(rustc("--print", "target-libdir", "--target", target)).is_dir():
        flags.append(f"--sysroot={standard_library(target)}")
    if "musl" in target:
        # Zig brings the C library and its start-up files.
        flags.append("-Clink-self-contained=no")
        # A hook spends much of its short life on faulting in the pages of its own code. Only v0's names tell
        # the instances of a generic function apart.
        flags += [f"-Clink-arg=-Wl,-T,{PACKAGING / 'hook-functions.ld'}", "-Csymbol-mangling-version=v0"]
        # The system takes all memory back at once.
        variables["MIMALLOC_DEFINES"] = "MI_SKIP_COLLECT_ON_EXIT=1"
    if "apple" in target and sys.platform != "darwin":
        flags.append(f"-Lframework={PACKAGING / 'macos'}")
    variables["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags)
    return variables


def rustc(*arguments: str) -> str:
    return subprocess.check_output(["rustc", *arguments], text=True).strip()


def python_tools() -> Path:
    """The folder with the programs of `requirements.txt`."""
    home = TOOLS / "python"
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    wanted, installed = PACKAGING / "requirements.txt", home / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        if not programs.exists():
            venv.create(home, with_pip=True, symlinks=os.name != "nt")
        install = ["-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
        subprocess.check_call([str(programs / "python"), *install, "-r", str(wanted)])
        shutil.copy(wanted, installed)
    return programs


def standard_library(target: str) -> Path:
    """A sysroot for a target that rustup has not added, built from conda-forge's copy of Rust's source."""
    version = rustc("--version").split()[1]
    home = TOOLS / f"rust-{version}"
    sysroot = home / target
    if sysroot.exists():
        return sysroot
    library = rust_source(version, home / "source", target)
    flags = {"RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": "-Zforce-unstable-if-unmarked", "CARGO_PROFILE_DIST_DEBUG": "0"}
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        build = ["cargo", "build", "--quiet", "--locked", "--profile", "dist", "--features", "backtrace"]
        build += ["--target", target, "--target-dir", scratch]
        subprocess.check_call(build, cwd=library / "sysroot", env=os.environ | flags)
        built = Path(scratch, "sysroot")
        shutil.copytree(Path(scratch, target, "dist", "deps"), built / "lib" / "rustlib" / target / "lib")
        built.rename(sysroot)
    return sysroot


def rust_source(version: str, prefix: Path, target: str) -> Path:
    library = prefix / "lib" / "rustlib" / "src" / "rust" / "library"
    if not library.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"Rust's library for {target} is missing. Run: rustup target add {target}")
        create = ["micromamba", "create", "--quiet", "--yes", "--no-deps", "--always-copy", "-c", "conda-forge"]
        subprocess.check_call([*create, "-r", str(TOOLS / "mamba"), "-p", str(prefix), f"rust-src={version}"])
        # The shared library would need a linker, and nothing here uses it.
        manifest = library / "std" / "Cargo.toml"
        manifest.write_text(manifest.read_text().replace('["dylib", "rlib"]', '["rlib"]'))
    return library


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(subprocess.call(sys.argv[2:], env=environment(sys.argv[1])))
