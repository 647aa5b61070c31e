//! Berkeley TestFloat's columns: the operands, the result and the flags, in upper-case hex.

use crate::num::{DType, Op};

const TYPES: [(&str, DType); 8] = [
    ("bf16", DType::Bf16),
    ("f16", DType::Fp16),
    ("f32", DType::Fp32),
    ("f64", DType::Fp64),
    ("i32", DType::S32),
    ("i64", DType::S64),
    ("ui32", DType::U32),
    ("ui64", DType::U64),
];

const OPERATIONS: [(&str, Op); 9] = [
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("mulAdd", Op::Fma),
    ("div", Op::Div),
    ("sqrt", Op::Sqrt),
    ("eq", Op::Eq),
    ("le", Op::Le),
    ("lt", Op::Lt),
];

fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0.eq_ignore_ascii_case(name)).map(|row| row.1)
}

/// The operation, source type and result type of a function such as `f32_mulAdd` or `f64_to_ui32`.
pub fn function(name: &str) -> Option<(&'static str, DType, DType)> {
    let (source, rest) = name.split_once('_')?;
    let source = named(&TYPES, source)?;
    match rest.split_once('_') {
        Some((to, result)) if to.eq_ignore_ascii_case("to") => {
            Some(("cvt", source, named(&TYPES, result)?))
        }
        _ => Some((named(&OPERATIONS, rest)?.name(), source, source)),
    }
}

/// Turns TestFloat's flags into ours, or ours into TestFloat's: it has NX in bit 0 and NV in bit 4.
pub fn reverse_flags(flags: u64) -> u64 {
    flags & !0x1f | (flags & 0x1f).reverse_bits() >> 59
}

/// One line, from the operands and the result in zero-padded hex.
pub fn columns(values: &str, flags: u64) -> String {
    format!("{} {:02X}", values.to_ascii_uppercase(), reverse_flags(flags))
}
