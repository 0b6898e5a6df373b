#!/usr/bin/env python3
"""Builds the release files into dist/: a wheel, an npm package and an archive for each platform. Publishes nothing."""

import argparse
import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from pathlib import Path

import toolchain
from platforms import PLATFORMS, Platform
from toolchain import BUILD, CHECKOUT, PACKAGING

DIST = CHECKOUT / "dist"
CRATE = tomllib.loads((CHECKOUT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
COMPLETIONS = {
    "bash": "cmdmeter.bash",
    "zsh": "_cmdmeter",
    "fish": "cmdmeter.fish",
    "powershell": "_cmdmeter.ps1",
    "elvish": "cmdmeter.elv",
}


def build_wheel(platform: Platform, profile: str) -> Path:
    """Returns the folder in which that leaves the binaries."""
    command = [str(toolchain.python_tools() / "maturin"), "build", "--locked", "--zig", "--profile", profile]
    command += ["--target", platform.triple, "--out", str(DIST)]
    if platform.system == "linux":
        # A static binary runs beside either C library.
        command += ["--compatibility", "manylinux_2_17", "musllinux_1_2"]
    subprocess.check_call(command, cwd=CHECKOUT, env=toolchain.environment(platform.triple))
    return BUILD / platform.triple / ("debug" if profile == "dev" else profile)


def completions(cmdmeter: list[str]) -> dict[str, bytes]:
    return {
        file: subprocess.check_output([*cmdmeter, "completions", shell], cwd=CHECKOUT)
        for shell, file in COMPLETIONS.items()
    }


def pack_archive(platform: Platform, binaries: Path, scripts: dict[str, bytes]) -> None:
    """`cargo binstall` looks for this name, and for a folder of the same name inside."""
    name = f"cmdmeter-{platform.triple}-v{CRATE['version']}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        (folder / "completions").mkdir(parents=True)
        for file in [
            *(binaries / program for program in platform.programs),
            CHECKOUT / "LICENSE",
            CHECKOUT / "README.md",
        ]:
            shutil.copy(file, folder)
        for script, text in scripts.items():
            (folder / "completions" / script).write_bytes(text)
        if platform.system == "win32":
            archive = Path(shutil.make_archive(str(DIST / name), "zip", scratch, name))
        else:
            archive = DIST / f"{name}.tar.gz"
            with tarfile.open(archive, "w:gz") as tar:
                tar.add(folder, name, filter=without_owner)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    (DIST / f"{archive.name}.sha256").write_bytes(f"{digest}  {archive.name}\n".encode())


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def pack_npm(manifest: dict[str, object], files: list[Path]) -> None:
    shared = {key: CRATE[key] for key in ("version", "description", "license", "repository") if key in CRATE}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "package.json").write_text(json.dumps(shared | manifest, indent=2))
        for file in [*files, CHECKOUT / "LICENSE"]:
            shutil.copy(file, folder)
        npm = shutil.which("npm") or "npm"
        subprocess.check_call([npm, "pack", "--loglevel=error", "--pack-destination", str(DIST)], cwd=folder)


def npm_name(platform: Platform) -> str:
    return f"@cmdmeter/{platform.name}"


def pack_npm_binaries(platform: Platform, binaries: Path) -> None:
    manifest: dict[str, object] = {
        "name": npm_name(platform),
        "description": f"The binaries of cmdmeter for {platform.name}",
        "os": [platform.system],
        "cpu": [platform.processor],
        # Yarn would otherwise keep it zipped.
        "preferUnplugged": True,
    }
    pack_npm(manifest, [binaries / program for program in platform.programs])


def pack_npm_launcher() -> None:
    """It has no `cmdmeter-hook` command: a hook must not wait for Node to start."""
    manifest: dict[str, object] = {
        "name": "cmdmeter",
        "keywords": CRATE["keywords"],
        "bin": {"cmdmeter": "cmdmeter.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {npm_name(platform): CRATE["version"] for platform in PLATFORMS},
    }
    pack_npm(manifest, [PACKAGING / "npm" / "cmdmeter.cjs", CHECKOUT / "README.md"])


def main() -> None:
    names = [name for platform in PLATFORMS for name in (platform.name, platform.triple)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--target",
        choices=["all", *names],
        metavar="PLATFORM",
        help=f"all, or one of {', '.join(names[::2])}, or its Rust triple (default: this machine's)",
    )
    parser.add_argument("--profile", default="release", help="Cargo's profile; `dev` is quicker, for a trial")
    args = parser.parse_args()
    chosen = [
        platform
        for platform in PLATFORMS
        if (args.target in ("all", platform.name, platform.triple) if args.target else platform.is_this_machine)
    ]
    if not chosen:
        parser.error("no release is built for this machine; choose one with --target")

    DIST.mkdir(exist_ok=True)
    built = {platform: build_wheel(platform, args.profile) for platform in chosen}
    runnable = [str(folder / platform.programs[0]) for platform, folder in built.items() if platform.is_this_machine]
    scripts = completions(runnable or ["cargo", "run", "--quiet", "--locked", "--"])
    for platform, binaries in built.items():
        pack_archive(platform, binaries, scripts)
        pack_npm_binaries(platform, binaries)
    pack_npm_launcher()


if __name__ == "__main__":
    main()
