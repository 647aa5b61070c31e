//! The keys of LinxCore's rows: what each means, and its other spellings.

use crate::check::Effect;
use crate::{Error, Result};

crate::choice! {
    /// The keys whose meaning is known. Those before `BlockKind` hold numbers.
    pub enum Key {
        Pc = "pc", Insn = "insn", Len = "len", NextPc = "next_pc",
        WbValid = "wb_valid", WbRd = "wb_rd", WbData = "wb_data",
        MemValid = "mem_valid", MemIsStore = "mem_is_store", MemAddr = "mem_addr",
        MemSize = "mem_size", MemWdata = "mem_wdata", MemRdata = "mem_rdata",
        TrapValid = "trap_valid", TrapCause = "trap_cause", TrapArg = "traparg0",
        DstValid = "dst_valid", DstReg = "dst_reg", DstData = "dst_data",
        Src0Valid = "src0_valid", Src0Reg = "src0_reg", Src0Data = "src0_data",
        Src1Valid = "src1_valid", Src1Reg = "src1_reg", Src1Data = "src1_data",
        Src0Kind = "src0_kind", Src1Kind = "src1_kind", DstKind = "dst0_kind",
        MemIsLoad = "mem_is_load", TrapNumber = "trapno_full", Valid = "valid",
        BlockKind = "block_kind", Cycle = "cycle", Type = "type",
    }
}
use Key::*;

/// A set of keys, by their index in [`Keys`].
pub type KeySet = u128;
/// The most distinct keys in the traces of one run.
pub const MAX_KEYS: usize = KeySet::BITS as usize;

pub const fn set(keys: &[Key]) -> KeySet {
    match keys {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | set(rest),
    }
}

/// The indices in a set.
pub fn indices(mut keys: KeySet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (keys != 0).then(|| keys.trailing_zeros() as usize)?;
        keys &= keys - 1;
        Some(index)
    })
}

pub const NUMBERS: KeySet = (1 << BlockKind as u32) - 1;
/// The base dialect: all that a row says of an instruction's effects.
pub const BASE: KeySet = (1 << DstValid as u32) - 1;
/// The keys that say what an instruction did, and not just which it was.
pub const RESULTS: KeySet = (1 << Src0Valid as u32) - (1 << WbValid as u32);
pub const FLAGS: KeySet = set(&[
    WbValid, MemValid, MemIsStore, MemIsLoad, TrapValid, DstValid, Src0Valid, Src1Valid, Valid,
]);
pub const SOURCE_FLAGS: KeySet = set(&[Src0Valid, Src1Valid]);
pub const WRITES: KeySet = set(&[WbValid, WbRd, WbData, DstKind, DstValid, DstReg, DstData]);

/// Each valid bit, with the keys that hold stale values while it is clear.
pub const GUARDS: [(Key, KeySet); 6] = [
    (WbValid, set(&[WbRd, WbData, DstKind])),
    (MemValid, set(&[MemIsStore, MemIsLoad, MemAddr, MemSize, MemWdata, MemRdata])),
    (TrapValid, set(&[TrapCause, TrapArg, TrapNumber])),
    (DstValid, set(&[DstReg, DstData])),
    (Src0Valid, set(&[Src0Reg, Src0Data, Src0Kind])),
    (Src1Valid, set(&[Src1Reg, Src1Data, Src1Kind])),
];

/// Other spellings, once letter case is gone and nested keys are joined with `_`.
const ALIASES: [(Key, &[&str]); 11] = [
    (Len, &["length", "insn_len", "length_bytes"]),
    (NextPc, &["nextpc", "npc"]),
    (WbValid, &["dst0_valid"]),
    (WbRd, &["rd", "wb_reg", "dst0_value"]),
    (WbData, &["wb_value", "dst0_data"]),
    (MemIsStore, &["mem_isstore", "mem_store"]),
    (TrapCause, &["cause"]),
    (TrapArg, &["trap_arg0", "trap_arg", "trap_traparg0"]),
    (Src0Reg, &["src0_value"]),
    (Src1Reg, &["src1_value"]),
    (Valid, &["slot_valid", "commit_valid"]),
];

/// Keys that tell when and where in a pipeline a row was made, or that repeat another key for
/// people. Two correct traces differ in them.
const BOOKKEEPING: &str = "cycle type valid seq slot core_id uop_uid parent_uid block_uid \
    block_bid block_bid_valid blockbid blockbidvalid load_store_id rob rob_valid rob_wrap \
    rob_value bid gid rid identity_bid identity_gid identity_rid schema_version pc_hex \
    next_pc_hex insn_hex bytes_hex asm dump";

impl Key {
    pub const fn bit(self) -> KeySet {
        1 << self as u32
    }

    /// The known key that a name stands for.
    pub fn named(name: &str) -> Option<Self> {
        let name = plain(name);
        let aliased = || ALIASES.iter().find(|alias| alias.1.contains(&&*name)).map(|it| it.0);
        Self::ALL.iter().copied().find(|key| key.name() == name).or_else(aliased)
    }
}

fn plain(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['.', '-'], "_")
}

/// The kind of effect that a key belongs to. One that only describes the instruction is its word's.
pub fn effect(index: usize, stores: bool) -> Effect {
    match Key::ALL.get(index) {
        Some(Pc) => Effect::Pc,
        Some(NextPc) => Effect::NextPc,
        Some(TrapValid | TrapCause | TrapArg | TrapNumber) => Effect::Trap,
        Some(MemWdata) => Effect::Store,
        Some(MemRdata) => Effect::Load,
        Some(MemValid | MemIsStore | MemIsLoad | MemAddr | MemSize) if stores => Effect::Store,
        Some(MemValid | MemIsStore | MemIsLoad | MemAddr | MemSize) => Effect::Load,
        None | Some(Insn | Len | Valid | BlockKind | Cycle | Type) => Effect::Word,
        Some(_) => Effect::Reg,
    }
}

/// The keys seen so far: the known ones, then the others in the order of their coming.
pub struct Keys {
    names: Vec<String>,
    pub bookkeeping: KeySet,
}

impl Default for Keys {
    fn default() -> Self {
        let names = Key::ALL.iter().map(|key| key.name().into()).collect();
        Self { names, bookkeeping: set(&[Cycle, Type, Valid]) }
    }
}

impl Keys {
    /// The index of a key, which is added if it is new.
    pub fn index(&mut self, name: &str) -> Result<usize> {
        let name = Key::named(name).map_or_else(|| plain(name), |key| key.name().into());
        if let Some(index) = self.names.iter().position(|known| *known == name) {
            return Ok(index);
        }
        let index = self.names.len();
        if index == MAX_KEYS {
            let most = MAX_KEYS - Key::ALL.len();
            return Err(Error::limit(format_args!("there are more than {most} unknown keys")));
        }
        self.bookkeeping |= KeySet::from(BOOKKEEPING.split(' ').any(|it| it == name)) << index;
        self.names.push(name);
        Ok(index)
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    pub fn names(&self, keys: KeySet) -> Vec<String> {
        indices(keys).map(|index| self.name(index).escape_debug().to_string()).collect()
    }
}
