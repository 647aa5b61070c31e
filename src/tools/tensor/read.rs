//! Tensors from `.npy` and raw files. A type or a shape is changed only where that is exact.

use std::path::Path;

use tilecosim::base::file;
use tilecosim::data::tile::{element, set_element};
use tilecosim::num::{self, DType, Env, Flags};
use tilecosim::program::npy::{self, Array};
use tilecosim::{Error, Result};

/// Elements packed by rows, low nibble first.
pub struct Tensor {
    pub dtype: DType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

/// The axes that are longer or shorter than 1.
fn squeezed(shape: &[u64]) -> impl Iterator<Item = u64> {
    shape.iter().copied().filter(|&extent| extent != 1)
}

impl Tensor {
    /// Reads both sides as one type and shape. Those are ACTUAL's unless they are given, and a raw
    /// file takes them from a `.npy` file on the other side.
    pub fn read_pair(
        paths: [&Path; 2],
        dtype: Option<DType>,
        shape: Option<&[u64]>,
    ) -> Result<[Self; 2]> {
        let [expected, actual] = [Source::read(paths[0])?, Source::read(paths[1])?];
        let arrays = || [&actual, &expected].into_iter().filter_map(Source::array);
        let dtype = dtype.or_else(|| arrays().find_map(|array| array.dtype)).ok_or_else(|| {
            Error::usage("neither file names a type that the model has: give one with --type")
        })?;
        let may_reshape = shape.is_some();
        let shape = shape.map(Vec::from).or_else(|| Some(shape_of(arrays().next()?, dtype)));
        let shape = shape.ok_or_else(|| Error::usage("raw files have no shape: give --shape"))?;
        let tensor = |source: Source, path: &Path| {
            source.tensor(dtype, &shape, may_reshape).map_err(|error| error.at(path.display()))
        };
        Ok([tensor(expected, paths[0])?, tensor(actual, paths[1])?])
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product::<u64>() as usize
    }

    pub fn get(&self, index: usize) -> u64 {
        element(&self.bytes, self.dtype.bits(), index)
    }

    /// The byte at which an element starts.
    pub fn offset(&self, index: usize) -> usize {
        index * self.dtype.bits() as usize / 8
    }
}

/// Whether the array's elements are bit patterns of `dtype`. NumPy has no BF16 or narrower float, so
/// those are saved as plain bytes or as unsigned integers of their size.
fn holds_bits(array: &Array, dtype: DType) -> bool {
    let is_unsigned = |own: DType| !own.is_float() && !own.is_signed();
    let is_foreign = dtype.is_float() || dtype.bits() == 4;
    array.dtype.is_none_or(|own| {
        own == dtype || is_unsigned(own) && is_foreign && own.bits() == dtype.bits().max(8)
    })
}

/// Bytes hold two 4-bit elements each, as `run --dump` writes them. Plain bytes hold one each, as
/// `ml_dtypes` has them.
fn holds_pairs(array: &Array, dtype: DType) -> bool {
    dtype.bits() == 4 && array.dtype == Some(DType::U8)
}

fn shape_of(array: &Array, dtype: DType) -> Vec<u64> {
    let mut shape = array.shape.clone();
    if let Some(cols) = shape.last_mut().filter(|_| holds_pairs(array, dtype)) {
        *cols *= 2;
    }
    shape
}

enum Source {
    Array(Array),
    Raw(Vec<u8>),
}

impl Source {
    fn read(path: &Path) -> Result<Self> {
        let bytes = file::read(path)?;
        if !npy::is_numpy_name(path) && !bytes.starts_with(npy::MAGIC) {
            return Ok(Self::Raw(bytes));
        }
        Array::parse(&bytes).map(Self::Array).map_err(|error| error.at(path.display()))
    }

    fn array(&self) -> Option<&Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    fn tensor(self, dtype: DType, shape: &[u64], may_reshape: bool) -> Result<Tensor> {
        let count =
            shape.iter().try_fold(1_u32, |count, &it| count.checked_mul(it.try_into().ok()?));
        let count = count.ok_or_else(|| Error::limit("a tensor has fewer than 2^32 elements"))?;
        let mut bytes = match self {
            Self::Raw(bytes) => bytes,
            Self::Array(array) => {
                let own = shape_of(&array, dtype);
                let has_count = own.iter().product::<u64>() == u64::from(count);
                if !(squeezed(&own).eq(squeezed(shape)) || may_reshape && has_count) {
                    return Err(Error::usage(format_args!("its shape is {own:?}, not {shape:?}")));
                }
                elements(array, dtype, count as usize)?
            }
        };
        let (length, bits) = (bytes.len() as u64, u64::from(count) * u64::from(dtype.bits()));
        if length != bits.div_ceil(8) {
            return Err(Error::usage(format_args!(
                "it has {length} bytes of data, and {shape:?} elements of {dtype} take {}",
                bits.div_ceil(8)
            )));
        }
        if bits % 8 != 0 {
            set_element(&mut bytes, 4, count as usize, 0);
        }
        Ok(Tensor { dtype, shape: shape.into(), bytes })
    }
}

/// The array's elements as `dtype`, packed.
fn elements(array: Array, dtype: DType, count: usize) -> Result<Vec<u8>> {
    let is_bits = holds_bits(&array, dtype);
    let has_a_byte_each = dtype.bits() == 4 && array.bytes.len() == count;
    if is_bits && (holds_pairs(&array, dtype) || !has_a_byte_each) {
        return Ok(array.bytes);
    }
    let own = array.dtype.unwrap_or(DType::U8);
    let mut packed = vec![0; (count * dtype.bits() as usize).div_ceil(8)];
    for index in 0..count {
        let bits = element(&array.bytes, own.bits(), index);
        let converted = if is_bits { Some(bits) } else { exactly(own, dtype, bits) };
        let converted = converted.ok_or_else(|| {
            Error::usage(format_args!(
                "it is {own}, and {dtype} cannot hold its element {index}, which is {}; round it \
                 first, or compare in a wider --type",
                num::show(own, bits)
            ))
        })?;
        set_element(&mut packed, dtype.bits(), index, converted);
    }
    Ok(packed)
}

/// The same value in another type, if that has it. A NaN becomes the type's canonical one.
fn exactly(from: DType, to: DType, bits: u64) -> Option<u64> {
    let converted = num::convert(from, to, bits, &Env::DEFAULT);
    let (before, after) = (num::unpack(from, bits), num::unpack(to, converted.value));
    let is_equal = before.compare(after) == Some(std::cmp::Ordering::Equal);
    let is_exact = is_equal && !converted.flags.contains(Flags::NX);
    (is_exact || before.is_nan() && after.is_nan()).then_some(converted.value)
}
