"""A damaged trace, recording, roster or answer file is refused by name, or else it is read.

EMU_FUZZ_SEED picks other damage.
"""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from support import DATA
from xopen import xopen

import emu
from emu.base.host import is_compiled
from emu.base.plugins import modules_in
from emu.quizzes.roster import read_roster
from emu.quizzes.setting import KINDS

ROUNDS = 20 if is_compiled() else 4
PIECES = [bytes([c]) for c in b"\0\t\n\n\r \"'#,,-./019:;=[]|fxRW\x80\xff"]
PIECES += [b"", b"", b"0x", b"f" * 16, b"9" * 20, b"\xff" * 8, b"\0" * 8]
PIECES += [text.encode() for text in ("\ufeff", "\u2028", "²", "٣", "İ", "，")]
TRACES = {
    "pinatrace.out": {"format": "pin"},
    "oracle-general.bin": {"format": "oracle_general"},
    "pid-op-address.txt": {"columns": "process,op,address"},
    "op-address-pid.trace": {"columns": "op,address,thread"},
    "page-dirty.csv": {"columns": "page,op"},
    "op-address-gap.trace": {"columns": "op,address,size"},
    "binary-addresses.txt": {"columns": "address", "base": 2},
}
ROSTERS = [
    "ann\nbo\nZoë Li\n",
    'Class of May,\nname,Student\n"Lee, Ann",ann\nBo,bo\n',
    "student;mail\r\nann;a\r\n张伟;z\r\n",
]


@pytest.fixture
def rng(request):
    return random.Random(request.node.name + os.environ.get("EMU_FUZZ_SEED", ""))


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, piece = rng.randrange(len(data) + 1), rng.choice(PIECES)
        data[at : at + rng.choice([0, 1, len(piece), len(piece), 30])] = piece
    return bytes(data)


def unless_refused(path, use):
    try:
        return use()
    except emu.InputError as error:
        place = error.place.file
    assert place == path or place.startswith("--")
    return None


@pytest.mark.parametrize("name", TRACES)
def test_a_trace(rng, name):
    for _ in range(ROUNDS):
        Path("t").write_bytes(damaged(rng, (DATA / "traces" / name).read_bytes()))
        options = rng.choice([{}, TRACES[name], TRACES[name] | {"skip_bad": True}])
        result = unless_refused("t", lambda: emu.replay("t", log="off", **options))  # noqa: B023
        assert result is None or result.summary["end"] == "completed"


def events_in(plain):
    """Where each event seems to start, and how many fields it has, by its tag."""
    found = {}
    for match in re.finditer(rb"([\x01-\x15])([\x00-\x08])\x00\x80", plain):
        found.setdefault(match[1], []).append((match.start(), match[2][0]))
    return found


@pytest.mark.once
def test_a_recording(rng):
    """Unpacked, since a checksum stops any damage to a packed one before it is decoded."""
    with xopen(DATA / "recordings/format-2.rec", "rb") as file:
        plain = file.read()
    events = list(events_in(plain).values())
    for _ in range(ROUNDS):
        data = bytearray(plain)
        at, n_fields = rng.choice(rng.choice(events))
        if rng.random() < 0.2:
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        elif n_fields == 0 or rng.random() < 0.2:
            data[at] = rng.randrange(23)
        else:
            at += 4 + 8 * rng.randrange(n_fields)
            (old,) = struct.unpack_from("<q", data, at)
            values = [0, 1, 5, -1, old ^ 1, old ^ 4096, 1 << 47, (1 << 63) - 1, -(1 << 63)]
            struct.pack_into("<q", data, at, rng.choice(values))
        Path("t.rec").write_bytes(data)
        result = unless_refused("t.rec", lambda: emu.replay("t.rec", log="off"))
        assert result is None or result.summary["end"] == "completed"


@pytest.mark.once
@pytest.mark.parametrize("roster", ROSTERS, ids=["names", "commas", "semicolons"])
def test_a_roster(rng, roster):
    """Whoever is set a quiz gets full marks for handing in their key."""
    for _ in range(ROUNDS):
        Path("class").write_bytes(damaged(rng, roster.encode(rng.choice(["utf-8", "utf-16"]))))
        if made := unless_refused("class", lambda: emu.quiz("marking", "class", "quiz", seed=0)):
            assert made["students"] == read_roster(Path("class"))
            rows = emu.mark("quiz", "quiz/key")["rows"]
            assert [row["mark"] for row in rows] == [made["out_of"]] * len(made["students"])
            shutil.rmtree("quiz")
        assert not Path("quiz").exists()


@pytest.mark.once
@pytest.mark.parametrize("kind", modules_in(KINDS))
def test_an_answer_file(rng, kind):
    """Marks are lost only with a reason, and never by another student."""
    out_of = emu.quiz(kind, ["ann", "bo"], "quiz", seed=0)["out_of"]
    shutil.copytree("quiz/key", "in")
    for _ in range(ROUNDS):
        text = Path("quiz/key/ann.yaml").read_text("utf-8")
        answers = re.sub(r"(?m)^#.*\n", "", text).encode(rng.choice(["utf-8", "utf-8", "utf-16"]))
        Path("in/ann.yaml").write_bytes(damaged(rng, answers))
        ann, bo = emu.mark("quiz", "in")["rows"]
        assert 0 <= ann["mark"] <= bo["mark"] == out_of
        assert bool(ann["feedback"]) == (ann["mark"] < out_of)
