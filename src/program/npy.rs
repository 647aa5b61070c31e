//! NumPy's `.npy` files. In memory an array is row-major and little-endian, whatever its file was.

use std::io::Write;
use std::path::Path;

use npyz::{Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::num::DType;
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// The types that NumPy has too, by its letter for their kind.
const SHARED_TYPES: [(char, &[DType]); 3] = [
    ('f', &[DType::Fp16, DType::Fp32, DType::Fp64]),
    ('i', &[DType::S8, DType::S16, DType::S32, DType::S64]),
    ('u', &[DType::U8, DType::U16, DType::U32, DType::U64]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// `None` for a type that the targets lack, such as booleans or plain bytes.
    pub dtype: Option<DType>,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

/// Whether a file's name says that NumPy wrote it.
pub fn is_numpy_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("npy") || it.eq_ignore_ascii_case("npz"))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::usage(format_args!("the .npy file is truncated or damaged: {cause}"))
}

/// Refuses a header that its parser would nest too deep for, or whose shape would overflow.
fn check_header(file: &[u8]) -> Result<()> {
    let mut text = file.iter().skip(10).take(MAX_HEADER_BYTES);
    let length =
        text.position(|&byte| byte == b'\n').ok_or_else(|| damaged("its header has no end"))?;
    let header = String::from_utf8_lossy(&file[10..][..length]);
    if header.matches(['(', '[', '{']).count() > 3 {
        return Err(Error::usage(
            "an array of records has no place in memory: save each field alone",
        ));
    }
    let mut numbers = header.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
    let product =
        numbers.try_fold(1_u64, |product, it| product.checked_mul(it.parse::<u64>().ok()?.max(1)));
    product.map(drop).ok_or_else(|| damaged("its shape is too large"))
}

impl Array {
    pub fn parse(mut file: &[u8]) -> Result<Self> {
        if !file.starts_with(MAGIC) {
            return Err(Error::usage(
                "this is not a .npy file; numpy.save writes one for each array",
            ));
        }
        check_header(file)?;
        let header = NpyHeader::from_reader(&mut file).map_err(damaged)?;
        let element = match header.dtype() {
            npyz::DType::Plain(element) if is_number(element.type_char()) => element,
            other => {
                return Err(Error::usage(format_args!(
                    "{} is not a type of numbers",
                    other.descr()
                )));
            }
        };
        let size = element.size_field() as usize;
        if header.len().checked_mul(size as u64) != Some(file.len() as u64) || size == 0 {
            let (count, length) = (header.len(), file.len());
            return Err(damaged(format_args!("{length} bytes for {count} elements of {size}")));
        }
        let mut bytes = match header.order() {
            Order::C => file.to_vec(),
            Order::Fortran => row_major(&header, file, size),
        };
        if element.endianness() == Endianness::Big && element.type_char() != TypeChar::RawData {
            let parts = if element.type_char() == TypeChar::Complex { 2 } else { 1 };
            bytes.chunks_mut(size / parts).for_each(<[u8]>::reverse);
        }
        let kind =
            SHARED_TYPES.iter().find(|(kind, _)| element.type_char().to_str().starts_with(*kind));
        let dtype =
            kind.and_then(|(_, types)| types.iter().find(|it| it.bits() as usize == 8 * size));
        Ok(Self { dtype: dtype.copied(), shape: header.shape().into(), bytes })
    }
}

/// Plain bytes count, since that is how NumPy saves BF16 and the 8-bit floats.
fn is_number(kind: TypeChar) -> bool {
    use TypeChar::{Bool, Complex, Float, Int, RawData, Uint};
    matches!(kind, Bool | Int | Uint | Float | Complex | RawData)
}

/// The elements in the order in which the last index changes fastest.
fn row_major(header: &NpyHeader, data: &[u8], size: usize) -> Vec<u8> {
    let element = |mut index: u64| {
        let mut place = 0;
        for (extent, stride) in header.shape().iter().zip(header.strides()).rev() {
            place += index % extent * stride;
            index /= extent;
        }
        &data[place as usize * size..][..size]
    };
    (0..header.len()).flat_map(element).copied().collect()
}

/// Starts a file, which the array's bytes then complete. A type that NumPy lacks is written as
/// unsigned integers that hold its bits, and two elements of four bits count as one.
pub fn write_header(out: &mut dyn Write, dtype: DType, shape: &[u64]) -> std::io::Result<()> {
    let shared = SHARED_TYPES.iter().find(|(_, types)| types.contains(&dtype));
    let is_fp32 = matches!(dtype, DType::Tf32 | DType::Hf32);
    let kind = shared.map_or(if is_fp32 { 'f' } else { 'u' }, |(kind, _)| *kind);
    let size = dtype.bits().div_ceil(8);
    let order = if size == 1 { '|' } else { '<' };
    let element = format!("{order}{kind}{size}").parse().map_err(std::io::Error::other)?;
    let options = WriteOptions::new_header_only().dtype(npyz::DType::Plain(element));
    options.shape(shape).writer(out).write_header_only().map(drop)
}
