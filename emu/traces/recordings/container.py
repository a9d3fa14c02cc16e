"""The outside of a recording: a header, then chunks of records in checked, compressed frames."""

import json
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from emu.base.errors import InputError, Place
from emu.traces.files import TraceFile, read_start

MAGIC = b"emu recording\n\0\0"
VERSION = 2

_WORD = struct.Struct("<I")
_LONGEST_CHUNK = 1 << 17
_FRAME_BYTES = 512 << 10
_LONGEST_FRAME = 16 << 20
_LEVEL = 1


class Writer:
    def __init__(self, file: IO[bytes], command: list[str]) -> None:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        self.file = file
        keys = zstd.CompressionParameter
        options: dict[int, int] = {keys.compression_level: _LEVEL, keys.checksum_flag: 1}
        self.compressor = zstd.ZstdCompressor(options=options)
        self.frame = memoryview(bytearray(_WORD.size + _FRAME_BYTES + _LONGEST_CHUNK))
        self.n_bytes = 0  # in the frame, after its length
        self.n_chunks = 0
        self._write(MAGIC + _WORD.pack(VERSION))
        self._write_json({"command": command})

    def take(self, receive_into: Callable[[memoryview], int]) -> bool:
        """Add the chunk that `receive_into` gives. False if it gives nothing."""
        n_bytes = receive_into(self.frame[_WORD.size + self.n_bytes :])
        self.n_bytes += n_bytes
        self.n_chunks += n_bytes > 0
        if self.n_bytes >= _FRAME_BYTES:
            self._write_frame()
        return n_bytes > 0

    def finish(self, returncode: int) -> None:
        if self.n_bytes > 0:
            self._write_frame()
        self._write_frame()
        self._write_json({"returncode": returncode})

    def _write_frame(self) -> None:
        _WORD.pack_into(self.frame, 0, self.n_bytes)
        self._write(self.frame[: _WORD.size + self.n_bytes])
        self.n_bytes = 0

    def _write_json(self, document: dict[str, Any]) -> None:
        text = json.dumps(document).encode()
        self._write(_WORD.pack(len(text)) + text)

    def _write(self, data: bytes | memoryview) -> None:
        self.file.write(self.compressor.compress(data, self.compressor.FLUSH_FRAME))


class FrameReader:
    """Gives a frame only once its checksum has passed, which takes reading on into the next."""

    def __init__(self, file: TraceFile) -> None:
        self.file = file
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(Place(file.path), "this is not a recording; `emu record` makes one")
        version = self._word()
        if version != VERSION:
            problem = f"the recording has format {version}, and this emu reads {VERSION}"
            advice = "upgrade emu" if version > VERSION else "record it again"
            raise InputError(Place(file.path), f"{problem}; {advice}")
        self.next_bytes = self._word()
        command = self._json(self.read()).get("command")
        if not (isinstance(command, list) and command):
            raise self.damaged("it names no command")
        self.command = [str(word).encode(errors="replace").decode() for word in command]
        self.trailer: dict[str, Any] = {}

    def read(self) -> bytes:
        """The next frame's chunks; nothing at the end."""
        if self.next_bytes > 0:
            data = self._exactly(self.next_bytes)
            self.next_bytes = self._word()
            return data
        if not self.trailer:
            self.trailer = self._json(self._exactly(self._word()))
            if self.file.read(1):
                raise self.damaged("there is more after its end")
        return b""

    def damaged(self, how: str) -> InputError:
        message = f"the recording is damaged or cut short ({how}); record or copy it again"
        return InputError(Place(self.file.path), message)

    def _word(self) -> int:
        return int(_WORD.unpack(self._exactly(_WORD.size))[0])

    def _exactly(self, n_bytes: int) -> bytes:
        if n_bytes > _LONGEST_FRAME:
            raise self.damaged(f"a frame claims {n_bytes:,} bytes")
        data = self.file.read(n_bytes)
        if len(data) < n_bytes:
            raise self.damaged("its end is missing")
        return data

    def _json(self, data: bytes) -> dict[str, Any]:
        try:
            return dict(json.loads(data))
        except (ValueError, TypeError):
            raise self.damaged("its description is not JSON") from None


def is_recording(path: Path) -> bool:
    try:
        return read_start(str(path), len(MAGIC)) == MAGIC
    except InputError:
        return False
