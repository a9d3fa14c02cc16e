/* A block's dataflow, as operations on numbered registers. Quicker arithmetic comes first. */

typedef enum { ACCESS, MOVE, SIMPLE, VECTOR, MULTIPLY, DIVIDE, ATOMIC, STORE, VECTOR_STORE } Kind;

typedef struct {
    UChar kind, target, first, second;
    UInt n_steps; /* of the block, that come before it */
} Operation;

#define MOST_OPERATIONS 4096

/* `n_steps` is kept at how many steps the block has so far. */
void begin_dataflow(const IRSB *block, const VexGuestLayout *layout, const UInt *n_steps);
void follow_access(UInt kind, const IRExpr *address); /* just after its step is added */
void follow_statement(const IRStmt *s);               /* after its accesses */
void follow_exit(const IRExpr *decider);              /* a branch's condition, or a jump's target */
UInt list_operations(Operation *operations);
