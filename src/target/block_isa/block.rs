//! Commands: starting and committing blocks, their headers, and the general queues.

use super::barg::{self, Barg, Transfer, kind};
use super::machine::{Flow, State, check_target, fetch};
use super::op::Op;
use super::registers::RA;
use super::template::Frame;
use super::tile::{Context, Header};
use super::vector::VectorHeader;
use super::{FaultKind, Stop};
use crate::Error;
use crate::data::Bits;
use crate::data::record::{Effects, Step};
use crate::isa::{self, Field, Form};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    /// The transfer is `None` where the BrType field gives it.
    Start {
        kind: u64,
        transfer: Option<Transfer>,
    },
    TileStart,
    VectorStart,
    /// B.HINT TRACE, which starts an empty block.
    Trace,
    Stop,
    Hint,
    Attributes,
    /// A header command that the tile unit reads.
    Header,
    Text,
    /// A `v.` or `l.` form, which runs only as part of a vector block.
    OfBody,
    Frame(Frame),
    Copy,
    Fill,
    QueueManage,
    QueuePush,
    QueuePop,
    /// ESAVE, ERCOV and XB.
    Context,
}

impl Command {
    pub fn of(form: &Form) -> Option<Self> {
        let start = |kind| {
            let transfer = form.param("branch").and_then(|name| name.parse().ok());
            Self::Start { kind, transfer }
        };
        Some(match form.handler {
            "ExecuteBundleStart" => match form.param("block")? {
                "std" => start(kind::STANDARD),
                "fp" => start(kind::FLOATING),
                "sys" => start(kind::SYSTEM),
                "tile" => Self::TileStart,
                _ => Self::VectorStart,
            },
            "ExecuteBundleStop" => Self::Stop,
            "SetBundleHint" if form.has(Field::TraceEnd) => Self::Trace,
            "SetBundleHint" => Self::Hint,
            "SetBundleControlAttributes" => Self::Attributes,
            "SetBundleDataAttributes"
            | "SetBundleFixedPointAttributes"
            | "SetBundleDimension"
            | "BindBundleScalarIO"
            | "BindBundleSharedIO"
            | "BindBundleTileIO"
            | "BindBundleDependency" => Self::Header,
            "SetBundleText" => Self::Text,
            _ if form.is_of_body() => Self::OfBody,
            "ExecuteFrameEntry" => Self::Frame(Frame::Entry),
            "ExecuteFrameExit" => Self::Frame(Frame::Exit),
            "ExecuteFrameReturnAddress" => Self::Frame(Frame::ReturnByRa),
            "ExecuteFrameReturnStack" => Self::Frame(Frame::ReturnByStack),
            "ExecuteMemoryCopy" => Self::Copy,
            "ExecuteMemorySet" => Self::Fill,
            "ExecuteQueueMove" => Self::QueueManage,
            "ExecuteQueuePush" => Self::QueuePush,
            "ExecuteQueuePop" => Self::QueuePop,
            "SaveExecutionContext" | "RecoverExecutionContext" | "ExecuteCrossBlockTransfer" => {
                Self::Context
            }
            _ => return None,
        })
    }

    fn starts_block(self) -> bool {
        matches!(self, Self::Start { .. } | Self::TileStart | Self::VectorStart)
    }

    /// Whether it stands between blocks, as a block of its own.
    fn is_template(self) -> bool {
        matches!(self, Self::Frame(_) | Self::Copy | Self::Fill)
    }
}

/// `BundleTransferOfBranchType`, by the value of BrType. The table rejects 0.
const BRANCH_TYPES: [Transfer; 8] = {
    use Transfer::*;
    [Fall, Fall, Direct, Cond, Call, Ind, Icall, Ret]
};

impl State {
    /// `Fault_BundleControl`, with the rule and where the machine is.
    #[cold]
    pub(super) fn misplaced(&self, rule: &str) -> Stop {
        FaultKind::BundleControl.because(format_args!("{rule}; {}", self.barg.describe()))
    }

    /// After ACRC, only the end of the block may come.
    #[inline]
    pub(super) fn check_not_terminal(&self) -> Result<(), Stop> {
        match self.barg.is(barg::TERMINAL) {
            true => Err(self.misplaced("only BSTOP or a block start may follow ACRC")),
            false => Ok(()),
        }
    }

    pub(super) fn check_command_placement(&self, command: Command) -> Result<(), Stop> {
        // Where placement is loose, everything that ends a block may follow ACRC.
        let stands_alone = command.is_template() || command == Command::Trace;
        if command == Command::Stop
            || command.starts_block()
            || stands_alone && !self.profile.checks_placement
        {
            return Ok(());
        }
        self.check_not_terminal()
    }

    pub(super) fn command(&mut self, command: Command, op: &Op, step: &mut Step) -> Flow {
        self.check_command_placement(command)?;
        let (decoded, next) = (op.decoded, op.after(self.pc));
        match command {
            Command::Start { kind, transfer } => {
                let encoded = BRANCH_TYPES[decoded.get(Field::BrType) as usize];
                return self.start(kind, transfer.unwrap_or(encoded), op, step);
            }
            Command::TileStart => return self.start_tile(op, step),
            Command::Trace => {
                let mut opened = Barg::open(self.pc, kind::STANDARD, Transfer::Fall, next);
                opened.state |= barg::HAS_HINT;
                return Ok(self.replace_block(opened, step)?.unwrap_or(next));
            }
            Command::VectorStart if self.barg.next_pc(self.pc) != self.pc => {
                return self.commit(self.pc, step);
            }
            Command::VectorStart => {
                let vector = VectorHeader::start(&decoded)?;
                let unit = vector.reaches_memory().then_some(isa::Unit::Tlsu);
                return self.open_tile(Header::of_vector(vector), unit, next, step);
            }
            Command::Text => return self.run_body(op, step),
            Command::OfBody => {
                let rule = "it belongs in the body of a vector block, which is never stepped";
                return Err(FaultKind::IllegalInstruction.because(rule));
            }
            Command::Stop if self.barg.is(barg::OPEN) => return self.commit(next, step),
            Command::Stop if self.profile.checks_placement => {
                return Err(self.misplaced("it ends a block"));
            }
            Command::Stop => {}
            Command::Hint => self.mark_header(barg::HAS_HINT, 0)?,
            Command::Attributes => {
                let fields = [Field::Atomic, Field::Aq, Field::Rl, Field::Far, Field::Dr];
                let bits = fields.iter().rfold(0, |bits, &field| bits << 1 | decoded.get(field));
                let traps = decoded.get(Field::Trap) * barg::TRAPS_AFTER;
                self.mark_header(barg::HAS_CATR, bits << barg::ATTRIBUTES_SHIFT | traps)?;
            }
            Command::Header if self.barg.in_header() => {
                let registers = &self.registers;
                let read = |selector| Ok(registers.bits(selector));
                self.check_filled(1 << decoded.get(Field::RegSrc))?;
                match self.header.vector {
                    None => self.header.add(self.revision, &decoded, &read)?,
                    Some(_) => self.add_to_vector_header(decoded)?,
                }
            }
            // A binding that selects no PE does nothing, wherever it stands.
            Command::Header if decoded.field(Field::PEMode) == Some(0) => {}
            Command::Header => return Err(self.misplaced("it belongs in a block's header")),
            Command::Frame(frame) => {
                return self.template(step, |state, own| state.frame(frame, op, own));
            }
            Command::Copy => return self.template(step, |state, own| state.copy(op, own)),
            Command::Fill => return self.template(step, |state, own| state.fill(op, own)),
            Command::QueueManage | Command::QueuePush | Command::QueuePop => {
                self.queue(command, op, &mut step.own)?;
            }
            Command::Context if self.profile.is_complete => {
                return Err(FaultKind::IllegalInstruction.because("this revision reserves it"));
            }
            Command::Context => {
                return Err(Error::unmodelled("saving, restoring and calling across blocks").into());
            }
        }
        Ok(next)
    }

    /// Notes a header command of which a block may have one.
    fn mark_header(&mut self, once: u64, bits: u64) -> Result<(), Stop> {
        if !self.barg.in_header() {
            return Err(self.misplaced("it belongs in a block's header"));
        }
        if self.barg.is(once) {
            return Err(self.misplaced("a header may have only one"));
        }
        self.barg.state |= once | bits;
        Ok(())
    }

    /// `ExecuteBundleStart`, for a scalar block.
    fn start(&mut self, kind: u64, transfer: Transfer, op: &Op, step: &mut Step) -> Flow {
        let next = op.after(self.pc);
        let return_offset = op.decoded.field(Field::ReturnOffset);
        // The 48-bit starts hold bytes, and the others halfwords.
        let scale = u32::from(op.decoded.form.bytes < 6 || return_offset.is_some());
        let (target, marks) = match transfer {
            Transfer::Fall => (next, if op.immediate == 0 { 0 } else { barg::HAS_FIXUP }),
            Transfer::Ret => (self.known(RA, "the return address")?, 0),
            Transfer::Ind | Transfer::Icall if !self.profile.inherits_indirect_target => {
                (next, barg::LACKS_TARGET)
            }
            Transfer::Ind | Transfer::Icall if self.barg.has_target() => (self.barg.bpcn, 0),
            Transfer::Ind | Transfer::Icall => {
                return Err(self.misplaced("it takes its target from an open STD or FP block"));
            }
            _ => (self.pc.wrapping_add(op.immediate << scale), 0),
        };
        if self.profile.inherits_indirect_target {
            check_target(target)?;
        }
        let mut opened = Barg::open(self.pc, kind, transfer, target);
        opened.state |= marks;
        if let Some(target) = self.replace_block(opened, step)? {
            return Ok(target);
        }
        if let Some(offset) = return_offset {
            let address = next.wrapping_sub(2).wrapping_add(offset << 1);
            self.registers.write(RA, address.into(), &mut step.own);
        }
        Ok(next)
    }

    fn start_tile(&mut self, op: &Op, step: &mut Step) -> Flow {
        let header = Header::start(self.revision, &op.decoded)?;
        self.open_tile(header, op.decoded.form.unit, op.after(self.pc), step)
    }

    /// B.TEXT, the last word of a vector block's header. It runs the body and commits the block.
    fn run_body(&mut self, op: &Op, step: &mut Step) -> Flow {
        let is_in_header = self.barg.in_header();
        let Some(vector) = &mut self.header.vector else {
            return Err(
                Error::unmodelled("a separate body for any block but a vector block").into()
            );
        };
        if !is_in_header {
            return Err(self.misplaced("it belongs in a block's header"));
        }
        vector.body = Some(self.pc.wrapping_add(op.immediate << 1));
        let flow = self.commit(op.after(self.pc), step);
        if let Some(vector) = &mut self.header.vector {
            vector.body = None;
        }
        flow
    }

    /// Commits any open block and opens a tile block, whose BSTART ends at `next`.
    pub(super) fn open_tile(
        &mut self,
        header: Header,
        unit: Option<isa::Unit>,
        next: u64,
        step: &mut Step,
    ) -> Flow {
        let kind = match unit {
            Some(isa::Unit::Tlsu) => kind::TILE_MEMORY,
            Some(isa::Unit::Cube) => kind::TILE_MATRIX,
            _ => kind::TILE_ELEMENT,
        };
        let opened = Barg::open(self.pc, kind, Transfer::Fall, next);
        if let Some(target) = self.replace_block(opened, step)? {
            return Ok(target);
        }
        self.header = header;
        step.opened_block = true;
        Ok(next)
    }

    /// Commits any open block and opens another, unless the first one jumps: then gives its target.
    #[inline]
    fn replace_block(&mut self, opened: Barg, step: &mut Step) -> Result<Option<u64>, Stop> {
        if self.barg.is(barg::OPEN) {
            let target = self.commit(self.pc, step)?;
            if target != self.pc {
                return Ok(Some(target));
            }
        }
        self.barg = opened;
        Ok(None)
    }

    pub(super) fn check_attributes(&self) -> Result<(), Stop> {
        let may_reduce = matches!(self.barg.kind(), kind::TILE_ELEMENT | kind::TILE_MEMORY);
        match self.barg.is(barg::REDUCES) && !may_reduce {
            true => Err(self.misplaced("B.CATR's DR needs a VEC, SFU or TLSU block")),
            false => Ok(()),
        }
    }

    /// `CompleteBundleAt`.
    fn commit(&mut self, continuation: u64, step: &mut Step) -> Flow {
        if self.barg.is(barg::LACKS_TARGET) {
            return Err(self.misplaced("an indirect block ends with no SETC.TGT"));
        }
        let next = check_target(self.barg.next_pc(continuation))?;
        self.check_attributes()?;
        if self.header.is_tile() {
            step.ended_block = true;
            self.commit_tile(step)?;
        }
        self.header = Header::default();
        let ended = std::mem::take(&mut self.barg);
        if ended.is(barg::TRAPS_AFTER) {
            self.pc = next;
            let rule = format_args!("the block at {:#x} has B.CATR trap", ended.bpc);
            return Err(FaultKind::BundlePostCommit.because(rule));
        }
        Ok(next)
    }

    fn commit_tile(&mut self, step: &mut Step) -> Result<(), Stop> {
        if let Some(vector) = self.header.vector.clone() {
            self.commit_vector(&vector, step).map_err(|stop| stop.within(vector.name))?;
            self.raise(step.block.flags.unwrap_or_default(), &mut step.block);
            self.close_tile(&mut step.block);
            return Ok(());
        }
        let (given, effects) = (step.given.as_deref(), &mut step.block);
        let answer = given.and_then(|given| given.answer.as_ref()).map(|(_, answer)| answer);
        if let Some(answer) = answer {
            self.check_registers(answer)?;
        }
        let context = Context {
            settings: &self.settings,
            memory: &mut self.memory,
            gprs: self.registers.gprs(),
            other_pes: &self.other_pes,
            stream: (self.settings.pto_tiles.streams.count() > 1).then_some(self.pe),
            given,
            wait: &mut step.wait,
            detailed: step.detailed,
        };
        step.met = self.tiles.commit(&self.header, context, effects)?;
        self.raise(effects.flags.unwrap_or_default(), effects);
        if let Some(answer) = answer {
            self.take_registers(answer, effects);
        }
        self.close_tile(effects);
        Ok(())
    }

    fn close_tile(&mut self, effects: &mut Effects) {
        effects.status = Some(self.system.status());
        if self.reservation.is_some() {
            for run in effects.on_every_pe().flat_map(|effects| effects.stores.runs()) {
                self.break_reservation(run.at, run.bytes.len());
            }
        }
    }

    /// Runs a template instruction, after committing a block that has something to commit.
    fn template(&mut self, step: &mut Step, run: impl Fn(&mut Self, &mut Effects) -> Flow) -> Flow {
        let marks = barg::TRAPS_AFTER | barg::HAS_FIXUP | barg::LACKS_TARGET | barg::TERMINAL;
        let acts = self.barg.jumps() || self.barg.is(marks);
        if !self.settings.core.template_commits || !(acts || self.header.is_tile()) {
            return run(self, &mut step.own);
        }
        // An error must leave the state as it was, the tile block's results included.
        let before = self.header.is_tile().then(|| self.clone());
        let target = self.commit(self.pc, step)?;
        let flow = if target == self.pc { run(self, &mut step.own) } else { Ok(target) };
        if let (Err(Stop::Error(_)), Some(before)) = (&flow, before) {
            *self = before;
        }
        flow
    }

    /// Under `taken_boundary=skipped`: jumps now if the word at `next` would only end the block.
    #[cold]
    pub(super) fn skip_boundary(&mut self, next: u64, step: &mut Step) -> Flow {
        if self.barg.next_pc(next) == next {
            return Ok(next);
        }
        let word = fetch(self.revision, &self.memory, next);
        let decoded =
            word.and_then(|(word, bytes)| isa::decode(self.revision, word, bytes.into()).ok());
        let commits = self.settings.core.template_commits;
        let is_boundary =
            |it: Command| it.starts_block() || it == Command::Trace || commits && it.is_template();
        if !decoded.and_then(|decoded| Command::of(decoded.form)).is_some_and(is_boundary) {
            return Ok(next);
        }
        self.pc = next;
        self.commit(next, step)
    }

    fn queue(&mut self, command: Command, op: &Op, effects: &mut Effects) -> Result<(), Stop> {
        let is_set = |field| op.decoded.get(field) == 1;
        let [left, right, ..] = op.sources;
        let reads_right = command == Command::QueuePush || is_set(Field::QueueI);
        self.check_filled(1 << left | u32::from(reads_right) << right)?;
        let address = self.known(left, "the address")?;
        let (first, second): (Bits, u64) = match command {
            Command::QueuePop => self.queues.pop(address),
            Command::QueuePush => {
                let entry = self.registers.bits(right);
                (self.queues.push(address, entry, is_set(Field::QueueH)).into(), 0)
            }
            _ => {
                let (suspends, restores) = (is_set(Field::QueueS), is_set(Field::QueueR));
                if suspends && restores {
                    return Err(FaultKind::IllegalInstruction.because("s and r are both set"));
                }
                let capacity =
                    reads_right.then(|| self.known(right, "the capacity")).transpose()?;
                let suspend = (suspends || restores).then_some(suspends);
                (self.queues.manage(address, capacity, suspend)?.into(), 0)
            }
        };
        self.registers.write(op.destinations[0], first, effects);
        self.registers.write(op.destinations[1], second.into(), effects);
        Ok(())
    }
}
