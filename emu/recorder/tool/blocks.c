/* Write a block's description, and each run of it. */

#include "recorder.h"
#include "blocks.h"

#define FAR_DELTA (-(1ll << 31))
#define STEP_FIELDS 4

ULong base_values[MOST_BASES];

void put_run(const Path *path)
{
    if (muted)
        return;
    UInt *out = cursor;
    ULong *bases = path->bases;
    *out++ = path->number;
    for (UInt i = 0, n = path->n_bases; i < n; i++) {
        Long delta = base_values[i] - bases[i];
        bases[i] = base_values[i];
        if (LIKELY(FAR_DELTA < delta && delta < -FAR_DELTA)) {
            *out++ = delta;
        } else {
            *out++ = (UInt)FAR_DELTA;
            *out++ = bases[i];
            *out++ = bases[i] >> 32;
        }
    }
    cursor = out;
    if (UNLIKELY(out > chunk_end))
        flush();
}

Path *add_exit(Block *block, Step step)
{
    tl_assert(block->n_steps < MOST_STEPS);
    step.path = VG_(perm_malloc)(sizeof(Path), sizeof(Addr));
    *step.path = (Path){.n_bases = block->n_bases};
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
    static ULong fields[1 + STEP_FIELDS * MOST_STEPS + MOST_OPERATIONS];
    static UInt n_paths;
    ULong *bases = VG_(perm_malloc)(block->n_bases * sizeof(ULong) + 1, sizeof(ULong));
    VG_(memset)(bases, 0, block->n_bases * sizeof(ULong));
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
    const Operation *next = block->operations, *last = next + block->n_operations;
    for (Step *step = block->steps; step < end; step++) {
        for (; next < last && block->steps + next->n_steps <= step; next++)
            *out++ = OPERATES | next->kind << 8 | next->target << 16 | (ULong)next->first << 24
                     | (ULong)next->second << 32;
        if (step->kind == FETCH && !step->size)
            continue;
        *out++ = step->kind | step->n_instructions << 8 | step->base << 16 | (ULong)step->size << 32;
        *out++ = step->base ? step->offset : step->offset - start;
        *out++ = (UInt)(step->pc - start) | (ULong)step->place.line << 32;
        *out++ = step->place.function | (ULong)step->place.file << 32;
    }
    put_event(BLOCK, fields, out - fields);
}
