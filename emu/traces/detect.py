"""Tell a trace's format from its content, where only one format fits."""

from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.traces.files import read_start
from emu.traces.reader import FORMATS
from emu.traces.text import BYTE_ORDER_MARK, NOT_TEXT, content_lines, plain_newlines

SAMPLE_BYTES = 1 << 16


def read_sample(path: str) -> bytes:
    """The start of a trace. If it is text: whole lines, with plain newlines."""
    sample = read_start(path, SAMPLE_BYTES)
    if b"\0" in sample:
        return sample
    cut_short = len(sample) == SAMPLE_BYTES
    sample = plain_newlines(sample).removeprefix(BYTE_ORDER_MARK)
    return sample[: sample.rfind(b"\n") + 1] or sample if cut_short else sample


def detect_format(path: str, plugins: Plugins) -> str:
    sample, place = read_sample(path), Place(path, 1, 1)
    names = plugins.names(FORMATS)
    fitting = [name for name in names if plugins.find(FORMATS, name).recognises(sample)]
    if len(fitting) == 1:
        return fitting[0]
    if not content_lines(sample):
        advice = "; give valgrind --trace-mem=yes" if b"Lackey" in sample else ""
        raise InputError(place, f"the trace has no records{advice}")
    problem = "more than one format fits" if fitting else "cannot tell the trace's format"
    if b"\0" in sample and not fitting:
        raise InputError(place, f"{NOT_TEXT}, or name a binary format with --format")
    choices = ", ".join(fitting or names)
    raise InputError(place, f"{problem}; give --format or `format:`, one of {choices}")
