//! How a DUT fills [`Effects`], one value or run of bytes at a time, and how they are read back.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::{Bits, ByteRun, Effects, Reg, Trap};
use crate::{Error, Result};

/// The most destination tiles of one block.
pub const MAX_OUTPUTS: u32 = 16;
/// The most register writes of one instruction.
const MAX_REG_WRITES: usize = 256;

/// One value that an instruction produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Field {
    /// A write to the register of this number.
    Reg(u32),
    /// The address of the next instruction.
    NextPc,
    /// The status bits that this instruction raised. Several reports are ORed.
    Flags,
    /// The sticky status after this instruction, in program order.
    Status,
    /// The number of the trap that it raised.
    Trap,
    /// That trap's argument. Report it after the trap, or not at all.
    TrapArgument,
}

/// Where a run of bytes went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    /// To the block's destination tile of this index, by byte offset.
    Tile(u32),
    /// To memory, by address.
    Store,
    /// From memory, by address.
    Load,
}

impl Display for Field {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Reg(number) => write!(out, "register {number}"),
            Self::NextPc => out.write_str("the next pc"),
            Self::Flags => out.write_str("the flags"),
            Self::Status => out.write_str("the status"),
            Self::Trap => out.write_str("the trap"),
            Self::TrapArgument => out.write_str("the trap's argument"),
        }
    }
}

impl Display for Channel {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Tile(output) => write!(out, "destination tile {output}"),
            Self::Store => out.write_str("a store"),
            Self::Load => out.write_str("a load"),
        }
    }
}

impl Effects {
    /// Adds a value from the DUT. One that contradicts an earlier report is refused.
    #[inline]
    pub fn report(&mut self, field: Field, bits: Bits) -> Result<()> {
        match field {
            Field::Reg(_) if self.regs.len() == MAX_REG_WRITES => {
                return Err(Error::limit("more than 256 register writes for one instruction"));
            }
            Field::Reg(number) => self.write_reg(Reg(number), bits),
            Field::Flags => {
                let flags = self.flags.get_or_insert_default();
                (flags.value, flags.unknown) =
                    (flags.value | bits.value, flags.unknown | bits.unknown);
            }
            _ if self.field(field).is_some_and(|earlier| earlier != bits) => {
                return Err(Error::usage(format_args!("{field} was reported twice, differently")));
            }
            Field::NextPc => self.next_pc = Some(bits),
            Field::Status => self.status = Some(bits),
            Field::Trap if self.trap.is_some() => {}
            Field::Trap => {
                let (argument, rule) = (Bits::default(), String::new());
                self.trap = Some(Trap { cause: bits, argument, kind: "", rule });
                self.omits_trap_argument = true;
            }
            Field::TrapArgument => {
                let early = || Error::usage("a trap's argument was reported before its number");
                self.trap.as_mut().ok_or_else(early)?.argument = bits;
                self.omits_trap_argument = false;
            }
        }
        Ok(())
    }

    /// Adds bytes from the DUT.
    #[inline]
    pub fn report_data(&mut self, channel: Channel, run: ByteRun) -> Result<()> {
        run.check()?;
        let spans = match channel {
            _ if run.bytes.is_empty() => return Ok(()),
            Channel::Tile(output @ MAX_OUTPUTS..) => {
                return Err(Error::limit(format_args!(
                    "destination tile {output}: the last is 15"
                )));
            }
            Channel::Tile(output) => self.beats(output as usize),
            Channel::Store => &mut self.stores,
            Channel::Load => &mut self.loads,
        };
        spans.push(run.at, run.bytes, run.unknown);
        Ok(())
    }

    /// One value. For a register, its last write.
    pub fn field(&self, field: Field) -> Option<Bits> {
        let trap = self.trap.as_ref();
        match field {
            Field::Reg(number) => {
                self.regs.iter().rfind(|write| write.reg.0 == number).map(|write| write.bits)
            }
            Field::NextPc => self.next_pc,
            Field::Flags => self.flags,
            Field::Status => self.status,
            Field::Trap => trap.map(|trap| trap.cause),
            Field::TrapArgument => {
                trap.filter(|_| !self.omits_trap_argument).map(|trap| trap.argument)
            }
        }
    }

    /// Every value, in an order in which [`report`](Self::report) takes them.
    pub fn fields(&self) -> impl Iterator<Item = (Field, Bits)> {
        let regs = self.regs.iter().map(|write| (Field::Reg(write.reg.0), write.bits));
        let others = [Field::NextPc, Field::Flags, Field::Status, Field::Trap, Field::TrapArgument];
        regs.chain(others.into_iter().filter_map(|field| Some((field, self.field(field)?))))
    }

    /// Whether both have the same values and data, and the same unknown bits.
    #[inline]
    pub fn has_same_results(&self, other: &Self) -> bool {
        let are_plainly_equal = (self.next_pc, self.flags, self.status)
            == (other.next_pc, other.flags, other.status)
            && self.regs == other.regs
            && (&self.loads, &self.stores) == (&other.loads, &other.stores)
            && [self, other].iter().all(|it| it.trap.is_none() && it.tiles.is_empty());
        are_plainly_equal || self.fields().eq(other.fields()) && self.data().eq(other.data())
    }

    /// Every run of bytes.
    pub fn data(&self) -> impl Iterator<Item = (Channel, ByteRun<'_>)> {
        let tiles = self.tiles.iter().zip(0..);
        let tiles = tiles.flat_map(|(tile, n)| tile.runs().map(move |run| (Channel::Tile(n), run)));
        let stores = self.stores.runs().map(|run| (Channel::Store, run));
        tiles.chain(stores).chain(self.loads.runs().map(|run| (Channel::Load, run)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No two of these are alike, and most pairs differ in a single respect.
    fn unlike_effects() -> Vec<Effects> {
        let mut all = vec![Effects::default()];
        let fields =
            [Field::Reg(1), Field::Reg(2), Field::NextPc, Field::Flags, Field::Status, Field::Trap];
        for field in fields {
            for (value, unknown) in [(0, 0), (1, 0), (0, 1), (0, 2)] {
                let mut effects = Effects::default();
                effects.report(field, Bits { value, unknown }).unwrap();
                all.push(effects);
            }
        }
        let run = |at, bytes, unknown| ByteRun { at, bytes, unknown };
        let lists: [&[ByteRun]; 8] = [
            &[run(8, &[0, 0], &[])],
            &[run(9, &[0, 0], &[])],
            &[run(8, &[0, 1], &[])],
            &[run(8, &[0], &[])],
            &[run(8, &[0, 0], &[0, 1])],
            &[run(8, &[0, 0], &[1, 0])],
            &[run(8, &[0], &[]), run(16, &[0], &[])],
            &[run(8, &[0], &[]), run(17, &[0], &[])],
        ];
        for channel in [Channel::Load, Channel::Store, Channel::Tile(0), Channel::Tile(1)] {
            for runs in lists {
                let mut effects = Effects::default();
                runs.iter().for_each(|&run| effects.report_data(channel, run).unwrap());
                all.push(effects);
            }
        }
        all
    }

    #[test]
    fn any_one_difference_makes_other_results() {
        let (ours, theirs) = (unlike_effects(), unlike_effects());
        for (row, ours) in ours.iter().enumerate() {
            for (col, theirs) in theirs.iter().enumerate() {
                assert_eq!(ours.has_same_results(theirs), row == col, "{ours:?}\n{theirs:?}");
            }
        }
    }
}
