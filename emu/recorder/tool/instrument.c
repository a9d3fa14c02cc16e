/* Add to each block of the program the code that reports it. */

#include "recorder.h"
#include "blocks.h"

typedef struct {
    IRTemp root; /* the temporary's value is the root's, plus the offset */
    ULong offset;
    UInt base; /* that this root has become, from 1 */
} Temporary;

static IRSB *out;
static const VexGuestLayout *layout;
static Block block;
static Temporary *temporaries;
static IRExpr *stack_pointer; /* its latest value */
static Step instruction;

static IRExpr *word(const void *value) { return mkIRExpr_HWord((HWord)value); }

static IRExpr *assign(IRExpr *value)
{
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static void store(void *address, IRExpr *value)
{
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, word(address), value));
}

static IRDirty *call(void *function, IRExpr *argument, IRExpr *guard)
{
    IRDirty *dirty = unsafeIRDirty_0_N(0, "recorder", function, mkIRExprVec_1(argument));
    if (guard)
        dirty->guard = guard;
    addStmtToIRSB(out, IRStmt_Dirty(dirty));
    return dirty;
}

/* Say that a call reads the registers, so that they are up to date for it. */
static void needs_registers(IRDirty *dirty)
{
    dirty->nFxState = 1;
    VG_(memset)(dirty->fxState, 0, sizeof dirty->fxState);
    dirty->fxState[0].fx = Ifx_Read;
    dirty->fxState[0].size = layout->total_sizeB;
}

/* Steps. */

static Step step_at(UInt kind, UInt size, IRExpr *address)
{
    Step step = {.kind = kind, .size = size, .pc = instruction.pc, .place = instruction.place};
    if (address->tag == Iex_Const) {
        step.offset = address->Iex.Const.con->Ico.U64;
        return step;
    }
    Temporary *temporary = &temporaries[address->Iex.RdTmp.tmp];
    Temporary *root = &temporaries[temporary->root];
    if (!root->base) {
        UInt i = block.n_bases;
        tl_assert(i < MOST_BASES - 1);
        root->base = ++block.n_bases;
        store(&base_values[i], IRExpr_RdTmp(temporary->root));
    }
    step.base = root->base;
    step.offset = temporary->offset;
    return step;
}

static void add_step(Step step)
{
    tl_assert(block.n_steps < MOST_STEPS);
    block.steps[block.n_steps++] = step;
}

static void put_lone_run(const Path *path)
{
    ULong value = base_values[0];
    base_values[0] = base_values[MOST_BASES - 1];
    put_run(path);
    base_values[0] = value;
}

/* An access that may not happen, such as one lane of a masked load, is a block by itself. */
static void add_lone_access(UInt kind, UInt size, IRExpr *address, IRExpr *guard)
{
    static Block lone;
    lone.steps[0] = step_at(kind, size, word(0));
    lone.steps[0].base = lone.n_bases = lone.n_steps = 1;
    Path *path = add_exit(&lone, step_at(LEAVES, 0, word((void *)instruction.pc)));
    put_block(&lone);
    store(&base_values[MOST_BASES - 1], address);
    call(put_lone_run, word(path), guard);
}

static void add_access(UInt kind, UInt size, IRExpr *address, IRExpr *guard)
{
    if (!guard || (guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1)) {
        add_step(step_at(kind, size, address));
        follow_access(kind, address);
    } else {
        add_lone_access(kind, size, address, guard);
    }
}

static void leave(Bool returns, IRExpr *decider, IRExpr *guard)
{
    follow_exit(returns ? NULL : decider);
    IRExpr *address = returns ? stack_pointer : word((void *)instruction.pc);
    Step step = step_at(LEAVES, 0, address);
    if (returns) {
        step.kind |= RETURNS;
        step.offset -= CALL_PUSHES;
    }
    call(put_run, word(add_exit(&block, step)), guard);
}

/* Statements. */

static UInt size_of(const IRExpr *value) { return sizeofIRType(typeOfIRExpr(out->tyenv, value)); }

static void see_assignment(Temporary *target, IRExpr *value)
{
    switch (value->tag) {
    case Iex_Load:
        add_access(READ, sizeofIRType(value->Iex.Load.ty), value->Iex.Load.addr, NULL);
        break;
    case Iex_Get:
        if (value->Iex.Get.offset == layout->offset_SP && stack_pointer->tag == Iex_RdTmp)
            *target = temporaries[stack_pointer->Iex.RdTmp.tmp];
        break;
    case Iex_RdTmp:
        *target = temporaries[value->Iex.RdTmp.tmp];
        break;
    case Iex_Binop: {
        IROp op = value->Iex.Binop.op;
        IRExpr *a = value->Iex.Binop.arg1, *b = value->Iex.Binop.arg2;
        if ((op == Iop_Add64 || op == Iop_Sub64) && a->tag == Iex_RdTmp && b->tag == Iex_Const) {
            ULong constant = b->Iex.Const.con->Ico.U64;
            *target = temporaries[a->Iex.RdTmp.tmp];
            target->offset += op == Iop_Add64 ? constant : -constant;
        }
        break;
    }
    default:
        break;
    }
}

static void see_instruction(Addr pc, UInt size)
{
    Bool is_first = !block.n_steps;
    const HChar *name;
    instruction = (Step){.kind = FETCH, .size = size, .offset = pc, .pc = pc, .place = place_of(pc)};
    if (is_first && VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), pc, &name)) {
        const Function *function = watched_function(name);
        if (function) {
            addStmtToIRSB(out, IRStmt_Put(layout->offset_IP, word((void *)pc)));
            needs_registers(call(enter_function, word(function), NULL));
        }
        add_step(step_at(ENTERS, 0, stack_pointer));
    }
    add_step(instruction);
}

static void see_read_and_write(IREffect effect, UInt size, IRExpr *address, IRExpr *guard)
{
    if (effect == Ifx_Read || effect == Ifx_Modify)
        add_access(READ, size, address, guard);
    if (effect == Ifx_Write || effect == Ifx_Modify)
        add_access(WRITE, size, address, guard);
}

static void see_statement(IRStmt *s)
{
    switch (s->tag) {
    case Ist_IMark:
        see_instruction(s->Ist.IMark.addr, s->Ist.IMark.len);
        break;
    case Ist_WrTmp:
        see_assignment(&temporaries[s->Ist.WrTmp.tmp], s->Ist.WrTmp.data);
        break;
    case Ist_Put:
        if (s->Ist.Put.offset == layout->offset_SP)
            stack_pointer = s->Ist.Put.data;
        break;
    case Ist_Store:
        add_access(WRITE, size_of(s->Ist.Store.data), s->Ist.Store.addr, NULL);
        break;
    case Ist_StoreG: {
        IRStoreG *g = s->Ist.StoreG.details;
        add_access(WRITE, size_of(g->data), g->addr, g->guard);
        break;
    }
    case Ist_LoadG: {
        IRLoadG *g = s->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(g->cvt, &widened, &loaded);
        add_access(READ, sizeofIRType(loaded), g->addr, g->guard);
        break;
    }
    case Ist_CAS: {
        IRCAS *cas = s->Ist.CAS.details;
        see_read_and_write(Ifx_Modify, size_of(cas->dataLo) << !!cas->dataHi, cas->addr, NULL);
        break;
    }
    case Ist_LLSC:
        if (s->Ist.LLSC.storedata)
            add_access(WRITE, size_of(s->Ist.LLSC.storedata), s->Ist.LLSC.addr, NULL);
        else
            add_access(READ, size_of(IRExpr_RdTmp(s->Ist.LLSC.result)), s->Ist.LLSC.addr, NULL);
        break;
    case Ist_Dirty: {
        IRDirty *dirty = s->Ist.Dirty.details;
        see_read_and_write(dirty->mFx, dirty->mSize, dirty->mAddr, dirty->guard);
        break;
    }
    default:
        break;
    }
}

/* Other exits raise a signal or a warning. A run that takes one of those is not recorded. */
static Bool is_branch(const IRStmt *s)
{
    IRJumpKind kind = s->tag == Ist_Exit ? s->Ist.Exit.jk : Ijk_INVALID;
    return kind == Ijk_Boring || kind == Ijk_Call || kind == Ijk_Ret;
}

static void watch_return(IRExpr *target)
{
    IRExpr *limit = assign(IRExpr_Load(Iend_LE, Ity_I64, word(&return_sp)));
    IRExpr *leaves = assign(IRExpr_Binop(Iop_CmpLE64U, limit, stack_pointer));
    needs_registers(call(leave_function, target, leaves));
}

static void begin(void)
{
    block.n_steps = block.n_bases = 0;
    stack_pointer = assign(IRExpr_Get(layout->offset_SP, Ity_I64));
    temporaries = LibVEX_Alloc(out->tyenv->types_used * sizeof(Temporary));
    for (IRTemp t = 0; t < out->tyenv->types_used; t++)
        temporaries[t] = (Temporary){.root = t};
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *guest_layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word)
{
    out = deepCopyIRSBExceptStmts(in);
    layout = guest_layout;
    put_globals(closure->readdr);
    Int i = 0, last = in->stmts_used - 1;
    while (i <= last && in->stmts[i]->tag != Ist_IMark)
        addStmtToIRSB(out, in->stmts[i++]);
    if (i > last)
        return out;
    begin();
    begin_dataflow(in, layout, &block.n_steps);
    /* Most blocks end in a branch, and then both ways out are one path. */
    Bool ends_in_branch = is_branch(in->stmts[last]) && in->jumpkind != Ijk_Ret;
    for (; i <= last; i++) {
        IRStmt *s = in->stmts[i];
        if (is_branch(s))
            leave(False, s->Ist.Exit.guard, i == last && ends_in_branch ? NULL : s->Ist.Exit.guard);
        addStmtToIRSB(out, s);
        see_statement(s);
        follow_statement(s);
    }
    if (!ends_in_branch)
        leave(in->jumpkind == Ijk_Ret, in->next, NULL);
    if (in->jumpkind == Ijk_Ret)
        watch_return(in->next);
    block.n_operations = list_operations(block.operations);
    put_block(&block);
    return out;
}
