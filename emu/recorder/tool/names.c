/* Names from the program's debug information. Each is written once, and then known by number. */

#include "recorder.h"

/* In valgrind's core, but not in its headers. On our processors a symbol has one address. */
extern Int VG_(DebugInfo_syms_howmany)(const DebugInfo *);
extern void VG_(DebugInfo_syms_getidx)(const DebugInfo *, Int index, Addr *address, UInt *size,
                                       const HChar **name, const HChar ***aliases, Bool *is_code,
                                       Bool *is_indirect, Bool *is_global);
extern void VG_(demangle)(Bool cxx, Bool z, const HChar *mangled, const HChar **plain);

#define DEEPEST_SITE 12 /* how many callers are searched for the program's own code */

static Bool has_own_code; /* some code has run that is not the system's */

/* Name 0 is the empty one. */
UInt name_number(const HChar *text)
{
    static DedupPoolAlloc *pool;
    if (!pool)
        pool = VG_(newDedupPA)(1 << 16, 1, VG_(malloc), "names", VG_(free));
    if (!text || !*text)
        return 0;
    Bool is_new;
    UInt number = VG_(allocStrDedupPA)(pool, text, &is_new);
    if (is_new)
        put_text(NAME, text);
    return number;
}

/* Code with no symbol is named for its file, as in `[libz.so.1]`. */
static UInt function_of(Addr pc)
{
    const HChar *name;
    if (VG_(get_fnname)(VG_(current_DiEpoch)(), pc, &name))
        return name_number(name);
    const NSegment *segment = VG_(am_find_nsegment)(pc);
    const HChar *file = segment ? VG_(am_get_filename)(segment) : NULL;
    HChar text[LONGEST_TEXT];
    VG_(snprintf)(text, sizeof text, "[%s]", file ? VG_(basename)(file) : "generated code");
    return name_number(text);
}

Place place_of(Addr pc)
{
    Place place = {.function = function_of(pc)};
    const HChar *file, *folder;
    if (VG_(get_filename_linenum)(VG_(current_DiEpoch)(), pc, &file, &folder, &place.line)) {
        HChar path[VKI_PATH_MAX];
        Bool whole = *file == '/' || !*folder;
        if (!whole && VG_(strlen)(folder) + VG_(strlen)(file) + 2 <= sizeof path)
            file = VG_(strcat)(VG_(strcat)(VG_(strcpy)(path, folder), "/"), file);
        place.file = name_number(file);
    }
    return place;
}

static Bool is_in_system(const HChar *path)
{
    return VG_STREQN(4, path, "/lib") || VG_STREQN(8, path, "/usr/lib")
           || VG_STREQN(12, path, "/usr/include");
}

/* Find the line, if there is one, of the program's own code: that is from neither the system's
   libraries nor their headers. It may be a line that such code was inlined into. */
static Bool find_own_line(Addr pc, Place *place)
{
    DiEpoch now = VG_(current_DiEpoch)();
    const HChar *object;
    if (!VG_(get_objname)(now, pc, &object) || is_in_system(object))
        return False;
    VG_(clo_read_inline_info) = True; /* for what has been read already */
    InlIPCursor *inlined = VG_(new_IIPC)(now, pc);
    Bool found = False;
    do {
        /* Valgrind tells of inlined calls only as text, which ends in ` (FILE:LINE)`. */
        HChar *text = VG_(strdup)("line", VG_(describe_IP)(now, pc, inlined));
        HChar *colon = VG_(strrchr)(text, ':'), *file = VG_(strrchr)(text, '(');
        if (file && colon > file && VG_(isdigit)(colon[1]) && !is_in_system(file + 1)) {
            *colon = 0;
            place->file = name_number(file + 1);
            place->line = VG_(strtoll10)(colon + 1, NULL);
            found = True;
        }
        VG_(free)(text);
    } while (!found && VG_(next_IIPC)(inlined));
    VG_(delete_IIPC)(inlined);
    VG_(clo_read_inline_info) = False;
    return found;
}

/* The first time that code runs in an executable or a library, write its variables. */
void put_globals(Addr pc)
{
    static OSet *seen;
    if (!seen)
        seen = VG_(OSetWord_Create)(VG_(malloc), "objects", VG_(free));
    const DebugInfo *info = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), pc);
    if (!info)
        return;
    UWord key = VG_(DebugInfo_get_text_avma)(info) ^ VG_(DebugInfo_get_text_size)(info) << 40;
    if (VG_(OSetWord_Contains)(seen, key))
        return;
    VG_(OSetWord_Insert)(seen, key);
    for (Int i = 0; i < VG_(DebugInfo_syms_howmany)(info); i++) {
        Addr address;
        UInt size;
        const HChar *name;
        Bool is_code;
        VG_(DebugInfo_syms_getidx)(info, i, &address, &size, &name, NULL, &is_code, NULL, NULL);
        if (is_code) {
            has_own_code |= VG_STREQ(name, "main") && find_own_line(address, &(Place){0});
        } else if (size) {
            VG_(demangle)(True, False, name, &name);
            EVENT(GLOBAL, address, size, name_number(name));
        }
    }
}

typedef struct { Addr pc; Bool is_own; } Caller;

static const Caller *caller_at(Addr pc)
{
    static OSet *callers;
    if (!callers)
        callers = VG_(OSetGen_Create)(0, NULL, VG_(malloc), "callers", VG_(free));
    Caller *caller = VG_(OSetGen_Lookup)(callers, &pc);
    if (!caller) {
        caller = VG_(OSetGen_AllocNode)(callers, sizeof *caller);
        Place place = place_of(pc);
        *caller = (Caller){pc, find_own_line(pc, &place)};
        VG_(OSetGen_Insert)(callers, caller);
        EVENT(SITE, pc, place.function, place.file, place.line);
    }
    return caller;
}

/* The nearest call from the program's own code, so that `strdup` is not the site of every string.
   Failing that, it is the call that returns to `return_address`. */
Addr call_site(ThreadId tid, Addr return_address)
{
    const Caller *nearest = caller_at(return_address - 1);
    if (has_own_code && !nearest->is_own) {
        Addr pcs[DEEPEST_SITE];
        UInt n_pcs = VG_(get_StackTrace)(tid, pcs, DEEPEST_SITE, NULL, NULL, 0);
        for (UInt i = 2; i < n_pcs; i++)
            if (caller_at(pcs[i])->is_own)
                return pcs[i];
    }
    return nearest->pc;
}
