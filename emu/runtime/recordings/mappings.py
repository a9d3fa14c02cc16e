"""Make a recording's changes to an address space.

The machine's pages may be larger than those that the program had. A page that a range covers only
in part is then mapped with every right, and never unmapped, since the rest of it may be in use.
"""

from emu.kernel.kernel import Kernel
from emu.runtime.recordings.tracks import Item
from emu.traces.recordings import records as r
from emu.vm import mmap
from emu.vm.access import ALL_RIGHTS, READ, WRITE
from emu.vm.spaces.region import MemoryObject
from emu.vm.spaces.space import AddressSpace

# By Linux's number. Other advice changes nothing while memory is plentiful.
_ADVICE = {r.DONT_NEED: "dontneed", 9: "dontneed", 14: "huge", 15: "no_huge"}
_POPULATE = {22: READ, 23: WRITE}
_REGIONS = {"[heap]": "the heap", "[stack]": "the stack"}


class RecordedMappings:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.vm = kernel.vm
        self.shift = kernel.vm.page_shift
        self.files: dict[tuple[str, int], MemoryObject] = {}

    def change(self, space: AddressSpace, item: Item) -> None:
        """What the recorded allocator mapped under another stays mapped, and costs nothing."""
        start, size, *more = item.fields
        if not item.is_displaced:
            self.kernel.charge_call()
        if item.tag == r.MAP:
            self._map(space, start, start + size, item)
        elif item.tag == r.UNMAP:
            self._unmap(space, start, start + size)
        elif item.tag == r.PROTECT:
            self._open_edges(space, start, start + size)
            for at, n_bytes in self._mapped(space, start, start + size):
                mmap.mprotect(self.vm, space, at, n_bytes, _rights(more[0]))
        elif item.tag == r.REMAP:
            self._remap(space, start, size, *more)
        elif more[0] in _ADVICE:
            for at, n_bytes in self._mapped(space, start, start + size):
                mmap.madvise(self.vm, space, at, n_bytes, _ADVICE[more[0]])
        elif more[0] in _POPULATE and not item.is_displaced:
            self._populate(space, start, start + size, _POPULATE[more[0]])

    def clear(self, space: AddressSpace) -> None:
        self._unmap(space, 0, space.n_pages << self.shift)

    def _map(self, space: AddressSpace, start: int, end: int, item: Item) -> None:
        _, _, rights, flags, _, offset, file_id = item.fields
        first, last = self._whole_pages(start, end)
        if first < last:
            at, n_bytes = first << self.shift, last - first << self.shift
            offset += at - start
            file = None
            if flags & r.FROM_FILE and offset % self.vm.page_size == 0:
                file = self._file(item.text, file_id, offset >> self.shift, last - first)
            shared = flags & r.SHARED != 0
            mmap.mmap(
                self.vm, space, at, n_bytes, _rights(rights), shared, file, offset * bool(file)
            )
            if item.text in _REGIONS and (region := space.region_at(first)):
                region.name = _REGIONS[item.text]
                space.merge(first, last)
        self._open_edges(space, start, end)
        if flags & r.POPULATED and not item.is_displaced:
            self._populate(space, start, end, READ if flags & r.SHARED else rights & WRITE or READ)

    def _file(self, path: str, file_id: int, index: int, n_pages: int) -> MemoryObject:
        """Every file is in the page cache, as it is when a program is run again."""
        if (path, file_id) not in self.files:
            name = path if path not in self.vm.files else f"{path} ({len(self.files)})"
            self.files[path, file_id] = mmap.add_file(self.vm, name, 0, cached=True)
        file = self.files[path, file_id]
        file.committed.add(index, index + n_pages)
        return file

    def _unmap(self, space: AddressSpace, start: int, end: int) -> None:
        for at, n_bytes in self._mapped(space, start, end):
            mmap.munmap(self.vm, space, at, n_bytes)

    def _remap(self, space: AddressSpace, start: int, size: int, to: int, new_size: int) -> None:
        is_aligned = (start | size | to | new_size) % self.vm.page_size == 0
        if is_aligned and self._mapped(space, start, start + size) == [(start, size)]:
            mmap.mremap(self.vm, space, start, size, to, new_size)
            return
        if size:
            self._unmap(space, start + new_size * (to == start), start + size)
        pages = (to >> self.shift, -(-(to + new_size) >> self.shift))
        for first, end in space.mapped.outside(*pages):
            mmap.mmap(self.vm, space, first << self.shift, end - first << self.shift, ALL_RIGHTS)

    def _populate(self, space: AddressSpace, start: int, end: int, kind: int) -> None:
        for page in range(*self._whole_pages(start, end)):
            if space.allows_pages(page, page, kind):
                self.vm.faults.touch(space, page, kind)

    def _open_edges(self, space: AddressSpace, start: int, end: int) -> None:
        for edge in (start, end):
            if edge % self.vm.page_size:
                at, region = edge >> self.shift << self.shift, space.region_at(edge >> self.shift)
                if region is None:
                    mmap.mmap(self.vm, space, at, 1, ALL_RIGHTS)
                elif region.rights != ALL_RIGHTS:
                    mmap.mprotect(self.vm, space, at, 1, ALL_RIGHTS)

    def _whole_pages(self, start: int, end: int) -> tuple[int, int]:
        return -(-start >> self.shift), end >> self.shift

    def _mapped(self, space: AddressSpace, start: int, end: int) -> list[tuple[int, int]]:
        """The address and size of each run of mapped pages that lies wholly in a range."""
        runs = space.mapped.inside(*self._whole_pages(start, end))
        return [(first << self.shift, stop - first << self.shift) for first, stop in runs]


def _rights(recorded: int) -> int:
    """A real page that allows anything can be read."""
    return recorded & ALL_RIGHTS and recorded & ALL_RIGHTS | READ
