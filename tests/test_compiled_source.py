"""What mypyc gets wrong without a word is kept out of the modules that it compiles."""

import ast
import re
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "emu"
TEXTS = {str(path): path.read_text("utf-8") for path in SOURCE.rglob("*.py")}
COMPILED = {name: text for name, text in TEXTS.items() if text.startswith("# compiled\n")}


def yields_while_handling(text):
    """The lines of each `yield` in an `except` or `finally` block."""
    tries = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Try)]
    blocks = [block for node in tries for block in (*node.handlers, *node.finalbody)]
    inside = [node for block in blocks for node in ast.walk(block)]
    return [node.lineno for node in inside if isinstance(node, (ast.Yield, ast.YieldFrom))]


def test_no_generator_yields_while_it_handles_an_exception():
    """The exception would stay current for other threads, and a bare `raise` could lose it."""
    assert yields_while_handling("def f():\n try: g()\n except E:\n  yield\n  raise") == [4]
    assert COMPILED
    assert [(n, at) for n, text in COMPILED.items() for at in yields_while_handling(text)] == []


def test_no_class_is_an_exception_or_acyclic():
    """Either can crash Python. An acyclic one is freed as if it had the collector's header."""
    unsafe = re.compile(r"^class \w+\(\w*(Exception|Error)\)|acyclic=True", re.MULTILINE)
    assert unsafe.search("@mypyc_attr(acyclic=True)")
    assert [name for name, text in COMPILED.items() if unsafe.search(text)] == []
