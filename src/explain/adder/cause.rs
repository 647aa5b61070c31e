//! The causes of a mismatch that lie in how a DUT sums: another adder, or a term left out.

use super::{Design, Effort, Seen, fit};
use crate::base::text::plural;
use crate::check::{self, Effect, State};
use crate::data::record::Effects;
use crate::explain::{Candidate, Case, Fit, is_status};
use crate::num::{Exact, Line, Ratio, Sums, Term, Value};
use crate::settings::Scope;
use crate::settings::scope::Operations;

/// With fewer sums than this, some adder would fit by chance.
const LEAST_SUMS: usize = 8;
/// No adder is sought for a sum that has fewer right bits than this.
const LEAST_RIGHT_BITS: i32 = 3;
/// How many sums are tested for that.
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
    other_adder(case, sums, &seen(sums).collect::<Vec<_>>()).into_iter().collect()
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

    // A plain setting would lose to one that is already limited to this operation.
    let scope = match case.settings.limited.is_empty() {
        true => Scope::default(),
        false => Scope {
            operations: Operations::Function(sums.function()),
            source: case.expected.operation?.types.map(|types| types.0),
            result: Some(sums.summation.dtype),
        },
    };
    let (isa, mut settings) = (case.settings.isa, case.settings.clone());
    let changes = fitted.best.changes_from(Design::of(&sums.summation));
    let words: Vec<_> = changes
        .map(|it| format!("{}={}", scope.limit(it.name(isa)), fitted.best.value(it)))
        .collect();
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
