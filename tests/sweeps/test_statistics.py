import pytest

from emu.analysis.sweeps.statistics import critical_t, margin, mean


@pytest.mark.parametrize(
    ("degrees", "tabulated"),
    [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042), (1000, 1.962)],
)
def test_students_t_matches_the_tables(degrees, tabulated):
    assert critical_t(degrees) == pytest.approx(tabulated, abs=5e-4)


def test_the_interval_of_a_mean():
    values = [2, 4, 4, 4, 6]  # the sample variance is 2
    assert mean(values) == 4
    assert margin(values) == pytest.approx(2.776 * (2 / 5) ** 0.5, abs=1e-3)
    assert (margin([7]), margin([7, 7])) == (None, 0)
