"""The platforms that a release is built for."""

import platform
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    """`system` and `processor` are spelled as Node spells them, and `triple` as Rust does."""

    system: str
    processor: str
    triple: str

    @property
    def name(self) -> str:
        return f"{self.system}-{self.processor}"

    @property
    def programs(self) -> list[str]:
        return [name + (".exe" if self.system == "win32" else "") for name in ("cmdmeter", "cmdmeter-hook")]

    @property
    def is_this_machine(self) -> bool:
        processor = {"x86_64": "x64", "AMD64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        return self.name == f"{sys.platform}-{processor.lower()}"


PLATFORMS = [
    Platform("linux", "x64", "x86_64-unknown-linux-musl"),
    Platform("linux", "arm64", "aarch64-unknown-linux-musl"),
    Platform("darwin", "x64", "x86_64-apple-darwin"),
    Platform("darwin", "arm64", "aarch64-apple-darwin"),
    Platform("win32", "x64", "x86_64-pc-windows-gnullvm"),
    Platform("win32", "arm64", "aarch64-pc-windows-gnullvm"),
]
