# compiled
"""How much of a heap is in use: now, at its peak, and in samples along the way."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.events import EventLog, Record
from emu.heap.allocator import Allocator

_LEAST_INTERVAL: Final = 16
_SAMPLES_PER_DOUBLING: Final = 64


@final
class HeapUsage:
    def __init__(self, heap: str, allocator: Allocator, log: EventLog) -> None:
        self.heap = heap
        self.allocator: Final = allocator
        self.holes: Final = allocator.holes
        self.sampled = log.channel("heap.sample")
        self.n_cells: i64 = 0
        self.payload: i64 = 0  # bytes requested
        self.usable: i64 = 0  # the same with padding
        self.headers: i64 = 0
        self.peak_size = allocator.size()
        self.peak_payload: i64 = 0
        self.allocated_at_peak: i64 = 0
        self.free_at_peak: i64 = 0
        self.largest_at_peak: i64 = 0
        self.n_operations: i64 = 0
        self.next_sample: i64 = _LEAST_INTERVAL

    def add(self, size: i64, usable: i64, header: i64) -> None:  # inline
        """Count a cell that was just placed for a request of `size` bytes."""
        self.n_cells += 1
        self.payload += size
        self.usable += usable
        self.headers += header
        extent = self.allocator.size()
        if extent > self.peak_size:
            self.peak_size = extent
        if self.payload > self.peak_payload:
            self.peak_payload = self.payload
            self.allocated_at_peak = self.usable + self.headers
            self.holes.remember()

    def remove(self, size: i64, usable: i64, header: i64) -> None:  # inline
        self.n_cells -= 1
        self.payload -= size
        self.usable -= usable
        self.headers -= header

    def before_change(self) -> None:  # inline
        """Call before anything that may change the free cells without making a new peak."""
        if self.holes.overdue or not self.holes.reported:
            self.measure_peak()

    def measure_peak(self) -> None:
        """Bring `free_at_peak` and `largest_at_peak` up to date."""
        if self.holes.n_changes >= 0:
            lengths = self.holes.recall(self.allocator.free_lengths())
            self.free_at_peak = sum(lengths)
            self.largest_at_peak = max(lengths, default=0)

    def count_operation(self) -> None:  # inline
        """Samples thin out as the run goes on, and as the walk that each one needs gets longer."""
        self.n_operations += 1
        if self.n_operations == self.next_sample:
            walk = self.holes.count if self.holes.reported else self.n_cells
            interval = max(self.n_operations // _SAMPLES_PER_DOUBLING, walk // 4)
            self.next_sample += max(interval, _LEAST_INTERVAL)
            self.sample()

    def sample(self) -> None:
        if self.sampled.note():
            self.sampled.write(self.describe())

    def describe(self) -> Record:
        lengths = self.allocator.free_lengths()
        return {
            "heap": self.heap,
            "cells": self.n_cells,
            "payload": self.payload,
            "allocated": self.usable + self.headers,
            "size": self.allocator.size(),
            "free": sum(lengths),
            "largest": max(lengths, default=0),
        }
