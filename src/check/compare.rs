//! Compares the effects of one instruction. A passing scalar instruction allocates nothing.

use super::image::{MAX_PLAIN_BYTES, Omitted};
use super::overlay::{Stretches, agrees};
use super::{Adjusted, Allowance, BoundUse, Bounds, Counts, Effect, Image, Observed, State};
use crate::data::record::{Channel, Effects, Reg, RegWrite, Spot, TileWrite, Writer};
use crate::data::{Bits, ByteRun, Spans};

/// What the DUT must report, and how exactly.
#[derive(Clone, Debug)]
pub struct Rules {
    pub observed: Observed,
    pub bounds: Bounds,
}

/// The two sides of a [`Difference`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// A pc, a word, flags, status or a trap's cause.
    Value {
        expected: Option<Bits>,
        actual: Option<Bits>,
    },
    Reg {
        reg: Reg,
        expected: Option<Bits>,
        actual: Option<Bits>,
    },
    TrapArgument {
        expected: Bits,
        actual: Bits,
    },
    /// Loads, stores, or destination tile number `output`.
    Data {
        output: usize,
        image: Image,
    },
}

/// One effect on which the sides disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub effect: Effect,
    pub detail: Detail,
}

impl Difference {
    /// A pc or a word that differs.
    pub fn of_values(effect: Effect, expected: u64, actual: u64) -> Self {
        let (expected, actual) = (Some(expected.into()), Some(actual.into()));
        Self { effect, detail: Detail::Value { expected, actual } }
    }

    /// The expected and the actual value, unless it is data.
    pub fn values(&self) -> Option<(Option<Bits>, Option<Bits>)> {
        match self.detail {
            Detail::Value { expected, actual } | Detail::Reg { expected, actual, .. } => {
                Some((expected, actual))
            }
            Detail::TrapArgument { expected, actual } => Some((Some(expected), Some(actual))),
            Detail::Data { .. } => None,
        }
    }

    /// The bits of a value that are wrong or X. An absent side counts as zero.
    pub fn wrong_bits(&self) -> u64 {
        let (expected, actual) = self.values().unwrap_or_default();
        let (expected, actual) = (expected.unwrap_or_default(), actual.unwrap_or_default());
        (expected.value ^ actual.value | actual.unknown) & !expected.unknown
    }

    /// The body instruction of a vector block that wrote the register, or the data at `at`.
    pub fn writer(&self, expected: &Effects, at: u64) -> Option<Writer> {
        let spot = match (self.effect, &self.detail) {
            (_, &Detail::Reg { reg, .. }) => Spot::Reg(reg),
            (Effect::Tile, &Detail::Data { output, .. }) => Spot::Tile(output, at),
            (Effect::Store, _) => Spot::Memory(at),
            _ => return None,
        };
        expected.body.as_ref()?.writers.get(&spot).copied()
    }

    /// How much differs, in the units of a [`Tally`](super::Tally).
    pub fn size(&self) -> u64 {
        match &self.detail {
            Detail::Data { image, .. } => {
                let bits = image.errors().map(|(index, _)| index.map_or(8, |_| image.bits));
                bits.map(u64::from).sum::<u64>().div_ceil(8) + image.omitted.error_count()
            }
            _ => 1,
        }
    }
}

/// The outcome of [`compare`].
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The most telling first.
    pub differences: Vec<Difference>,
    /// Some lane was accepted under a bound, so the model must adopt the DUT's data.
    pub tolerated: bool,
    /// The bounds on the results, with the largest error against each.
    pub bounds: Vec<BoundUse>,
}

/// Compares everything that `actual` has, and requires what `rules` say is observed.
#[inline]
pub fn compare(
    expected: &Effects,
    actual: &Effects,
    rules: &Rules,
    counts: &mut Counts,
) -> Comparison {
    if rules.bounds.gives_leeway(expected) {
        return compare_with_leeway(expected, actual, rules, counts);
    }
    let trimmed;
    let expected = match rules.observed.partial() {
        partial if partial == const { Observed::of(&[]) } => expected,
        partial => {
            trimmed = reported_part(expected, actual, partial, counts);
            &trimmed
        }
    };
    let allowance = rules.bounds.allowance(expected);
    let found = Comparison::default();
    let mut comparer = Comparer { expected, actual, rules, allowance, counts, found };
    if expected.trap.is_some() || actual.trap.is_some() {
        comparer.trap();
    }
    comparer.regs();
    for output in 0..expected.tiles.len().max(actual.tiles.len()) {
        comparer.tile(output);
    }
    comparer.memory(Effect::Store, &expected.stores, &actual.stores);
    comparer.memory(Effect::Load, &expected.loads, &actual.loads);
    comparer.flags();
    comparer.value(Effect::NextPc, expected.next_pc, actual.next_pc);
    if let Some(allowance) = &comparer.allowance {
        comparer.found.bounds = allowance.uses();
    }
    comparer.found
}

#[cold]
fn compare_with_leeway(
    expected: &Effects,
    actual: &Effects,
    rules: &Rules,
    counts: &mut Counts,
) -> Comparison {
    let Adjusted { effects, in_tiles, in_stores, in_regs } = Adjusted::of(expected, actual);
    counts[Effect::Tile].tolerated += in_tiles;
    counts[Effect::Store].tolerated += in_stores;
    counts[Effect::Reg].tolerated += in_regs;
    let exact = Rules { bounds: Bounds::NONE, ..*rules };
    let tolerated = in_tiles + in_stores + in_regs > 0;
    Comparison { tolerated, ..compare(&effects, actual, &exact, counts) }
}

/// `whole`, less the registers, loads or stores that `reported` does not have, of those `kinds`.
/// What is left out is counted as not observed.
#[cold]
pub fn reported_part(
    whole: &Effects,
    reported: &Effects,
    kinds: Observed,
    counts: &mut Counts,
) -> Effects {
    let mut part = whole.clone();
    if kinds.has(Effect::Reg) {
        part.regs.retain(|write| reported.regs.iter().any(|it| it.reg == write.reg));
        counts[Effect::Reg].not_observed += (whole.regs.len() - part.regs.len()) as u64;
    }
    let data = [
        (Effect::Load, &mut part.loads, &reported.loads),
        (Effect::Store, &mut part.stores, &reported.stores),
    ];
    for (effect, kept, reported) in data.into_iter().filter(|(effect, ..)| kinds.has(*effect)) {
        let is_reported = |byte: &ByteRun| {
            reported.runs().any(|run| byte.at.wrapping_sub(run.at) < run.bytes.len() as u64)
        };
        let all = std::mem::take(kept);
        for byte in all.runs().flat_map(|run| run.chunks(1)).filter(is_reported) {
            kept.push(byte.at, byte.bytes, byte.unknown);
        }
        counts[effect].not_observed += (all.len() - kept.len()) as u64;
    }
    part
}

/// Both sides of the loads, the stores, or destination tile number `output`.
pub fn image(expected: &Effects, actual: &Effects, effect: Effect, output: usize) -> Image {
    let channel = match effect {
        Effect::Tile => Channel::Tile(output as u32),
        Effect::Store => Channel::Store,
        _ => Channel::Load,
    };
    let on_channel = |(on, run)| (on == channel).then_some(run);
    let stretches = Stretches::new(
        expected.data().filter_map(on_channel),
        actual.data().filter_map(on_channel),
    );
    let keeps_expected = match effect {
        Effect::Tile => true,
        Effect::Store => expected.grid.is_some() || expected.stores.len() <= MAX_PLAIN_BYTES,
        _ => expected.loads.len() <= MAX_PLAIN_BYTES,
    };
    let (bytes, omitted) = Omitted::split(&stretches, keeps_expected);
    let image = match (effect, expected.tiles.get(output), &expected.grid) {
        (Effect::Tile, Some(TileWrite::Whole { tile, .. }), _) => {
            Image::of_tile(&bytes, &tile.shape)
        }
        (Effect::Store, _, Some(grid)) => Image::of_grid(&bytes, grid),
        _ => Image::of_bytes(&bytes),
    };
    Image { omitted, ..image }
}

/// Pairs the writes to each register in order, then gives the DUT's that are left over.
pub fn pair_regs<'a>(
    expected: &'a [RegWrite],
    actual: &'a [RegWrite],
) -> impl Iterator<Item = (Reg, Option<&'a RegWrite>, Option<&'a RegWrite>)> {
    let partner = |ours: &[RegWrite], index: usize, theirs: &'a [RegWrite]| {
        let same = |write: &&RegWrite| write.reg == ours[index].reg;
        theirs.iter().filter(same).nth(ours[..index].iter().filter(same).count())
    };
    let wanted = expected.iter().enumerate();
    let wanted =
        wanted.map(move |(i, write)| (write.reg, Some(write), partner(expected, i, actual)));
    let strays =
        actual.iter().enumerate().filter(move |(i, _)| partner(actual, *i, expected).is_none());
    wanted.chain(strays.map(|(_, write)| (write.reg, None, Some(write))))
}

struct Comparer<'a> {
    expected: &'a Effects,
    actual: &'a Effects,
    rules: &'a Rules,
    allowance: Option<Box<Allowance<'a>>>,
    counts: &'a mut Counts,
    found: Comparison,
}

impl Comparer<'_> {
    #[cold]
    fn differ(&mut self, effect: Effect, detail: Detail) {
        self.found.differences.push(Difference { effect, detail });
    }

    /// Counts one value and says whether it is wrong. One that is required may not be left out,
    /// even if it is a don't-care.
    #[inline]
    fn is_wrong(&mut self, effect: Effect, expected: Option<Bits>, actual: Option<Bits>) -> bool {
        let tally = &mut self.counts[effect];
        if actual.is_none() && !self.rules.observed.has(effect) {
            tally.not_observed += u64::from(expected.is_some());
            return false;
        }
        match State::of(expected, actual, 64) {
            State::Untouched => false,
            State::Masked if actual.is_some() => {
                tally.masked += 1;
                false
            }
            state => {
                tally.compared += 1;
                state != State::Equal
            }
        }
    }

    #[inline]
    fn value(&mut self, effect: Effect, expected: Option<Bits>, actual: Option<Bits>) {
        if self.is_wrong(effect, expected, actual) {
            self.differ(effect, Detail::Value { expected, actual });
        }
    }

    fn trap(&mut self) {
        let (expected, actual) = (self.expected.trap.as_ref(), self.actual.trap.as_ref());
        self.value(Effect::Trap, expected.map(|trap| trap.cause), actual.map(|trap| trap.cause));
        if let (Some(expected), Some(actual)) = (expected, actual)
            && !self.actual.omits_trap_argument
            && self.is_wrong(Effect::Trap, Some(expected.argument), Some(actual.argument))
        {
            let (expected, actual) = (expected.argument, actual.argument);
            self.differ(Effect::Trap, Detail::TrapArgument { expected, actual });
        }
    }

    #[inline]
    fn regs(&mut self) {
        let (expected, actual) = (self.expected, self.actual);
        match (&expected.regs[..], &actual.regs[..]) {
            ([], []) => {}
            ([wanted], [given]) if wanted.reg == given.reg => {
                self.reg(wanted.reg, Some(wanted.bits), Some(given.bits));
            }
            (wanted, given) => pair_regs(wanted, given).for_each(|(reg, wanted, given)| {
                self.reg(reg, wanted.map(|write| write.bits), given.map(|write| write.bits));
            }),
        }
    }

    #[inline]
    fn reg(&mut self, reg: Reg, expected: Option<Bits>, actual: Option<Bits>) {
        if !self.is_wrong(Effect::Reg, expected, actual) {
            return;
        }
        if self.allowance.as_mut().is_some_and(|allowance| allowance.accepts(expected, actual)) {
            self.counts[Effect::Reg].tolerated += 1;
            self.found.tolerated = true;
        } else {
            self.differ(Effect::Reg, Detail::Reg { reg, expected, actual });
        }
    }

    /// No flags are zero flags. A bench may report the sticky status always, or only when it
    /// changes, or leave it to the flags of each instruction.
    #[inline]
    fn flags(&mut self) {
        let (expected, actual) = (self.expected, self.actual);
        let raised = expected.flags.filter(|flags| flags.value & !flags.unknown != 0);
        match actual.flags {
            None => self.value(Effect::Flags, raised, None),
            given => self.value(Effect::Flags, expected.flags.or(Some(0.into())), given),
        }
        let left_to_flags = actual.flags.is_some() || self.rules.observed.has(Effect::Flags);
        if actual.status.is_some() || expected.status_changed && !left_to_flags {
            self.value(Effect::Status, expected.status, actual.status);
        } else if expected.status_changed {
            self.counts[Effect::Status].not_observed += 1;
        }
    }

    fn tile(&mut self, output: usize) {
        let (expected, actual) = (self.expected.tiles.get(output), self.actual.tiles.get(output));
        let wanted = expected.into_iter().flat_map(TileWrite::runs);
        let given = actual.into_iter().flat_map(TileWrite::runs);
        let reported = !self.actual.tiles.is_empty();
        self.data(Effect::Tile, output, reported, wanted, given);
    }

    #[inline]
    fn memory(&mut self, effect: Effect, expected: &Spans, actual: &Spans) {
        if expected.is_empty() && actual.is_empty() {
            return;
        }
        self.data(effect, 0, !actual.is_empty(), expected.runs(), actual.runs());
    }

    fn data<'a>(
        &mut self,
        effect: Effect,
        output: usize,
        reported: bool,
        expected: impl Iterator<Item = ByteRun<'a>> + Clone,
        actual: impl Iterator<Item = ByteRun<'a>> + Clone,
    ) {
        let tally = &mut self.counts[effect];
        let length = expected.clone().map(|run| run.bytes.len() as u64).sum::<u64>();
        if !reported && !self.rules.observed.has(effect) {
            tally.not_observed += length;
            return;
        }
        let masked = |run: ByteRun| memchr::memchr_iter(0xff, run.unknown).count() as u64;
        let masked = expected.clone().map(masked).sum::<u64>();
        tally.masked += masked;
        tally.compared += length - masked;
        if agrees(expected.clone(), actual.clone()) {
            return;
        }
        let mut image = image(self.expected, self.actual, effect, output);
        let allowance = self.allowance.as_mut();
        let tolerated = allowance.map_or(0, |it| it.forgive(effect, output, &mut image));
        tally.tolerated += tolerated;
        self.found.tolerated |= tolerated > 0;
        if image.errors().next().is_some() {
            self.differ(effect, Detail::Data { output, image });
        }
    }
}
