//! The address space of `.local` accesses, which holds the block's tiles and its stack.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::races::{Cells, Races, Space, overwrite};
use super::{Launch, MAX_SOURCES};
use crate::data::record::Spot;
use crate::data::tile::{Shape, Tile};
use crate::data::{ByteRun, all_zero};
use crate::isa::body;
use crate::num::DType;
use crate::settings::Permission;
use crate::target::block_isa::{FaultKind, Stop};

/// The tiles lie 16 MiB apart. No source fixes their bases.
const SPACING_BITS: u32 = 24;
/// The stack is `to1`, wherever the header lists it.
const STACK: usize = MAX_SOURCES + 1;

#[derive(Default)]
struct Area<'a> {
    bytes: Cow<'a, [u8]>,
    /// Empty for a source without don't-cares, until something is stored there.
    unknown: Cow<'a, [u8]>,
    /// The stores so far with their stamps, for as long as each has come after the one before. Those
    /// cannot contest a byte, so `stamps` stays empty until then.
    ascending: Vec<(Range<usize>, u32)>,
    stamps: Vec<u32>,
    /// The type that the stores had.
    dtype: Option<DType>,
}

impl Area<'_> {
    fn undefined(size: usize) -> Self {
        Self { bytes: vec![0; size].into(), unknown: vec![0xff; size].into(), ..Self::default() }
    }

    #[cold]
    fn stamp_earlier_stores(&mut self) {
        self.stamps = vec![0; self.bytes.len()];
        self.ascending.drain(..).for_each(|(range, stamp)| self.stamps[range].fill(stamp));
    }
}

pub struct Tiles<'a> {
    /// By the number of the base register: `ta` to `th`, then `to` to `to3`.
    areas: [Area<'a>; 12],
    /// The area of each result.
    results: Vec<usize>,
    has_stack: bool,
    stack_is_dirty: bool,
    protects_sources: bool,
}

impl<'a> Tiles<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let mut areas: [Area; 12] = Default::default();
        for (area, tile) in areas.iter_mut().zip(&launch.sources) {
            area.bytes = Cow::Borrowed(&tile.bytes);
            area.unknown = Cow::Borrowed(&tile.unknown);
        }
        let has_stack = launch.stack.is_some();
        let free = (MAX_SOURCES..areas.len()).filter(|&index| !has_stack || index != STACK);
        let results: Vec<_> = free.take(launch.results.len()).collect();
        for (&index, &size) in results.iter().zip(&launch.results) {
            areas[index] = Area::undefined(size);
        }
        if let Some(size) = launch.stack {
            areas[STACK] = Area::undefined(size);
        }
        let protects_sources = launch.settings.vector.vector_source_stores == Permission::Fault;
        Self { areas, results, has_stack, stack_is_dirty: false, protects_sources }
    }

    /// The value of base register `index`.
    pub fn base(index: usize) -> u64 {
        (index as u64 + 1) << SPACING_BITS
    }

    #[inline]
    pub fn is_stack(&self, at: u64) -> bool {
        self.has_stack && at >> SPACING_BITS == STACK as u64 + 1
    }

    /// The area that holds `length` bytes from `at`, and their place in it.
    #[inline]
    pub fn find(&self, at: u64, length: usize) -> Option<(usize, Range<usize>)> {
        let index = (at >> SPACING_BITS).wrapping_sub(1) as usize;
        let offset = at as usize % (1 << SPACING_BITS);
        (offset + length <= self.areas.get(index)?.bytes.len())
            .then_some((index, offset..offset + length))
    }

    /// What a stored byte is to the world outside the block, unless it ends with the block.
    pub fn spot(&self, is_local: bool, at: u64) -> Option<Spot> {
        if !is_local {
            return Some(Spot::Memory(at));
        }
        let (index, range) = self.find(at, 1)?;
        Some(Spot::Tile(self.results.iter().position(|&area| area == index)?, range.start as u64))
    }

    /// An address as an offset from the nearest base, such as `to+0x40`.
    pub fn name(at: u64) -> String {
        let index = (at.wrapping_add(1 << (SPACING_BITS - 1)) >> SPACING_BITS).wrapping_sub(1);
        if index >= 12 {
            return format!("{at:#x}");
        }
        let offset = at.wrapping_sub(Self::base(index as usize)) as i64;
        let sign = if offset < 0 { '-' } else { '+' };
        format!("{}{sign}{:#x}", body::Source::Tile(index as u8), offset.unsigned_abs())
    }

    #[cold]
    fn outside(&self, at: u64, length: usize) -> Stop {
        let area = self.areas.get((at >> SPACING_BITS).wrapping_sub(1) as usize);
        let size = match area.map(|area| area.bytes.len()) {
            Some(size @ 1..) => format!(": that one has {size} bytes"),
            _ => String::new(),
        };
        FaultKind::TileLegality.because(format_args!(
            "{length} bytes at {} are outside the block's tiles{size} (setting vector_outside_tiles)",
            Self::name(at)
        ))
    }

    /// Each group finds its stack undefined.
    pub fn start_group(&mut self) {
        if std::mem::take(&mut self.stack_is_dirty) {
            self.areas[STACK].unknown.to_mut().fill(0xff);
        }
    }

    /// The bytes from `at`, if they lie in a tile and have no unknown bits.
    #[inline]
    pub fn known(&self, at: u64, length: usize) -> Option<&[u8]> {
        let (index, range) = self.find(at, length)?;
        let area = &self.areas[index];
        area.unknown.get(range.clone()).is_none_or(all_zero).then(|| &area.bytes[range])
    }

    /// Fills `bytes`, and `unknown` if it says that they have unknown bits.
    #[inline]
    pub fn read(&self, at: u64, bytes: &mut [u8], unknown: &mut [u8]) -> Result<bool, Stop> {
        let (index, range) =
            self.find(at, bytes.len()).ok_or_else(|| self.outside(at, bytes.len()))?;
        let area = &self.areas[index];
        bytes.copy_from_slice(&area.bytes[range.clone()]);
        let mask = area.unknown.get(range).filter(|mask| !all_zero(mask));
        Ok(mask.map(|mask| unknown.copy_from_slice(mask)).is_some())
    }

    #[inline]
    pub fn write(&mut self, run: ByteRun, dtype: DType, races: &mut Races) -> Result<(), Stop> {
        let length = run.bytes.len();
        let (index, range) =
            self.find(run.at, length).ok_or_else(|| self.outside(run.at, length))?;
        if index < MAX_SOURCES && self.protects_sources {
            return Err(FaultKind::TileLegality.because(format_args!(
                "{} is in a source (setting vector_source_stores)",
                Self::name(run.at)
            )));
        }
        let is_stack = self.has_stack && index == STACK;
        self.stack_is_dirty |= is_stack;
        let area = &mut self.areas[index];
        if area.unknown.is_empty() {
            area.unknown = vec![0; area.bytes.len()].into();
        }
        if area.dtype != Some(dtype) {
            area.dtype = Some(area.dtype.map_or(dtype, |earlier| common_type(earlier, dtype)));
        }
        if area.stamps.is_empty() && area.ascending.last().is_some_and(|it| it.0.end > range.start)
        {
            area.stamp_earlier_stores();
        }
        let bytes = &mut area.bytes.to_mut()[range.clone()];
        let unknown = &mut area.unknown.to_mut()[range.clone()];
        if area.stamps.is_empty() {
            overwrite(bytes, unknown, run);
            area.ascending.push((range, races.stamp()));
            return Ok(());
        }
        let cells = Cells { bytes, unknown, stamps: &mut area.stamps[range] };
        races.write(
            if index < MAX_SOURCES || is_stack { Space::Scratch } else { Space::Result },
            cells,
            run,
        );
        Ok(())
    }

    /// The results. The architecture gives them no shape, so each is one row, of the type that its
    /// stores had.
    pub fn finish(mut self, races: &Races) -> Vec<Arc<Tile>> {
        races.settle(Space::Result, |at, winner| {
            let (index, range) = self.find(at, 1).expect("a store found it");
            let (area, offset) = (&mut self.areas[index], range.start);
            (area.bytes.to_mut()[offset], area.unknown.to_mut()[offset]) =
                winner((area.bytes[offset], area.unknown[offset]));
        });
        let result = |&index: &usize| {
            let Area { bytes, unknown, dtype, .. } = std::mem::take(&mut self.areas[index]);
            let dtype = dtype.unwrap_or(DType::U8);
            let shape = Shape::shapeless(dtype, (bytes.len() * 8 / dtype.bits() as usize) as u32);
            let unknown = if all_zero(&unknown) { Vec::new() } else { unknown.into_owned() };
            Arc::new(Tile { shape, bytes: bytes.into_owned(), unknown })
        };
        self.results.iter().map(result).collect()
    }
}

/// The type of a tile that was stored to as two different ones: the narrower, as plain bits.
#[cold]
fn common_type(earlier: DType, later: DType) -> DType {
    DType::unsigned(earlier.bits().min(later.bits()).max(8)).expect("it is a whole width")
}
