//! Runs the designs against the sums, and keeps those that give them all.

use std::collections::BTreeSet;

use super::{Design, Dimension};
use crate::base::random::Random;
use crate::num::{MAX_TERMS, Sums, Tree, Value, unpack};

/// When no design fits, each common one is scored on this many sums, the best of those on more,
/// and the very best are then improved one setting at a time.
const FIRST_HEAT: usize = 8;
const SECOND_HEAT: usize = 128;
const SEMI_FINALISTS: usize = 256;
const FINALISTS: usize = 4;
/// What a sum costs beside its terms, and how many times slower it is off the fast path.
const OVERHEAD: u64 = 8;
const SLOW_PATH: u64 = 16;

/// One element of a result, as the DUT gave it.
#[derive(Clone, Copy, Debug)]
pub struct Seen<'a> {
    pub sums: &'a Sums,
    pub index: usize,
    pub actual: u64,
}

impl Seen<'_> {
    /// Whether `design` gives it.
    pub fn fits(&self, design: Design) -> bool {
        self.fits_at_cost(design).0
    }

    #[inline]
    fn fits_at_cost(&self, design: Design) -> (bool, u64) {
        let (summation, addends) =
            (design.apply(&self.sums.summation), self.sums.addends(self.index));
        let cost = addends.count() as u64 + OVERHEAD;
        let (sum, cost) = match summation.on_machine_integers(&addends) {
            Some(sum) => (sum, cost),
            None => (summation.plainly(&addends), cost * SLOW_PATH),
        };
        (self.sums.finished(self.index, sum.value) == self.actual, cost)
    }

    fn is_slow(&self, design: Design) -> bool {
        self.fits_at_cost(design).1 > self.terms() as u64 + OVERHEAD
    }

    fn terms(&self) -> usize {
        self.sums.addends(self.index).count()
    }

    /// The fraction bits that the result uses, if it is the sum itself.
    fn fraction_bits_used(&self) -> Option<u32> {
        match unpack(self.sums.summation.dtype, self.actual) {
            Value::Finite(exact) if self.sums.finish.is_none() && !exact.is_zero() => {
                Some(exact.significand.ilog2() - exact.significand.trailing_zeros())
            }
            _ => None,
        }
    }
}

/// How hard to search. The limit is a number of terms added and not a time, so that the same sums
/// always get the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Only common designs, and only a perfect fit: for the cause of a mismatch.
    Quick,
    /// Every design.
    Thorough,
    /// Every design, and then the nearest if none fits.
    Nearest,
}

/// What the sums say of the adder.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub best: Design,
    /// How many sums `best` does not give.
    pub misses: usize,
    /// Designs that give every sum. Each value that is part of any fit is in one of these.
    pub rivals: Vec<Design>,
    /// Whether the search reached its limit before it had tried every design.
    pub is_cut_short: bool,
}

impl Fitted {
    /// The values of one setting that are part of a fit.
    pub fn values(&self, dimension: Dimension) -> Vec<String> {
        let designs = self.rivals.iter().chain([&self.best]);
        let coordinates: BTreeSet<_> = designs.map(|design| design[dimension]).collect();
        coordinates.into_iter().map(|at| self.best.with(dimension, at).value(dimension)).collect()
    }
}

/// The design that gives the most of `seen`, which must not be empty. Where several do, it is the
/// nearest to the one in force.
pub fn fit(seen: &[Seen], effort: Effort) -> Fitted {
    let mut sieve = Sieve::new(seen, effort);
    sieve.try_design(sieve.start);
    sieve.try_all(sieve.start, false);
    let mut nearest = sieve.start;
    if effort != Effort::Quick {
        sieve.try_all(sieve.start, true);
    }
    if effort == Effort::Nearest && sieve.rivals.is_empty() {
        nearest = sieve.nearest();
        sieve.try_design(nearest);
    }
    sieve.try_neighbours();
    let best = sieve.best.unwrap_or(nearest);
    let misses = seen.iter().filter(|seen| !seen.fits(best)).count();
    Fitted { best, misses, is_cut_short: sieve.is_cut_short, rivals: sieve.rivals }
}

struct Sieve<'a> {
    /// Those that have ruled out designs move toward the front.
    seen: Vec<Seen<'a>>,
    /// How many at the front are quick to compute. No other moves among them.
    quick: usize,
    start: Design,
    fraction_bits: u32,
    best: Option<Design>,
    rivals: Vec<Design>,
    /// For each dimension, which coordinates some rival has.
    in_a_fit: [Vec<bool>; Dimension::ALL.len()],
    budget: u64,
    is_cut_short: bool,
}

impl<'a> Sieve<'a> {
    fn new(seen: &[Seen<'a>], effort: Effort) -> Self {
        let start = Design::of(&seen[0].sums.summation);
        // A sum that the design in force gets wrong is likely to tell others apart too.
        let is_slow = |seen: &Seen| seen.is_slow(start);
        let mut seen = seen.to_vec();
        seen.sort_by_cached_key(|seen| (is_slow(seen), seen.fits(start), seen.terms()));
        let floats = seen.iter().filter_map(|seen| seen.sums.summation.dtype.float());
        Self {
            quick: seen.partition_point(|seen| !is_slow(seen)),
            fraction_bits: floats.map(|float| float.fraction_bits).max().unwrap_or(0),
            seen,
            start,
            best: None,
            rivals: Vec::new(),
            in_a_fit: Default::default(),
            budget: if effort == Effort::Quick { 1 << 26 } else { 1 << 31 },
            is_cut_short: false,
        }
    }

    fn is_in_a_fit(&self, dimension: Dimension, coordinate: u16) -> bool {
        self.in_a_fit[dimension as usize].get(usize::from(coordinate)) == Some(&true)
    }

    /// Keeps `design` if it fits. One that could tell nothing new is not run, so that data which
    /// almost every design fits takes no longer than any other.
    fn try_design(&mut self, design: Design) {
        let is_better = |best: Design| design.surprise(self.start) < best.surprise(self.start);
        let is_better = self.best.is_none_or(is_better);
        if !is_better && Dimension::ALL.iter().all(|&it| self.is_in_a_fit(it, design[it])) {
            return;
        }
        for place in 0..self.seen.len() {
            if self.budget == 0 {
                self.is_cut_short = true;
                return;
            }
            let (fits, cost) = self.seen[place].fits_at_cost(design);
            self.budget = self.budget.saturating_sub(cost);
            if !fits {
                let front = if place < self.quick { 0 } else { self.quick };
                self.seen.swap(place, front.midpoint(place));
                return;
            }
        }
        for (known, coordinate) in self.in_a_fit.iter_mut().zip(Dimension::ALL.map(|it| design[it]))
        {
            known.resize(known.len().max(usize::from(coordinate) + 1), false);
            known[usize::from(coordinate)] = true;
        }
        self.rivals.push(design);
        if is_better {
            self.best = Some(design);
        }
    }

    /// Tries either the common designs or the others, in the order of `base`.
    fn try_all(&mut self, base: Design, rare: bool) {
        for outline in self.outlines(base) {
            let is_rare =
                [Dimension::Terms, Dimension::Round].iter().any(|it| it.is_rare(outline[*it]));
            if self.budget > 0 && (rare || !is_rare) {
                let wanted = |design: &Design| {
                    rare == (is_rare || Dimension::Cut.is_rare(design[Dimension::Cut]))
                };
                aligners(outline, self.fraction_bits)
                    .filter(wanted)
                    .for_each(|it| self.try_design(it));
            }
        }
    }

    /// Tries every other value of each setting beside each fit. That finds the designs which
    /// [`outlines`](Self::outlines) and [`aligners`] leave out for being like those that they give.
    fn try_neighbours(&mut self) {
        self.budget = self.budget.max(1 << 25);
        let mut done = 0;
        while let Some(&rival) = self.rivals.get(done) {
            for dimension in Dimension::ALL {
                for coordinate in dimension.coordinates(self.fraction_bits) {
                    self.try_design(rival.with(dimension, coordinate));
                }
            }
            done += 1;
        }
    }

    /// The designs that these sums could tell apart, in all but the aligner.
    fn outlines(&self, base: Design) -> Vec<Design> {
        let longest = self.seen.iter().map(Seen::terms).max().unwrap_or(1);
        let widest = longest.next_power_of_two().min(MAX_TERMS as usize) as u16;
        let shape = |tree: Tree, terms| {
            base.with(Dimension::Tree, tree as u16).with(Dimension::Terms, terms)
        };
        let mut designs: Vec<_> = (1..=widest).map(|terms| shape(Tree::Flat, terms)).collect();
        // A tree that is wider than the sums still differs, by rounding each product alone.
        for terms in
            (1..=MAX_TERMS.ilog2()).map(|level| 1 << level).filter(|&terms| terms <= 2 * widest)
        {
            let trees = [Tree::Pairs, Tree::Halves, Tree::Chain];
            designs.extend(
                trees[..if terms == 2 { 1 } else { 3 }].iter().map(|&tree| shape(tree, terms)),
            );
        }
        // Among many results, some use every bit that the adder keeps.
        let used = self.seen.iter().filter_map(Seen::fraction_bits_used).max();
        let narrow = used.filter(|used| (1..self.fraction_bits).contains(used));
        let has_products = self.seen.iter().any(|seen| !seen.sums.columns.is_empty());
        for (dimension, coordinates) in [
            (Dimension::Precision, [0].into_iter().chain(narrow.map(|used| used as u16)).collect()),
            (Dimension::Round, Dimension::Round.coordinates(0).collect()),
            (
                Dimension::MultiplyAdd,
                if has_products { vec![0, 1] } else { vec![base[Dimension::MultiplyAdd]] },
            ),
        ] {
            let vary =
                |design: Design| coordinates.iter().map(move |&at| design.with(dimension, at));
            designs = designs.into_iter().flat_map(vary).collect();
        }
        designs
    }

    /// How many of `seen` a design misses, or `limit` if that is fewer.
    fn misses(&mut self, design: Design, seen: &[Seen], limit: usize) -> usize {
        let mut misses = 0;
        for seen in seen {
            if self.budget == 0 || misses >= limit {
                return limit;
            }
            let (fits, cost) = seen.fits_at_cost(design);
            self.budget = self.budget.saturating_sub(cost);
            misses += usize::from(!fits);
        }
        misses
    }

    /// A design that misses few sums, in any order of summation. A better one may exist.
    fn nearest(&mut self) -> Design {
        self.budget = self.budget.max(1 << 29);
        // The sieve has put the oddest sums first, and a device with a bug has its faults there.
        let mut all = self.seen.clone();
        all.sort_by_cached_key(|seen| {
            (seen.fits(self.start), seen.is_slow(self.start), Random(seen.actual).bits())
        });
        let heat = |size: usize| &all[..size.min(all.len())];

        let mut field = vec![(0, self.start)];
        let mut limit = FIRST_HEAT;
        for order in Dimension::Order.coordinates(0) {
            for outline in self.outlines(self.start.with(Dimension::Order, order)) {
                let is_rare = |design: &Design| {
                    [Dimension::Terms, Dimension::Round, Dimension::Cut]
                        .iter()
                        .any(|it| it.is_rare(design[*it]))
                };
                for design in
                    aligners(outline, self.fraction_bits).filter(|design| !is_rare(design))
                {
                    let misses = self.misses(design, heat(FIRST_HEAT), limit);
                    if misses < limit {
                        field.push((misses, design));
                    }
                    if field.len() == 4 * SEMI_FINALISTS {
                        self.shortlist(&mut field, SEMI_FINALISTS);
                        limit = field[SEMI_FINALISTS - 1].0 + 1;
                    }
                }
            }
        }
        self.budget = self.budget.max(1 << 28);
        self.shortlist(&mut field, SEMI_FINALISTS);
        for (misses, design) in &mut field {
            *misses = self.misses(*design, heat(SECOND_HEAT), SECOND_HEAT);
        }
        self.shortlist(&mut field, FINALISTS);
        field.push((0, self.start));
        for entry in &mut field {
            *entry = self.improved(entry.1, &all);
        }
        self.shortlist(&mut field, 1);
        field[0].1
    }

    fn shortlist(&self, field: &mut Vec<(usize, Design)>, size: usize) {
        field.sort_by_key(|&(misses, design)| (misses, design.surprise(self.start)));
        field.truncate(size);
    }

    /// Changes one setting at a time for as long as that helps.
    fn improved(&mut self, mut design: Design, all: &[Seen]) -> (usize, Design) {
        let mut fewest = all.iter().filter(|seen| !seen.fits(design)).count();
        loop {
            let before = fewest;
            for dimension in Dimension::ALL {
                for coordinate in dimension.coordinates(self.fraction_bits) {
                    let other = design.with(dimension, coordinate);
                    let misses = self.misses(other, all, fewest);
                    if misses < fewest {
                        fewest = misses;
                        design = other;
                    }
                }
            }
            if fewest == before {
                return (fewest, design);
            }
        }
    }
}

/// `outline` with each aligner. One that keeps all bits has no other settings that matter.
fn aligners(outline: Design, fraction_bits: u32) -> impl Iterator<Item = Design> {
    let vary = move |dimension: Dimension| {
        move |design: Design| {
            dimension.coordinates(fraction_bits).map(move |at| design.with(dimension, at))
        }
    };
    let cutting = vary(Dimension::Bits)(outline).skip(1);
    let cutting = cutting.flat_map(vary(Dimension::Cut)).flat_map(vary(Dimension::Exponent));
    [outline.with(Dimension::Bits, 0)].into_iter().chain(cutting.flat_map(vary(Dimension::Addend)))
}
