"""Find valgrind, and build the recorder against it.

The recorder links valgrind's core, which is under the GPL and changes between versions. So it
ships as source, and is built once into the user's cache folder.
"""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from emu.base.errors import InputError, Place

SOURCES = Path(__file__).with_name("tool")

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_ELSEWHERE = "record on Linux (a container or WSL 2 will do), and replay the file here"
_COMPILE = "-O2 -g0 -std=gnu11 -fno-stack-protector -fno-strict-aliasing -fno-builtin -fno-pie"
_LINK = "-static -no-pie -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none"


@dataclass(frozen=True)
class Valgrind:
    command: Path
    architecture: str
    headers: Path
    libraries: Path


def recorder_command() -> list[str]:
    """The start of a command line that runs valgrind with the recorder, built if need be."""
    valgrind = find_valgrind()
    folder = _cache_folder() / f"recorder-{_fingerprint(valgrind)}"
    tool = folder / f"emu-{valgrind.architecture}-linux"
    if not tool.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            _compile(valgrind, Path(scratch, "tool"))
            Path(scratch, "tool").replace(tool)
    # Valgrind looks for a tool in its own folder, so the name climbs out of that. The other way,
    # VALGRIND_LIB, would change the program's environment.
    return [str(valgrind.command), f"--tool={'../' * 24}{folder.resolve()}/emu"]


def find_valgrind() -> Valgrind:
    if sys.platform != "linux":
        raise _cannot(f"recording needs valgrind, which needs Linux; {_ELSEWHERE}")
    architecture = _ARCHITECTURES.get(platform.machine())
    if architecture is None:
        raise _cannot(f"recording needs x86-64 or 64-bit Arm, and this is {platform.machine()}")
    found = shutil.which("valgrind")
    if found is None:
        raise _cannot(f"recording needs valgrind; {_install('valgrind', 'valgrind-devel')}")
    command = Path(found).resolve()
    prefix = command.parent.parent
    headers = prefix / "include/valgrind"
    core = f"valgrind/libcoregrind-{architecture}-linux.a"
    cores = sorted([*prefix.glob(f"lib*/{core}"), *prefix.glob(f"lib/*-linux-*/{core}")])
    if not cores or not (headers / "pub_tool_tooliface.h").exists():
        problem = f"valgrind's headers and libraries are not in {prefix}"
        raise _cannot(f"{problem}; {_install('valgrind', 'valgrind-devel')}")
    return Valgrind(command, architecture, headers, cores[0].parent)


def _compile(valgrind: Valgrind, target: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if shutil.which(compiler[0]) is None:
        problem = f"the recorder is built on first use, and there is no C compiler '{compiler[0]}'"
        raise _cannot(f"{problem}; {_install('gcc', 'gcc')}, or set CC")
    arch = valgrind.architecture
    macros = [f"VGA_{arch}", "VGO_linux", f"VGP_{arch}_linux", f"VGPV_{arch}_linux_vanilla"]
    archives = [valgrind.libraries / f"lib{name}-{arch}-linux.a" for name in ("coregrind", "vex")]
    command = [
        *compiler,
        *f"{_COMPILE} {_LINK}".split(),
        "-Wl,-Ttext-segment=0x58000000",  # where valgrind's own tools are, clear of the program
        *(f"-D{macro}=1" for macro in macros),
        *("-isystem", valgrind.headers, "-o", target),
        *sorted(SOURCES.glob("*.c")),
        *archives,
        "-lgcc",
        *valgrind.libraries.glob(f"libgcc-sup-{arch}-linux.a"),
    ]
    built = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if built.returncode != 0:
        problem = f"the recorder does not build against {valgrind.command}"
        said = " ".join(built.stderr.strip().splitlines()[:6])
        raise _cannot(f"{problem}, which must be version 3.19 or later. The compiler said: {said}")


def _fingerprint(valgrind: Valgrind) -> str:
    core = (valgrind.libraries / f"libcoregrind-{valgrind.architecture}-linux.a").stat()
    digest = hashlib.sha256(f"{valgrind} {core.st_size} {core.st_mtime_ns}".encode())
    for source in sorted(SOURCES.glob("*.[ch]")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "emu")


def _install(debian: str, fedora: str) -> str:
    return (
        f"install it with `apt install {debian}`, `dnf install {fedora}` "
        f"or `conda install -c conda-forge {debian}`"
    )


def _cannot(message: str) -> InputError:
    return InputError(Place("emu record"), message)
