/* Processes, threads, the order between them, and memory that system calls read and write.

   Valgrind runs one thread of a process at a time. A process sends its chunk before it does
   anything that another could wait for, so the recording's order is one that really happened. */

#include "recorder.h"

static ThreadId current = 1;
static Addr exit_futex;     /* of the thread that is being made: where its end will be announced */
static Bool shares_memory;  /* the fork under way was asked for as a vfork, which valgrind lacks */
static Int child_is_ready[2];

static void become(ThreadId tid)
{
    if (tid == current)
        return;
    current = tid;
    EVENT(SWITCH, tid);
    resume_calls(tid);
}

static void on_slice(ThreadId tid, ULong n_blocks)
{
    become(tid);
}

static void on_create(ThreadId parent, ThreadId child)
{
    reset_calls(child);
    if (parent != VG_INVALID_THREADID) {
        become(parent);
        EVENT(SPAWN, child, exit_futex);
    }
}

static void on_first_instruction(ThreadId tid)
{
    Addr end = VG_PGROUNDUP(VG_(thread_get_stack_max)(tid));
    SizeT size = VG_PGROUNDUP(VG_(thread_get_stack_size)(tid));
    static Bool is_later;
    become(tid);
    if (!is_later)
        put_map(end - size, size, READ | WRITE, "[stack]");
    is_later = True;
    VG_(clo_read_inline_info) = False; /* it is slow to read, so only the executable's is */
    EVENT(STACK, end - size, size);
}

static void on_retire(ThreadId tid)
{
    become(tid);
    put_event(RETIRE, NULL, 0);
}

/* The parent waits until the child has announced itself, so the FORK marks the exact moment. */
static void before_fork(ThreadId tid)
{
    become(tid);
    flush();
    if (VG_(pipe)(child_is_ready) != 0)
        child_is_ready[0] = child_is_ready[1] = -1;
}

static void after_fork_in_parent(ThreadId tid)
{
    HChar nothing;
    VG_(close)(child_is_ready[1]);
    VG_(read)(child_is_ready[0], &nothing, 1);
    VG_(close)(child_is_ready[0]);
}

static void after_fork_in_child(ThreadId tid)
{
    EVENT(FORK, VG_(getppid)(), shares_memory);
    flush();
    VG_(close)(child_is_ready[0]);
    VG_(close)(child_is_ready[1]);
}

static void sync_on_futex(const UWord *args)
{
    Bool is_private = args[1] & VKI_FUTEX_PRIVATE_FLAG;
    EVENT(SYNC, is_private ? FUTEX : SHARED_FUTEX, args[0]);
    if (!is_private)
        flush();
}

static void sync_on_pipe(Int fd)
{
    struct vg_stat status;
    if (VG_(fstat)(fd, &status) == 0 && VKI_S_ISFIFO(status.mode)) {
        EVENT(SYNC, PIPE, status.ino);
        flush();
    }
}

static void before_call(ThreadId tid, UInt number, UWord *args, UInt n_args)
{
    become(tid);
    switch (number) {
    case __NR_clone:
        exit_futex = args[2];
        shares_memory = args[0] & VKI_CLONE_VFORK;
        break;
#ifdef __NR_vfork
    case __NR_fork:
    case __NR_vfork:
        shares_memory = number == __NR_vfork;
        break;
#endif
    case __NR_futex:
        sync_on_futex(args);
        break;
    case __NR_write:
    case __NR_writev:
        sync_on_pipe(args[0]);
        break;
    case __NR_execve:
    case __NR_execveat:
    case __NR_kill:
        flush();
        break;
    case __NR_exit_group:
        muted = True;
        break;
    }
}

static void after_call(ThreadId tid, UInt number, UWord *args, UInt n_args, SysRes outcome)
{
    become(tid);
    if (number == __NR_futex)
        sync_on_futex(args);
    if (sr_isError(outcome))
        return;
    UWord result = sr_Res(outcome);
    if (number == __NR_read || number == __NR_readv)
        sync_on_pipe(args[0]);
    else if (number == __NR_wait4 && result)
        EVENT(SYNC, PROCESS, result);
    else if (number == __NR_waitid && args[2])
        EVENT(SYNC, PROCESS, ((vki_siginfo_t *)args[2])->_sifields._sigchld._pid);
    else
        after_mapping_call(number, args, result);
}

static void put_copy(CorePart part, ThreadId tid, Addr start, SizeT size, UInt kind)
{
    UInt right = kind == READ ? VKI_PROT_READ : VKI_PROT_WRITE;
    if (part == Vg_CoreSysCall && size && !muted
        && VG_(am_is_valid_for_client)(start, size, right)) {
        become(tid);
        EVENT(COPY, start, size, kind);
    }
}

static void on_read(CorePart part, ThreadId tid, const HChar *what, Addr start, SizeT size)
{
    put_copy(part, tid, start, size, READ);
}

static void on_read_string(CorePart part, ThreadId tid, const HChar *what, Addr start)
{
    Addr end = start;
    while (VG_(am_is_valid_for_client)(end, 1, VKI_PROT_READ) && *(HChar *)end++)
        continue;
    put_copy(part, tid, start, end - start, READ);
}

static void on_write(CorePart part, ThreadId tid, Addr start, SizeT size)
{
    put_copy(part, tid, start, size, WRITE);
}

void watch_system(void)
{
    VG_(needs_syscall_wrapper)(before_call, after_call);
    VG_(track_start_client_code)(on_slice);
    VG_(track_pre_thread_ll_create)(on_create);
    VG_(track_pre_thread_first_insn)(on_first_instruction);
    VG_(track_pre_thread_ll_exit)(on_retire);
    VG_(track_pre_mem_read)(on_read);
    VG_(track_pre_mem_read_asciiz)(on_read_string);
    VG_(track_post_mem_write)(on_write);
    VG_(atfork)(before_fork, after_fork_in_parent, after_fork_in_child);
}
