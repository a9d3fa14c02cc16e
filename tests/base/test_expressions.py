"""Expressions mean what Python's do, with `/` for `//`."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import one_thread, plan_of, run

from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import InputError, Place


def constant(written):
    return Constants(hz=400_000_000).number(text(written, Place("t", 1, 1)), "")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[(size, 4096) for size in ("4096", "0x1000", "0X1000", "4K", "4kb", "4 KiB", "4KIB")],
        *[(n, 10**6) for n in ("1000000", "1_000_000", "1e6", "2.5ms", "2500 us", "2500µs")],
        ("1.5MiB", 3 << 19),
        ("1ns", 1),
        ("1min", 60 * 400_000_000),
        ("-7 / 2", -4),
        ("2 ** 3 ** 2", 512),
        ("-2 ** 2", -4),
        ("1 + 2 << 3", 24),
        ("not 1 == 2", 1),
        ("0 or 5", 5),
        ("3 and 0", 0),
        ("~0 & 0xff", 255),
        ("KErrNoMemory", -4),
        ("0xffffffffffffffff + 1", 1 << 64),
        ("1 >> 10 ** 9", 0),
        ("(-1) ** (10 ** 9 + 1)", -1),
    ],
)
def test_value(written, value):
    assert constant(written) == value


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("010", "t:1:1: '010' is ambiguous; write 10 or 0x010"),
        ("1 + 4 KiBB", "t:1:5: unknown unit 'KiBB'; did you mean 'KiB'?"),
        ("1.5", "not a whole number"),
        ("1 && 2", "t:1:3: write 'and' instead of '&&'"),
        ("1 = 2", "write '==' instead of '='"),
        ("1 ＋ 2", "full-width punctuation; write '+'"),
        ("1 < 2 < 3", "comparisons do not chain"),
        ("(1 + 2", "expected ')'"),
        ("1 / 0", "division by zero"),
        ("9 ** 9 ** 9", "wider than 128 bits"),
        ("1e999", "wider than 128 bits"),
        ("(" * 500, "may have 400 parts"),
        ("__import__('os')", "expected a number or a name"),
    ],
)
def test_mistake(written, message):
    with pytest.raises(InputError) as caught:
        constant(written)
    assert message in str(caught.value)


OPERATORS = ["+", "-", "*", "&", "|", "^", "and", "or", "// 3 +", "% 5 -", "// y *", "% y +"]
trees = st.recursive(
    st.sampled_from(["x", "y", "0", "1", "0x10", "(x < y)", "(y >= 7)", "(not x)", "(x << 3)"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds("({})".format, inner),
        st.builds("-({})".format, inner),
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(trees, st.integers(-50, 50), st.integers(-50, 50).filter(bool))
def test_steps_agree_with_python(written, x, y):
    scenario = one_thread([{"let": {"x": x, "y": y}}, {"print": f"{{{written}}}"}], "flat")
    assert run(scenario).output == [str(int(eval(written, {"x": x, "y": y})))]


def test_any_text_gives_a_value_or_an_input_error():
    rng = random.Random(1)
    pieces = [*"()[].,+-*/%<>=!~&|^_0189xeb \t\u3000é", "**", "not", "and", "K", "ms", "min", "0x"]
    for attempt in range(3000):
        written = "".join(rng.choices(pieces, k=rng.randrange(1, 8)))
        with contextlib.suppress(InputError):
            assert isinstance(constant(written), int)
        if attempt % 20 == 0:
            with contextlib.suppress(InputError):
                assert plan_of(one_thread([{"let": {"x": 1}}, {"compute": written}])).images
