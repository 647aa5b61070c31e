//! An instance. Each method is one call of [`tilecosim::Cosim`].

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use tilecosim::check::Kind;
use tilecosim::unit::Lane;
use tilecosim::{Field, Result, Status};

use crate::arguments::{Seen, TileRequest, answer, channel, field, tile_operation};
use crate::errors::{InternalError, UsageError, catching, guard};

/// The failures that a call found: each as a line of JSON, and in words.
type Found = Vec<(String, String)>;
/// Bytes, and their unknown bits.
type Masked = (Vec<u8>, Vec<u8>);

enum State {
    Open(Box<tilecosim::Cosim>),
    Closed,
    /// It panicked with this message, and its state is not to be trusted.
    Broken(String),
}

#[pyclass(frozen, module = "tilecosim._native")]
pub struct Cosim(Mutex<State>);

impl Cosim {
    fn call<T>(&self, body: impl FnOnce(&mut tilecosim::Cosim) -> Result<T>) -> PyResult<T> {
        let mut state = self.0.lock().expect("no panic escapes while the lock is held");
        let cosim = match &mut *state {
            State::Open(cosim) => cosim,
            State::Closed => return Err(UsageError::new_err("the instance has been closed")),
            State::Broken(message) => return Err(InternalError::new_err(message.clone())),
        };
        let message = match catching(|| body(cosim)) {
            Ok(result) => return result,
            Err(message) => message,
        };
        // The run's files must say that it failed, as far as they can still be written.
        drop(catching(|| cosim.fail_as(Kind::Internal, &message)));
        *state = State::Broken(message.clone());
        Err(InternalError::new_err(message))
    }

    /// [`Self::call`], for a call that reports on the DUT.
    fn report(
        &self,
        body: impl FnOnce(&mut tilecosim::Cosim) -> Result<Status>,
    ) -> PyResult<Found> {
        self.call(|cosim| {
            let found = if body(cosim)? == Status::Mismatch { cosim.latest() } else { &[] };
            let line =
                |mismatch| serde_json::to_string(mismatch).expect("a mismatch is plain data");
            Ok(found.iter().map(|mismatch| (line(mismatch), mismatch.to_string())).collect())
        })
    }

    /// The same, with an argument that fails the run if it could not be read.
    fn report_with<T>(
        &self,
        argument: Result<T>,
        body: impl FnOnce(&mut tilecosim::Cosim, T) -> Result<Status>,
    ) -> PyResult<Found> {
        self.report(|cosim| {
            let argument = argument.map_err(|error| cosim.refuse(error))?;
            body(cosim, argument)
        })
    }
}

fn read(length: usize, fill: impl FnOnce(&mut [u8]) -> Result<Vec<u8>>) -> Result<Masked> {
    let mut bytes = vec![0; tilecosim::cosim::transfer_length(length as u64)?];
    fill(&mut bytes).map(|unknown| (bytes, unknown))
}

#[pymethods]
impl Cosim {
    #[new]
    fn open(options: &str) -> PyResult<Self> {
        guard(|| Ok(Self(Mutex::new(State::Open(Box::new(tilecosim::Cosim::open(options)?))))))
    }

    fn close(&self) -> PyResult<()> {
        let mut state = self.0.lock().expect("no panic escapes while the lock is held");
        match std::mem::replace(&mut *state, State::Closed) {
            State::Open(cosim) => guard(|| cosim.close().map(drop)),
            _ => Ok(()),
        }
    }

    fn reset(&self) -> PyResult<Found> {
        self.report(tilecosim::Cosim::reset)
    }

    fn finish(&self) -> PyResult<Found> {
        self.report(tilecosim::Cosim::finish)
    }

    fn fail(&self, message: &str) -> PyResult<Found> {
        self.report(|cosim| cosim.fail(message))
    }

    fn hang(&self, message: &str) -> PyResult<Found> {
        self.report(|cosim| cosim.hang(message))
    }

    /// Fails the run for a report that Python could not pass on.
    fn refuse(&self, message: &str) -> PyResult<()> {
        self.call(|cosim| Err(cosim.refuse(tilecosim::Error::usage(message))))
    }

    /// Lets a test see what becomes of a bug.
    fn panic(&self) -> PyResult<()> {
        self.call(|_| panic!("a test asked for it"))
    }

    fn get(&self, name: &str) -> PyResult<String> {
        self.call(|cosim| cosim.get(name))
    }

    fn set_time(&self, cycle: u64, seconds: f64) -> PyResult<()> {
        self.call(|cosim| cosim.set_time(cycle, seconds))
    }

    fn step(&self, tag: u64, pc: u64, word: u64, cycle: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.step(tag, pc, word, cycle))
    }

    fn step_text(&self, tag: u64, pc: u64, text: &str, cycle: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.step_text(tag, pc, text, cycle))
    }

    fn compare_reg(&self, tag: u64, number: u32, value: u64, unknown: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.compare(tag, Field::Reg(number), value, unknown))
    }

    fn compare(&self, tag: u64, name: &str, value: u64, unknown: u64) -> PyResult<Found> {
        self.report_with(field(name), |cosim, field| cosim.compare(tag, field, value, unknown))
    }

    fn compare_data(
        &self,
        tag: u64,
        on: (String, u32),
        address: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> PyResult<Found> {
        self.report_with(channel(&on.0, on.1), |cosim, channel| {
            cosim.compare_data(tag, channel, address, bytes, unknown)
        })
    }

    fn complete(&self, tag: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.complete(tag))
    }

    fn cancel(&self, tag: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.cancel(tag))
    }

    fn predict(&self, tag: u64, name: &str) -> PyResult<Option<(u64, u64)>> {
        self.call(|cosim| cosim.predict(tag, field(name)?))
    }

    fn predict_regs(&self, tag: u64) -> PyResult<Vec<(u32, u64, u64)>> {
        self.call(|cosim| cosim.predict_regs(tag))
    }

    fn predict_data(&self, tag: u64, name: &str, index: u32) -> PyResult<Vec<(u64, Masked)>> {
        self.call(|cosim| {
            let mut runs = Vec::new();
            let keep =
                |at, bytes: &[u8], unknown: &[u8]| runs.push((at, (bytes.into(), unknown.into())));
            cosim.predict_data(tag, channel(name, index)?, keep).map(|()| runs)
        })
    }

    fn load(&self, path: PathBuf, format: &str, address: u64) -> PyResult<()> {
        self.call(|cosim| cosim.load(path, format, address))
    }

    fn write_memory(&self, address: u64, bytes: &[u8], unknown: &[u8]) -> PyResult<()> {
        self.call(|cosim| cosim.write_masked_memory(address, bytes, unknown))
    }

    fn read_memory(&self, address: u64, length: usize) -> PyResult<Masked> {
        self.call(|cosim| read(length, |bytes| cosim.read_memory(address, bytes)))
    }

    fn write_reg(&self, name: &str, value: u64) -> PyResult<()> {
        self.call(|cosim| cosim.write_reg(name, value))
    }

    fn read_reg(&self, name: &str) -> PyResult<u64> {
        self.call(|cosim| cosim.read_reg(name))
    }

    fn create_tile(&self, name: &str, shape: &str) -> PyResult<()> {
        self.call(|cosim| cosim.create_tile(name, shape))
    }

    fn write_tile(&self, name: &str, offset: u64, bytes: &[u8], unknown: &[u8]) -> PyResult<()> {
        self.call(|cosim| cosim.write_masked_tile(name, offset, bytes, unknown))
    }

    fn read_tile(&self, name: &str) -> PyResult<Masked> {
        self.call(|cosim| read(cosim.tile_size(name)?, |bytes| cosim.read_tile(name, 0, bytes)))
    }

    fn volatile_memory(&self, first: u64, last: u64) -> PyResult<()> {
        self.call(|cosim| cosim.volatile_memory(first..=last))
    }

    fn volatile_reg(&self, name: &str) -> PyResult<()> {
        self.call(|cosim| cosim.volatile_reg(name))
    }

    fn inject_trap(&self, cause: u64, argument: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.inject_trap(cause, argument))
    }

    fn select_pe(&self, pe: u32) -> PyResult<Found> {
        self.report(|cosim| cosim.select_pe(pe))
    }

    fn outside_write(&self, address: u64, bytes: &[u8], unknown: &[u8]) -> PyResult<Found> {
        self.report(|cosim| cosim.outside_write(address, bytes, unknown))
    }

    fn issue(&self, tag: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.issue(tag))
    }

    fn replay(&self, tag: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.replay(tag))
    }

    fn declare_word(&self, bits: u64, mask: u64, name: &str, length: u32) -> PyResult<()> {
        self.call(|cosim| cosim.declare_word(bits, mask, name, length))
    }

    fn declare_tile_operation(
        &self,
        unit: &str,
        code: u32,
        name: &str,
        like: &str,
    ) -> PyResult<()> {
        self.call(|cosim| cosim.declare_tile_operation(unit, code, name, like))
    }

    fn unanswered(&self, tag: u64) -> PyResult<Option<(u64, &'static str, u64)>> {
        self.call(|cosim| Ok(cosim.unanswered(tag)))
    }

    fn expect_reg(&self, tag: u64, number: u32, value: u64, unknown: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.expect_value(tag, Field::Reg(number), value, unknown))
    }

    fn expect(&self, tag: u64, name: &str, value: u64, unknown: u64) -> PyResult<Found> {
        self.report_with(field(name), |cosim, field| cosim.expect_value(tag, field, value, unknown))
    }

    fn expect_data(
        &self,
        tag: u64,
        on: (String, u32),
        address: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> PyResult<Found> {
        self.report_with(channel(&on.0, on.1), |cosim, channel| {
            cosim.expect_data(tag, channel, address, bytes, unknown)
        })
    }

    fn adopt(&self, tag: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.adopt(tag))
    }

    fn check_lane(&self, question: &str, result: Seen, flags: Seen, cycle: u64) -> PyResult<Found> {
        self.report(|cosim| {
            cosim.check_lane(&Lane::question(question), answer(result, flags), cycle)
        })
    }

    fn issue_lane(&self, tag: u64, question: &str, cycle: u64) -> PyResult<Found> {
        self.report(|cosim| cosim.issue_lane(tag, &Lane::question(question), cycle))
    }

    fn answer_lane(&self, tag: u64, lane: u32, result: Seen, flags: Seen) -> PyResult<Found> {
        self.report(|cosim| cosim.answer_lane(tag, lane, answer(result, flags)))
    }

    fn issue_tile(&self, tag: u64, request: TileRequest, cycle: u64) -> PyResult<Found> {
        self.report_with(tile_operation(request), |cosim, operation| {
            cosim.issue_tile(tag, &operation, cycle)
        })
    }

    fn operand(
        &self,
        tag: u64,
        index: u32,
        dtype: &str,
        shape: [u32; 2],
        bytes: &[u8],
    ) -> PyResult<Found> {
        self.report_with(dtype.parse(), |cosim, dtype| {
            cosim.operand(tag, index, dtype, shape, bytes)
        })
    }

    fn start_vectors(&self, request: &str) -> PyResult<()> {
        self.call(|cosim| cosim.start_vectors(request))
    }

    fn next_vector(&self) -> PyResult<Option<String>> {
        self.call(|cosim| Ok(cosim.next_vector()?.map(|(lane, _)| lane.to_string())))
    }
}
