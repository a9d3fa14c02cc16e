"""Values far past real use end in a result or a clear error, alike on both builds."""

from support import one_thread, plan_of, refusal, run

from emu.runs.machine import Machine


def test_an_index_past_64_bits():
    steps = [{"new": {"class": "A", "count": 2, "as": "a"}}, {"print": "{a[2 ** 64].n}"}]
    scenario = {"classes": {"A": {"fields": ["n"]}}, **one_thread(steps)}
    assert run(scenario).exit() == ("panic", 3, "KERN-EXEC")


def test_a_chain_of_params():
    def chain(n):
        params = {"p0": 0} | {f"p{i + 1}": f"p{i} + 1" for i in range(n)}
        return {"params": params, **one_thread([{"print": f"{{0 + p{n}}}"}])}

    assert run(chain(60)).output == ["60"]
    assert "through too many others" in refusal(chain(1000))


def test_long_lines_of_output():
    loop = {"repeat": {"while": 1, "do": [{"print": "x" * 10**6}]}}
    summary = Machine(plan_of(one_thread([loop]))).run()
    assert len(summary["output"]) == 100
    assert "100,000,000 characters of output" in summary["why"]
