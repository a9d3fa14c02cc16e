"""A message's copy under demand paging."""

import pytest
from support import Run, plan_of, run

# The client fills 8 pages and pushes them out of its 4 frames. The server uses one page of its own.
SCENARIO = """
    config:
      memory: {copy_bytes_per_cycle: 256}
      paging: {policy: fifo, frames: 4, fault_cycles: 50, read_time: 500, bandwidth: 8GiB,
        write_time: 500}
    params: {size: 8 * 4KiB}
    processes:
      server:
        data: 4KiB
        threads:
          main:
            steps:
              - server.create: s
              - receive: {as: m}
              - %s
              - complete: {message: m, reason: 0}
      client:
        data: 64KiB
        threads:
          main:
            steps:
              - connect: {server: s, as: session}
              - %s
              - touch: {at: data.base + size, span: size, stride: 4KiB}
              - send: {session: session, args: [{at: data.base, size: size}]}
              - touch: {at: data.base + size, span: size, stride: 4KiB}
"""
EACH_PAGE = (
    "repeat: {times: 8, as: i, do: [%s: {message: m, at: data.base, size: 4, offset: i * 4KiB}]}"
)
FILL = "touch: {at: data.base, span: size, stride: 4KiB, writes: 1}"


def of_client(result, kind):
    return [event for event in result.of(kind) if event["process"] == "client"]


def test_reading_a_buffer_that_was_paged_out_reads_it_back():
    result = run(SCENARIO % (EACH_PAGE % "message.read", FILL)).assert_ok()
    assert sum(event["thread"] == "server/main" for event in of_client(result, "page.in")) == 8
    assert result.summary["threads"]["server/main"]["metrics"]["tlb.lookups"] == 8  # its own page


def test_pages_that_the_server_wrote_are_written_back():
    result = run(SCENARIO % (EACH_PAGE % "message.write", "yield")).assert_ok()
    assert len(of_client(result, "page.writeback")) == 8


@pytest.mark.parametrize("policy", ["lru", "clock", "live_list"])
def test_a_copy_larger_than_ram_is_the_same_without_running_ahead(policy):
    text = SCENARIO.replace("data: 4KiB", "data: 32KiB") % (
        "message.read: {message: m, at: data.base}",
        FILL,
    )
    plan = plan_of(text, set={"paging.policy": policy, "paging.frames": "8"})
    assert Run(plan).assert_ok().events == Run(plan, runs_ahead=False).events


def test_a_client_killed_while_its_page_is_read_fails_the_copy():
    read = "message.read: {message: m, at: data.base, size: 4, status: e}"
    text = SCENARIO % (read + "\n              - print: '{e}'", FILL)
    text = text.replace("- receive: {as: m}", "- receive: {as: m}\n              - spawn: killer")
    text += "      killer: {priority: low, threads: {main: {steps: [kill: client]}}}\n"
    assert run(text).assert_ok().output == ["-13"]
