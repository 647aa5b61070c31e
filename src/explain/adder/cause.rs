//! The causes of a mismatch that lie in how a DUT sums: another adder, a term left out, or a
//! lost carry.

use super::{Design, Effort, Seen, fit};
use crate::base::text::plural;
use crate::check::{self, Effect, State};
use crate::data::record::Effects;
use crate::explain::{Candidate, Case, Fit, is_status};
use crate::num::{DType, Env, Exact, Line, Ratio, Rounding, Sums, Term, Value, round_pack, unpack};
use crate::settings::scope::Operations;
use crate::settings::{Scope, Settings};

/// With fewer sums than this, some adder would fit by chance.
pub(super) const LEAST_SUMS: usize = 8;
/// No adder is sought for a sum that has fewer right bits than this.
const LEAST_RIGHT_BITS: i32 = 3;
/// A lost carry must leave this many bits below it right, in at least this many sums.
const CARRY_MARGIN_BITS: i32 = 8;
const LEAST_LOST_CARRIES: usize = 3;
/// How many sums are tested for a lost carry, or for too few right bits.
const SAMPLED_SUMS: usize = 64;

/// The number of each of the model's sums for which the DUT gave a result, and that result.
pub fn results_of_sums(expected: &Effects, actual: &Effects) -> Vec<(usize, u64)> {
    let Some(sums) = &expected.sums else { return Vec::new() };
    let image = check::image(expected, actual, Effect::Tile, 0);
    let results = image.cells.iter().enumerate().filter_map(|(place, cell)| {
        let (row, col) = image.position(place);
        let is_known =
            matches!(cell.state, State::Equal | State::Wrong) && cell.expected?.unknown == 0;
        Some((sums.index(row, col).filter(|_| is_known)?, cell.actual?.value))
    });
    results.collect()
}

pub(in crate::explain) fn candidates(case: &Case) -> Vec<Candidate> {
    let Some(sums) = &case.expected.sums else { return Vec::new() };
    let results = results_of_sums(&case.expected, &case.actual);
    let seen = |sums| results.iter().map(move |&(index, actual)| Seen { sums, index, actual });
    let own = Design::of(&sums.summation);
    if seen(sums).all(|seen| seen.fits(own)) {
        return Vec::new();
    }
    let shortened = &without_last_term(sums);
    if sums.addends(0).count() > 1 && seen(shortened).all(|seen| seen.fits(own)) {
        let evidence = format!(
            "equal to the sum without its last term on all {}",
            plural(results.len() as u64, "element")
        );
        return vec![Candidate::new(Fit::Data, "dropped_last_term", evidence)];
    }
    let wrong: Vec<_> = seen(sums).filter(|seen| !seen.fits(own)).collect();
    if wrong.len() >= LEAST_LOST_CARRIES && wrong.iter().take(SAMPLED_SUMS).all(lacks_a_carry) {
        let evidence =
            "the wrong sums are off by whole multiples of a power of two above their largest term";
        return vec![Candidate::new(Fit::Shape, "lost_carry", evidence)];
    }
    other_adder(case, sums, &seen(sums).collect::<Vec<_>>()).into_iter().collect()
}

/// Whether a result is off by bits that only a carry can set, and is otherwise about right.
fn lacks_a_carry(&Seen { sums, index, actual }: &Seen) -> bool {
    let test = || {
        let (addends, exact) = (sums.addends(index), sums.exact(index)?);
        let Value::Finite(actual) = unpack(sums.result_type(), actual) else { return None };
        let terms = (0..addends.count()).map(|index| addends.term(index).value);
        let carry = terms.filter(|term| !term.value.is_zero()).map(|term| term.exponent).max()? + 1;
        let error = exact.value().plus(-actual, Rounding::Rne).scaled(-carry);
        let whole = DType::S64.integer(round_pack(error, DType::S64, &Env::DEFAULT).value);
        let rest = error.plus(Exact::integer(-whole), Rounding::Rne);
        Some(whole != 0 && (rest.is_zero() || rest.top() < -CARRY_MARGIN_BITS))
    };
    sums.finish.is_none() && test() == Some(true) && !is_whole_by_nature(sums, index)
}

/// Whether the exact sum has so few bits that any error would look like a lost carry.
fn is_whole_by_nature(sums: &Sums, index: usize) -> bool {
    sums.exact(index).is_none_or(|exact| {
        let significand = exact.value().significand;
        significand == 0
            || significand.ilog2() - significand.trailing_zeros() < CARRY_MARGIN_BITS as u32
    })
}

fn without_last_term(sums: &Sums) -> Sums {
    let zero = Term { value: Value::Finite(Exact::zero(false)), exponent: 0 };
    let shortened = |line: &Line| {
        let terms = line.terms();
        terms[..terms.len() - 1].iter().copied().chain([zero]).collect()
    };
    Sums { lines: sums.lines.iter().map(shortened).collect(), ..sums.clone() }
}

fn other_adder(case: &Case, sums: &Sums, seen: &[Seen]) -> Option<Candidate> {
    let precision = sums.summation.dtype.float()?.fraction_bits as i32 + 1;
    let gross = Ratio::of(Exact::ONE.scaled(precision - LEAST_RIGHT_BITS));
    let is_gross = |seen: &Seen| sums.error(seen.index, seen.actual).is_some_and(|it| it > gross);
    if seen.len() < LEAST_SUMS || seen.iter().take(SAMPLED_SUMS).any(is_gross) {
        return None;
    }
    let fitted = Some(fit(seen, Effort::Quick)).filter(|fitted| fitted.misses == 0)?;

    let words = assignments(fitted.best, &case.settings, case.expected.operation?.types?.0, sums);
    let mut settings = case.settings.clone();
    words.iter().try_for_each(|word| settings.assign(word)).ok()?;
    let left = case.compare(&case.rerun(&settings, |_| Ok(())).ok()?).0;
    let (fit, but) = match left.is_empty() {
        true => (Fit::Whole, ""),
        false if left.iter().all(is_status) => (Fit::Data, "; the flags do not fit"),
        false => return None,
    };
    let evidence = format!(
        "an adder with these settings gives all {} elements{but}; `tilecosim fit` writes them to a file",
        seen.len()
    );
    Some(Candidate::new(fit, words.join(" "), evidence))
}

/// The `NAME=VALUE` words that give `design` to `sums`, whose operands are of type `source`.
pub(super) fn assignments(
    design: Design,
    settings: &Settings,
    source: DType,
    sums: &Sums,
) -> Vec<String> {
    // A plain setting would lose to one that is already limited to this operation.
    let scope = match settings.limited.is_empty() {
        true => Scope::default(),
        false => Scope {
            operations: Operations::Function(sums.function()),
            source: Some(source),
            result: Some(sums.summation.dtype),
        },
    };
    let changes = design.changes_from(Design::of(&sums.summation));
    changes
        .map(|it| format!("{}={}", scope.limit(it.name(settings.isa)), design.value(it)))
        .collect()
}
