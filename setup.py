"""Compile the hot modules with mypyc, where a C compiler works.

A module is compiled when its first line is `# compiled`. EMU_COMPILE=0 skips the compiler,
EMU_OPT sets its optimisation level, and EMU_STRICT=1 makes its warnings errors. Everything built
stays under build/, so no extension module ever stands beside the source that it would shadow.
"""

import ast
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

_C = Path("build/c")
# In mypyc's C: the check of an index into a vec; and the use of one item of a vec attribute, which
# counts a reference although nothing is called meanwhile that could free the vec.
_IN_BOUNDS = re.compile(r"(\.len;\n.* = \(uint64_t\)\S+ < \(uint64_t\)\w+;\n +if )\((\w+)\)")
_BORROWED = re.compile(
    r"(cpy_r_r\d+) = .*->\w+;\n +VEC_[IU]\d+_INCREF\(\1\);\n"
    r"(?:(?!.*(?:CPyDef|CPY_GET|PyObject|Vec|REF|->\w+ =)).*\n)*?"
    r".*\*\(\w+ \*\)cpy_r_r.*\n +VEC_\w+_DECREF\(\1\);"
)
# A call, and the test of whether its result is the number that may mean an exception.
_MAY_FAIL = re.compile(r"((\w+) = CPyDef_(\w+)\(.*\n(?:.*REF.*\n)* +\w+ = )\2 == -113;")
_CALLEE = re.compile(r"(?:CPyDef_)?(\w+)\(")
_RAISES_NOTHING = re.compile(r"(un)?likely|\w+REF|CPy_(AddTraceback|Unreachable)|PyErr_Occurred")
_FUNCTION = re.compile(r"^(\w[\w *]*CPyDef_(\w+)\().* {\n(?s:.*?)^}\n", re.MULTILINE)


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


def directives(module: str) -> dict[str, str]:
    """Each function's directives, by the end of its name in C. See docs/architecture.md."""
    text, found = Path(module).read_text("utf-8"), {}
    for owner in ast.walk(ast.parse(text)):
        for each in ast.iter_child_nodes(owner):
            if isinstance(each, ast.FunctionDef):
                heading = "".join(text.splitlines()[each.lineno - 1 : each.body[0].lineno - 1])
                within = f"{owner.name}___" if isinstance(owner, ast.ClassDef) else ""
                if words := re.search("# (inline|unchecked)(, unchecked)?", heading):
                    found[f"{Path(module).stem}___{within}{each.name}"] = words[0]
    return found


def tuned(function: str, is_checked: bool) -> str:
    for vector in _BORROWED.findall(function):
        function = re.sub(rf"VEC_\w+_(INC|DEC)REF\({vector}\);", "", function)
    if is_checked:
        return _IN_BOUNDS.sub(r"\1(likely(\2))", function)
    function, n_indexes = _IN_BOUNDS.subn(r"\1(1)", function)
    unreached = "PyErr_SetNone(PyExc_IndexError);"
    return function.replace(unreached, "") if function.count(unreached) == n_indexes else function


def cannot_fail(functions: dict[str, str]) -> set[str]:
    """The functions that call nothing which can raise an exception."""
    callees = {
        name: {each for each in _CALLEE.findall(text)[1:] if not _RAISES_NOTHING.fullmatch(each)}
        for name, text in functions.items()
    }
    found: set[str] = set()
    while more := {name for name, called in callees.items() if called <= found} - found:
        found |= more
    return found


def tune(modules: list[str]) -> None:
    """Edit mypyc's C. Functions to inline move into the header that every module includes."""
    header = _C / "emu/__native_internal_core.h"
    shared = header.read_text("utf-8").removesuffix("#endif\n")
    functions, inlined, sources = {}, set(), {}
    for module in modules:
        source = _C / f"__native_{module.removesuffix('.py').replace('/', '___')}.c"
        sources[source], marked = source.read_text("utf-8"), directives(module)
        for found in _FUNCTION.finditer(sources[source]):
            words = "".join(marked.pop(name) for name in [*marked] if found[2].endswith(name))
            functions[found[2]] = tuned(found[0], "unchecked" not in words)
            if "inline" in words:
                inlined.add(found[2])
        assert not marked, f"mypyc's C has no {[*marked]}"
    safe = cannot_fail(functions)
    for source, text in sources.items():
        for found in _FUNCTION.finditer(text):
            function = _MAY_FAIL.sub(
                lambda call: call[1] + "0;" if call[3] in safe else call[0], functions[found[2]]
            )
            if found[2] in inlined:
                inline = f"static inline Py_ALWAYS_INLINE {found[1]}"
                shared, function = shared.replace(f"extern {found[1]}", inline) + function, ""
            text = text.replace(found[0], function)
        source.write_text(text, "utf-8")
    header.write_text(shared + "#endif\n", "utf-8")


def extensions() -> list[Extension]:
    editable = "editable_wheel" in sys.argv or "develop" in sys.argv
    building = any(command.startswith(("bdist", "build", "install")) for command in sys.argv)
    if editable or not building or os.environ.get("EMU_COMPILE") == "0" or not compiler_works():
        return []
    from mypyc.build import mypycify
    from mypyc.ir.rtypes import object_rprimitive
    from mypyc.primitives.registry import load_address_op

    # mypyc 2.5 accepts `vec[object]`, but does not know the C name of its items' type.
    load_address_op("builtins.object", object_rprimitive, "PyBaseObject_Type")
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
        target_dir=_C.as_posix(),
    )
    tune(hot)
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
