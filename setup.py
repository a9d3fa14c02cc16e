"""Compile the hot modules with mypyc, where a C compiler works.

A module is compiled when its first line is `# compiled`. EMU_COMPILE=0 skips the compiler,
EMU_OPT sets its optimisation level, and EMU_STRICT=1 makes its warnings errors. Everything built
stays under build/, so no extension module ever stands beside the source that it would shadow.
"""

import os
import re
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext, customize_compiler, new_compiler
from setuptools.command.build_py import build_py
from setuptools.errors import CCompilerError, ExecError, PlatformError

# mypyc's check of an index into a vec. Without a hint, C compilers lay out a negative index as the
# usual case, which costs the access loop a fifth of its speed.
_IN_BOUNDS = re.compile(r"(= \(uint64_t\)\w+ < \(uint64_t\)\w+;\n +if )\((\w+)\)(?= goto)")


def compiler_works() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.c")
        probe.write_text("#include <Python.h>\n")
        try:
            compiler = new_compiler()
            customize_compiler(compiler)
            compiler.compile([str(probe)], folder, include_dirs=[sysconfig.get_path("include")])
        except (CCompilerError, ExecError, PlatformError, OSError):
            print("emu: no working C compiler, so installing uncompiled", file=sys.stderr)
            return False
    return True


def extensions() -> list[Extension]:
    editable = "editable_wheel" in sys.argv or "develop" in sys.argv
    building = any(command.startswith(("bdist", "build", "install")) for command in sys.argv)
    if editable or not building or os.environ.get("EMU_COMPILE") == "0" or not compiler_works():
        return []
    from mypyc.build import mypycify

    hot = sorted(
        path.as_posix()
        for path in Path("emu").rglob("*.py")
        if path.read_text("utf-8").startswith("# compiled\n")
    )
    built = mypycify(
        ["--config-file=", "--follow-imports=silent", "--cache-dir=build/mypy", *hot],
        opt_level=os.environ.get("EMU_OPT", "2"),
        debug_level="0",
        group_name="emu.core",
        multi_file=True,
        target_dir="build/c",
    )
    for source in Path("build/c").glob("__native_*.c"):
        text = source.read_text("utf-8")
        if (hinted := _IN_BOUNDS.sub(r"\1(likely(\2))", text)) != text:
            source.write_text(hinted, "utf-8")
    for extension in built:
        extension.include_dirs.append("build/c/emu")  # where the core's own headers go
        if os.environ.get("EMU_STRICT") != "1":  # a newer compiler's warning must not stop a user
            arguments = extension.extra_compile_args
            extension.extra_compile_args = [each for each in arguments if each != "-Werror"]
    return built


class BuildPy(build_py):
    """Clear out what an earlier build left, except extensions that are still wanted."""

    def run(self) -> None:
        wanted = {Path(path) for path in self.get_finalized_command("build_ext").get_outputs()}
        for path in Path(self.build_lib).rglob("*"):
            if path.is_file() and path not in wanted:
                path.unlink()
        super().run()


class BuildExt(build_ext):
    """Compile on all cores: the core's C files as well as the small module that stands for each."""

    def build_extensions(self) -> None:
        compile_serially = self.compiler.compile
        with ThreadPoolExecutor(os.cpu_count()) as pool:

            def compile_at_once(sources: list[str], **options: object) -> list[str]:
                return [*pool.map(lambda one: compile_serially([one], **options)[0], sources)]

            self.compiler.compile = compile_at_once
            self.parallel = True
            super().build_extensions()


setup(ext_modules=extensions(), cmdclass={"build_py": BuildPy, "build_ext": BuildExt})
