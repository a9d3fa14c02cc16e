/* How the recorder presents itself to valgrind. */

#include "recorder.h"

static const HChar *socket_option;

static Bool take_option(const HChar *option)
{
    if (!VG_STREQN(9, option, "--socket="))
        return False;
    socket_option = option;
    return True;
}

static void print_usage(void)
{
    VG_(printf)("    --socket=<fd>    where records go; `emu record` gives it\n");
}

static void start(void)
{
    tl_assert2(socket_option, "run this tool through `emu record`");
    open_stream(socket_option);
    put_text(PROGRAM, VG_(args_the_exename));
}

static void finish(Int code)
{
    EVENT(SYNC, PROCESS, VG_(getpid)());
    put_event(EXIT, NULL, 0);
    flush();
}

static void introduce(void)
{
    VG_(details_name)("emu");
    VG_(details_description)("the recorder");
    VG_(details_copyright_author)("");
    VG_(details_bug_reports_to)("emu's maintainers");
    VG_(details_avg_translation_sizeB)(400);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
    watch_system();
    watch_mappings();
    /* A function must start a block of its own, so that its arguments are in their registers. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).guest_max_insns = 30; /* any more gathers overfill valgrind's memory */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdSpAtMemAccess;
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
