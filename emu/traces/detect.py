"""Tell a trace's format from its content, where only one format fits."""

from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.traces.files import open_trace, read_trace
from emu.traces.reader import FORMATS

SAMPLE_BYTES = 1 << 16


def detect_format(path: str, plugins: Plugins) -> str:
    with open_trace(path) as file:
        sample = read_trace(file, path, SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") + 1] or sample
    sample = sample.removeprefix(b"\xef\xbb\xbf")
    if not sample.strip():
        raise InputError(Place(path, 1, 1), "the trace is empty")
    names = plugins.names(FORMATS)
    fitting = [name for name in names if plugins.find(FORMATS, name).recognises(sample)]
    if len(fitting) == 1:
        return fitting[0]
    problem = "more than one format fits" if fitting else "cannot tell the trace's format"
    choices = ", ".join(fitting or names)
    raise InputError(Place(path, 1, 1), f"{problem}; give --format or `format:`, one of {choices}")
