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
    /// `relu(a + b)`, converted if the result has another type (rules F1 and F3 to F5).
    AddRelu,
    /// The same of `a - b`.
    SubRelu,
    /// `relu(a * destination + b)` (rule F2).
    ScaleAddRelu,
    /// `a * b`, converted to an integer (rule F6).
    MulConvert,
    Convert,
    /// `VCONV.deq`: an s32 times a scale, as f16.
    Dequantise,
    /// An s16 times a scale, plus an offset, as 8 bits (rule D3).
    DequantiseToByte,
    Compare,
}

impl Function {
    /// How many operands one lane has, the old destination and DEQSCALE included.
    pub fn operands(self) -> usize {
        use Function::*;
        match self {
            Neg | Abs | Relu | Sqrt | Exp | Log | Recip | Rsqrt | Convert => 1,
            Add | Sub | Mul | Div | Rem | Max | Min | LeakyRelu | Dequantise | Compare => 2,
            AddRelu | SubRelu | MulConvert | DequantiseToByte => 2,
            MulAdd | ScaleAdd | ScaleAddRelu => 3,
        }
    }

    /// Whether the old value of the destination is its third operand.
    pub fn reads_destination(self) -> bool {
        self.operands() == 3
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

/// The vector instructions that move elements and leave their bits alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rearrangement {
    /// VBRCB fills a block with each element.
    Broadcast,
    Copy,
    /// VREDUCEv2 packs the elements that a pattern keeps.
    Pack,
    Gather,
    GatherBlocks,
    Transpose,
    /// VNCHWCONV transposes the blocks that the VA registers list.
    TransposeListed,
}

/// Where a data move reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    GlobalToBuffer,
    BufferToGlobal,
    BufferToBuffer,
}

/// Where a dequantisation to 8 bits finds its scale and offset (rule D1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameters {
    InRegister,
    InTable,
}

/// What an instruction does. `Execution::perform` has the code for each.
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
    DequantiseBytes(Parameters),
    Rearrange(Rearrangement),
    /// MOVEVA, into two entries of a VA register.
    SetAddresses,
    /// LDVA, into all eight.
    LoadAddresses,
    /// A data move whose lengths count blocks (rule T1).
    MoveBlocks(Route),
    /// A data move whose lengths count bytes (rule T2).
    MoveBytes(Route),
}

/// One way to write an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub name: &'static str,
    /// The type suffixes, between spaces. `f162f32` is a source and a result type, and `-` means
    /// that the suffix may be left out.
    pub types: &'static str,
    /// The operands as the manual shows them, which is also how the parser reads them.
    pub operands: &'static str,
    pub action: Action,
}

impl Spelling {
    /// The name that records give it, which is `VCONV` for `VCONV.deq`.
    pub fn bare_name(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(name, _)| name)
    }

    /// Whether a condition such as `LT` comes before the type.
    pub fn compares(&self) -> bool {
        matches!(self.action, Action::Test | Action::VectorTest | Action::Vector(Function::Compare))
    }

    /// The table of its pairs of types, if it is a plain conversion.
    pub fn conversions(&self) -> Option<&'static [(&'static str, &'static str)]> {
        match self.action {
            Action::Vector(Function::Convert) => Some(VECTOR_PAIRS),
            Action::Scalar(Function::Convert) => Some(SCALAR_PAIRS),
            _ => None,
        }
    }

    /// The suffixes that may follow the type suffix `typed`, listed as `types` is.
    pub fn options(&self, typed: &str) -> &'static str {
        match self.action {
            Action::VectorLogic(Logic::ShiftRight) if typed.starts_with('s') => "- rnd",
            Action::Reduce(Function::Add, Group::Repeat) => "- acc",
            Action::Reduce(_, Group::Repeat) => "- value_index index_value value index",
            Action::DequantiseBytes(_) | Action::LoadAddresses => "l h",
            Action::Rearrange(Rearrangement::TransposeListed) if typed.ends_with('8') => {
                "ll lh hl hh"
            }
            _ => "-",
        }
    }

    /// Its name with each legal list of suffixes, such as `VCMPV.LT.f32`.
    pub fn mnemonics(&self) -> Vec<String> {
        let mut suffixes = Vec::new();
        if let Some(pairs) = self.conversions() {
            for (pair, letters) in pairs {
                suffixes.extend(letters.chars().map(|letter| format!("{pair}.{letter}")));
            }
        }
        for typed in self.types.split_whitespace() {
            if self.compares() {
                let legal = Condition::ALL.iter().filter(|condition| condition.applies_to(typed));
                suffixes.extend(legal.map(|condition| format!("{condition}.{typed}")));
            } else {
                let options = self.options(typed).split(' ');
                suffixes.extend(options.map(|option| format!("{typed}.{option}")));
            }
        }
        suffixes.iter().map(|suffix| format!("{}.{suffix}", self.name).replace(".-", "")).collect()
    }
}

const NUMBERS: &str = "f16 f32 s16 s32";
const FLOATS: &str = "f16 f32";
const SHIFTED: &str = "s16 u16 b16 s32 u32 b32";
const HALVES: &str = "b16 s16 u16 -";
const SCALARS: &str = "s64 u64 f32";
const BITS: &str = "b64 -";
const WIDTHS: &str = "b8 b16 b32 b64";
const RECTIFIED: &str = "f16 f32 s16";
const RECTIFIED_PAIRS: &str = "f322f16 f162s8 s162s8";
const ANY_16: &str = "b16 s16 u16 f16 bf16";
const ANY_16_32: &str = "b16 s16 u16 f16 bf16 b32 s32 u32 f32";
const ANY_8_16_32: &str = "b8 s8 u8 b16 s16 u16 f16 bf16 b32 s32 u32 f32";

const ONE: &str = "Xd, Xn";
const TWO: &str = "Xd, Xn, Xm|#imm";
const ONE_VECTOR: &str = "[Xd], [Xn], Xt, MASK";
const TWO_VECTORS: &str = "[Xd], [Xn], [Xm], Xt, MASK";
const VECTOR_SCALAR: &str = "[Xd], [Xn], Xm|#imm, Xt, MASK";
const UNMASKED: &str = "[Xd], [Xn], Xt";
const TWO_CONFIGS: &str = "[Xd], [Xn], Xm, Xt";
/// Operands that are not read.
pub const ANY: &str = "…";

pub const SPELLINGS: &[Spelling] = {
    use {Action::*, Function::*, Logic::*, Rearrangement::*, Route::*};
    const fn spell(
        name: &'static str,
        types: &'static str,
        operands: &'static str,
        action: Action,
    ) -> Spelling {
        Spelling { name, types, operands, action }
    }
    &[
        spell("VCONV", "", ONE_VECTOR, Vector(Convert)),
        spell("VCONV.deq", "-", ONE_VECTOR, Vector(Dequantise)),
        spell("VCONV.deqs162b8", "-", ONE_VECTOR, DequantiseBytes(Parameters::InRegister)),
        spell("VCONV.vdeqs162b8", "-", ONE_VECTOR, DequantiseBytes(Parameters::InTable)),
        spell("VADD", NUMBERS, TWO_VECTORS, Vector(Add)),
        spell("VSUB", NUMBERS, TWO_VECTORS, Vector(Sub)),
        spell("VMUL", NUMBERS, TWO_VECTORS, Vector(Mul)),
        spell("VMAX", NUMBERS, TWO_VECTORS, Vector(Max)),
        spell("VMIN", NUMBERS, TWO_VECTORS, Vector(Min)),
        spell("VADDS", NUMBERS, VECTOR_SCALAR, Vector(Add)),
        spell("VMULS", NUMBERS, VECTOR_SCALAR, Vector(Mul)),
        spell("VMAXS", NUMBERS, VECTOR_SCALAR, Vector(Max)),
        spell("VMINS", NUMBERS, VECTOR_SCALAR, Vector(Min)),
        spell("VDIV", FLOATS, TWO_VECTORS, Vector(Div)),
        spell("VMLA", "f16 f32 f162f32", TWO_VECTORS, Vector(MulAdd)),
        spell("VMADD", FLOATS, TWO_VECTORS, Vector(ScaleAdd)),
        spell("VAXPY", "f16 f32 f162f32", VECTOR_SCALAR, Vector(MulAdd)),
        spell("VADDRELU", RECTIFIED, TWO_VECTORS, Vector(AddRelu)),
        spell("VSUBRELU", RECTIFIED, TWO_VECTORS, Vector(SubRelu)),
        spell("VMADDRELU", FLOATS, TWO_VECTORS, Vector(ScaleAddRelu)),
        spell("VADDRELUCONV", RECTIFIED_PAIRS, TWO_VECTORS, Vector(AddRelu)),
        spell("VSUBRELUCONV", RECTIFIED_PAIRS, TWO_VECTORS, Vector(SubRelu)),
        spell("VMULCONV", "f162s8 f162u8", TWO_VECTORS, Vector(MulConvert)),
        spell("VABS", FLOATS, ONE_VECTOR, Vector(Abs)),
        spell("VRELU", "f16 f32 s32", ONE_VECTOR, Vector(Relu)),
        spell("VLRELU", FLOATS, "[Xd], [Xn], Xm|#imm|SPR, Xt, MASK", Vector(LeakyRelu)),
        spell("VSQRT", FLOATS, ONE_VECTOR, Vector(Sqrt)),
        spell("VEXP", FLOATS, ONE_VECTOR, Vector(Exp)),
        spell("VLN", FLOATS, ONE_VECTOR, Vector(Log)),
        spell("VREC", FLOATS, ONE_VECTOR, Vector(Recip)),
        spell("VRSQRT", FLOATS, ONE_VECTOR, Vector(Rsqrt)),
        spell("VSHL", SHIFTED, VECTOR_SCALAR, VectorLogic(ShiftLeft)),
        spell("VSHR", SHIFTED, VECTOR_SCALAR, VectorLogic(ShiftRight)),
        spell("VAND", HALVES, TWO_VECTORS, VectorLogic(And)),
        spell("VOR", HALVES, TWO_VECTORS, VectorLogic(Or)),
        spell("VNOT", HALVES, ONE_VECTOR, VectorLogic(Not)),
        spell("MOVEV", ANY_16_32, "[Xd], Xn|#imm, Xt, MASK", VectorLogic(Move)),
        spell("VCMP", FLOATS, "[Xn], [Xm], Xt, MASK", VectorTest),
        spell("VCMPV", "f16 f32 s32", "[Xd], [Xn], [Xm], Xt", Vector(Compare)),
        spell("VCMPVS", "f16 f32 s32", "[Xd], [Xn], Xm|#imm, Xt", Vector(Compare)),
        spell("VSEL", "f16 f32 b16 b32", TWO_VECTORS, VectorSelect),
        spell("VMOVMASK", "-", "[Xd], CMPMASK", StoreMask),
        spell("VMOVMASK", "-", "CMPMASK, [Xn]", LoadMask),
        spell("MOVEMASK", "-", "MASK0|MASK1, Xn|#imm", ScalarLogic(Move)),
        spell("VCADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Repeat)),
        spell("VCMAX", FLOATS, ONE_VECTOR, Reduce(Max, Group::Repeat)),
        spell("VCMIN", FLOATS, ONE_VECTOR, Reduce(Min, Group::Repeat)),
        spell("VCGADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Block)),
        spell("VCGMAX", FLOATS, ONE_VECTOR, Reduce(Max, Group::Block)),
        spell("VCGMIN", FLOATS, ONE_VECTOR, Reduce(Min, Group::Block)),
        spell("VCPADD", FLOATS, ONE_VECTOR, Reduce(Add, Group::Pair)),
        spell("VBS32", FLOATS, "[Xd], [Xn], [Xm], Xt", Sort),
        spell("VMS4v2", FLOATS, TWO_CONFIGS, Merge),
        spell("VBRCB", ANY_16_32, UNMASKED, Rearrange(Broadcast)),
        spell("VCOPY", ANY_16_32, ONE_VECTOR, Rearrange(Copy)),
        spell("VREDUCEv2", ANY_16_32, TWO_VECTORS, Rearrange(Pack)),
        spell("VGATHER", ANY_16_32, ONE_VECTOR, Rearrange(Gather)),
        spell("VGATHERB", ANY_16_32, UNMASKED, Rearrange(GatherBlocks)),
        spell("VTRANSPOSE", ANY_16, "[Xd], [Xn]", Rearrange(Transpose)),
        spell("VNCHWCONV", ANY_8_16_32, "[VAd], [VAn], Xt", Rearrange(TransposeListed)),
        spell("MOVEVA", "-", "VAd, #entry, Xn, Xm", SetAddresses),
        spell("LDVA", "-", "VAd, [Xn]", LoadAddresses),
        spell("MOV_OUT_TO_UB", "-", UNMASKED, MoveBlocks(GlobalToBuffer)),
        spell("MOV_UB_TO_OUT", "-", UNMASKED, MoveBlocks(BufferToGlobal)),
        spell("MOV_UB_TO_UB", "-", UNMASKED, MoveBlocks(BufferToBuffer)),
        spell("MOV_OUT_TO_UB_ALIGN", ANY_8_16_32, TWO_CONFIGS, MoveBytes(GlobalToBuffer)),
        spell("MOV_UB_TO_OUT_ALIGN", ANY_8_16_32, TWO_CONFIGS, MoveBytes(BufferToGlobal)),
        spell("MOV", BITS, "Xd, Xn|#imm|SPR", ScalarLogic(Move)),
        spell("MOV", BITS, "SPR, Xn|#imm", ScalarLogic(Move)),
        spell("MOVK", BITS, "Xd, #imm16, #shift", MoveKeep),
        spell("INSERT", BITS, "Xd, Xn, #offset, #width_minus_one", Insert),
        spell("INSERT", BITS, "Xd, #imm8, #offset", InsertImmediate),
        spell("CONV", "", ONE, Scalar(Convert)),
        spell("CMP", SCALARS, "Xn, Xm|#imm", Test),
        spell("ADD", SCALARS, TWO, Scalar(Add)),
        spell("SUB", SCALARS, TWO, Scalar(Sub)),
        spell("MUL", SCALARS, TWO, Scalar(Mul)),
        spell("MADD", SCALARS, TWO, Scalar(MulAdd)),
        spell("DIV", SCALARS, TWO, Scalar(Div)),
        spell("REM", "s64 u64", TWO, Scalar(Rem)),
        spell("MIN", SCALARS, TWO, Scalar(Min)),
        spell("MAX", SCALARS, TWO, Scalar(Max)),
        spell("NEG", "s64 f32", ONE, Scalar(Neg)),
        spell("ABS", "s64 f32", ONE, Scalar(Abs)),
        spell("SQRT", SCALARS, ONE, Scalar(Sqrt)),
        spell("AND", BITS, TWO, ScalarLogic(And)),
        spell("OR", BITS, TWO, ScalarLogic(Or)),
        spell("XOR", BITS, TWO, ScalarLogic(Xor)),
        spell("NOT", BITS, ONE, ScalarLogic(Not)),
        spell("SEL", BITS, TWO, Select),
        spell("SHL", BITS, TWO, ScalarLogic(ShiftLeft)),
        spell("SHR", "s64 u64 b64", TWO, ScalarLogic(ShiftRight)),
        spell("SBITSET0", BITS, "Xd, Xn|#bit", SetBit(false)),
        spell("SBITSET1", BITS, "Xd, Xn|#bit", SetBit(true)),
        spell("SIGNEXT", "s8 s16 s32 b8 b16 b32", ONE, ScalarLogic(SignExtend)),
        spell("ZEROEXT", "u8 u16 u32 b8 b16 b32", ONE, ScalarLogic(ZeroExtend)),
        spell("CLZ", BITS, ONE, ScalarLogic(LeadingZeros)),
        spell("SFF0", BITS, ONE, ScalarLogic(FindFirst(false))),
        spell("SFF1", BITS, ONE, ScalarLogic(FindFirst(true))),
        spell("SBCNT0", BITS, ONE, ScalarLogic(Count(false))),
        spell("SBCNT1", BITS, ONE, ScalarLogic(Count(true))),
        spell("LD", WIDTHS, "Xd, [Xn]", Load),
        spell("LD", WIDTHS, "Xd, [Xn, Xm|#imm]", Load),
        spell("ST", WIDTHS, "Xs, [Xn]", Store),
        spell("ST", WIDTHS, "Xs, [Xn, Xm|#imm]", Store),
        spell("JUMP", "-", "Xn|#distance", Jump),
        spell("JUMPC", "-", "Xn|#distance", JumpIf),
        spell("END", "-", "", End),
        spell("NOP", "-", "", Nothing),
        spell("SET_FLAG", "-", ANY, Nothing),
        spell("WAIT_FLAG", "-", ANY, Nothing),
        spell("BAR", "-", ANY, Nothing),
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

/// The suffix that names `dtype`.
pub fn type_suffix(dtype: DType) -> &'static str {
    TYPES.iter().find(|known| known.1 == dtype).map_or("", |known| known.0)
}

/// The rounding suffixes, in the order of their mode codes 0 to 5 (rules R1 to R6).
pub const ROUNDINGS: [(&str, Rounding); 6] = [
    ("r", Rounding::Rne),
    ("a", Rounding::Rna),
    ("f", Rounding::Rdn),
    ("c", Rounding::Rup),
    ("z", Rounding::Rtz),
    ("o", Rounding::Rto),
];

/// The pairs that VCONV has, with their suffixes (rule V10). `-` means none.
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

impl Condition {
    /// Whether a compare with the type suffix `typed` has it. s32 vectors have only EQ.
    pub fn applies_to(self, typed: &str) -> bool {
        typed != "s32" || self == Self::Eq
    }
}

crate::choice! {
    /// What VCMAX and VCMIN write for each repeat.
    pub enum Report {
        ValueIndex = "value_index", IndexValue = "index_value", Value = "value", Index = "index",
    }
}
