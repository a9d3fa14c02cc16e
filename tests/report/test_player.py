"""The player in real Chromium, judged by what it displays."""

import json
import re
from pathlib import Path

import pytest
from report.display import cut_off
from support import one_thread

import emu
from emu.report.player import player

pytestmark = pytest.mark.once

# 64-byte pages in two frames, a TLB of 4 sets, and a cache of 4 sets of 16-byte lines.
WALK = """\
layout: flat
steps:
  - write: {at: 0x3d4, value: 1}
  - read: 0x020
  - read: 0x3d8
  - read: 0xb8c
"""
SETTINGS = {"paging.policy": "clock", "paging.frames": 2, "mmu.tlb.entries": 8, "mmu.tlb.ways": 2}
SETTINGS |= {"caches.l1d.size": 128, "caches.l1d.ways": 2, "caches.l1d.line": 16}


@pytest.fixture
def walk():
    Path("walk.yaml").write_text(WALK)
    return emu.run("walk.yaml", "textbook", SETTINGS, out="run")


def texts(page, selector):
    found = page.locator(f"#player {selector}").all_inner_texts()
    return [" ".join(text.split()) for text in found]


def pictures(page, selector):
    """What a screen reader is told."""
    return page.locator(f"#player {selector}").evaluate_all("all => all.map(n => n.ariaLabel)")


def press(page, *keys):
    """Gives the sentence that is then shown."""
    for key in keys:
        page.keyboard.press(key)
    return page.inner_text("#said")


def go_to(page, event):
    page.fill("#player-seq", str(event["seq"]))
    return press(page, "Enter")


def test_an_access_s_way_and_what_it_changes(walk, report):
    page = report("run")
    page.focus("#player")
    assert press(page) == "TLB miss: page 0xf is not in set 3."
    assert texts(page, ".source .concerned") == ["3 - write: {at: 0x3d4, value: 1}"]
    assert texts(page, ".field")[:5] == [
        *["00001111 page 0xf", "010100 offset 0x14"],
        *["000011 tag 0x3", "11 set 3", "010100 offset 0x14"],
    ]
    assert texts(page, ".way b") == ["miss", "", "", "", ""]
    assert press(page, "Shift+ArrowRight").startswith("app/main writes 4 bytes at 0x3d4")
    assert texts(page, ".way b") == ["miss", "invalid", "page fault", "miss", "0x14"]
    assert texts(page, ".field")[-3:] == ["000000 tag 0x0", "01 set 1", "0100 offset 0x4"]
    assert texts(page, ".tlb .changed") == ["0xf → 0"]
    assert texts(page, ".caches .changed") == ["0x0*"]

    press(page, "Shift+ArrowRight", "ArrowRight")
    assert texts(page, ".way b") == ["hit", "", "", "hit", ""]
    assert texts(page, ".changed") == []

    before = press(page, "ArrowRight", "ArrowRight"), texts(page, ".pane")
    assert pictures(page, ".hand") == ["hand at frame 0"]
    assert press(page, "ArrowRight").startswith("Page 0xf is evicted from frame 0")
    assert texts(page, ".tlb s") == ["0xf → 0"]
    assert texts(page, ".pages tr")[1:] == [
        "0x0 1 1 0 0 rwx",
        "0xf 0 – 0 0 rwx on disk",
        "0x2e 0 0 1 0 rwx in transit",
    ]
    assert pictures(page, ".hand") == ["hand at frame 1"]
    assert (press(page, "ArrowLeft"), texts(page, ".pane")) == before
    assert press(page, "End").startswith("The run ends")
    assert press(page, "Home", "ArrowLeft") == "The run begins."


def test_a_lecture_on_the_lost_object(report):
    result = emu.run("lost_object", case="no barrier", out="run")
    page = report("run")
    go_to(page, next(result.events("gc.start")))
    assert press(page, "f", "ArrowDown") == "The collector reaches a, which turns grey."
    assert press(page, "PageDown", "PageDown") == "The collector has scanned a, which turns black."
    assert pictures(page, ".object") == [
        "a: black, 1 reference",
        "b: grey, 1 reference",
        "b.next: white, 1 reference",
    ]
    assert pictures(page, ".object.changed") == ["a: black, 1 reference"]
    assert press(page, "ArrowDown").startswith("The strong invariant breaks: black a refers to")
    assert page.locator("#player .edge.broken").count() == 1

    stage = "n => [n.scrollHeight <= n.clientHeight, parseFloat(n.style.fontSize) >= 17]"
    assert page.locator("#stage").evaluate(stage) == [True, True]
    assert page.locator("#player").bounding_box() == {"x": 0, "y": 0, **page.viewport_size}
    press(page, "7", "8")
    assert [title.split()[0] for title in texts(page, "h3")] == ["Scenario", "Objects", "Threads"]
    seq = page.input_value("#player-seq")
    page.click("#moment button")
    assert page.inner_text("#player-present") == "Present"
    assert page.inner_text("#event-table .chosen td") == seq


def test_two_cores_caches_are_in_the_order_that_an_access_tries_them(report):
    threads = {name: {"steps": [{"write": 0}] * 3, "critical": "ordinary"} for name in "ab"}
    config = {"cpu": {"cores": 2}, "caches": {"l1d": {"size": 512}, "l2": {"size": 4096}}}
    processes = {"app": {"layout": "flat", "threads": threads}}
    result = emu.run({"config": config, "processes": processes}, out="run")
    page = report("run")
    go_to(page, [each for each in result.events("access") if each["core"] == 1][-1])
    assert texts(page, ".way span") == ["TLB", "Page table", "Kernel", "L1d", "L2", "Memory"]
    assert [title[:13] for title in texts(page, ".caches h3")][:2] == [
        "L1d of core 0",
        "L1d of core 1",
    ]


def test_every_step_draws_with_every_part_on_a_phone(report):
    emu.run("two_phase_construction", "x86_64", out="run")
    page = report("run", device="phone")
    for button in page.locator("#player-parts [aria-pressed=false]").all()[::-1]:
        button.click()
    assert cut_off(page) == []
    said = page.evaluate("""() => {
      const slider = document.getElementById("player-position");
      const stage = document.getElementById("stage");
      return Array.from({length: +slider.max + 1}, (_, i) => {
        slider.value = i;
        slider.dispatchEvent(new Event("input"));
        return stage.innerText + (stage.scrollWidth > stage.clientWidth ? " overflows" : "");
      });
    }""")
    assert [text for text in said if re.search("undefined|NaN|overflows", text)] == []
    assert any("Cleanup stack trap self" in " ".join(text.split()) for text in said)


def test_a_chosen_stretch_of_a_long_run(cli, report):
    steps = [{"touch": {"at": 0, "span": "2MiB", "stride": 4096, "count": 3000}}]
    result = emu.run(one_thread(steps, "flat"), out="run")
    event = list(result.events("access"))[2500]
    page = report("run", "--play", f"{event['seq']}..{event['seq'] + 9}")
    assert f"at {event['address']}," in page.inner_text("#said")
    assert f"events {event['seq']:,} to {event['seq'] + 9:,} of" in page.inner_text(
        "#player-stretch"
    )
    assert texts(page, ".pages .concerned td")[0] == hex(2500 % 512)
    assert texts(page, ".tlb .found") == [f"{hex(2500 % 512)} → {2500 % 512}"]
    assert texts(page, ".pages .more") == ["and 504 more pages"]


def test_the_player_stops_at_the_room_that_it_is_given(walk):
    data = player(walk.history, None, 6000)
    assert data["cut"]
    assert 0 < len(data["steps"]) < walk.summary["log"]["events"]
    assert len(json.dumps([data["values"], data["steps"]], separators=(",", ":"))) <= 6000


def test_a_run_that_is_not_made_again_has_no_player(walk, cli):
    assert cli("report", "run", "--stored", "-o", "page.html").returncode == 0
    assert "There is no player: to see inside" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--play", "9999"], "--play: this run's events are numbered 1 to"),
        (["--play", "1..9999"], "at most 5,000 events"),
        (["--play", "5..2"], "runs backwards"),
        (["run", "--play", "1"], "only the page of one run"),
        (["--stored", "--play", "1"], "emu must repeat the run"),
    ],
)
def test_a_stretch_that_cannot_be_played(walk, cli, arguments, message):
    done = cli("report", "run", *arguments, "-o", "page.html")
    assert (done.returncode, Path("page.html").exists()) == (2, False)
    assert message in done.stderr
