//! The hooks' arguments, from the strings and tuples that Python passes.

use tilecosim::base::setting::position;
use tilecosim::unit::{Answer, TileOperation};
use tilecosim::{Channel, Field, Result};

/// A value and its X and Z bits, unless it is not observed.
pub type Seen = Option<(u64, u64)>;
/// An operation's name, result type, rounding mode and Sat.
pub type TileRequest = (String, Option<String>, Option<String>, bool);

pub fn field(name: &str) -> Result<Field> {
    let fields = [Field::NextPc, Field::Flags, Field::Status, Field::Trap, Field::TrapArgument];
    Ok(fields[position(&["next_pc", "flags", "status", "trap", "trap_argument"], name)?])
}

pub fn channel(name: &str, index: u32) -> Result<Channel> {
    let channels = [Channel::Tile(index), Channel::Store, Channel::Load];
    Ok(channels[position(&["tile", "store", "load"], name)?])
}

pub fn answer(result: Seen, flags: Seen) -> Answer {
    let ((result, result_unknown), (flags, flags_unknown)) = (result.unzip(), flags.unzip());
    Answer::new(result, flags).unknown(result_unknown.unwrap_or(0), flags_unknown.unwrap_or(0))
}

pub fn tile_operation((name, result, rounding, saturate): TileRequest) -> Result<TileOperation> {
    let mut operation = TileOperation::new(&name).saturate(saturate);
    if let Some(result) = result {
        operation = operation.result_type(result.parse()?);
    }
    if let Some(rounding) = rounding {
        operation = operation.rounding(rounding.parse()?);
    }
    Ok(operation)
}
