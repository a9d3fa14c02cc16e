/* Calls to malloc and its kin. They are watched, not replaced: the program's own allocator does
   its real work, and whatever runs between a CALL and its RETURN is that work. */

#include "recorder.h"

typedef enum { ALLOCATE, ALLOCATE_ZEROS, REALLOCATE, FREE, INSPECT, JOIN, END } Purpose;

/* Which argument, from 1, gives each thing. */
struct Function {
    const HChar *name;
    Purpose purpose;
    UChar cell, size, count, alignment, result;
};

#define PAGE_ALIGNED 4 /* in place of an argument */

static const Function functions[] = {
    {"malloc", ALLOCATE, .size = 1},
    {"calloc", ALLOCATE_ZEROS, .count = 1, .size = 2},
    {"realloc", REALLOCATE, .cell = 1, .size = 2},
    {"reallocarray", REALLOCATE, .cell = 1, .count = 2, .size = 3},
    {"memalign", ALLOCATE, .alignment = 1, .size = 2},
    {"aligned_alloc", ALLOCATE, .alignment = 1, .size = 2},
    {"posix_memalign", ALLOCATE, .result = 1, .alignment = 2, .size = 3},
    {"valloc", ALLOCATE, .size = 1, .alignment = PAGE_ALIGNED},
    {"pvalloc", ALLOCATE, .size = 1, .alignment = PAGE_ALIGNED},
    {"free", FREE, .cell = 1},
    {"cfree", FREE, .cell = 1},
    {"free_sized", FREE, .cell = 1},
    {"free_aligned_sized", FREE, .cell = 1},
    {"malloc_usable_size", INSPECT, .cell = 1},
    {"mallocx", ALLOCATE, .size = 1},
    {"rallocx", REALLOCATE, .cell = 1, .size = 2},
    {"dallocx", FREE, .cell = 1},
    {"sdallocx", FREE, .cell = 1},
    {"pthread_join", JOIN, .cell = 1},
    {"thrd_join", JOIN, .cell = 1},
    {"exit", END},
};

static const Function new = {"new", ALLOCATE, .size = 1};
static const Function aligned_new = {"new", ALLOCATE, .size = 1, .alignment = 2};
static const Function delete = {"delete", FREE, .cell = 1};

typedef struct {
    const Function *function; /* that the thread is in, if any */
    Addr sp, return_address, result_at;
} Call;

static Call *calls; /* by thread */
Addr return_sp = -1;

/* C++'s own operators, and not placement forms such as `operator new(unsigned long, void*)`. */
static const Function *operator_named(const HChar *name)
{
    const HChar *more = VG_(strchr)(name, ',');
    if (more && !VG_STREQN(7, more, ", std::") && !VG_STREQN(15, more, ", unsigned long"))
        return NULL;
    if (VG_STREQN(15, name, "operator delete"))
        return &delete;
    if (!VG_STREQN(12, name, "operator new"))
        return NULL;
    return VG_(strstr)(name, "align_val_t") ? &aligned_new : &new;
}

const Function *watched_function(const HChar *name)
{
    SizeT length = VG_(strcspn)(name, "@"); /* a version may follow */
    for (UInt i = 0; i < sizeof functions / sizeof *functions; i++)
        if (VG_STREQN(length, name, functions[i].name) && !functions[i].name[length])
            return &functions[i];
    return operator_named(name);
}

void resume_calls(ThreadId tid)
{
    return_sp = calls[tid].function ? calls[tid].sp + CALL_PUSHES : -1;
}

void reset_calls(ThreadId tid)
{
    if (!calls)
        calls = VG_(calloc)("calls", VG_N_THREADS, sizeof(Call));
    calls[tid].function = NULL;
}

void enter_function(const Function *f)
{
    static const Int registers[] = ARGUMENTS;
    ThreadId tid = VG_(get_running_tid)();
    /* Like memcheck, have the libraries free their own cells at the end. That also flushes their
       files, so it must not happen to a process that leaves by `_exit`. */
    if (f->purpose == END) {
        VG_(needs_libc_freeres)();
        VG_(needs_cxx_freeres)();
        return;
    }
    if (calls[tid].function)
        return;
    ULong arguments[] = {0, 0, 0, 0, VKI_PAGE_SIZE};
    for (UInt i = 0; i < 3; i++)
        arguments[i + 1] = register_of(tid, registers[i]);
    if (f->purpose == JOIN) {
        EVENT(JOINS, arguments[f->cell]);
        return;
    }
    Addr back = RETURN_ADDRESS(tid);
    calls[tid] = (Call){f, VG_(get_SP)(tid), back, arguments[f->result]};
    resume_calls(tid);
    ULong size = arguments[f->size];
    if (f->count && __builtin_mul_overflow(size, arguments[f->count], &size))
        size = -1;
    Addr site = f->size ? call_site(tid, back) : 0;
    EVENT(CALL, f->purpose, arguments[f->cell], size, arguments[f->alignment], site);
}

/* If the return is not the call's own, an exception has left the allocator, which gave nothing. */
void leave_function(Addr target)
{
    ThreadId tid = VG_(get_running_tid)();
    Call *call = &calls[tid];
    ULong result = register_of(tid, RESULT);
    if (target != call->return_address || call->function->purpose == FREE)
        result = 0;
    else if (call->result_at)
        result = (Int)result ? 0 : *(Addr *)call->result_at;
    EVENT(RETURN, result);
    call->function = NULL;
    resume_calls(tid);
}
