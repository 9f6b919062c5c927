/* One ARMv7E-M instruction with all of its meaning, as in chapters A5 to A7 of the ARMv7-M Architecture Reference
 * Manual. Nothing outside this folder reads an encoding.
 *
 * Aliases take one form: MOV and the shifts by a constant are an OP_ORR without n, CMP is an OP_SUB without d, MUL
 * is an OP_MLA without a, and PUSH is an OP_STORE_MULTIPLE on sp. An UNPREDICTABLE encoding means what its fields
 * suggest, or is OP_UNDEFINED where they suggest nothing. */
#ifndef THUMB_INSN_H
#define THUMB_INSN_H

#include <stdbool.h>
#include <stdint.h>

/* r0-r15, then s0-s31. PC reads as `address` + 4. NONE reads as 0, and is not written. */
enum { SP = 13, LR = 14, PC = 15, S0 = 16, REGISTERS = 48, NONE = REGISTERS };
enum { SPECIAL_MSP = 8, SPECIAL_PSP = 9, SPECIAL_CONTROL = 20 };
/* Conditions below ALWAYS are the manual's. The last two are those of CBZ and CBNZ, and test n. */
enum { ALWAYS = 14, IF_ZERO = 16, IF_NONZERO };

typedef enum { LSL, LSR, ASR, ROR, RRX } Shift;
typedef enum { KEEPS_FLAGS, SETS_FLAGS, SETS_FLAGS_OUTSIDE_IT } FlagUse;
typedef enum { WRAPS, SATURATES, HALVES } Overflow;

/* "The operand" is m after the shifter, or `imm` where m is NONE. Users rely on the order of the groups. */
typedef enum {
    OP_UNDEFINED,
    OP_SVC,  /* with the number `imm` */
    OP_BKPT, /* likewise */
    OP_MRS,  /* d = the special register `imm` */
    OP_MSR,  /* the special register `imm` = n. Of APSR, bit 1 of `mask` chooses NZCVQ and bit 0 GE. */
    OP_CPS,  /* PRIMASK (bit 1 of `mask`) and FAULTMASK (bit 0) = `imm` */
    OP_IT,   /* ITSTATE = `imm` */

    /* These change no register and no memory. */
    OP_NOP,  /* also the preloads */
    OP_HINT, /* number `imm`: YIELD, WFE, SEV, DBG, or one that has no meaning yet */
    OP_WFI,
    OP_CLREX,
    OP_DSB,
    OP_DMB,
    OP_ISB,

    /* Floating point, in single precision: d from n and m, with a to accumulate on. */
    OP_VMLA,
    OP_VMLS,
    OP_VNMLS,
    OP_VNMLA,
    OP_VFNMS,
    OP_VFNMA,
    OP_VFMA,
    OP_VFMS,
    OP_VMUL,
    OP_VNMUL,
    OP_VADD,
    OP_VSUB,
    OP_VDIV,
    OP_VSQRT,
    OP_VCVT_FROM_HALF,  /* the half of m from bit `lowest` */
    OP_VCVT_TO_HALF,    /* into a, from bit `lowest` */
    OP_VCVT_FROM_FIXED, /* `width` bits, `imm` of them a fraction. To nearest, or if it `rounds` as FPSCR says. */
    OP_VCVT_TO_FIXED,   /* likewise, but otherwise towards zero */
    OP_VABS,
    OP_VNEG,
    OP_VCONSTANT, /* d = the bits of `imm` */
    OP_VCMP,      /* FPSCR's flags from n - m */
    OP_VCMPE,
    OP_VMRS, /* d = FPSCR, or the flags = FPSCR's */
    OP_VMSR, /* FPSCR = n */

    /* To the operand. */
    OP_BRANCH,
    OP_CALL, /* and lr = the next instruction */

    /* The registers in `list`, `width` bits for each, upwards from n + (m << `shift`) + `imm`. */
    OP_TABLE_BRANCH, /* with an empty list: it goes to PC plus twice the datum */
    OP_LOAD_EXCLUSIVE,
    OP_LOAD,
    OP_LOAD_MULTIPLE, /* also LDRD, and VLDR of a double */
    OP_STORE,
    OP_STORE_MULTIPLE,
    OP_STORE_EXCLUSIVE, /* d = 0, or 1 if it did not store */

    /* d from n and the operand. Flags are N and Z, and C from the shifter. */
    OP_AND,
    OP_BIC,
    OP_ORR,
    OP_ORN,
    OP_EOR,
    /* Likewise, but C and V are the adder's. */
    OP_ADD,
    OP_ADC,
    OP_SUB,
    OP_SBC,
    OP_RSB,

    OP_SHIFT,      /* n by the low byte of m, as `shift_type` says. Flags are N, Z and C. */
    OP_PKHBT,      /* the bottom half of n and the top half of the operand. Also MOVT. */
    OP_PKHTB,      /* the top half of n and the bottom half of the operand */
    OP_EXTEND,     /* n plus the low `width` bits of the operand */
    OP_EXTEND16,   /* each half of n plus the low byte of that half of the operand */
    OP_SATURATE,   /* the operand, at most `imm` and at least 0, or ~`imm` if signed. Clamping sets Q. */
    OP_SATURATE16, /* likewise for each half */
    OP_EXTRACT,    /* `width` bits of n from bit `lowest` */
    OP_INSERT,     /* m, with the low `width` bits of n from bit `lowest` */
    OP_REV,        /* of m, like the next four */
    OP_REV16,
    OP_REVSH,
    OP_RBIT,
    OP_CLZ,
    OP_SEL,          /* each byte from n where its GE flag is set, else from m */
    OP_PARALLEL_ADD, /* n + m in parts of `width` bits. With `swaps_m` the bottom half subtracts. WRAPS sets GE. */
    OP_PARALLEL_SUB, /* the opposite in each part */
    OP_QADD,         /* m + n, saturated, which sets Q */
    OP_QDADD,        /* m + 2n, saturated at both steps */
    OP_QSUB,
    OP_QDSUB,
    OP_USADA8,   /* a plus the distances between the bytes of n and m */
    OP_DIVIDE,   /* n / m */
    OP_VMOV,     /* d = m, within the FPU. A move to or from it is an OP_ORR. */
    OP_MOVE_TWO, /* d = n and d2 = m */

    /* d2:d = a2:a plus a product of n and m. Without d2, those of halves set Q when the sum overflows. */
    OP_MLA,    /* flags are N and Z */
    OP_MLS,    /* a minus it */
    OP_SMLAXY, /* of the bottom halves */
    OP_SMLAW,  /* of n and the bottom half of m, without its low 16 bits */
    OP_SMLAD,  /* of the bottom halves, plus that of the top halves */
    OP_SMLSD,  /* or minus it */
    OP_SMMLA,  /* d is the top word of a:0 plus it, to nearest if it `rounds` */
    OP_SMMLS,  /* or minus it */
    OP_UMLAL,
    OP_SMLAL,
    OP_UMAAL, /* a + a2 plus it */
    OPS,
} Op;

typedef struct {
    /* A bit for each register but PC that it may read or write. */
    uint64_t reads, writes;
    uint32_t address;
    /* An operand, a branch's target or an offset. In a literal's address and in ADR, it includes the pc. */
    uint32_t imm;
    int32_t writeback; /* what an access adds to n */
    uint8_t size, op, condition, flags;
    uint8_t d, d2, n, m, a, a2;
    uint8_t shift_type, shift; /* by 0 to 32 places, and by 1 for RRX */
    uint8_t lowest, width, overflow, mask;
    bool imm_sets_carry;   /* to its top bit, in the shifter's stead */
    bool swaps_n, swaps_m; /* the halves of that register change places first */
    bool is_signed, rounds, must_align, uses_fpu;
    bool jumps, indirect;           /* it writes PC; and not with `imm` */
    uint8_t bytes, count, list[32]; /* `bytes` are accessed in all */
} Insn;

/* As outside an IT block. A 16-bit instruction ignores `second`. Exported for the test against Capstone. */
__attribute__((visibility("default"))) Insn thumb_decode(uint32_t address, uint16_t first, uint16_t second);
/* Gives it the condition and the use of flags that it has when ITSTATE is `it_state`. */
void thumb_apply_it_state(Insn *in, uint8_t it_state);

/* ITSTATE after any instruction but IT. */
static inline uint8_t advance_it_state(uint8_t it_state) {
    return it_state & 7 ? (it_state & 0xE0) | (it_state << 1 & 0x1F) : 0;
}
static inline unsigned it_block_length(const Insn *in) { return in->op == OP_IT ? 4 - __builtin_ctz(in->imm) : 0; }

static inline bool is_wide(uint16_t first) { return first >= 0xE800; }
static inline bool is_conditional(const Insn *in) { return in->condition != ALWAYS; }
static inline bool is_hint(const Insn *in) { return in->op >= OP_NOP && in->op <= OP_ISB; }
static inline bool is_load(const Insn *in) { return in->op >= OP_TABLE_BRANCH && in->op <= OP_LOAD_MULTIPLE; }
static inline bool is_store(const Insn *in) { return in->op >= OP_STORE && in->op <= OP_STORE_EXCLUSIVE; }
static inline bool accesses_memory(const Insn *in) { return is_load(in) || is_store(in); }

static inline uint64_t register_bit(unsigned number) { return 1ull << number & ~(1ull << NONE); }
/* 1 <= width <= 32, in both. */
static inline uint32_t low_mask(unsigned width) { return UINT32_MAX >> (32 - width); }
static inline uint32_t sign_extend(uint32_t word, unsigned width) {
    return (int32_t)(word << (32 - width)) >> (32 - width);
}
static inline uint32_t rotate_right(uint32_t word, unsigned by) { return word >> (by & 31) | word << (-by & 31); }

#endif
