/* A block is the code that valgrind translates at once: it has one entry, and may have several
   exits. All that is fixed about its accesses is written once. Each time it runs, the recorder
   adds only which exit it took, and the values of its bases. */

#include "dataflow.h"

#define MOST_BASES 512
#define MOST_STEPS 1024

/* A step's kind, beside those of an access. */
enum { LEAVES = 8, RETURNS = 16, ENTERS = 32, OPERATES = 64 };

/* A way through a block, from its entry to one exit. */
typedef struct {
    ULong *bases; /* values that addresses are a constant away from, as the block last had them */
    UInt number, n_bases;
} Path;

typedef struct {
    UInt kind, size;
    UInt base; /* from 1; with 0, the offset is the address */
    ULong offset;
    Addr pc;
    Place place;
    UInt n_instructions;
    Path *path; /* that LEAVES here */
} Step;

/* Each instruction is a FETCH of its own here, followed by its accesses. */
typedef struct {
    Step steps[MOST_STEPS];
    Operation operations[MOST_OPERATIONS];
    UInt n_steps, n_operations, n_bases;
} Block;

/* Where running code leaves its bases for `put_run`. */
extern ULong base_values[MOST_BASES];

Path *add_exit(Block *block, Step step);
void put_block(Block *block);
void put_run(const Path *path);
