"""A damaged scenario or config is refused with its place, or else it runs. Nothing else happens.

EMU_FUZZ_SEED picks other damage.
"""

import copy
import os
import random
from pathlib import Path

import pytest
import yaml
from support import one_thread, plain_yaml

from emu.base.bundled import bundled
from emu.base.errors import InputError
from emu.base.host import is_compiled
from emu.runs.api import workload
from emu.runs.machine import Machine
from emu.runs.plan import each_case, prepare
from emu.runs.request import Request, Workload
from emu.scenario.vocabulary import vocabulary

ROUNDS = 30 if is_compiled() else 6
BRIEFLY = {"limits.steps": 300, "limits.time": 1_000_000}
SYNTAX = [*"\t\n\r\0\ufeff:-?|>&*!%'\"#[]{},：", "&x ", "*x", "<<: ", "---", ""]
VALUES = ["", [], {}, [[]], {"a": "b"}, "null", "none", "this", "a.b", "a[0]", "{", "1/0", "é"]
VALUES += ["-1", "0", "1", "2**31", "2**63", "2**64", "-2**63", "1e30"]


def spots(node):
    """Each container in a document, with each of its keys."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from spots(node[key])


def with_bad_syntax(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice(SYNTAX).encode() + data[at + rng.choice([0, 1, 5, len(data)]) :]


def with_bad_structure(rng, data):
    document = plain_yaml(data)
    everywhere = list(spots(document))
    (holder, key), (other, other_key) = rng.choices(everywhere, k=2)
    value = copy.deepcopy(rng.choice([other[other_key], rng.choice(VALUES)]))
    if rng.random() < 0.6:
        holder[key] = value
    elif rng.random() < 0.5:
        del holder[key]
    elif isinstance(holder, list):
        holder.insert(key, {rng.choice(list(vocabulary().steps)): value})
    else:
        holder[str(other_key)] = holder.pop(key)
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, encoding="utf-8")


def damaged_copies(path):
    rng = random.Random(path.stem + os.environ.get("EMU_FUZZ_SEED", ""))
    for damage in rng.choices([with_bad_syntax, with_bad_structure], [1, 2], k=ROUNDS):
        yield damage(rng, path.read_bytes())


def refusal_or_end(request):
    try:
        return Machine(prepare(each_case(request)[-1])).run()["end"]
    except InputError as error:
        return "refused" if error.place.line or error.place.file.startswith("--") else str(error)


@pytest.mark.parametrize("path", bundled("scenario").values(), ids=lambda path: path.stem)
def test_a_damaged_scenario(path):
    for data in damaged_copies(path):
        request = Request(Workload("s", "s.yaml", data, Path()), settings=BRIEFLY)
        assert refusal_or_end(request) in ("refused", "completed", "deadlock", "limit"), data


@pytest.mark.parametrize("path", bundled("config").values(), ids=lambda path: path.stem)
def test_a_damaged_config(path):
    scenario = workload(one_thread([{"touch": {"count": 9}}], "flat"))
    for data in damaged_copies(path):
        Path("c.yaml").write_bytes(data)
        request = Request(scenario, ("c.yaml",), BRIEFLY)
        assert refusal_or_end(request) in ("refused", "completed", "limit"), data
