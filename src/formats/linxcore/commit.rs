//! One row: its values by key, and the effects that they stand for.

use super::keys::{self, Key, KeySet, Keys, MAX_KEYS, indices, set};
use crate::base::text::quoted;
use crate::data::ByteRun;
use crate::data::record::{Channel, Effects, Field, Instruction};
use crate::{Error, Isa, Result, isa};

/// The destinations that push to the u and t queues.
const QUEUES: [u64; 2] = [30, 31];

/// Whether an instruction writes queues, and no register.
pub fn only_pushes(effects: &Effects) -> bool {
    !effects.regs.is_empty() && effects.regs.iter().all(|it| QUEUES.contains(&it.reg.0.into()))
}

/// The value of one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// A negative number is its two's complement.
    Number(u64),
    Text(&'a str),
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Number(number @ (0..10 | u64::MAX)) => write!(out, "{}", number as i64),
            Self::Number(number) => write!(out, "{number:#x}"),
            Self::Text(text) => out.write_str(&quoted(text)),
        }
    }
}

/// One row. It is filled again and again, so that reading allocates nothing.
pub struct Commit {
    pub line: u64,
    pub present: KeySet,
    /// The keys present that are not stale.
    pub live: KeySet,
    /// The keys whose entry in `values` is a range of `text`, with its start in the high half.
    texts: KeySet,
    values: [u64; MAX_KEYS],
    text: String,
}

impl Default for Commit {
    fn default() -> Self {
        Self { line: 0, present: 0, live: 0, texts: 0, values: [0; MAX_KEYS], text: String::new() }
    }
}

fn low_bytes(value: u64, bytes: u64) -> u64 {
    value & !u64::MAX.unbounded_shl(8 * bytes.min(8) as u32)
}

impl Commit {
    /// Starts a row that has these keys. Each must then be given its value.
    #[inline]
    pub(super) fn start(&mut self, present: KeySet) {
        (self.present, self.texts) = (present, 0);
        self.text.clear();
    }

    #[inline]
    pub(super) fn put(&mut self, index: usize, value: Value) {
        self.values[index] = match value {
            Value::Number(number) => number,
            Value::Text(text) => {
                let start = self.text.len() as u64;
                self.text.push_str(text);
                self.texts |= 1 << index;
                start << 32 | self.text.len() as u64
            }
        };
    }

    /// The value of a key that is present.
    #[inline]
    pub fn value(&self, index: usize) -> Value<'_> {
        match (self.values[index], self.texts >> index & 1) {
            (number, 0) => Value::Number(number),
            (range, _) => Value::Text(&self.text[(range >> 32) as usize..range as u32 as usize]),
        }
    }

    /// The number that a key holds, stale or not.
    #[inline]
    pub fn get(&self, key: Key) -> Option<u64> {
        (self.present & !self.texts & key.bit() != 0).then(|| self.values[key as usize])
    }

    #[inline]
    pub fn pc(&self) -> u64 {
        self.values[Key::Pc as usize]
    }

    #[inline]
    fn is_set(&self, flag: Key) -> bool {
        self.get(flag) == Some(1)
    }

    /// Works out which keys are live, and refuses a row whose live keys make no sense. Returns the
    /// keys that it has a use for and leaves out.
    pub(super) fn settle(&mut self, keys: &Keys, len_in_bits: bool) -> Result<KeySet> {
        let clear = keys::GUARDS.iter().filter(|(flag, _)| self.get(*flag) == Some(0));
        let mut stale = clear.fold(0, |stale, (_, guarded)| stale | guarded);
        if let Some(stores) = self.get(Key::MemIsStore) {
            stale |= if stores == 0 { Key::MemWdata } else { Key::MemRdata }.bit();
        }
        self.live = self.present & !stale;
        let refuse = |index: usize, wanted: &str| {
            let (name, value) = (keys.name(index), self.value(index));
            Err(Error::usage(format_args!("`{name}` is {value}, which is not {wanted}")))
        };
        if let Some(index) = indices(self.live & self.texts & keys::NUMBERS).next() {
            return refuse(index, "a whole 64-bit number (decimal, or hex after 0x)");
        }
        if let Some(index) = indices(self.live & keys::FLAGS).find(|&it| self.values[it] > 1) {
            return refuse(index, "0 or 1");
        }
        if self.live & Key::WbRd.bit() != 0 && self.values[Key::WbRd as usize] >> 32 != 0 {
            return refuse(Key::WbRd as usize, "a register's number");
        }
        if self.present & Key::Pc.bit() == 0 {
            return Err(Error::usage(
                "the row has no `pc`, and the trace did not start with a tilecosim header",
            ));
        }
        if let Some(len) = self.get(Key::Len) {
            let bytes = if len_in_bits && len % 8 == 0 { len / 8 } else { len };
            self.values[Key::Len as usize] = bytes;
            self.values[Key::Insn as usize] = self.word(bytes);
        }
        Ok(!(self.present | stale))
    }

    /// `insn`, cut to its length. A length of 0 cuts nothing.
    fn word(&self, bytes: u64) -> u64 {
        let word = self.values[Key::Insn as usize];
        if bytes == 0 { word } else { low_bytes(word, bytes) }
    }

    /// The instruction. Without `len`, the low bits give its length.
    #[inline]
    pub fn instruction(&self, isa: Isa) -> Option<Instruction> {
        let word = self.get(Key::Insn)?;
        let bytes = match (self.get(Key::Len), isa.revision()) {
            (Some(bytes @ 1..), _) => bytes.min(8),
            (_, None) => 8,
            (_, Some(revision)) => match isa.word(word) {
                Ok(whole) => return Some(whole),
                Err(_) => isa::length(revision, word) as u64,
            },
        };
        Some(Instruction::Word { value: low_bytes(word, bytes), bytes: bytes as u8 })
    }

    pub fn decoded(&self, isa: Isa) -> Option<isa::Decoded> {
        let Instruction::Word { value, bytes } = self.instruction(isa)? else { return None };
        isa::decode(isa.revision()?, value, bytes.into()).ok()
    }

    /// Whether the pc stays: more rows of this instruction may follow.
    pub fn stays(&self) -> bool {
        self.get(Key::NextPc) == Some(self.pc()) && !self.is_set(Key::TrapValid)
    }

    /// Whether it writes a register or has an access.
    pub fn has_effect(&self) -> bool {
        [Key::WbValid, Key::DstValid, Key::MemValid].iter().any(|&flag| self.is_set(flag))
    }

    /// Whether it stays and does nothing, as the first of QEMU's two rows for a header does.
    pub fn is_idle(&self) -> bool {
        self.stays() && !self.has_effect()
    }

    /// Whether it is a row of zeros, which QEMU sends where no instruction has retired.
    pub fn is_filler(&self) -> bool {
        [Key::Len, Key::Pc, Key::Insn].iter().all(|&key| self.get(key) == Some(0))
            && !self.has_effect()
            && !self.is_set(Key::TrapValid)
    }

    /// Whether it logs a push to the t or u queue.
    #[inline]
    pub fn pushes(&self) -> bool {
        self.is_set(Key::WbValid) && self.get(Key::WbRd).is_some_and(|it| QUEUES.contains(&it))
    }

    pub fn text_bytes(&self) -> u64 {
        self.text.len() as u64
    }

    pub fn is_same_instruction(&self, other: &Self) -> bool {
        self.pc() == other.pc() && self.get(Key::Insn) == other.get(Key::Insn)
    }

    /// Whether its access is a store, if it has one and says.
    #[inline]
    pub fn stores(&self) -> Option<bool> {
        self.get(Key::MemIsStore).filter(|_| self.is_set(Key::MemValid)).map(|flag| flag == 1)
    }

    /// Whether its access is a store, for a dialect that does not say.
    pub fn seems_to_store(&self, isa: Isa) -> bool {
        const READERS: [&str; 3] = ["Load", "FrameExit", "FrameReturn"];
        let by_form = |it: isa::Decoded| !READERS.iter().any(|name| it.form.handler.contains(name));
        let by_data = || self.get(Key::MemRdata).unwrap_or(0) == 0;
        self.is_set(Key::MemValid) && self.decoded(isa).map_or_else(by_data, by_form)
    }

    /// The keys among `keys` in which two rows differ.
    #[inline]
    pub fn differing(&self, other: &Self, keys: KeySet) -> KeySet {
        let differs = |&index: &usize| match (self.value(index), other.value(index)) {
            (ours, theirs) if ours == theirs => false,
            _ if index == Key::Insn as usize => match (self.get(Key::Len), other.get(Key::Len)) {
                (Some(bytes), None) | (None, Some(bytes)) => self.word(bytes) != other.word(bytes),
                _ => true,
            },
            // Two names of one unit.
            (Value::Text("tma" | "tlsu"), Value::Text("tma" | "tlsu")) => {
                index != Key::BlockKind as usize
            }
            _ => true,
        };
        indices(keys).filter(differs).fold(0, |found, index| found | 1 << index)
    }

    /// Adds each effect that the `usable` keys give in full, but for the next pc.
    #[inline]
    pub fn report(&self, usable: KeySet, stores: bool, effects: &mut Effects) -> Result<()> {
        use Key::*;
        let gives = |flag: Key, keys: KeySet| {
            self.is_set(flag) && !(usable & self.live) & (keys | flag.bit()) == 0
        };
        let number = |key: Key| self.values[key as usize];
        if gives(WbValid, const { set(&[WbRd, WbData]) }) {
            effects.report(Field::Reg(number(WbRd) as u32), number(WbData).into())?;
        }
        let (channel, data) =
            if stores { (Channel::Store, MemWdata) } else { (Channel::Load, MemRdata) };
        if gives(MemValid, const { set(&[MemAddr, MemSize]) } | data.bit()) {
            let bytes = &number(data).to_le_bytes()[..number(MemSize).min(8) as usize];
            effects.report_data(channel, ByteRun { at: number(MemAddr), bytes, unknown: &[] })?;
        }
        if gives(TrapValid, TrapCause.bit()) {
            effects.report(Field::Trap, number(TrapCause).into())?;
            if gives(TrapValid, TrapArg.bit()) {
                effects.report(Field::TrapArgument, number(TrapArg).into())?;
            }
        }
        Ok(())
    }
}
