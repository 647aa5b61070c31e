//! The one judge of a run: what is excused, what has failed, when to stop, and whether a pass would
//! rest on anything. The hooks, `check` and `diff` each have one, and take their verdict from it.

use super::{
    BoundUse, Cause, Comparison, Counts, Difference, Effect, Kind, Mismatch, Observed, Rules, Site,
    Tally, Waivers, compare,
};
use crate::Isa;
use crate::data::record::{Effects, Operation};
use crate::target::ending;

/// The most distinct warnings about single instructions that a result lists.
const MAX_WARNINGS: usize = 16;
/// The most refused calls that are listed.
const MAX_REFUSALS: u64 = 16;

pub struct Judge {
    rules: Rules,
    waivers: Waivers,
    max_errors: u64,
    counts: Counts,
    bound_uses: Vec<BoundUse>,
    /// Some flags or status that no waiver covers were compared where they could have changed.
    has_compared_flags: bool,
    has_received_data: bool,
    /// The first instruction whose data came from volatile memory and was not delivered.
    unadopted_data: Option<Site>,
    warnings: Vec<String>,
    /// The failures that count towards the error limit, and the refused calls, which do not.
    failures: u64,
    refusals: u64,
    /// Its kind and its headline.
    first_failure: Option<(Kind, String)>,
    is_stopped: bool,
}

impl Judge {
    pub fn new(rules: Rules, waivers: Waivers, max_errors: u64) -> Self {
        Self {
            rules,
            waivers,
            max_errors,
            counts: Counts::default(),
            bound_uses: Vec::new(),
            has_compared_flags: false,
            has_received_data: false,
            unadopted_data: None,
            warnings: Vec::new(),
            failures: 0,
            refusals: 0,
            first_failure: None,
            is_stopped: false,
        }
    }

    #[inline]
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Changes the kinds of effect that are required from now on, and returns the earlier ones.
    pub fn observe(&mut self, observed: Observed) -> Observed {
        std::mem::replace(&mut self.rules.observed, observed)
    }

    pub fn waivers(&self) -> &Waivers {
        &self.waivers
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    /// For what is compared outside [`compare`](Self::compare), such as a pc.
    #[inline]
    pub fn counts_mut(&mut self) -> &mut Counts {
        &mut self.counts
    }

    pub fn bound_uses(&self) -> &[BoundUse] {
        &self.bound_uses
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn first_failure(&self) -> Option<&(Kind, String)> {
        self.first_failure.as_ref()
    }

    /// The failures and the refused calls so far.
    pub fn mismatches(&self) -> u64 {
        self.failures + self.refusals
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Whether the run may go on after this instruction has differed.
    #[inline]
    pub fn may_go_on_after(&self, pc: u64, expected: &Effects) -> bool {
        self.max_errors > 1
            || self.rules.bounds.allowance(expected).is_some()
            || self.rules.bounds.gives_leeway(expected)
            || self.waivers.may_cover(pc, expected.operation)
    }

    /// Compares and counts the effects of one instruction. No waiver has been applied yet.
    #[inline]
    pub fn compare(&mut self, pc: u64, expected: &Effects, actual: &Effects) -> Comparison {
        self.weigh(pc, expected, actual);
        let comparison = compare(expected, actual, &self.rules, &mut self.counts);
        comparison.bounds.iter().for_each(|bound| bound.merge_into(&mut self.bound_uses));
        comparison
    }

    /// Notes what the counts do not show about the worth of one comparison.
    #[inline]
    pub fn weigh(&mut self, pc: u64, expected: &Effects, actual: &Effects) {
        self.has_received_data |= !(actual.tiles.is_empty() && actual.stores.is_empty());
        if ending::stores_failure(actual) {
            self.warn(format!("pc {pc:#x}: the program told the test finisher that it failed"));
        }
        if self.has_compared_flags || actual.flags.is_none() && !expected.status_changed {
            return;
        }
        let is_arithmetic = expected.operation.is_some_and(|operation| operation.types.is_some());
        let is_telling = match actual.flags {
            Some(_) => expected.flags.is_some() || is_arithmetic,
            None => actual.status.is_some(),
        };
        self.has_compared_flags =
            is_telling && !self.waivers.covers_all(pc, expected.operation, Effect::Flags);
    }

    /// Removes the differences that waivers cover, and counts them. `causes` explains the
    /// differences that it is given, and is called only if a waiver selects by cause.
    pub fn waive(
        &mut self,
        pc: u64,
        operation: Option<Operation>,
        differences: &mut Vec<Difference>,
        causes: impl FnMut(&[Difference]) -> Vec<Cause>,
    ) {
        self.waivers.apply(pc, operation, differences, &mut self.counts);
        self.waivers.apply_by_cause(pc, operation, differences, &mut self.counts, causes);
    }

    /// The words of the failure, if the model must take a register from the DUT and got none.
    #[inline]
    pub fn undefined_register(isa: Isa, expected: &Effects, actual: &Effects) -> Option<String> {
        let write = expected.regs.iter().find(|write| write.bits.unknown != 0)?;
        actual.regs.is_empty().then(|| {
            format!(
                "read of undefined data: {} gets volatile or don't-care bits, which the model must \
                 take from the DUT, but the bench did not report the register",
                isa.reg_name(write.reg)
            )
        })
    }

    /// Notes an instruction whose data came from volatile memory, and did not all come from the DUT.
    pub fn lack_volatile_data(&mut self, site: Site) {
        self.unadopted_data.get_or_insert(site);
    }

    /// The place and the words of the failure that this is, once the bench is known to report data:
    /// it could report anything that was computed from the missing bytes.
    #[inline]
    pub fn take_undefined_data(&mut self) -> Option<(Site, &'static str)> {
        let message = "read of undefined data: the result comes from volatile memory, so the model \
                       must take it from the DUT, but some of it was X or was not reported";
        Some((self.unadopted_data.take_if(|_| self.has_received_data)?, message))
    }

    /// Notes something legal but suspect.
    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Counts a failure towards the error limit.
    pub fn fail(&mut self, mismatch: &Mismatch) {
        self.failures += 1;
        self.is_stopped |= self.failures >= self.max_errors;
        self.first_failure.get_or_insert_with(|| (mismatch.kind, mismatch.headline()));
    }

    /// Counts one more failure of a run that has failed already.
    pub fn fail_again(&mut self) {
        debug_assert!(self.first_failure.is_some());
        self.failures += 1;
        self.is_stopped |= self.failures >= self.max_errors;
    }

    /// Counts a refused call, after which the run goes on but cannot pass. It says whether the call
    /// is to be listed.
    pub fn refuse(&mut self, mismatch: &Mismatch) -> bool {
        let is_listed = self.refusals < MAX_REFUSALS && !self.is_stopped;
        self.refusals += u64::from(is_listed);
        self.first_failure.get_or_insert_with(|| (mismatch.kind, mismatch.headline()));
        is_listed
    }

    /// Checks nothing more. A failure must have been counted.
    pub fn stop(&mut self) {
        debug_assert!(self.first_failure.is_some());
        self.is_stopped = true;
    }

    /// Whether any result was compared that could have failed the run. Pcs, words, a status that
    /// stays as it was and waived results prove nothing.
    pub fn has_compared_a_result(&self) -> bool {
        let results = [Effect::Reg, Effect::Trap, Effect::Load, Effect::Store, Effect::Tile];
        let counts = results.map(|effect| self.counts[effect]);
        self.has_compared_flags || counts.iter().any(|tally| tally.compared > tally.waived)
    }

    /// Ends a run that passes: warns of each `observed` kind of effect that was expected, and of
    /// which nothing was compared.
    pub fn warn_of_unchecked_kinds(&mut self, observed: Observed) {
        for (effect, tally) in self.counts.iter().filter(|(effect, _)| observed.has(*effect)) {
            let Tally { compared, masked, waived, not_observed, .. } = tally;
            // A bench may leave the status to the flags of each instruction.
            let not_observed = if effect == Effect::Status { 0 } else { not_observed };
            if compared <= waived && masked + waived + not_observed > 0 {
                let unit = if effect >= Effect::Load { "byte" } else { "value" };
                self.warnings.push(format!(
                    "no {effect} {unit} was compared, though `{effect}` is observed: each was a \
                     don't-care, waived or not reported"
                ));
            }
        }
    }
}
