"""Tell a trace's format from its content, where only one format fits."""

from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.traces.files import read_start
from emu.traces.reader import FORMATS
from emu.traces.text import BYTE_ORDER_MARK, NOT_TEXT, content_lines, plain_newlines

SAMPLE_BYTES = 1 << 16
LONG_SAMPLE_BYTES = 1 << 22  # to pass a long banner, such as that of `valgrind -v`

# By the tool that a valgrind banner names.
_FORGOTTEN = {
    b"== Lackey": "; give valgrind --trace-mem=yes",
    b"== Memcheck": "; give valgrind --trace-malloc=yes, or --tool=lackey --trace-mem=yes",
}


def read_sample(path: str, n_bytes: int = SAMPLE_BYTES) -> bytes:
    """The start of a trace. If it is text: whole lines, with plain newlines."""
    sample = read_start(path, n_bytes)
    if b"\0" in sample:
        return sample
    cut_short = len(sample) == n_bytes
    sample = plain_newlines(sample).removeprefix(BYTE_ORDER_MARK)
    return sample[: sample.rfind(b"\n") + 1] or sample if cut_short else sample


def detect_format(path: str, plugins: Plugins) -> str:
    place, names = Place(path, 1, 1), plugins.names(FORMATS)
    for n_bytes in (SAMPLE_BYTES, LONG_SAMPLE_BYTES):
        sample = read_sample(path, n_bytes)
        fitting = [name for name in names if plugins.find(FORMATS, name).recognises(sample)]
        if fitting:
            break
    if len(fitting) == 1:
        return fitting[0]
    lines = content_lines(sample)
    if not lines:
        advice = "".join(text for tool, text in _FORGOTTEN.items() if tool in sample)
        raise InputError(place, f"the trace has no records{advice}")
    fix = f"give --format or `format:`, one of {', '.join(fitting or names)}"
    if fitting == ["addresses", "pages"]:
        raise InputError(place, f"these numbers may be byte addresses or page numbers; {fix}")
    if fitting:
        raise InputError(place, f"more than one format fits; {fix}")
    if b"\0" in sample:
        raise InputError(place, f"{NOT_TEXT}, or name a binary format with --format")
    start = lines[0][:40].decode(errors="replace")
    problem = f"cannot tell the format of a trace that starts {start!r}"
    raise InputError(place, f"{problem}; to learn which line is wrong, {fix}")
