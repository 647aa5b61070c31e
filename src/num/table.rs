//! A function that is given by a file of its results, one for each input.

use std::path::Path;

use parking_lot::Mutex;

use super::{DType, Flagged, Flags, Op};
use crate::base::file::Lines;
use crate::base::{setting, text};
use crate::{Error, Result};

/// The most bits that the operands of a tabulated function may have together.
const MAX_INPUT_BITS: u32 = 16;
/// What separates a file's name from its checksum in the recorded value of the setting.
const CHECKSUM: &str = ",crc32=";

#[derive(Debug, PartialEq, Eq)]
struct Contents {
    /// The absolute path and the checksum, as files record them.
    name: String,
    /// Each result, and its flags if the file gives them.
    rows: Vec<(u16, Option<Flags>)>,
}

/// A table of results, or none. Each distinct table is read into memory once and stays there, so
/// that an [`Env`](super::Env) can carry it and still be copied freely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Table(Option<&'static Contents>);

impl Table {
    pub const NONE: Self = Self(None);

    /// Whether a table can stand for this operation.
    pub fn can_replace(op: Op) -> bool {
        matches!(op, Op::Exp | Op::Log | Op::Recip | Op::Rsqrt | Op::Sqrt | Op::Div)
    }

    /// Whether this table stands for `op` on `dtype`.
    #[inline]
    pub fn replaces(self, op: Op, dtype: DType) -> bool {
        self.0.is_some_and(|contents| {
            let inputs = 1_usize.checked_shl(dtype.bits() * op.arity() as u32);
            Self::can_replace(op) && dtype.is_float() && inputs == Some(contents.rows.len())
        })
    }

    /// Says why it cannot stand for `op` on `dtype`, if it cannot.
    pub fn check(self, op: Op, dtype: DType) -> Result<()> {
        let Some(Contents { rows, .. }) = self.0 else { return Ok(()) };
        let bits = dtype.bits() * op.arity() as u32;
        let too_wide = rows.iter().position(|row| u64::from(row.0) > dtype.mask());
        let cause = if !dtype.is_float() || bits > MAX_INPUT_BITS {
            format!("a table needs float operands of at most 16 bits in all, not {op} of {dtype}")
        } else if rows.len() != 1 << bits {
            format!("{op} of {dtype} needs {} results, and the file has {}", 1 << bits, rows.len())
        } else if let Some(input) = too_wide {
            format!("the result for input {input:#x} has more bits than {dtype}")
        } else {
            return Ok(());
        };
        Err(Error::usage(cause))
    }

    /// The result of an operation that the table [replaces](Self::replaces). Where the file gives
    /// no flags they are those of the `exact` function.
    pub(super) fn look_up(self, dtype: DType, operands: &[u64], exact: Flagged) -> Flagged {
        let Some(Contents { rows, .. }) = self.0 else { return exact };
        let index =
            operands.iter().fold(0, |index, bits| index << dtype.bits() | bits & dtype.mask());
        let (result, flags) = rows[index as usize];
        flags.unwrap_or(exact.flags).with(result.into())
    }

    fn read(path: &Path) -> Result<Contents> {
        let mut lines = Lines::open(path)?;
        let (mut rows, mut checksum) = (Vec::new(), flate2::Crc::new());
        while let Some(line) = lines.read()? {
            let Some((result, flags)) = row(line).map_err(|error| error.at(lines.place()))? else {
                continue;
            };
            checksum.update(&result.to_le_bytes());
            checksum.update(&[flags.map_or(0xff, |flags| flags.bits())]);
            rows.push((result, flags));
            if rows.len() > 1 << MAX_INPUT_BITS {
                return Err(Error::limit("a table has at most 65536 results").at(lines.place()));
            }
        }
        let path = std::path::absolute(path).map_err(|cause| Error::io(path, cause))?;
        Ok(Contents { name: format!("{}{CHECKSUM}{:08x}", path.display(), checksum.sum()), rows })
    }
}

/// Reads `RESULT` or `RESULT FLAGS` in hex, unless the line is only a comment.
fn row(line: &str) -> Result<Option<(u16, Option<Flags>)>> {
    let hex =
        |word: &str| text::number(&format!("0x{}", word.to_lowercase().trim_start_matches("0x")));
    let code = line.split('#').next().and_then(|code| code.split("//").next());
    let words: Vec<_> = code.unwrap_or_default().split_whitespace().collect();
    let result = |word| u16::try_from(hex(word).ok()?).ok();
    let flags = |word| Flags::from_bits(u8::try_from(hex(word).ok()?).ok()?);
    let row = match words[..] {
        [] => return Ok(None),
        [first] | [first, "-"] => result(first).map(|result| (result, None)),
        [first, second] => result(first).zip(flags(second).map(Some)),
        _ => None,
    };
    row.map(Some).ok_or_else(|| {
        let found = text::quoted(line);
        Error::usage(format_args!(
            "{found} is not a result of up to 16 bits in hex, then any flags"
        ))
    })
}

impl setting::Value for Table {
    const NAMES: &'static [&'static str] = &[];
    const FORM: &'static str = "a file";

    fn parse(text: &str) -> Result<Self> {
        static TABLES: Mutex<Vec<&'static Contents>> = Mutex::new(Vec::new());
        if text::same_name(text, "none") {
            return Ok(Self::NONE);
        }
        let (path, recorded) = text.rsplit_once(CHECKSUM).unzip();
        let path = Path::new(path.unwrap_or(text));
        let contents = Self::read(path)?;
        if recorded.is_some_and(|sum| !contents.name.ends_with(&format!("{CHECKSUM}{sum}"))) {
            let cause = "its results are not those with which the settings were recorded";
            return Err(Error::usage(cause).at(path.display()));
        }
        let mut tables = TABLES.lock();
        if !tables.contains(&&contents) {
            tables.push(Box::leak(Box::new(contents)));
            return Ok(Self(tables.last().copied()));
        }
        Ok(Self(tables.iter().copied().find(|&known| *known == contents)))
    }

    fn show(&self) -> String {
        self.0.map_or("none".into(), |contents| contents.name.clone())
    }
}
