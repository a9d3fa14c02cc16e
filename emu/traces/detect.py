"""Tell a trace's format from its content, where that leaves no doubt."""

import shlex
from collections.abc import Callable, Mapping

from emu.base.errors import InputError, Place
from emu.base.plugins import Plugins
from emu.traces.advice import Reading, readings
from emu.traces.files import SAMPLE_BYTES, read_sample
from emu.traces.formats.rw import addresses_of
from emu.traces.lists import as_list
from emu.traces.reader import FORMATS
from emu.traces.text import content_lines, mostly

LONG_SAMPLE_BYTES = 1 << 22  # to pass a long banner, such as that of `valgrind -v`

# Given a trace's path and some arguments of the `replay` step, how the user would write them.
Spelling = Callable[[str, Mapping[str, object]], str]

# By the tool that a valgrind banner names.
_FORGOTTEN = {
    b"== Lackey": "; give valgrind --trace-mem=yes",
    b"== Memcheck": "; give valgrind --trace-malloc=yes, or --tool=lackey --trace-mem=yes",
}
_BINARY = (
    "this is binary data, and not in a format that emu knows. Unpack it if it is an archive, "
    "save it as text if it is a spreadsheet, or read it with a plug-in"
)


def as_command(path: str, options: Mapping[str, object]) -> str:
    written = [f"--{name.replace('_', '-')} {value}" for name, value in options.items()]
    return " ".join(["emu replay", shlex.quote(path), *written])


def as_keys(path: str, options: Mapping[str, object]) -> str:
    return ", ".join(f"{name}: {value!r}" for name, value in options.items())


def detect_format(
    path: str, plugins: Plugins, skip_lines: int = 0, base: int = 0, spell: Spelling = as_command
) -> str:
    """The one format that surely fits. Otherwise it raises, with the ways to read the file."""
    names = plugins.names(FORMATS)
    for n_bytes in (SAMPLE_BYTES, LONG_SAMPLE_BYTES):
        sample = read_sample(path, skip_lines, n_bytes)
        fitting = [name for name in names if plugins.find(FORMATS, name).recognises(sample)]
        if fitting or len(sample) < n_bytes // 2 or _has_numbers(sample):
            break
    if len(fitting) == 1:
        return fitting[0]
    place = Place(path, skip_lines + 1, 1)
    if fitting:
        fix = f"give --format or `format:`, one of {', '.join(fitting)}"
        raise InputError(place, f"more than one format fits; {fix}")
    if b"\0" in sample:
        raise InputError(place, _BINARY)
    if not (lines := content_lines(sample)):
        advice = "".join(text for tool, text in _FORGOTTEN.items() if tool in sample)
        raise InputError(place, f"the trace has no records{advice}")
    problem, found = readings(sample)
    found = [each for each in found if base in (0, each.options.get("base", base))] or found
    if base and (name := _format_in_base(sample, base)):
        return name
    start = lines[0][:40].decode(errors="replace")
    if not found:
        fix = f"name its fields with --columns, or give --format, one of {', '.join(names)}"
        raise InputError(place, f"{problem} of a trace that starts {start!r}; {fix}")
    ways = "".join(f"\n  {_spelt(path, each, skip_lines, spell)}" for each in found)
    raise InputError(place, f"{problem}. The trace starts {start!r}. Use the one that fits:{ways}")


def _has_numbers(sample: bytes) -> bool:
    """Whether so many lines hold numbers that no banner can be hiding the records."""
    return mostly(rb"(?:\w*\W+)?(?:0x)?[\da-f]+\b.*", sample[-SAMPLE_BYTES:])


def _format_in_base(sample: bytes, base: int) -> str:
    """A base settles a doubt that was only about how addresses are written."""
    listed = as_list(sample)
    if listed is not None and listed.is_one_list:
        return "addresses" if base == 2 else ""
    return "rw" if addresses_of(sample) else ""


def _spelt(path: str, reading: Reading, skip_lines: int, spell: Spelling) -> str:
    options = dict(reading.options)
    if skip_lines:
        options["skip_lines"] = skip_lines + int(str(options.get("skip_lines", 0)))
    return f"{spell(path, options)}  # if {reading.condition}"
