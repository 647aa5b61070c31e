//! Check a bare unit, and pull stimulus for it. If a report is refused, the run cannot pass.

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::convert;
use super::guard::tell;
use super::names::TILECOSIM_DEFAULT_TYPE;
use super::registry::{change, report, with};
use super::stateless::{dtype, mode};
use super::{TILECOSIM_ABSENT, TILECOSIM_OK};
use crate::formats::vectors::Codes;
use crate::num::Op;
use crate::target::unit::{Answer, Lane, TileOperation};
use crate::{Error, Result};

fn lane(codes: [c_uint; 5], operands: [u64; 3]) -> Result<Lane> {
    let [operation, source_type, result_type, rounding, saturate] = codes;
    let from = dtype(source_type, "source_type")?;
    let unknown = || Error::usage(format_args!("`operation` is {operation}, which names none"));
    let lane = match operation.checked_sub(1) {
        None => Lane::convert(from, dtype(result_type, "result_type")?, operands[0]),
        Some(_)
            if result_type != source_type && result_type != TILECOSIM_DEFAULT_TYPE as c_uint =>
        {
            return Err(Error::usage("only a conversion has a `result_type` of its own"));
        }
        Some(index) => {
            Lane::compute(*Op::ALL.get(index as usize).ok_or_else(unknown)?, from, operands)
        }
    };
    let lane = lane.saturate(saturate != 0);
    Ok(mode(rounding)?.into_iter().fold(lane, Lane::rounding))
}

fn answer(result: u64, result_unknown: u64, flags: u64, flags_unknown: u64) -> Answer {
    let is_observed = flags != u64::MAX || flags_unknown != 0;
    Answer::new(Some(result), is_observed.then_some(flags)).unknown(result_unknown, flags_unknown)
}

/// Checks one result of a unit. The arguments are those of tilecosim_issue_lane and
/// tilecosim_answer_lane. A lane that repeats an earlier finding is counted, and answers
/// TILECOSIM_MISMATCH only if it reaches the error limit.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_check_lane(
    handle: c_int,
    operation: c_uint,
    source_type: c_uint,
    result_type: c_uint,
    rounding: c_uint,
    saturate: c_uint,
    a: c_ulonglong,
    b: c_ulonglong,
    c: c_ulonglong,
    result: c_ulonglong,
    result_unknown: c_ulonglong,
    flags: c_ulonglong,
    flags_unknown: c_ulonglong,
    cycle: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let lane = lane([operation, source_type, result_type, rounding, saturate], [a, b, c]);
        let lane = lane.map_err(|error| cosim.refuse(error))?;
        cosim.check_lane(&lane, answer(result, result_unknown, flags, flags_unknown), cycle)
    })
}

/// Reports a lane that goes into a unit, such as TILECOSIM_CVT from TILECOSIM_FP32 to
/// TILECOSIM_FP16 in TILECOSIM_RNE. Operands that it does not take are ignored, and so are bits
/// above the type's width. Further calls with this tag and cycle add lanes 1, 2 and so on.
/// tilecosim_complete judges them, and tilecosim_cancel drops them.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_issue_lane(
    handle: c_int,
    tag: c_ulonglong,
    operation: c_uint,
    source_type: c_uint,
    result_type: c_uint,
    rounding: c_uint,
    saturate: c_uint,
    a: c_ulonglong,
    b: c_ulonglong,
    c: c_ulonglong,
    cycle: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let lane = lane([operation, source_type, result_type, rounding, saturate], [a, b, c]);
        let lane = lane.map_err(|error| cosim.refuse(error))?;
        cosim.issue_lane(tag, &lane, cycle)
    })
}

/// Reports a lane as any question that `tilecosim eval` answers, such as a `dot` or one of c220.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_issue_question(
    handle: c_int,
    tag: c_ulonglong,
    question: *const c_char,
    cycle: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let question = unsafe { convert::text(question, "question") };
        let question = question.map_err(|error| cosim.refuse(error))?;
        cosim.issue_lane(tag, &Lane::question(question), cycle)
    })
}

/// Reports what the unit gave for one lane of a tag. Bits of `result` above its type's width are
/// ignored. `flags` may be TILECOSIM_NO_FLAGS. The masks mark X and Z bits.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_answer_lane(
    handle: c_int,
    tag: c_ulonglong,
    lane: c_uint,
    result: c_ulonglong,
    result_unknown: c_ulonglong,
    flags: c_ulonglong,
    flags_unknown: c_ulonglong,
) -> c_int {
    let answer = answer(result, result_unknown, flags, flags_unknown);
    report(handle, |cosim| cosim.answer_lane(tag, lane, answer))
}

/// Reports a whole tile operation that goes into a unit, such as "TMATMUL" or "TROWSUM". Give its
/// operands, then its result by rows on the channel TILECOSIM_TILE, then complete the tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_issue_tile(
    handle: c_int,
    tag: c_ulonglong,
    operation: *const c_char,
    result_type: c_uint,
    rounding: c_uint,
    saturate: c_uint,
    cycle: c_ulonglong,
) -> c_int {
    let described = || {
        let named = TileOperation::new(unsafe { convert::text(operation, "operation") }?);
        let typed = match result_type == TILECOSIM_DEFAULT_TYPE as c_uint {
            true => named,
            false => named.result_type(dtype(result_type, "result_type")?),
        };
        Ok(mode(rounding)?.into_iter().fold(typed.saturate(saturate != 0), TileOperation::rounding))
    };
    report(handle, |cosim| {
        let operation = described().map_err(|error| cosim.refuse(error))?;
        cosim.issue_tile(tag, &operation, cycle)
    })
}

/// Gives the next `length` bytes, at most 512, of operand number `index` of a tile operation.
/// Operands come in order from 0, as little-endian elements by rows, the low nibble first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_operand(
    handle: c_int,
    tag: c_ulonglong,
    index: c_uint,
    data_type: c_uint,
    rows: c_uint,
    cols: c_uint,
    length: c_uint,
    data: *const u32,
) -> c_int {
    report(handle, |cosim| {
        let dtype = dtype(data_type, "data_type").map_err(|error| cosim.refuse(error))?;
        let run = unsafe { convert::run(0, length, data, std::ptr::null()) };
        let run = run.map_err(|error| cosim.refuse(error))?;
        cosim.operand(tag, index, dtype, [rows, cols], run.bytes)
    })
}

/// Starts the stimulus that `tilecosim gen --vectors` writes. `request` is its options as
/// NAME=VALUE words: ops, types, roundings, sat, without, count and seed. The settings are the
/// instance's, and so is the seed unless it is given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_start_vectors(handle: c_int, request: *const c_char) -> c_int {
    change(handle, |cosim| cosim.start_vectors(unsafe { convert::text(request, "request") }?))
}

/// Gives the next vector of that stimulus, with the model's result and flags, or answers
/// TILECOSIM_ABSENT after the last. Any output may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_next_vector(
    handle: c_int,
    operation: *mut c_uint,
    source_type: *mut c_uint,
    result_type: *mut c_uint,
    rounding: *mut c_uint,
    saturate: *mut c_uint,
    a: *mut c_ulonglong,
    b: *mut c_ulonglong,
    c: *mut c_ulonglong,
    result: *mut c_ulonglong,
    flags: *mut c_ulonglong,
) -> c_int {
    let controls = [operation, source_type, result_type, rounding, saturate];
    let controls = controls.map(|pointer| unsafe { convert::number(pointer, "a control") });
    let values =
        [a, b, c, result, flags].map(|pointer| unsafe { convert::number(pointer, "a value") });
    with(handle, |cosim| {
        let Some((lane, answer)) = cosim.next_vector()? else {
            return Ok(tell(TILECOSIM_ABSENT, "the stimulus has ended"));
        };
        let codes =
            Codes::of(&lane, answer).expect("pulled vectors are conversions and arithmetic");
        controls.iter().zip(codes.controls).for_each(|(output, code)| output.offer(code));
        values.iter().zip(codes.values).for_each(|(output, bits)| output.offer(bits));
        Ok(TILECOSIM_OK)
    })
}
