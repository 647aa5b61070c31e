//! Loads, stores and atomics, on the block's tiles or on memory.

use std::array::from_fn;

use super::bind::illegal;
use super::execute::Block;
use super::group::{Group, Lanes};
use super::instruction::{Instruction, Place, lanes_of};
use super::integer::Integer;
use super::packed::{Packed, is_prefix};
use crate::data::{Bits, ByteRun};
use crate::num::DType;
use crate::settings::{Permission, StackIndex};
use crate::target::block_isa::bits::extend;
use crate::target::block_isa::machine::steered;
use crate::target::block_isa::{FaultKind, Stop};

#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The bytes of one lane.
    pub size: usize,
    pub is_signed: bool,
    /// The address is in the space of the block's tiles, not in memory.
    pub is_local: bool,
    /// It adds `lc0` times the size to the address.
    pub steps: bool,
    pub is_bridge: bool,
}

impl Access {
    pub fn bits(&self) -> u32 {
        8 * self.size as u32
    }

    /// The type of stored data: `float` if that has this size, or else an unsigned integer.
    pub fn dtype(&self, float: Option<DType>) -> DType {
        let unsigned = || DType::unsigned(self.bits()).expect("an access has 8 to 64 bits");
        float.filter(|dtype| dtype.bits() == self.bits()).unwrap_or_else(unsigned)
    }
}

impl Block<'_> {
    /// Whether the `lc0` of an access from `start` stands for the lane's number in its group.
    #[inline]
    pub fn counts_lanes(&self, access: &Access, start: u64) -> bool {
        access.is_local
            && self.tiles.is_stack(start)
            && self.launch.settings.vector.vector_stack_index == StackIndex::Lane
    }

    #[inline]
    pub fn check(&self, access: &Access, at: u64, length: usize) -> Result<(), Stop> {
        let settings = self.launch.settings;
        let is_strict = settings.vector.vector_misaligned == Permission::Fault;
        let alignment = if is_strict { access.size as u64 } else { 1 };
        if at & (alignment - 1) != 0 {
            let rule =
                format_args!("{at:#x} is no multiple of {alignment} (setting vector_misaligned)");
            return Err(FaultKind::DataAlignment.at(at, rule));
        }
        if access.is_local {
            return Ok(());
        }
        if !self.launch.reaches_memory && settings.vector.vector_memory == Permission::Fault {
            return Err(illegal("only MPAR and MSEQ may reach memory (setting vector_memory)"));
        }
        settings.core.check_access(at, length as u64, 1)
    }

    /// Fills `bytes`, and `unknown` if it says that they have unknown bits.
    #[inline]
    fn read(
        &mut self,
        access: &Access,
        at: u64,
        bytes: &mut [u8],
        unknown: &mut [u8],
    ) -> Result<bool, Stop> {
        self.check(access, at, bytes.len())?;
        match access.is_local {
            true => self.tiles.read(at, bytes, unknown),
            false => self.memory.read(at, bytes, unknown),
        }
    }

    #[inline]
    pub fn write(&mut self, access: &Access, dtype: DType, run: ByteRun) -> Result<(), Stop> {
        self.check(access, run.at, run.bytes.len())?;
        match access.is_local {
            true => self.tiles.write(run, dtype, &mut self.races),
            false => self.memory.write(run, &mut self.races),
        }
    }

    #[inline]
    fn read_lane(&mut self, access: &Access, at: u64, lane: usize) -> Result<Bits, Stop> {
        let (mut bytes, mut unknown) = ([0; 8], [0; 8]);
        let read = self.read(access, at, &mut bytes[..access.size], &mut unknown[..access.size]);
        let [value, unknown] = [bytes, unknown].map(u64::from_le_bytes);
        match read {
            Ok(_) => Ok(Bits { value, unknown }),
            Err(_) if self.drops(access, at) => Ok(Bits { value: 0, unknown: u64::MAX }),
            Err(stop) => Err(stop.within(format_args!("lane {lane}"))),
        }
    }

    #[inline]
    fn write_lane(
        &mut self,
        access: &Access,
        dtype: DType,
        at: u64,
        lane: usize,
        bits: Bits,
    ) -> Result<(), Stop> {
        let (bytes, unknown) = (bits.value.to_le_bytes(), bits.unknown.to_le_bytes());
        let unknown = &unknown[..if bits.unknown == 0 { 0 } else { access.size }];
        match self.write(access, dtype, ByteRun { at, bytes: &bytes[..access.size], unknown }) {
            Err(stop) if !self.drops(access, at) => Err(stop.within(format_args!("lane {lane}"))),
            _ => Ok(()),
        }
    }

    /// Whether one lane's access is outside the tiles, and that is allowed.
    #[cold]
    fn drops(&self, access: &Access, at: u64) -> bool {
        access.is_local
            && self.launch.settings.vector.vector_outside_tiles == Permission::Allow
            && self.tiles.find(at, access.size).is_none()
    }
}

/// The bytes that the lanes cover, if they are the first few and lie side by side.
#[inline(always)]
fn span<const M: usize>(addresses: &Lanes<M>, lanes: u64, size: usize) -> Option<usize> {
    if M == 1 || lanes < 3 || !is_prefix(lanes) {
        return None;
    }
    let count = lanes.count_ones() as usize;
    let gap = |(first, next): (&u64, &u64)| next.wrapping_sub(*first) ^ size as u64;
    let gaps = addresses[..count].iter().zip(&addresses[1..count]).map(gap);
    (gaps.fold(0, |seen, gap| seen | gap) == 0).then_some(count * size)
}

impl<const N: usize> Group<N> {
    #[inline(always)]
    pub fn addresses<const M: usize>(
        &self,
        access: &Access,
        instruction: &Instruction,
        block: &Block,
    ) -> Lanes<M> {
        let [base, index, _] = &instruction.sources;
        let (base, index) = (self.read::<M>(base), self.read::<M>(index));
        let mut addresses =
            from_fn(|lane| base[lane].wrapping_add(index[lane] << instruction.shift));
        if access.steps {
            let first = self.lanes(instruction).trailing_zeros() as usize % M;
            let counts_lanes = block.counts_lanes(access, addresses[first]);
            let (counters, shift) = (self.counters(0), access.size.ilog2());
            for lane in 0..M {
                let count = if counts_lanes { lane as u64 } else { counters[lane % N] };
                addresses[lane] = addresses[lane].wrapping_add(count << shift);
            }
        }
        addresses
    }

    /// Refuses an access whose address, or whether it happens, is unknown in some lane.
    #[cold]
    fn check_steering<const M: usize>(
        &self,
        instruction: &Instruction,
        sources: usize,
    ) -> Result<(), Stop> {
        if let Some(lane) = lanes_of(self.uncertain_lanes(instruction)).next() {
            return Err(steered(&format!("whether lane {lane} is active"), "p"));
        }
        for index in 0..sources {
            let unknown = self.read_unknown::<M>(&instruction.sources[index]);
            if let Some(lane) = lanes_of(self.lanes(instruction)).find(|&lane| unknown[lane] != 0) {
                let name = instruction.source_name(index).unwrap_or_default();
                return Err(steered(&format!("the address of lane {lane}"), name));
            }
        }
        Ok(())
    }

    pub fn load<const M: usize>(
        &mut self,
        access: &Access,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        if is_doubtful {
            self.check_steering::<M>(instruction, 2)?;
        }
        let (addresses, lanes) =
            (self.addresses::<M>(access, instruction, block), self.lanes(instruction));
        let (mut data, mut mask) = (Packed::<M>::ZEROS, Packed::<M>::ZEROS);
        // If the whole span cannot be read, the lanes try one by one, and the right one is blamed.
        let whole = span(&addresses, lanes, access.size).and_then(|length| {
            block.read(access, addresses[0], data.bytes_mut(length), mask.bytes_mut(length)).ok()
        });
        let (mut values, unknown) = match whole {
            Some(is_unknown) => {
                (data.lanes(access.bits()), is_unknown.then(|| mask.lanes(access.bits())))
            }
            None => {
                let (mut values, mut unknown, mut seen) = ([0; M], [0; M], 0);
                // Compiled code often loads one value in all lanes, and that is read only once.
                let (mut last_address, mut bits) = (None, Bits::default());
                for lane in lanes_of(lanes) {
                    if last_address.replace(addresses[lane]) != Some(addresses[lane]) {
                        bits = block.read_lane(access, addresses[lane], lane)?;
                    }
                    values[lane] = bits.value;
                    unknown[lane] = bits.unknown;
                    seen |= bits.unknown;
                }
                (values, (seen != 0).then_some(unknown))
            }
        };
        let extended =
            |lanes: Lanes<M>| lanes.map(|bits| extend(bits, access.bits(), access.is_signed));
        if access.is_signed && instruction.result_mask.count_ones() > access.bits() {
            values = extended(values);
        }
        self.write(instruction, &values, unknown.map(extended).as_ref());
        self.open_bridges += u32::from(access.is_bridge);
        Ok(())
    }

    /// The type of the data that a store writes.
    pub fn stored_type(&self, access: &Access, instruction: &Instruction) -> DType {
        access.dtype(match instruction.sources[2].place {
            Place::Vector(slot) => self.types[self.row(slot)],
            _ => None,
        })
    }

    pub fn store<const M: usize>(
        &mut self,
        access: &Access,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        if is_doubtful {
            self.check_steering::<M>(instruction, 2)?;
        }
        self.open_bridges -= u32::from(access.is_bridge);
        block.races.start_store(false)?;
        let (addresses, lanes) =
            (self.addresses::<M>(access, instruction, block), self.lanes(instruction));
        let (source, dtype) = (&instruction.sources[2], self.stored_type(access, instruction));
        let values = self.read::<M>(source);
        let unknown = is_doubtful.then(|| self.read_unknown::<M>(source));
        if let Some(length) = span(&addresses, lanes, access.size) {
            let data = Packed::of(&values, access.bits());
            let mask = unknown.as_ref().map(|lanes| Packed::of(lanes, access.bits()));
            let unknown = mask.as_ref().map_or(&[][..], |mask| mask.bytes(length));
            let run = ByteRun { at: addresses[0], bytes: data.bytes(length), unknown };
            if block.write(access, dtype, run).is_ok() {
                return Ok(());
            }
        }
        lanes_of(lanes).try_for_each(|lane| {
            let bits =
                Bits { value: values[lane], unknown: unknown.as_ref().map_or(0, |it| it[lane]) };
            block.write_lane(access, dtype, addresses[lane], lane, bits)
        })
    }

    /// The lanes take their turns in ascending order.
    #[inline(never)]
    pub fn atomic<const M: usize>(
        &mut self,
        access: &Access,
        function: Integer,
        instruction: &Instruction,
        block: &mut Block,
    ) -> Result<(), Stop> {
        self.check_steering::<M>(instruction, 1)?;
        block.races.start_store(true)?;
        let [base, source, _] = &instruction.sources;
        let (addresses, operands) = (self.read::<M>(base), self.read::<M>(source));
        let doubts = self.read_unknown::<M>(source);
        let as_operand = |bits| extend(bits, access.bits(), source.is_signed());
        let (mut values, mut unknown) = ([0; M], [0; M]);
        for lane in lanes_of(self.lanes(instruction)) {
            let old = block.read_lane(access, addresses[lane], lane)?;
            let value =
                function.of_pair(instruction, as_operand(old.value), as_operand(operands[lane]));
            let new = Bits::computed(value, old.unknown | doubts[lane] != 0);
            block.write_lane(access, access.dtype(None), addresses[lane], lane, new)?;
            let returned = old.rewired(|bits| extend(bits, access.bits(), true));
            values[lane] = returned.value;
            unknown[lane] = returned.unknown;
        }
        self.write(instruction, &values, Some(&unknown));
        Ok(())
    }
}
