/* Find a block's longest chain: instructions that each need the one before, and lead from a
   register's old value to its new one. A loop can go round no faster than that.

   A chain is a count of each kind of instruction, packed so that slower kinds compare higher. */

#include "recorder.h"
#include "chains.h"

#define MOST_REGISTERS 24
#define EXISTS (1u << 31)

enum { SIMPLE = 1, VECTOR = 1 << 7, MULTIPLY = 1 << 13, LOAD = 1 << 19, DIVIDE = 1 << 25 };

typedef struct {
    UInt from[MOST_REGISTERS]; /* the longest chain from each register's old value, or 0 */
    UInt counted;              /* the latest instruction that is in those */
} Value;

static const IRTypeEnv *types;
static Int stack_pointer;
static Value *temporaries, registers[MOST_REGISTERS];
static Int offsets[MOST_REGISTERS];
static UInt n_registers, n_instructions;

void begin_chains(const IRTypeEnv *block_types, const VexGuestLayout *layout)
{
    types = block_types;
    stack_pointer = layout->offset_SP;
    temporaries = VG_(realloc)("chains", temporaries, (types->types_used + 1) * sizeof(Value));
    VG_(memset)(temporaries, 0, types->types_used * sizeof(Value));
    n_registers = n_instructions = 0;
}

/* A register is followed from when it is first read. The stack pointer never is: processors
   track it apart. */
static Value *register_at(Int offset, Bool begins)
{
    UInt i = 0;
    while (i < n_registers && offsets[i] != offset)
        i++;
    if (i < n_registers)
        return &registers[i];
    if (!begins || i == MOST_REGISTERS || offset == stack_pointer)
        return NULL;
    offsets[n_registers++] = offset;
    registers[i] = (Value){0};
    registers[i].from[i] = EXISTS;
    return &registers[i];
}

static void need(Value *value, const IRExpr *atom)
{
    if (atom->tag != Iex_RdTmp)
        return;
    const Value *operand = &temporaries[atom->Iex.RdTmp.tmp];
    for (UInt i = 0; i < n_registers; i++)
        if (operand->from[i] > value->from[i])
            value->from[i] = operand->from[i];
    if (operand->counted > value->counted)
        value->counted = operand->counted;
}

/* One instruction can be several simple operations, and counts as one. */
static void extend(Value *value, UInt kind)
{
    if (kind == SIMPLE && value->counted == n_instructions)
        return;
    value->counted = n_instructions;
    for (UInt i = 0; i < n_registers; i++)
        value->from[i] += value->from[i] ? kind : 0;
}

static UInt kind_of(IROp op, IRType result)
{
    if ((Iop_DivU32 <= op && op <= Iop_DivModU32to32) || op == Iop_DivF64 || op == Iop_DivF32
        || op == Iop_Div64F0x2 || op == Iop_Div32F0x4)
        return DIVIDE;
    if ((Iop_Mul8 <= op && op <= Iop_Mul64) || (Iop_MullS8 <= op && op <= Iop_MullU64))
        return MULTIPLY;
    return result >= Ity_F16 ? VECTOR : SIMPLE;
}

static void follow_assignment(Value *value, IRType type, const IRExpr *e)
{
    switch (e->tag) {
    case Iex_Get: {
        const Value *held = register_at(e->Iex.Get.offset, True);
        if (held)
            *value = *held;
        break;
    }
    case Iex_RdTmp:
        need(value, e);
        break;
    case Iex_Unop: /* nearly all only change a width */
        need(value, e->Iex.Unop.arg);
        break;
    case Iex_Load:
        need(value, e->Iex.Load.addr);
        extend(value, LOAD);
        break;
    case Iex_Binop:
        need(value, e->Iex.Binop.arg1);
        need(value, e->Iex.Binop.arg2);
        extend(value, kind_of(e->Iex.Binop.op, type));
        break;
    case Iex_Triop: /* the first operand of these two is a rounding mode */
        need(value, e->Iex.Triop.details->arg2);
        need(value, e->Iex.Triop.details->arg3);
        extend(value, kind_of(e->Iex.Triop.details->op, type));
        break;
    case Iex_Qop:
        need(value, e->Iex.Qop.details->arg2);
        need(value, e->Iex.Qop.details->arg3);
        need(value, e->Iex.Qop.details->arg4);
        extend(value, VECTOR);
        break;
    case Iex_ITE:
        need(value, e->Iex.ITE.cond);
        need(value, e->Iex.ITE.iftrue);
        need(value, e->Iex.ITE.iffalse);
        value->counted = 0; /* valgrind has moved the comparison here from its own instruction */
        extend(value, SIMPLE);
        break;
    case Iex_CCall:
        for (IRExpr **argument = e->Iex.CCall.args; *argument; argument++)
            need(value, *argument);
        extend(value, SIMPLE);
        break;
    default:
        break;
    }
}

void follow_chains(const IRStmt *s)
{
    if (s->tag == Ist_IMark) {
        n_instructions++;
    } else if (s->tag == Ist_WrTmp) {
        IRTemp target = s->Ist.WrTmp.tmp;
        follow_assignment(&temporaries[target], typeOfIRTemp(types, target), s->Ist.WrTmp.data);
    } else if (s->tag == Ist_Put) {
        /* A vector register may be written in parts and then read whole, so start at the write. */
        Bool is_vector = typeOfIRExpr(types, s->Ist.Put.data) >= Ity_V128;
        Value *held = register_at(s->Ist.Put.offset, is_vector);
        if (held) {
            *held = (Value){0};
            need(held, s->Ist.Put.data);
        }
    }
}

UInt longest_chain(void)
{
    UInt longest = 0;
    for (UInt i = 0; i < n_registers; i++)
        if (registers[i].from[i] > longest)
            longest = registers[i].from[i];
    return longest & ~EXISTS;
}
