"""The `touch` patterns, against their distributions."""

from collections import Counter

import pytest
from support import one_thread, refusal, run

from emu.base.rng import Rng
from emu.traces.zipf import ZipfSampler


def touching(seed=0, **arguments):
    step = {"touch": {"at": 4096, "span": 400, "stride": 4, "count": 2000, **arguments}}
    return run(one_thread([step], "flat"), seed=seed).of("access")


def positions(**arguments):
    return [(int(each["address"], 16) - 4096) // 4 for each in touching(**arguments)]


def about(count, n, chance):
    return abs(count - n * chance) <= 4 * (n * chance * (1 - chance)) ** 0.5


def test_sequential_wraps():
    assert positions(count=250) == [*range(100), *range(100), *range(50)]


def test_uniform_and_the_share_of_writes():
    assert set(positions(pattern="uniform")) == set(range(100))
    assert about(sum(each["access"] == "write" for each in touching(writes="30%")), 2000, 0.3)


@pytest.mark.parametrize("skew", [0.0, 0.5, 1.0, 2.5])
def test_zipf_ranks_have_their_weights(skew):
    sampler, rng = ZipfSampler(8, skew), Rng(1, "test")
    counts = Counter(sampler.draw(rng) for _ in range(20_000))
    total = sum(rank**-skew for rank in range(1, 9))
    assert all(about(counts[rank], 20_000, rank**-skew / total) for rank in range(1, 9))


@pytest.mark.parametrize("skew", [0.0, 1.0, 1.00001, 10.0])
def test_zipf_over_a_vast_range(skew):
    sampler, rng = ZipfSampler(1 << 60, skew), Rng(1, "test")
    assert all(1 <= sampler.draw(rng) <= 1 << 60 for _ in range(500))


def test_zipf_favours_the_lowest_position():
    assert about(positions(pattern="zipf", skew=2).count(0), 2000, 1 / 1.635)


def test_hot_and_cold():
    found = positions(pattern="hot_cold", hot_span="10%", hot_share="70%")
    assert about(sum(position < 10 for position in found), 2000, 0.7)
    assert max(found) == 99


def test_phases_move_a_window():
    found = positions(pattern="phases", phase_span="5%", phase_count=200)
    phases = [found[start : start + 200] for start in range(0, 2000, 200)]
    assert {max(phase) - min(phase) for phase in phases} == {4}
    assert len({min(phase) for phase in phases}) > 5


@pytest.mark.parametrize("pattern", ["uniform", "zipf", "hot_cold", "phases"])
def test_patterns_follow_the_seed(pattern):
    first, again, other = (positions(pattern=pattern, count=50, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_argument_of_another_pattern_is_refused():
    assert "without `pattern: zipf`" in refusal(one_thread([{"touch": {"count": 1, "skew": 2}}]))
