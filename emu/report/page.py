"""Fill a template. A page holds its own style, scripts and data, and may load nothing."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

import emu
from emu.analysis.headlines import about, metric_text, on_allocators_own
from emu.base.clock import PARTS
from emu.base.units import counted, format_size

MAX_PAGE_BYTES = 9_500_000
TIME = {"name": "time", "unit": "seconds", "about": "Simulated time: cycles over the clock rate."}

_HERE = Path(__file__).parent


def render(template: str, **values: Any) -> bytes:
    """Every page needs a `title`, and the `data` that its scripts read."""
    return _environment().get_template(template).render(values).encode(errors="backslashreplace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"size": format_size, "hex": hex, "clip": clip, "figure": figure}
    environment.globals |= {
        "on_allocators_own": on_allocators_own,
        "version": emu.__version__,
        "static": lambda name: Markup((_HERE / "static" / name).read_text("utf-8")),
        "script_data": script_data,
        "counted": counted,
    }
    return environment


def script_data(data: object) -> Markup:
    """JSON that nothing in it can make a script element end early."""
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, default=str)
    return Markup(text.replace("<", "\\u003c"))


def clip(text: object, most: int = 200) -> str:
    whole = str(text)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def described(metric: str) -> dict[str, Any]:
    known = about(metric)
    return {"name": metric, "unit": known.unit, "about": known.description.replace("`", "")}


def cycle_parts(metrics: Mapping[str, float]) -> dict[str, float]:
    return {part: metrics.get(f"cycles.{part}", 0) for part in PARTS}


def figure(value: object, metric: str = "") -> str:
    """A metric's value, or a setting's."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int | float):
        return "–" if value is None else clip(value)
    return metric_text(metric, value)
