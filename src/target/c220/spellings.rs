//! The instruction table: each mnemonic with its types and operands, and the legal conversions.

use crate::num::{DType, Rounding};

/// Arithmetic that works lane by lane, in both units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Max,
    Min,
    Neg,
    Abs,
    Relu,
    LeakyRelu,
    Sqrt,
    Exp,
    Log,
    Recip,
    Rsqrt,
    /// `a * b + destination`.
    MulAdd,
    /// `a * destination + b`.
    ScaleAdd,
    Convert,
    /// `VCONV.deq`.
    Dequantise,
    Compare,
}

impl Function {
    /// How many operands one lane has, the old destination and DEQSCALE included.
    pub fn operands(self) -> usize {
        use Function::*;
        match self {
            Neg | Abs | Relu | Sqrt | Exp | Log | Recip | Rsqrt | Convert => 1,
            Add | Sub | Mul | Div | Rem | Max | Min | LeakyRelu | Dequantise | Compare => 2,
            MulAdd | ScaleAdd => 3,
        }
    }
}

/// Operations on bits, which raise nothing and track each don't-care bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    Move,
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    SignExtend,
    ZeroExtend,
    LeadingZeros,
    /// The index of the lowest bit of this value.
    FindFirst(bool),
    /// The number of bits of this value.
    Count(bool),
}

/// The lanes that a reduction folds into each result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Pair,
    Block,
    Repeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Scalar(Function),
    ScalarLogic(Logic),
    /// CMP, into CONDITION_FLAG.
    Test,
    Select,
    MoveKeep,
    Insert,
    InsertImmediate,
    SetBit(bool),
    Load,
    Store,
    Jump,
    JumpIf,
    End,
    Nothing,
    LoadMask,
    StoreMask,
    Vector(Function),
    VectorLogic(Logic),
    /// VCMP, into CMPMASK.
    VectorTest,
    VectorSelect,
    Reduce(Function, Group),
    Sort,
    Merge,
}

/// One way to write an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub name: &'static str,
    /// The type suffixes, between spaces. `-` is the form with none.
    pub types: &'static str,
    /// The operands as the manual shows them, which is also how the parser reads them.
    pub operands: &'static str,
    pub action: Action,
}

const NUMBERS: &str = "f16 f32 s16 s32";
const FLOATS: &str = "f16 f32";
const SHIFTED: &str = "s16 u16 b16 s32 u32 b32";
const HALVES: &str = "b16 s16 u16 -";
const SCALARS: &str = "s64 u64 f32";
const BITS: &str = "b64 -";
const WIDTHS: &str = "b8 b16 b32 b64";

const ONE: &str = "Xd, Xn";
const TWO: &str = "Xd, Xn, Xm|#imm";
const ONE_VECTOR: &str = "[Xd], [Xn], Xt, MASK";
const TWO_VECTORS: &str = "[Xd], [Xn], [Xm], Xt, MASK";
const VECTOR_SCALAR: &str = "[Xd], [Xn], Xm|#imm, Xt, MASK";
/// Operands that are not read.
pub const ANY: &str = "…";

pub const SPELLINGS: &[Spelling] = {
    use {Action::*, Function::*, Logic::*};
    const fn form(
        name: &'static str,
        types: &'static str,
        operands: &'static str,
        action: Action,
    ) -> Spelling {
        Spelling { name, types, operands, action }
    }
    &[
        form("VCONV", "", ONE_VECTOR, Vector(Convert)),
        form("VCONV.deq", "-", ONE_VECTOR, Vector(Dequantise)),
        form("VADD", NUMBERS, TWO_VECTORS, Vector(Add)),
        form("VSUB", NUMBERS, TWO_VECTORS, Vector(Sub)),
        form("VMUL", NUMBERS, TWO_VECTORS, Vector(Mul)),
        form("VMAX", NUMBERS, TWO_VECTORS, Vector(Max)),
        form("VMIN", NUMBERS, TWO_VECTORS, Vector(Min)),
        form("VADDS", NUMBERS, VECTOR_SCALAR, Vector(Add)),
        form("VMULS", NUMBERS, VECTOR_SCALAR, Vector(Mul)),
        form("VMAXS", NUMBERS, VECTOR_SCALAR, Vector(Max)),
        form("VMINS", NUMBERS, VECTOR_SCALAR, Vector(Min)),
        form("VDIV", FLOATS, TWO_VECTORS, Vector(Div)),
        form("VMLA", FLOATS, TWO_VECTORS, Vector(MulAdd)),
        form("VMADD", FLOATS, TWO_VECTORS, Vector(ScaleAdd)),
        form("VAXPY", FLOATS, VECTOR_SCALAR, Vector(MulAdd)),
        form("VABS", FLOATS, ONE_VECTOR, Vector(Abs)),
        form("VRELU", "f16 f32 s32", ONE_VECTOR, Vector(Relu)),
        form("VLRELU", FLOATS, "[Xd], [Xn], Xm|#imm|SPR, Xt, MASK", Vector(LeakyRelu)),
        form("VSQRT", FLOATS, ONE_VECTOR, Vector(Sqrt)),
        form("VEXP", FLOATS, ONE_VECTOR, Vector(Exp)),
        form("VLN", FLOATS, ONE_VECTOR, Vector(Log)),
        form("VREC", FLOATS, ONE_VECTOR, Vector(Recip)),
        form("VRSQRT", FLOATS, ONE_VECTOR, Vector(Rsqrt)),
        form("VSHL", SHIFTED, VECTOR_SCALAR, VectorLogic(ShiftLeft)),
        form("VSHR", SHIFTED, VECTOR_SCALAR, VectorLogic(ShiftRight)),
        form("VAND", HALVES, TWO_VECTORS, VectorLogic(And)),
        form("VOR", HALVES, TWO_VECTORS, VectorLogic(Or)),
        form("VNOT", HALVES, ONE_VECTOR, VectorLogic(Not)),
        form(
            "MOVEV",
            "b16 s16 u16 f16 bf16 b32 s32 u32 f32",
            "[Xd], Xn|#imm, Xt, MASK",
            VectorLogic(Move),
        ),
        form("VCMP", FLOATS, "[Xn], [Xm], Xt, MASK", VectorTest),
        form("VCMPV", "f16 f32 s32", "[Xd], [Xn], [Xm], Xt", Vector(Compare)),
        form("VCMPVS", "f16 f32 s32", "[Xd], [Xn], Xm|#imm, Xt", Vector(Compare)),
        form("VSEL", "f16 f32 b16 b32", TWO_VECTORS, VectorSelect),
        form("VMOVMASK", "-", "[Xd], CMPMASK", StoreMask),
        form("VMOVMASK", "-", "CMPMASK, [Xn]", LoadMask),
        form("MOVEMASK", "-", "MASK0|MASK1, Xn|#imm", ScalarLogic(Move)),
        form("VCADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Repeat)),
        form("VCMAX", FLOATS, ONE_VECTOR, Reduce(Max, Group::Repeat)),
        form("VCMIN", FLOATS, ONE_VECTOR, Reduce(Min, Group::Repeat)),
        form("VCGADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Block)),
        form("VCGMAX", FLOATS, ONE_VECTOR, Reduce(Max, Group::Block)),
        form("VCGMIN", FLOATS, ONE_VECTOR, Reduce(Min, Group::Block)),
        form("VCPADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Pair)),
        form("VBS32", FLOATS, "[Xd], [Xn], [Xm], Xt", Sort),
        form("VMS4v2", FLOATS, "[Xd], [Xn], Xm, Xt", Merge),
        form("MOV", BITS, "Xd, Xn|#imm|SPR", ScalarLogic(Move)),
        form("MOV", BITS, "SPR, Xn|#imm", ScalarLogic(Move)),
        form("MOVK", BITS, "Xd, #imm16, #shift", MoveKeep),
        form("INSERT", BITS, "Xd, Xn, #offset, #width_minus_one", Insert),
        form("INSERT", BITS, "Xd, #imm8, #offset", InsertImmediate),
        form("CONV", "", ONE, Scalar(Convert)),
        form("CMP", SCALARS, "Xn, Xm|#imm", Test),
        form("ADD", SCALARS, TWO, Scalar(Add)),
        form("SUB", SCALARS, TWO, Scalar(Sub)),
        form("MUL", SCALARS, TWO, Scalar(Mul)),
        form("MADD", SCALARS, TWO, Scalar(MulAdd)),
        form("DIV", SCALARS, TWO, Scalar(Div)),
        form("REM", "s64 u64", TWO, Scalar(Rem)),
        form("MIN", SCALARS, TWO, Scalar(Min)),
        form("MAX", SCALARS, TWO, Scalar(Max)),
        form("NEG", "s64 f32", ONE, Scalar(Neg)),
        form("ABS", "s64 f32", ONE, Scalar(Abs)),
        form("SQRT", SCALARS, ONE, Scalar(Sqrt)),
        form("AND", BITS, TWO, ScalarLogic(And)),
        form("OR", BITS, TWO, ScalarLogic(Or)),
        form("XOR", BITS, TWO, ScalarLogic(Xor)),
        form("NOT", BITS, ONE, ScalarLogic(Not)),
        form("SEL", BITS, TWO, Select),
        form("SHL", BITS, TWO, ScalarLogic(ShiftLeft)),
        form("SHR", "s64 u64 b64", TWO, ScalarLogic(ShiftRight)),
        form("SBITSET0", BITS, "Xd, Xn|#bit", SetBit(false)),
        form("SBITSET1", BITS, "Xd, Xn|#bit", SetBit(true)),
        form("SIGNEXT", "s8 s16 s32 b8 b16 b32", ONE, ScalarLogic(SignExtend)),
        form("ZEROEXT", "u8 u16 u32 b8 b16 b32", ONE, ScalarLogic(ZeroExtend)),
        form("CLZ", BITS, ONE, ScalarLogic(LeadingZeros)),
        form("SFF0", BITS, ONE, ScalarLogic(FindFirst(false))),
        form("SFF1", BITS, ONE, ScalarLogic(FindFirst(true))),
        form("SBCNT0", BITS, ONE, ScalarLogic(Count(false))),
        form("SBCNT1", BITS, ONE, ScalarLogic(Count(true))),
        form("LD", WIDTHS, "Xd, [Xn]", Load),
        form("LD", WIDTHS, "Xd, [Xn, Xm|#imm]", Load),
        form("ST", WIDTHS, "Xs, [Xn]", Store),
        form("ST", WIDTHS, "Xs, [Xn, Xm|#imm]", Store),
        form("JUMP", "-", "Xn|#distance", Jump),
        form("JUMPC", "-", "Xn|#distance", JumpIf),
        form("END", "-", "", End),
        form("NOP", "-", "", Nothing),
        form("SET_FLAG", "-", ANY, Nothing),
        form("WAIT_FLAG", "-", ANY, Nothing),
        form("BAR", "-", ANY, Nothing),
    ]
};

/// The type suffixes. Untyped bits (`b`) are taken as unsigned.
pub const TYPES: &[(&str, DType)] = &[
    ("f32", DType::Fp32),
    ("f16", DType::Fp16),
    ("bf16", DType::Bf16),
    ("s64", DType::S64),
    ("s32", DType::S32),
    ("s16", DType::S16),
    ("s8", DType::S8),
    ("s4", DType::S4X2),
    ("u64", DType::U64),
    ("u32", DType::U32),
    ("u16", DType::U16),
    ("u8", DType::U8),
    ("b64", DType::U64),
    ("b32", DType::U32),
    ("b16", DType::U16),
    ("b8", DType::U8),
];

/// The rounding suffixes, in the order of their mode codes 0 to 5 (rules R1 to R6).
pub const ROUNDINGS: [(&str, Rounding); 6] = [
    ("r", Rounding::Rne),
    ("a", Rounding::Rna),
    ("f", Rounding::Rdn),
    ("c", Rounding::Rup),
    ("z", Rounding::Rtz),
    ("o", Rounding::Rto),
];

/// The pairs that VCONV has, with their suffixes (rule V10). `-` is the form with none.
pub const VECTOR_PAIRS: &[(&str, &str)] = &[
    ("f322f32", "rafcz"),
    ("f322f16", "-rafczo"),
    ("f322bf16", "rafcz"),
    ("f322s64", "rafcz"),
    ("f322s32", "rafcz"),
    ("f322s16", "rafcz"),
    ("f162f32", "-"),
    ("f162s32", "rafcz"),
    ("f162s16", "rafcz"),
    ("f162s8", "-rafcz"),
    ("f162u8", "-rafcz"),
    ("f162s4", "-rafcz"),
    ("bf162f32", "-"),
    ("bf162s32", "rafcz"),
    ("s642f32", "rafcz"),
    ("s642s32", "-"),
    ("s322f32", "-rafcz"),
    ("s322s64", "-"),
    ("s322s16", "-"),
    ("s162f32", "-"),
    ("s162f16", "-rafcz"),
    ("s82f16", "-"),
    ("u82f16", "-"),
    ("s42f16", "-"),
];

/// The same for scalar CONV.
pub const SCALAR_PAIRS: &[(&str, &str)] =
    &[("f322s32", "rafcz"), ("f322f16", "-o"), ("f162f32", "-"), ("s322f32", "-")];

crate::choice! {
    /// The relation that a compare tests.
    pub enum Condition { Eq = "EQ", Ne = "NE", Lt = "LT", Le = "LE", Gt = "GT", Ge = "GE" }
}

crate::choice! {
    /// What VCMAX and VCMIN write for each repeat.
    pub enum Report {
        ValueIndex = "value_index", IndexValue = "index_value", Value = "value", Index = "index",
    }
}
