/* A block is the code that valgrind translates at once: it has one entry, and may have several
   exits. All that is fixed about its accesses is written once. Each time it runs, the recorder
   adds only which exit it took, and the values of its bases. */

#define MOST_BASES 512
#define MOST_STEPS 1024

enum { LEAVES = 8, RETURNS = 16, ENTERS = 32 }; /* a step's kind, beside those of an access */

/* A value that addresses are a constant away from. */
typedef struct {
    ULong value;     /* when the block last ran */
    UInt load;       /* the number of the load that it came from then */
    UInt inner_load; /* that load's number within the block, from 1, if it is always that one */
} Base;

/* A way through a block, from its entry to one exit. */
typedef struct {
    Base *bases;
    UInt number;
    UShort n_bases, n_loads;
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
    Base bases[MOST_BASES];
    UInt n_steps, n_bases, n_loads;
} Block;

/* Where running code leaves its bases for `put_run`. */
extern ULong base_values[MOST_BASES];
extern UInt base_loads[MOST_BASES];
extern UInt n_loads; /* so far. Loads are numbered, to say which one an address came from */

Path *add_exit(Block *block, Step step);
void put_block(Block *block);
void put_run(const Path *path);
