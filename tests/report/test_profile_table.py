"""The report's profile, in a browser."""

import pytest
from report.display import number, rows
from support import one_thread_text

pytestmark = pytest.mark.once


def test_the_table_ranks_by_any_metric_and_sums_what_does_not_fit(cli, report, tmp_path):
    steps = [f"compute: {1000 + i}" for i in range(300)]
    steps += ["alloc: {size: 8KiB, as: p}", "touch: {at: p, span: 8KiB, stride: 64}", "free: p"]
    (tmp_path / "s.yaml").write_text(one_thread_text(*steps))
    cli("run", "s.yaml", "-s", "heap.track_accesses=false")
    page = report("latest")
    page.select_option("#profile select[aria-label='Each row is a']", label="line")
    page.select_option("#profile select[aria-label='Rank by']", label="accesses.read")
    first = rows(page, "profile-table")[0]
    assert (first["line"], first["share"]) == ("s.yaml:307", "100.0%")
    assert number(first["accesses.read"]) == 128
    page.click("#profile-table button:text-is('s.yaml:307')")
    assert {row["line"] for row in rows(page, "event-table")} == {"307"}
    tables = page.evaluate("data.profile")
    lines = tables["views"]["line"]
    assert lines[-1]["name"].endswith(" more)")
    assert [*map(sum, zip(*(row["counts"] for row in lines), strict=True))] == tables["totals"]
