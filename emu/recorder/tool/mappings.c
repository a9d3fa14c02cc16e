/* Changes to the address space. Every range is whole pages of the machine that records. */

#include "recorder.h"

enum { SHARED = 1, POPULATED = 2, FROM_FILE = 4 };

#define MAP_POPULATE 0x8000

static UInt rights_of(const NSegment *segment)
{
    return segment->hasR * READ | segment->hasW * WRITE | segment->hasX * FETCH;
}

void put_map(Addr start, SizeT size, UInt rights, const HChar *name)
{
    EVENT(MAP, start, size, rights, 0, name_number(name), 0, 0);
}

/* Describe what has just been mapped, as valgrind knows it. */
static void put_segment(Addr start, SizeT size, UInt flags)
{
    const NSegment *segment = VG_(am_find_nsegment)(start);
    Bool is_file = segment->kind == SkFileC || segment->kind == SkFileV;
    const HChar *path = is_file ? VG_(am_get_filename)(segment) : NULL;
    ULong offset = is_file ? segment->offset + (start - segment->start) : 0;
    ULong file = is_file ? segment->ino ^ segment->dev << 40 : 0;
    if (is_file && !(path && VG_STREQ(path, "/dev/zero")))
        flags |= FROM_FILE;
    EVENT(MAP, start, VG_PGROUNDUP(size), rights_of(segment), flags, name_number(path), offset, file);
}

static void on_startup(Addr start, SizeT size, Bool r, Bool w, Bool x, ULong debug_info)
{
    put_segment(VG_PGROUNDDN(start), size + (start - VG_PGROUNDDN(start)), 0);
}

static void on_higher_break(Addr old, SizeT size, ThreadId tid)
{
    Addr start = VG_PGROUNDUP(old), end = VG_PGROUNDUP(old + size);
    if (start < end)
        put_map(start, end - start, READ | WRITE, "[heap]");
}

static void on_lower_break(Addr new, SizeT size)
{
    Addr start = VG_PGROUNDUP(new), end = VG_PGROUNDUP(new + size);
    if (start < end)
        EVENT(UNMAP, start, end - start);
}

void after_mapping_call(UInt number, const UWord *args, UWord result)
{
    SizeT size = VG_PGROUNDUP(args[1]);
    switch (number) {
    case __NR_mmap:
        put_segment(result, size, (args[3] & VKI_MAP_SHARED ? SHARED : 0)
                                      | (args[3] & MAP_POPULATE ? POPULATED : 0));
        break;
    case __NR_shmat:
        put_segment(result, VG_(am_find_nsegment)(result)->end + 1 - result, SHARED);
        break;
    case __NR_munmap:
        EVENT(UNMAP, args[0], size);
        break;
    case __NR_mprotect:
        if (size)
            EVENT(PROTECT, args[0], size, args[2] & (READ | WRITE | FETCH));
        break;
    case __NR_madvise:
        if (size)
            EVENT(ADVISE, args[0], size, args[2]);
        break;
    case __NR_mremap:
        EVENT(REMAP, args[0], size, result, VG_PGROUNDUP(args[2]));
        break;
    }
}

void watch_mappings(void)
{
    VG_(track_new_mem_startup)(on_startup);
    VG_(track_new_mem_brk)(on_higher_break);
    VG_(track_die_mem_brk)(on_lower_break);
}
