/* Find which earlier results each instruction of a block needs.

   Valgrind breaks an instruction into several statements, whose temporaries are each written once.
   Here those are joined again into one value for each instruction. The values that something
   needs are then given registers: the program's own where they can be, and otherwise spare ones. */

#include "recorder.h"
#include "dataflow.h"

enum { NONE, BRANCH, LATEST_ATOMIC, INTEGERS, VECTORS = 64, SPARE = 128 }; /* registers */

/* Values are numbered in order. The first ones are what the registers hold as the block starts. */
typedef struct {
    Kind kind;
    UInt first, second, stored; /* the values that it needs; the last is for a STORE */
    UInt n_steps;
    UInt instruction; /* whose later statements may join it; 0 if none may */
    UInt last_use;
    UChar puts_in;    /* a register, if it is just a move into that */
    UChar home;       /* a register that it is put in */
    UChar lives_in;
} Value;

static const IRTypeEnv *types;
static const VexGuestLayout *layout;
static const UInt *n_steps;
static Value *values;
static UInt *temporaries;
static UInt n_values, room, instruction, latest_access[WRITE + 1];
static UInt first_steps, latest_exit;   /* the steps up to the first fetch; the values up to that exit */
static UInt latest_put[SPARE];

void begin_dataflow(const IRSB *block, const VexGuestLayout *guest_layout, const UInt *steps)
{
    types = block->tyenv, layout = guest_layout, n_steps = steps;
    room = SPARE + 6 * block->stmts_used;
    values = VG_(realloc)("dataflow", values, room * sizeof *values);
    temporaries = VG_(realloc)("dataflow", temporaries, (types->types_used + 1) * sizeof(UInt));
    VG_(memset)(temporaries, 0, types->types_used * sizeof(UInt));
    VG_(memset)(latest_put, 0, sizeof latest_put);
    for (UInt i = 0; i < SPARE; i++)
        values[i] = (Value){.kind = MOVE, .home = i};
    n_values = SPARE;
    instruction = latest_exit = 0;
}

static UInt add_value(Kind kind, UInt first, UInt second)
{
    tl_assert(n_values < room);
    values[n_values] = (Value){.kind = kind, .first = first, .second = second, .n_steps = *n_steps};
    return n_values++;
}

static UInt value_of(const IRExpr *atom)
{
    return atom->tag == Iex_RdTmp ? temporaries[atom->Iex.RdTmp.tmp] : NONE;
}

/* Registers. The stack pointer is left out, since processors track it apart. */

static UInt register_at(Int offset)
{
    if (FIRST_VECTOR <= offset && offset < LAST_VECTOR + VECTOR_BYTES)
        return VECTORS + (offset - FIRST_VECTOR) / VECTOR_BYTES;
    if (offset < FIRST_REGISTER || offset >= REGISTER(CC_OP))
        return NONE;
    if (offset == layout->offset_SP || offset == layout->offset_IP)
        return NONE;
    return INTEGERS + (offset - FIRST_REGISTER) / 8;
}

static UInt held_in(UInt r) { return latest_put[r] ? values[latest_put[r]].first : r; }

/* Only what a register holds at an exit matters. */
static void put(UInt r, UInt value)
{
    if (latest_put[r] >= latest_exit)
        values[latest_put[r]].puts_in = NONE;
    latest_put[r] = add_value(MOVE, value, NONE);
    values[latest_put[r]].puts_in = r;
}

/* Valgrind works out some instructions a lane at a time. The first lane then stands for all. */
static void follow_put(Int offset, UInt value)
{
    UInt r = register_at(offset);
    if (r == NONE)
        return;
    Bool is_a_lane = values[value].instruction == instruction
                     && values[held_in(r)].instruction == instruction;
    if (register_at(offset - 1) != r)
        put(r, value);
    else if (value != NONE && !is_a_lane) /* into an upper part */
        put(r, add_value(MOVE, held_in(r), value));
}

/* Arithmetic. */

static Bool divides(IROp op)
{
    switch (op) {
    case Iop_DivU32 ... Iop_DivModU32to32:
    case Iop_DivF32: case Iop_Div32F0x4: case Iop_Div32Fx4: case Iop_Div32Fx8:
    case Iop_DivF64: case Iop_Div64F0x2: case Iop_Div64Fx2: case Iop_Div64Fx4:
    case Iop_SqrtF32: case Iop_Sqrt32F0x4: case Iop_Sqrt32Fx4: case Iop_Sqrt32Fx8:
    case Iop_SqrtF64: case Iop_Sqrt64F0x2: case Iop_Sqrt64Fx2: case Iop_Sqrt64Fx4:
        return True;
    default:
        return False;
    }
}

static Kind kind_of(IROp op, IRType result)
{
    if (divides(op))
        return DIVIDE;
    if ((Iop_Mul8 <= op && op <= Iop_Mul64) || (Iop_MullS8 <= op && op <= Iop_MullU64))
        return MULTIPLY;
    return result >= Ity_F16 ? VECTOR : SIMPLE;
}

/* Most operations on one operand only change its width. */
static Kind unary_kind(IROp op)
{
    if (divides(op))
        return DIVIDE;
    return op == Iop_1Uto8 || (Iop_Not8 <= op && op <= Iop_Not64) ? SIMPLE : MOVE;
}

static void need(Value *value, UInt operand)
{
    if (operand == NONE || operand == value->first || operand == value->second)
        return;
    if (value->second != NONE)
        value->first = add_value(MOVE, value->first, value->second);
    *(value->first == NONE ? &value->first : &value->second) = operand;
}

/* It joins any operand that the same instruction has worked out. */
static UInt operate(Kind kind, IRExpr *const *operands)
{
    Value joined = {.kind = kind};
    for (; *operands; operands++) {
        const Value *operand = &values[value_of(*operands)];
        if (operand->instruction != instruction) {
            need(&joined, value_of(*operands));
            continue;
        }
        need(&joined, operand->first);
        need(&joined, operand->second);
        joined.kind = operand->kind > joined.kind ? operand->kind : joined.kind;
    }
    if (joined.first == NONE)
        return NONE;
    UInt value = add_value(joined.kind, joined.first, joined.second);
    values[value].instruction = instruction;
    return value;
}

/* Valgrind moves a comparison from its own instruction into the one that uses it. */
static void keep_apart(const IRExpr *comparison) { values[value_of(comparison)].instruction = 0; }

#define OPERATE(kind, ...) operate(kind, (IRExpr *[]){__VA_ARGS__, NULL})

static UInt evaluate(const IRExpr *e, IRType type)
{
    switch (e->tag) {
    case Iex_Get: /* flags from an earlier block are taken to be those of its branch */
        if (e->Iex.Get.offset == REGISTER(CC_DEP1))
            return held_in(BRANCH);
        return held_in(register_at(e->Iex.Get.offset));
    case Iex_RdTmp:
        return value_of(e);
    case Iex_Load:
        return latest_access[READ];
    case Iex_Unop:
        if (e->Iex.Unop.op == Iop_1Uto8)
            keep_apart(e->Iex.Unop.arg);
        if (unary_kind(e->Iex.Unop.op) == MOVE)
            return value_of(e->Iex.Unop.arg);
        return OPERATE(unary_kind(e->Iex.Unop.op), e->Iex.Unop.arg);
    case Iex_Binop:
        return OPERATE(kind_of(e->Iex.Binop.op, type), e->Iex.Binop.arg1, e->Iex.Binop.arg2);
    case Iex_Triop: { /* the first operand of these two is a rounding mode */
        const IRTriop *t = e->Iex.Triop.details;
        return OPERATE(kind_of(t->op, type), t->arg2, t->arg3);
    }
    case Iex_Qop: {
        const IRQop *q = e->Iex.Qop.details;
        return OPERATE(VECTOR, q->arg2, q->arg3, q->arg4);
    }
    case Iex_ITE:
        keep_apart(e->Iex.ITE.cond);
        return OPERATE(SIMPLE, e->Iex.ITE.iftrue, e->Iex.ITE.iffalse, e->Iex.ITE.cond);
    case Iex_CCall:
        return operate(SIMPLE, e->Iex.CCall.args);
    default:
        return NONE;
    }
}

/* Statements. */

/* The arithmetic within an address takes no time. */
void follow_access(UInt kind, const IRExpr *address)
{
    const Value *sum = &values[value_of(address)];
    if (sum->instruction == instruction)
        latest_access[kind] = add_value(ACCESS, sum->first, sum->second);
    else
        latest_access[kind] = add_value(ACCESS, value_of(address), NONE);
}

/* Atomic instructions go one at a time. */
static UInt follow_atomic(UInt read)
{
    put(LATEST_ATOMIC, add_value(ATOMIC, held_in(LATEST_ATOMIC), read));
    return held_in(LATEST_ATOMIC);
}

void follow_statement(const IRStmt *s)
{
    if (s->tag == Ist_IMark) {
        first_steps = instruction++ ? first_steps : *n_steps;
    } else if (s->tag == Ist_WrTmp) {
        IRTemp target = s->Ist.WrTmp.tmp;
        temporaries[target] = evaluate(s->Ist.WrTmp.data, typeOfIRTemp(types, target));
    } else if (s->tag == Ist_Put) {
        follow_put(s->Ist.Put.offset, value_of(s->Ist.Put.data));
    } else if (s->tag == Ist_Store) {
        values[latest_access[WRITE]].kind = STORE;
        values[latest_access[WRITE]].stored = value_of(s->Ist.Store.data);
    } else if (s->tag == Ist_CAS) {
        temporaries[s->Ist.CAS.details->oldLo] = follow_atomic(latest_access[READ]);
    } else if (s->tag == Ist_LLSC) {
        temporaries[s->Ist.LLSC.result] =
            s->Ist.LLSC.storedata ? follow_atomic(NONE) : latest_access[READ];
    }
}

void follow_exit(const IRExpr *decider)
{
    if (decider && value_of(decider) != NONE)
        put(BRANCH, value_of(decider));
    latest_exit = n_values;
}

/* Giving values their registers. */

static Bool is_needed(const Value *value)
{
    return value->kind == ACCESS || value->kind == STORE || value->puts_in != NONE || value->last_use;
}

static void find_uses(void)
{
    for (UInt i = n_values - 1; i >= SPARE; i--) {
        const Value *value = &values[i];
        UInt operands[] = {value->first, value->second, value->stored};
        for (UInt k = 0; k < 3 && is_needed(value); k++)
            if (!values[operands[k]].last_use)
                values[operands[k]].last_use = i;
        if (value->puts_in != NONE && value->first >= SPARE)
            values[value->first].home = value->puts_in;
    }
}

/* Whether no other value is put in its home while it is needed. */
static Bool can_stay_home(UInt number)
{
    const Value *value = &values[number];
    for (UInt i = number < SPARE ? SPARE : number; i < value->last_use; i++)
        if (values[i].puts_in == value->home && values[i].first != number)
            return False;
    return True;
}

UInt list_operations(Operation *operations)
{
    UInt n = 0, n_spare = 0, busy_until[SPARE] = {0};
    find_uses();
    for (UInt i = 1; i < n_values && n < MOST_OPERATIONS; i++) {
        Value *value = &values[i];
        if (!is_needed(value))
            continue;
        if (value->puts_in != NONE) {
            value->lives_in = value->puts_in;
        } else if (value->home != NONE && busy_until[value->home] <= i && can_stay_home(i)) {
            value->lives_in = value->home;
            busy_until[value->home] = value->last_use;
        } else {
            value->lives_in = SPARE + n_spare++ % SPARE;
        }
        Operation operation = {
            value->kind, value->kind == STORE ? values[value->stored].lives_in : value->lives_in,
            values[value->first].lives_in, values[value->second].lives_in, value->n_steps};
        const Value *stored = &values[value->stored];
        if (stored->kind == VECTOR || stored->home >= VECTORS)
            operation.kind = VECTOR_STORE;
        if (i < SPARE)
            operation.first = i, operation.n_steps = first_steps;
        if (operation.kind != MOVE || operation.second || operation.first != operation.target)
            operations[n++] = operation;
    }
    return n;
}
