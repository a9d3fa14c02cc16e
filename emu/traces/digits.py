# compiled
"""Scan numbers out of bytes, eight digits at a time and with few branches.

Each function gives the number and where its digits end. It may look at the 8 bytes from there on.
"""

from typing import Final

from librt.strings import read_u64_be, read_u64_le
from mypy_extensions import i64, u64

SAFE_HEX_DIGITS: Final = 16  # a longer number is scanned to its end, but its value is wrong
SAFE_DECIMAL_DIGITS: Final = 19

_ONES: Final = 0x0101010101010101
_LOW_7: Final = 0x7F7F7F7F7F7F7F7F
_LOW_4: Final = 0x0F0F0F0F0F0F0F0F
_TOPS: Final = 0x8080808080808080
_PAIRS: Final = 0x00FF00FF00FF00FF
_QUADS: Final = 0x0000FFFF0000FFFF
_FOURTHS: Final = 0x1010101010101010
_PLACES: Final = 0x0001020304050607
_ALL: Final = 0xFFFFFFFFFFFFFFFF
# Adding one of these to a 7-bit byte sets its top bit if it is at least that character.
_FROM_0: Final = 0x5050505050505050
_PAST_9: Final = 0x4646464646464646
_FROM_A: Final = 0x1F1F1F1F1F1F1F1F
_PAST_F: Final = 0x1919191919191919
_LOWER_CASE: Final = 0x2020202020202020


def scan_hex(data: bytes, i: i64) -> tuple[u64, i64]:
    word = read_u64_be(data, i)
    plain = word & _LOW_7
    lower = plain | _LOWER_CASE
    digits = (plain + _FROM_0) ^ (plain + _PAST_9) | (lower + _FROM_A) ^ (lower + _PAST_F)
    others = (digits ^ _TOPS | word) & _TOPS
    value = ((word & _LOW_4) + 9 * (word >> 6 & _ONES)) & _LOW_4
    value = (value | value >> 4) & _PAIRS
    value = (value | value >> 8) & _QUADS
    value = (value | value >> 16) & 0xFFFFFFFF
    i += 8
    if others != 0:
        while others != 0:
            others >>= 8
            value >>= 4
            i -= 1
        return value, i
    while True:
        c: i64 = data[i]
        if not (48 <= c <= 57 or 97 <= c | 32 <= 102):
            return value, i
        value = (value << 4 | u64((c & 15) + 9 * (c >> 6))) & _ALL
        i += 1


def scan_decimal(data: bytes, i: i64) -> tuple[u64, i64]:  # inline
    word = read_u64_le(data, i)
    plain = word & _LOW_7
    others = ((plain + _FROM_0) ^ (plain + _PAST_9) ^ _TOPS | word) & _TOPS
    if others & 0x80:
        return 0, i
    # Speed: the next number waits for `n`, so guess it by one bit, which separators mostly lack.
    stop = (word ^ _FOURTHS) & _FOURTHS
    stop &= 0 - stop
    if others & (stop << 4) - 1 != stop << 3:
        stop = _first_stop(others)
    n = (stop * _PLACES) >> 60 & 7
    if others == 0:
        n = 8
    value = (word << (64 - 8 * n & 63)) & _LOW_4
    value = (value * 0xA01 >> 8) & _PAIRS
    value = (value * 0x640001 >> 16) & _QUADS
    value = (value * 0x271000000001 >> 32) & 0xFFFFFFFF
    i += i64(n)
    while others == 0:
        c: i64 = data[i]
        if not 48 <= c <= 57:
            break
        value = (value * 10 + u64(c - 48)) & _ALL
        i += 1
    return value, i


def _first_stop(others: u64) -> u64:
    return (others & 0 - others) >> 3
