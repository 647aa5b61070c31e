//! A block's header: the commands between its start and its body, as they were given.
//!
//! Only a command's place among the others is checked here. What the operation makes of them is
//! checked when the block commits.

use super::memory::Transfer;
use super::{Datr, Destination, Entry, Family, FixedPoint, Profile, depends_on_unknown, illegal};
use crate::Error;
use crate::data::Bits;
use crate::isa::Revision;
use crate::num::DType;
use crate::target::block_isa::vector::VectorHeader;
use crate::target::block_isa::{FaultKind, Stop};

const MAX_SHARED: usize = 4;

/// A source field of B.IOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceField {
    /// The hand in bits 5:4, and the distance less one in bits 3:0.
    pub selector: u8,
    /// The tile is released when the block commits.
    pub release: bool,
}

/// One B.IOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub sources: [Option<SourceField>; 2],
    pub destination: Option<Destination>,
    pub last: bool,
}

/// One B.IOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedBinding {
    pub id: u8,
    /// Its size in bytes if it is a destination.
    pub capacity: Option<usize>,
}

/// The register numbers of B.IOR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub sources: [u8; 3],
    pub destination: u8,
}

/// A header command, in the terms that both revisions share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Attributes(Datr),
    FixedPoint(FixedPoint),
    /// LB`index` becomes the low 16 bits of `value`.
    Dimension {
        index: usize,
        value: Bits,
    },
    Registers(Registers),
    Tiles {
        pes: u8,
        binding: Binding,
    },
    Shared {
        pes: u8,
        binding: SharedBinding,
    },
    /// B.IOD, which only orders blocks, as this model does anyway.
    Dependency,
}

/// The header of the open block. The default is that of a block with no tile operation.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub(super) entry: Option<&'static Entry>,
    /// The name of the operation, if the bench has declared it as its own.
    pub(super) own_name: Option<&'static str>,
    /// BSTART's type, unless its code is 31.
    pub(super) dtype: Option<DType>,
    pub(super) attributes: Option<Datr>,
    pub(super) fixed_point: Option<FixedPoint>,
    pub(super) dims: [Option<u32>; 3],
    pub(super) registers: Option<Registers>,
    pub(super) bindings: Vec<Binding>,
    pub(super) shared: Vec<SharedBinding>,
    /// The PEs of the operands. It is zero while all of them have PEMode 0.
    pub(super) pes: Option<u8>,
    /// The PEs of the B.IOS, which a B.IOT that follows them may contradict until the block commits.
    shared_pes: Option<u8>,
    /// Set in place of an operation for a vector block.
    pub vector: Option<Box<VectorHeader>>,
}

fn misplaced(rule: impl std::fmt::Display) -> Stop {
    FaultKind::BundleControl.because(rule)
}

impl Header {
    /// The header that a BSTART of operation `name` and DataType `code` opens.
    pub fn named(revision: Revision, name: &str, code: u8) -> Result<Self, Stop> {
        let entry = Entry::find(revision, name)
            .ok_or_else(|| Error::unmodelled(format_args!("the tile operation {name}")))?;
        Self::of(entry, code)
    }

    /// The header that a BSTART of one of the bench's own operations opens.
    pub fn own(
        revision: Revision,
        name: &'static str,
        like: Option<&str>,
        code: u8,
    ) -> Result<Self, Stop> {
        let header = match like {
            Some(like) => Self::named(revision, like, code)?,
            None => Self::of(&super::own::FREE_FORM, code)?,
        };
        Ok(Self { own_name: Some(name), ..header })
    }

    fn of(entry: &'static Entry, code: u8) -> Result<Self, Stop> {
        let dtype = DType::from_code(code);
        if dtype.is_none() && !(code == Datr::NO_TYPE && entry.type_is_optional) {
            let rule = format_args!("{}: BSTART's DataType {code} names no type", entry.name);
            return Err(FaultKind::IllegalInstruction.because(rule));
        }
        Ok(Self { entry: Some(entry), dtype, ..Self::default() })
    }

    pub fn of_vector(vector: VectorHeader) -> Self {
        Self { vector: Some(vector.into()), ..Self::default() }
    }

    /// Whether the block has a tile operation or a vector body, whose results belong to its BSTART.
    pub fn is_tile(&self) -> bool {
        self.entry.is_some() || self.vector.is_some()
    }

    pub(super) fn check_last(&self) -> Result<(), Stop> {
        match self.bindings.last() {
            Some(Binding { last: false, .. }) => {
                Err(misplaced("its final B.IOT is not marked last"))
            }
            _ => Ok(()),
        }
    }

    /// The local sources, in order.
    pub fn sources(&self) -> impl Iterator<Item = SourceField> {
        self.bindings.iter().flat_map(|binding| binding.sources).flatten()
    }

    /// Adds a command, or faults and changes nothing.
    pub fn apply(&mut self, revision: Revision, command: Command) -> Result<(), Stop> {
        match command {
            Command::Attributes(datr) => {
                if self.attributes.is_some() {
                    return Err(misplaced("the block already has a B.DATR"));
                }
                self.attributes = Some(datr);
            }
            Command::FixedPoint(fixed_point) => self.set_fixed_point(fixed_point)?,
            Command::Dimension { index, value } => {
                if let Some(earlier) = self.dims[index]
                    && Profile::of(revision).rejects_repeated_dims
                {
                    return Err(misplaced(format_args!("LB{index} is already set, to {earlier}")));
                }
                if value.unknown & 0xffff != 0 {
                    return Err(depends_on_unknown(format_args!("LB{index}")));
                }
                self.dims[index] = Some(value.value as u32 & 0xffff);
            }
            Command::Registers(registers) => {
                if self.registers.is_some() {
                    return Err(misplaced("the block already has a B.IOR"));
                }
                self.registers = Some(registers);
            }
            Command::Tiles { pes: 0, .. } | Command::Shared { pes: 0, .. } => {
                self.pes.get_or_insert(0);
            }
            Command::Tiles { pes, binding } => self.bind(Profile::of(revision), pes, binding)?,
            Command::Shared { pes, binding } => self.bind_shared(pes, binding)?,
            Command::Dependency => {}
        }
        Ok(())
    }

    fn set_fixed_point(&mut self, fixed_point: FixedPoint) -> Result<(), Stop> {
        if !self.entry.is_some_and(|entry| entry.fixed_point) {
            let name = self.entry.map_or("a scalar block", |entry| entry.name);
            return Err(misplaced(format_args!("B.FPATR is for matrix operations, not {name}")));
        }
        if self.fixed_point.is_some() {
            return Err(misplaced("the block already has a B.FPATR"));
        }
        if self.registers.is_some() || !self.bindings.is_empty() || !self.shared.is_empty() {
            return Err(misplaced("B.FPATR must come before B.IOR, B.IOT and B.IOS"));
        }
        fixed_point.check().map_err(|rule| illegal(format_args!("B.FPATR: {rule}")))?;
        self.fixed_point = Some(fixed_point);
        Ok(())
    }

    fn bind(&mut self, profile: &Profile, pes: u8, binding: Binding) -> Result<(), Stop> {
        if self.bindings.last().is_some_and(|earlier| earlier.last) {
            return Err(misplaced("this B.IOT follows the one marked last"));
        }
        // Against a B.IOS, the ASL checks the mask only when the block commits.
        if !self.bindings.is_empty() {
            check_pes("this B.IOT", pes, self.pes)?;
        }
        if let Some(entry) = self.entry
            && matches!(entry.family, Family::Memory(Transfer::ToShared { .. }))
            && binding.destination.is_some()
        {
            return Err(illegal(format_args!("{} has no local destination", entry.name)));
        }
        let limit = profile.max_bindings;
        if self.bindings.len() == limit {
            return Err(misplaced(format_args!("the block already has {limit} B.IOT")));
        }
        self.pes = Some(pes);
        self.bindings.push(binding);
        Ok(())
    }

    fn bind_shared(&mut self, pes: u8, binding: SharedBinding) -> Result<(), Stop> {
        check_pes("this B.IOS", pes, self.pes)?;
        check_pes("this B.IOS", pes, self.shared_pes)?;
        if self.shared.iter().any(|earlier| earlier.id == binding.id) {
            return Err(misplaced(format_args!("the block already binds s{}", binding.id)));
        }
        if self.shared.len() == MAX_SHARED {
            return Err(misplaced(format_args!("the block already has {MAX_SHARED} B.IOS")));
        }
        self.pes = Some(pes);
        self.shared_pes = Some(pes);
        self.shared.push(binding);
        Ok(())
    }

    /// Faults unless the B.IOT have the mask of the B.IOS before them.
    pub(super) fn check_masks(&self) -> Result<(), Stop> {
        self.pes.map_or(Ok(()), |pes| check_pes("its B.IOT", pes, self.shared_pes))
    }
}

fn check_pes(command: &str, pes: u8, earlier: Option<u8>) -> Result<(), Stop> {
    match earlier {
        Some(earlier) if earlier != 0 && earlier != pes => Err(illegal(format_args!(
            "{command} has mask={}, and the operands before it have mask={}",
            super::mask_text(pes),
            super::mask_text(earlier)
        ))),
        _ => Ok(()),
    }
}
