"""A class's name means one thing in the whole package."""

import ast
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "emu"


def repeated(texts):
    """The public classes that several of the files define, each with those files."""
    files = defaultdict(list)
    for file, text in texts.items():
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                files[node.name].append(file)
    return {name: found for name, found in files.items() if len(found) > 1}


def test_no_two_classes_have_one_name():
    """A bundled lab's starter and solution are two versions of one class."""
    assert repeated({"a": "class A: ...\nclass B: ...", "b": "class A: ..."}) == {"A": ["a", "b"]}
    paths = [path for path in SOURCE.rglob("*.py") if SOURCE / "bundled" not in path.parents]
    assert paths
    assert repeated({str(path): path.read_text("utf-8") for path in paths}) == {}
