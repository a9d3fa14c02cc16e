/* Records gather in a chunk, which goes to `emu record` as one message on a socket. Messages are
   never cut or mixed, so every process of the program can share the socket. */

#include "recorder.h"

/* In valgrind's core, but not in its headers. */
extern Int VG_(safe_fd)(Int fd);
extern Int VG_(fcntl)(Int fd, Int command, Addr argument);

#define CHUNK_WORDS 32768
#define HEADER_WORDS 2
#define LONGEST_RUN 2048 /* in words */

static UInt chunk[CHUNK_WORDS];
static Int socket;

UInt *cursor = chunk + HEADER_WORDS;
UInt *chunk_end = chunk + CHUNK_WORDS - LONGEST_RUN;
Bool muted;

/* Move the socket to where the program cannot close it, and tell the valgrind of any `exec`. */
void open_stream(const HChar *option)
{
    static HChar moved[32];
    socket = VG_(safe_fd)(VG_(strtoll10)(VG_(strchr)(option, '=') + 1, NULL));
    VG_(fcntl)(socket, VKI_F_SETFD, 0);
    VG_(sprintf)(moved, "--socket=%d", socket);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **argument = VG_(indexXA)(VG_(args_for_valgrind), i);
        if (VG_STREQ(*argument, option))
            *argument = moved;
    }
}

/* If `emu record` has gone, the records are lost and the program goes on. */
void flush(void)
{
    chunk[0] = cursor - chunk - HEADER_WORDS;
    chunk[1] = VG_(getpid)();
    while (chunk[0] && VG_(write)(socket, chunk, (cursor - chunk) * sizeof(UInt)) == -VKI_EINTR)
        continue;
    cursor = chunk + HEADER_WORDS;
}

void put_event(Tag tag, const ULong *fields, UInt n_fields)
{
    if (cursor + 1 + 2 * n_fields > chunk_end)
        flush();
    *cursor++ = 1u << 31 | n_fields << 8 | tag;
    for (UInt i = 0; i < n_fields; i++) {
        *cursor++ = fields[i];
        *cursor++ = fields[i] >> 32;
    }
}

void put_text(Tag tag, const HChar *text)
{
    ULong fields[LONGEST_TEXT / 8] = {0};
    VG_(strncpy)((HChar *)fields, text, LONGEST_TEXT - 1);
    put_event(tag, fields, VG_(strlen)((HChar *)fields) / 8 + 1);
}
