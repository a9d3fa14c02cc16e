/* emu's recorder, a valgrind tool. docs/recording-format.md describes what it writes. */

#include "pub_tool_basics.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_clientstate.h"
#include "pub_tool_debuginfo.h"
#include "pub_tool_deduppoolalloc.h"
#include "pub_tool_guest.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_options.h"
#include "pub_tool_oset.h"
#include "pub_tool_stacktrace.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_tooliface.h"

/* All that depends on the processor: its registers, and how a function is called. */
#define REGISTER(name) (Int)__builtin_offsetof(VexGuestArchState, guest_##name)
#if defined(VGA_amd64)
#define FIRST_REGISTER REGISTER(RAX)
#define FIRST_VECTOR REGISTER(YMM0)
#define LAST_VECTOR REGISTER(YMM15)
#define VECTOR_BYTES 32
#define ARGUMENTS {REGISTER(RDI), REGISTER(RSI), REGISTER(RDX)}
#define RESULT REGISTER(RAX)
#define CALL_PUSHES 8
#define RETURN_ADDRESS(tid) (*(Addr *)VG_(get_SP)(tid))
#elif defined(VGA_arm64)
#define FIRST_REGISTER REGISTER(X0)
#define FIRST_VECTOR REGISTER(Q0)
#define LAST_VECTOR REGISTER(Q31)
#define VECTOR_BYTES 16
#define ARGUMENTS {REGISTER(X0), REGISTER(X1), REGISTER(X2)}
#define RESULT REGISTER(X0)
#define CALL_PUSHES 0
#define RETURN_ADDRESS(tid) register_of(tid, REGISTER(X30))
#else
#error "emu records programs on x86-64 and on 64-bit Arm only"
#endif

static inline ULong register_of(ThreadId tid, Int offset)
{
    ULong value;
    VG_(get_shadow_regs_area)(tid, (UChar *)&value, 0, offset, sizeof value);
    return value;
}

enum { READ = 1, WRITE = 2, FETCH = 4 };

typedef enum {
    PROGRAM = 1, FORK, EXIT, NAME, GLOBAL, SITE, BLOCK, SWITCH, SPAWN, STACK, RETIRE, SYNC, JOINS,
    MAP, UNMAP, PROTECT, ADVISE, REMAP, COPY, CALL, RETURN
} Tag;

/* stream.c: the words that go to `emu record`. */
extern UInt *cursor, *chunk_end;
extern Bool muted; /* the program has ended, and valgrind is having the C library tidy up */
void open_stream(const HChar *option);
void flush(void);
void put_event(Tag tag, const ULong *fields, UInt n_fields);
void put_text(Tag tag, const HChar *text);
#define LONGEST_TEXT 1024
#define EVENT(tag, ...) \
    put_event(tag, (ULong[]){__VA_ARGS__}, sizeof((ULong[]){__VA_ARGS__}) / sizeof(ULong))

/* names.c: functions, files and globals. */
extern Bool VG_(clo_read_inline_info); /* in valgrind's core, but not in its headers */
typedef struct { UInt function, file, line; } Place;
UInt name_number(const HChar *text);
Place place_of(Addr pc);
void put_globals(Addr pc);
Addr call_site(ThreadId tid, Addr return_address);

/* blocks.c and instrument.c: the program's code. */
IRSB *instrument(VgCallbackClosure *, IRSB *, const VexGuestLayout *, const VexGuestExtents *,
                 const VexArchInfo *, IRType, IRType);

/* malloc.c: calls to the allocator. */
typedef struct Function Function;
extern Addr return_sp; /* a return to this stack pointer or above leaves the allocator */
const Function *watched_function(const HChar *name);
void enter_function(const Function *function);
void leave_function(Addr target);
void resume_calls(ThreadId tid);
void reset_calls(ThreadId tid);

/* system.c: processes, threads and system calls. */
enum { FUTEX, SHARED_FUTEX, PROCESS, PIPE }; /* what a SYNC is on */
void watch_system(void);

/* mappings.c: the address space. */
void watch_mappings(void);
void put_map(Addr start, SizeT size, UInt rights, const HChar *name);
void after_mapping_call(UInt number, const UWord *args, UWord result);
