/* Write a block's description, and each run of it. */

#include "recorder.h"
#include "blocks.h"

#define SAME_LOAD 255 /* as the last time; anything less is a distance, and 0 is none */
#define FAR_DELTA (-(1 << 23))
#define STEP_FIELDS 4

ULong base_values[MOST_BASES];
UInt base_loads[MOST_BASES];
UInt n_loads = SAME_LOAD; /* so load 0, which stands for none, is always too far back */

/* The thread's registers no longer come from any load: another thread has run. */
void forget_loads(ThreadId tid)
{
    static const UChar zeros[LAST_REGISTER + 8 - FIRST_REGISTER];
    VG_(set_shadow_regs_area)(tid, 1, FIRST_REGISTER, sizeof zeros, zeros);
    if (n_loads >> 31)
        n_loads = SAME_LOAD;
}

void put_run(const Path *path)
{
    if (muted)
        return;
    UInt *out = cursor, before = n_loads, after = before + path->n_loads;
    Base *base = path->bases;
    *out++ = path->number;
    for (UInt i = 0, n = path->n_bases; i < n; i++, base++) {
        UInt load = base->inner_load ? before + base->inner_load : base_loads[i];
        UInt distance = after + 1 - load;
        UInt origin = distance >= SAME_LOAD ? 0 : load == base->load ? SAME_LOAD : distance;
        Long delta = base_values[i] - base->value;
        base->value = base_values[i];
        base->load = origin ? load : 0;
        if (LIKELY(FAR_DELTA < delta && delta < -FAR_DELTA)) {
            *out++ = (UInt)delta << 8 | origin;
        } else {
            *out++ = (UInt)FAR_DELTA << 8 | origin;
            *out++ = base->value;
            *out++ = base->value >> 32;
        }
    }
    n_loads = after;
    cursor = out;
    if (UNLIKELY(out > chunk_end))
        flush();
}

Path *add_exit(Block *block, Step step)
{
    tl_assert(block->n_steps < MOST_STEPS);
    step.path = VG_(perm_malloc)(sizeof(Path), sizeof(Addr));
    *step.path = (Path){.n_bases = block->n_bases, .n_loads = block->n_loads};
    block->steps[block->n_steps++] = step;
    return step.path;
}

static Bool same_line(const Step *a, const Step *b)
{
    return a->place.line == b->place.line && a->place.file == b->place.file
           && a->place.function == b->place.function;
}

/* The step that counts an instruction: the next data access of its source line, or else that
   line's last data access, or else that line's first fetch. */
static Step *counter_of(Step *instruction, Step *first, Step *end)
{
    Step *found = NULL;
    for (Step *step = first; step < end; step++) {
        if (!(step->kind & (READ | WRITE | FETCH)) || !same_line(step, instruction))
            continue;
        if (step->kind != FETCH && step > instruction)
            return step;
        if (step->kind != FETCH || !found)
            found = step;
    }
    return found;
}

/* Between two exits, code is contiguous. It needs one fetch, and one more for each further source
   line whose instructions no data access can count. The other fetches get size 0. */
static void merge_fetches(Step *first, Step *end)
{
    Step *current = NULL;
    for (Step *step = first; step < end; step++)
        if (step->kind == FETCH)
            counter_of(step, first, end)->n_instructions++;
    for (Step *step = first; step < end; step++) {
        if (step->kind != FETCH)
            continue;
        Bool adjoins = current && current->offset + current->size == step->offset;
        if (!adjoins || (step->n_instructions && current->n_instructions)) {
            current = step;
            continue;
        }
        if (step->n_instructions) {
            current->n_instructions = step->n_instructions;
            current->pc = step->pc;
            current->place = step->place;
        }
        current->size += step->size;
        step->size = 0;
    }
}

void put_block(Block *block)
{
    static ULong fields[1 + STEP_FIELDS * MOST_STEPS];
    static UInt n_paths;
    Base *bases = VG_(perm_malloc)(block->n_bases * sizeof(Base) + 1, sizeof(Addr));
    VG_(memcpy)(bases, block->bases, block->n_bases * sizeof(Base));
    Step *first = block->steps, *end = first + block->n_steps;
    for (Step *step = first; step < end; step++) {
        if (step->path) {
            step->path->bases = bases;
            step->path->number = n_paths++;
            merge_fetches(first, step);
            first = step + 1;
        }
    }
    ULong *out = fields;
    Addr start = *out++ = block->steps[0].pc;
    for (Step *step = block->steps; step < end; step++) {
        if (step->kind == FETCH && !step->size)
            continue;
        *out++ = step->kind | step->n_instructions << 8 | step->base << 16 | (ULong)step->size << 32;
        *out++ = step->base ? step->offset : step->offset - start;
        *out++ = (UInt)(step->pc - start) | (ULong)step->place.line << 32;
        *out++ = step->place.function | (ULong)step->place.file << 32;
    }
    put_event(BLOCK, fields, out - fields);
}
