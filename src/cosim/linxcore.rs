//! Checks a commit trace against the model, through the calls that a live bench makes.

use crate::check::{Effect, Kind, Mismatch, Observed};
use crate::data::record::Instruction;
use crate::formats::linxcore::keys::{Key, Keys};
use crate::formats::linxcore::{Gaps, Reader, Retirement};
use crate::formats::trace::Event;
use crate::program::Program;
use crate::target::ending;
use crate::{Cosim, Error, Result, Status};

/// Steps and compares one instruction. Returns the failures.
fn retire(
    cosim: &mut Cosim,
    tag: u64,
    retirement: &Retirement,
    wanted: Observed,
) -> Result<Vec<Mismatch>> {
    let Retirement { first, effects, shows, gaps, opens_tile_block } = retirement;
    let Some(Instruction::Word { value, bytes }) = first.instruction(cosim.isa()) else {
        return Err(Error::usage("the row has no `insn`, which the model needs"));
    };
    let mut failures = Vec::new();
    let mut call = |cosim: &mut Cosim, act: &dyn Fn(&mut Cosim) -> Result<Status>| {
        if act(cosim)? == Status::Mismatch {
            failures.extend_from_slice(cosim.latest());
        }
        Ok::<_, Error>(())
    };
    // A step judges no instruction but the tile block that it commits, whose data no row shows.
    cosim.observe(Observed::of(&[]));
    let cycle = first.get(Key::Cycle).unwrap_or(0);
    call(cosim, &|cosim| cosim.step(tag, first.pc(), value, cycle))?;
    if cosim.isa().word(value)? != (Instruction::Word { value, bytes }) {
        let message =
            format!("step {tag}: `len` is {bytes}, which is not the length of {value:#x}");
        call(cosim, &|cosim| cosim.fail_as(Kind::Word, &message))?;
    }
    let may_lack = *gaps != Gaps::default() && !opens_tile_block;
    let expected = may_lack.then(|| cosim.expected(tag).ok()).flatten();
    let shows = expected.map_or(*shows, |expected| gaps.narrow(*shows, effects, &expected));
    let unwanted = Effect::ALL.iter().filter(|&&effect| !wanted.has(effect));
    let required = unwanted.fold(shows, |required, &effect| required.with(effect, false));
    cosim.observe(required);
    for event in Event::reports(tag, effects) {
        call(cosim, &|cosim| cosim.apply(event.clone()))?;
    }
    call(cosim, &|cosim| cosim.complete(tag))?;
    Ok(failures)
}

/// Whether a trace may end after this instruction. These dialects have no last line to say so.
fn is_last(cosim: &Cosim, program: &Program, last: &Retirement) -> Result<bool> {
    let (next, mut word) = (cosim.read_reg("pc")?, [0; 4]);
    cosim.read_memory(next, &mut word)?;
    let exits = ending::exit_by_store(program, &last.effects).is_some();
    let calls = u64::from(u32::from_le_bytes(word)) == ending::SYSTEM_CALL;
    Ok(exits
        || calls
        || last.effects.trap.is_some()
        || next == last.first.pc()
        || !program.is_code(next))
}

/// Checks the rows up to the first at `stop_pc`, or else up to the end of `program`, which `cosim`
/// has loaded. It passes each failure to `found` as it appears.
pub fn check<E: From<Error>>(
    cosim: &mut Cosim,
    reader: &mut Reader,
    program: &Program,
    stop_pc: Option<u64>,
    mut found: impl FnMut(&Mismatch) -> Result<(), E>,
) -> Result<(), E> {
    let (keys, isa, wanted) = (&mut Keys::default(), cosim.isa(), cosim.observe(Observed::DEFAULT));
    let (mut last, mut tag, mut stopped) = (None::<Retirement>, 0, false);
    while !stopped && let Some(retirement) = reader.read_retirement(keys, isa)? {
        tag += 1;
        let failures = retire(cosim, tag, &retirement, wanted);
        let place = || format!("{}:{}", reader.lines.name(), retirement.first.line);
        failures.map_err(|error| error.at(place()))?.iter().try_for_each(&mut found)?;
        stopped = stop_pc == Some(retirement.first.pc());
        if let Some(earlier) = last.replace(retirement) {
            reader.recycle(earlier.first);
        }
    }
    let cut_short = |why: String| Some((Kind::NoFinish, format!("the trace is cut short: {why}")));
    let failure = match (&last, stop_pc, reader.socket.failure_at_last_line()) {
        _ if stopped => reader.socket.failure.clone(),
        (None, ..) => None,
        (_, Some(pc), _) => cut_short(format!("it never reaches pc {pc:#x}")),
        (_, None, Some(failure)) => Some(failure),
        (Some(last), ..) if reader.socket.has_ended || is_last(cosim, program, last)? => None,
        (Some(last), ..) => cut_short(format!(
            "the program goes on after pc {:#x}; if the test ends there, give it as --stop-pc",
            last.first.pc()
        )),
    };
    let failed = failure.map(|(kind, message)| cosim.fail_as(kind, &message)).transpose()?;
    if failed == Some(Status::Mismatch) {
        cosim.latest().iter().try_for_each(&mut found)?;
    }
    if cosim.finish()? == Status::Mismatch {
        cosim.latest().iter().try_for_each(&mut found)?;
    }
    Ok(())
}
