"""Each mistake is refused before the run, with its place and what to write instead."""

from pathlib import Path

import pytest
from support import one_thread_text as steps
from support import plan_of, refusal

import emu
from emu.base.errors import InputError

HEAD = steps()


def main_thread(keys):
    return f"processes: {{app: {{threads: {{main: {{{keys}}}}}}}}}"


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (steps("comput: 5"), "6:13: unknown step 'comput'; did you mean 'compute'?"),
        (
            steps("alloc: {sise: 5}"),
            "6:21: unknown argument of `alloc` 'sise'; did you mean 'size'",
        ),
        (steps("alloc: {as: p, zero: true}"), "6:13: `alloc` needs `size`"),
        (steps("alloc: {size: 5, size: 6}"), "6:30: duplicate key 'size'"),
        (steps("alloc: {size: 5, zero: maybe}"), "6:36: expected true or false, not 'maybe'"),
        (
            steps("alloc: 5\n            as: p"),
            "7:13: 'as' stands beside the step `alloc`; move it",
        ),
        (steps("compute: 5\n            sleep: 6"), "`compute`; start it with `- `"),
        (
            steps("let: {sum: 0}", "compute: 1 + sun"),
            "7:26: unknown name 'sun'; did you mean 'sum'",
        ),
        (steps("let: {x: x + 1}"), "6:22: unknown name 'x'"),
        (steps("repeat: {times: 2, do: [{compute: n}]}"), "6:47: unknown name 'n'"),
        (steps("repeat: {do: []}"), "takes exactly one of times and while"),
        (steps("let: {now: 1}"), "6:19: 'now' is built in"),
        (steps("let: {1: 1}"), "cannot assign to '1'"),
        (steps("compute: 4KiB"), "6:22: expected a time, but '4KiB' is a size"),
        (steps("alloc: 4ms"), "6:20: expected a size, but '4ms' is a time"),
        (steps("read: 00400000"), "6:19: '00400000' is ambiguous; write 400000 or 0x00400000"),
        (steps("compute: heap.sise"), "did you mean 'heap.size'?"),
        (steps("compute: random(1)"), "write random(low, high)"),
        (steps("call: fill"), "6:19: unknown procedure 'fill'"),
        (steps("join: mian"), "6:19: unknown thread or process 'mian'; did you mean 'main'?"),
        (steps("replay: missing.gz"), "6:21: unknown trace file 'missing.gz'"),
        (steps("read: {at: random(0, 9)}"), "6:24: YAML ends this value at the comma; quote"),
        (steps("print: {x}"), "if it is text, quote it"),
        (steps("print: {x} cells"), "quote the whole value"),
        (steps("print: cell #{i}"), "6:20: YAML takes ' #' as the start of a comment; quote"),
        (steps("print: *Buf"), "6:20: YAML reads '*Buf' as an alias"),
        (steps("read: {at: a[1]}"), "quote the whole value"),
        (steps("print: '{1'"), "this '{' has no partner"),
        (steps("compute:5"), "6:13: 'compute:5' needs a space after the colon"),
        (steps("compute:\xa05"), "a no-break space after the colon"),
        ("description:\xa0Two\n" + steps("yield"), "the line has a no-break space"),
        ("```yaml\n" + steps("yield"), "1:1: this is a Markdown fence"),
        (steps("compute： 5"), "6:13: 'compute： 5' has a full-width colon"),
        (steps("read: {at: 1， size: 4}"), "full-width punctuation"),
        (steps("compute: !!python/object/apply:os.getcwd []"), "as a tag; remove it"),
        (HEAD + "\t- yield\n", "6:1: a tab is used to indent"),
        (HEAD + "          compute: 5\n", "6:11: expected a list"),
        (steps("yield") + "---\n", "7:1: a second document starts here"),
        ("", "1:1: the scenario has nothing to run"),
        ("proceses: {}", "1:1: unknown key 'proceses'; did you mean 'processes'?"),
        (main_thread("priority: 63"), "1:46: '63' is out of range; write 1 to 62"),
        (main_thread("priority: hihg"), "unknown priority 'hihg'"),
        (
            "processes: {app: {map: {1: 2}, threads: {main: {}}}}",
            "1:19: `map` needs `layout: flat`",
        ),
        ("processes: {a: {layout: flat, threads: {b: {steps: [alloc: 1]}}}}", "has no heap"),
        ("config: textbook\n" + steps("yield"), "write `layout: flat`"),
        ("config: arm1167\n" + steps("yield"), "1:9: unknown config 'arm1167'; did you mean"),
        (
            "procedures: {unused: {steps: [compute: n]}}\n" + steps("yield"),
            "1:40: unknown name 'n'",
        ),
        ("classes: {Unused: {destructor: [compute: n]}}\n" + steps("yield"), "unknown name 'n'"),
        ("params: {a: b, b: a}\n" + steps("compute: a"), "defined in terms of itself"),
        (steps("yield") + "expect: {metrics: {tlb.miss: 0}}", "7:20: unknown metric 'tlb.miss'"),
        (steps("yield") + "expect: {threads: {main: {}}}", "did you mean 'app/main'?"),
        (steps("yield") + "expect: {metrics: {foo: 0}}", "'foo'; `emu list metrics` shows"),
        (steps("yield") + "expect: {events: [tlb.mis]}", "unknown event 'tlb.mis'"),
        (steps("print: cell  #{i}"), "YAML takes ' #' as the start of a comment"),
        (steps("print: {x:04d}"), "if this is text, quote the whole value"),
        (steps("alloc: {size:4}"), "6:21: 'size:4' needs a space after the colon"),
        (steps("let: {x： 4}"), "6:19: 'x： 4' has a full-width colon"),
        (steps("compute:\u30005"), "a full-width space after the colon"),
        ("processes: {a:{threads: {}}}", "a colon needs a space after it"),
        (HEAD + "          -compute: 5\n", "6:11: a dash needs a space after it"),
        (steps("yield") + "          -compute: 5\n", "7:11: a dash needs a space after it"),
        (HEAD + "          － yield\n", "6:11: '－' is not the ASCII dash"),
        (steps("yield\u200b"), "unknown step 'yield\\u200b'; did you mean 'yield'?"),
        (steps("yield") + "\ufeffexpect: {}", "the line has a byte-order mark"),
        (f"# {'中' * 99}\n" + steps("print: \x1b"), "7:20: a control character, U+001B"),
    ],
)
def test_scenario(scenario, message):
    assert message in refusal(scenario)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("mmu: {page_size: 3000}", "1:18: '3000' is not a power of two; write 2 KiB or 4 KiB"),
        ("mmu: {pagesize: 4K}", "1:7: unknown key 'pagesize'; did you mean 'page_size'?"),
        ("mmu: {tlb: {entries: 10, ways: 4}}", "1:32: 10 entries do not divide into sets of 4"),
        ("mmu: {tlb: {ways: all}}", "(or 'full')"),
        ("mmu: {tlb: {policy: lur}}", "unknown TLB policy 'lur'; did you mean 'lru'?"),
        ("mmu: {address_bits: 12}", "leave no bits for a page number"),
        ("mmu: {table_bits: none, levels: 3, address_bits: 14}", "leave 2 bits of page number"),
        ("memory: {ram: 1KiB}", "less than one page"),
        ("paging: {frames: 3}", "1:18: paging.frames has no effect under policy none"),
        ("paging: {policy: {name: lru, load_referenced: true}}", "unknown option of lru"),
        ("heap: {collector: {mode: concurrent}}", "no effect while the collector is none"),
        ("heap: {min: 2MiB}", "raise max or lower min"),
        ("cpu: {clock: 4ms}", "expected a frequency"),
        ("cpu: fast", "1:6: expected `key: value` pairs"),
        ("extends: c.yaml", "extends itself"),
    ],
)
def test_config(config, message):
    Path("c.yaml").write_text(config)
    shown = refusal(steps("yield"), config="c.yaml")
    assert shown.startswith("c.yaml:1:")
    assert message in shown


def test_a_mapping_may_be_commented_out():
    assert plan_of("config: arm926 #{mmu: {levels: 3}}\n" + steps("yield")).config.mmu.asids == 0


def test_a_config_that_cannot_be_named():
    assert "it is empty" in refusal(steps("yield"), config=[""])
    assert "zero byte" in refusal(steps("yield"), config="a\0.yaml")
    Path("loop.yaml").symlink_to("loop.yaml")
    assert "cannot read 'loop.yaml'" in refusal(steps("yield"), config="loop.yaml")


TEXT = """\
description: 内存测试  # 中文注释
params: {页数: 3}
config: {mmu: {page_size: 4kib, tlb: {policy: LRU}}}
processes:
  进程:
    layout: Flat
    threads:
      a: &thread {priority: EPriorityMore, steps: [{touch: {count: 页数}}, {print: no}]}
      b: {<<: *thread, priority: MuchMore}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them(encoding, newline):
    Path("s.yaml").write_text(TEXT, encoding, newline=newline)
    result = emu.run("s.yaml")
    assert result.output == ["no", "no"]
    assert (result.metrics["accesses"], result.metrics["tlb.misses"]) == (6, 3)


def test_a_legacy_encoding_is_named_as_the_cause():
    Path("s.yaml").write_text(TEXT, "gbk")
    with pytest.raises(InputError, match=r"s\.yaml:1:1: not text .*save the file as UTF-8"):
        emu.run("s.yaml")
