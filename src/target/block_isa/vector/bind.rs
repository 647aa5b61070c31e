//! From a decoded word to an [`Instruction`].

use std::fmt::Display;

use super::access::Access;
use super::across::{Reduction, Shuffle};
use super::fast::PackedPlan;
use super::float::{Format, Numeric};
use super::instruction::{Action, Instruction, Place, Source, Target, shared, tag};
use super::integer::Integer;
use crate::Error;
use crate::data::record::Operation;
use crate::isa::body::{self, Destination, NUMBER_BITS, SOURCE_FIELDS};
use crate::isa::{Decoded, Field};
use crate::num::{DType, PlantedError};
use crate::settings::{
    Arm, InactiveLanes, ScalarFp8, Settings, ShiftWidth, SumRange, UniformStore,
};
use crate::target::block_isa::bits::ones;
use crate::target::block_isa::block::Command;
use crate::target::block_isa::op::{self, Op};
use crate::target::block_isa::registers::{PUSH_T, PUSH_U, T1};
use crate::target::block_isa::scalar::Scalar;
use crate::target::block_isa::{FaultKind, Stop};

pub fn unmodelled(what: impl Display) -> Stop {
    Error::unmodelled(what).into()
}

pub fn illegal(rule: impl Display) -> Stop {
    FaultKind::IllegalInstruction.because(rule)
}

/// Fills in a blank instruction from its word.
pub fn bind(instruction: &mut Instruction, decoded: Decoded, settings: &Settings) {
    instruction.decoded = Some(decoded);
    instruction.operation = Operation::named(decoded.form.mnemonic);
    let blank = instruction.clone();
    let mut binder = Binder { instruction, decoded, settings, reads: [true; 3] };
    let action = if decoded.form.is_of_body() { binder.lanes() } else { binder.word() };
    match action {
        Ok(action) => instruction.action = action,
        Err(stop) => *instruction = Instruction { action: Action::Refused(stop), ..blank },
    }
}

struct Binder<'a> {
    instruction: &'a mut Instruction,
    decoded: Decoded,
    settings: &'a Settings,
    /// Which of its source fields the form really reads.
    reads: [bool; 3],
}

impl Binder<'_> {
    fn is_set(&self, field: Field) -> bool {
        self.decoded.get(field) != 0
    }

    /// The register of a source field, if the form has the field and reads it.
    fn register(&self, index: usize) -> Option<(body::Source, u64)> {
        let operand = self.decoded.field(SOURCE_FIELDS[index]).filter(|_| self.reads[index])?;
        Some((body::Source::of(operand)?, operand))
    }

    /// A `v.` or `l.` form.
    fn lanes(&mut self) -> Result<Action, Stop> {
        let (form, name) = (self.decoded.form, &self.decoded.form.mnemonic[2..]);
        self.instruction.once = form.mnemonic.starts_with('L');
        self.bind_target();
        self.bind_sources();
        if self.is_set(Field::Packing) {
            return Err(unmodelled("packed arithmetic, whose element types no source gives"));
        }
        let action = match form.handler {
            "LaneInteger" => Action::Integer(self.integer(name)?),
            "LaneFloat" => {
                let numeric = Numeric::of(name, self.float_type()?, &self.decoded, self.settings);
                self.numeric(numeric)
            }
            "LaneConvert" => self.conversion(name)?,
            "LaneReduce" => {
                let dtype = name.starts_with("RDF").then(|| self.float_type()).transpose()?;
                let is_signed = self.instruction.sources[0].is_signed();
                self.instruction.result_type = dtype;
                self.instruction.operation.types = dtype.zip(dtype);
                Action::Reduce(Reduction::of(form.mnemonic, dtype, is_signed, self.settings).into())
            }
            "LaneShuffle" => self.shuffle(name)?,
            "LaneLoad" => Action::Load(self.access()?),
            "LaneStore" => Action::Store(self.store()?),
            _ => {
                let is_signed = self.instruction.sources[1].is_signed();
                let function = Integer::named(&name[3..], is_signed);
                Action::Atomic(Access { is_signed: true, ..self.access()? }, function)
            }
        };
        let is_reduction = matches!(action, Action::Reduce(_));
        if matches!(self.instruction.target, Target::Output(_)) && !is_reduction {
            return Err(illegal("only a reduction may write an output register"));
        }
        self.note_reads(matches!(action, Action::Store(Access { is_bridge: true, .. })))?;
        Ok(action)
    }

    fn bind_target(&mut self) {
        let Some(operand) = self.decoded.field(Field::LaneDst) else { return };
        let instruction = &mut *self.instruction;
        instruction.target = match Destination::of(operand) {
            Some(Destination::Vector(queue)) => Target::Vector(queue),
            Some(Destination::Scalar(queue)) => Target::Scalar(queue),
            Some(Destination::Output(index)) => Target::Output(index),
            _ => Target::Predicate,
        };
        if instruction.target != Target::Predicate {
            instruction.result_mask = ones(body::width(operand));
            instruction.result_tag = tag::of_width(body::width(operand));
        }
    }

    fn bind_sources(&mut self) {
        let flips_sign = self.settings.planted_error == PlantedError::Signedness;
        for (index, field) in SOURCE_FIELDS.into_iter().enumerate() {
            let Some((register, operand)) = self.register(index) else { continue };
            let place = match register {
                body::Source::Vector { queue, distance, .. } => Place::Vector(4 * queue + distance),
                body::Source::Counter(axis) => Place::Counter(axis),
                body::Source::Scalar { queue, distance } => Place::Shared(4 * queue + distance),
                body::Source::Input(index) => Place::Shared(shared::INPUTS + index),
                body::Source::Bound(axis) => Place::Shared(shared::BOUNDS + axis),
                body::Source::Tile(index) => Place::Shared(shared::TILES + index),
                body::Source::Predicate => Place::Shared(shared::PREDICATE),
                body::Source::Zero => Place::Shared(shared::ZERO),
            };
            let is_signed = self.decoded.form.role(field) == Some(body::Role::Integer)
                && body::is_signed(operand) != flips_sign;
            let width = if register.is_untyped() { 64 } else { body::width(operand) };
            self.instruction.sources[index] =
                Source { place, ..Source::ZERO }.typed(width, is_signed);
        }
        // An immediate takes the first place that no register has.
        if let Some(value) = self.decoded.field(Field::Imm) {
            let index = 1 + usize::from(self.decoded.form.has(Field::LaneR));
            self.instruction.sources[index] = Source::immediate(value);
        }
        self.instruction.shift = self.decoded.get(Field::Shamt) as u32;
    }

    /// Notes the registers that it reads and releases, so that a group checks them all at once.
    fn note_reads(&mut self, takes_bridge: bool) -> Result<(), Stop> {
        for index in 0..3 {
            let Some((register, operand)) = self.register(index) else { continue };
            let instruction = &mut *self.instruction;
            if let body::Source::Vector { queue, distance, reuse } = register {
                if instruction.once {
                    return Err(unmodelled("a vector register as the source of a scalar result"));
                }
                let (slot, is_bridge) = (4 * queue + distance, takes_bridge && index == 2);
                let wanted =
                    tag::of_width(body::width(operand)) | (u64::from(is_bridge) * tag::BRIDGED);
                let (shift, is_repeated) = (4 * slot, instruction.reads_vectors >> slot & 1 == 1);
                let clashes = is_repeated && instruction.tags >> shift & 0xf != wanted;
                instruction.reads_vectors |= 1 << slot;
                instruction.tag_mask |= 0xf << shift;
                instruction.tags |= (if clashes { tag::IMPOSSIBLE } else { wanted }) << shift;
                instruction.releases |= (if reuse && !is_bridge { 0 } else { 0xf }) << shift;
            }
        }
        let instruction = &mut *self.instruction;
        for source in &mut instruction.sources {
            if let (Place::Counter(axis), true) = (source.place, instruction.once) {
                source.place = Place::Shared(shared::COUNTERS + axis);
            }
            if let Place::Shared(number) = source.place {
                instruction.reads_shared |= 1 << number;
            }
        }
        instruction.reads_shared |= u64::from(!instruction.once) << shared::PREDICATE;
        Ok(())
    }

    fn integer(&mut self, name: &str) -> Result<Integer, Stop> {
        let (choices, decoded) = (&self.settings.vector, self.decoded);
        let instruction = &mut *self.instruction;
        let [left, right, _] = instruction.sources;
        let has_right = decoded.form.has(Field::LaneR);
        let name = name.strip_suffix('I').unwrap_or(name);
        let mut function = Integer::named(name, left.is_signed() || right.is_signed());
        if decoded.get(Field::SrcRType) != 0 {
            instruction.flip = u64::MAX;
            instruction.carry = (!matches!(name, "AND" | "OR" | "XOR")).into();
        }
        instruction.field = (decoded.get(Field::Imms) as u32, decoded.get(Field::Imml) as u32 + 1);
        let saturates = decoded.form.has(Field::Sat)
            && self
                .settings
                .env(crate::num::Rounding::Rne, decoded.get(Field::Sat) == 1)
                .saturates();
        match function {
            Integer::Add | Integer::Sub if saturates => {
                let is_signed = match choices.vector_sum_range {
                    SumRange::Source => left.is_signed() || right.is_signed(),
                    range => range == SumRange::Signed,
                };
                function = Integer::Saturating { subtracts: function == Integer::Sub, is_signed };
            }
            Integer::ShiftRight if choices.vector_shift_width == ShiftWidth::Source => {
                instruction.sources[0].sign = 0;
            }
            Integer::ShiftRightSigned if !left.is_signed() => function = Integer::ShiftRight,
            Integer::Reverse => {
                let (group, unit) = (decoded.get(Field::Immr) as u32 + 1, instruction.field.1 - 1);
                if !group.is_power_of_two() || !unit.is_power_of_two() || group <= unit {
                    return Err(illegal(format_args!(
                        "groups of {group} bits and units of {unit} must be powers of two, the \
                         unit smaller"
                    )));
                }
                if group > left.width() {
                    return Err(unmodelled("groups wider than the source, which are undefined"));
                }
                instruction.field = (group, unit);
            }
            Integer::Select { by_lane, .. } => {
                function =
                    Integer::Select { by_lane, takes_left: choices.vector_select == Arm::Left };
                instruction.ignores_predicate =
                    by_lane && choices.vector_psel_inactive == InactiveLanes::Computed;
            }
            Integer::Copy => instruction.ignores_predicate = true,
            _ => {}
        }
        if self.settings.planted_error == PlantedError::SwapOperands && has_right {
            instruction.sources.swap(0, 1);
        }
        Ok(function)
    }

    /// The type that all the sources of float arithmetic have.
    fn float_type(&self) -> Result<DType, Stop> {
        let is_e4m3 = self.settings.vector.vector_fb == ScalarFp8::E4M3;
        let of = |(_, operand): (body::Source, u64)| match operand >> NUMBER_BITS {
            0 => DType::Fp64,
            1 => DType::Fp32,
            2 => DType::Fp16,
            6 => DType::Bf16,
            code if (code == 3) == is_e4m3 => DType::E4M3,
            _ => DType::E5M2,
        };
        let mut types = (0..3).filter_map(|index| self.register(index)).map(of);
        let first = types.next().expect("every form has a left source");
        match types.find(|&other| other != first) {
            None => Ok(first),
            Some(other) => {
                Err(unmodelled(format_args!("{first} with {other}, which is undefined")))
            }
        }
    }

    fn numeric(&mut self, mut numeric: Numeric) -> Action {
        numeric.packed = PackedPlan::of(&numeric, self.instruction.result_mask);
        self.instruction.result_type = numeric.float_result();
        self.instruction.operation = numeric.describe(self.instruction.operation);
        Action::Numeric(numeric.into())
    }

    fn conversion(&mut self, name: &str) -> Result<Action, Stop> {
        let from = Format::of(name.starts_with('F'), self.decoded.get(Field::SrcType))?;
        let to = Format::of(matches!(name, "FCVT" | "ICVTF"), self.decoded.get(Field::DstType))?;
        if to.count == from.count {
            self.reads[1] = false;
            self.instruction.sources[1] = Source::ZERO;
        }
        let numeric = Numeric::conversion(from, to, &self.decoded, self.settings)?;
        let left = &mut self.instruction.sources[0];
        // Compiled code widens indices all the time, and that needs no rounding or range.
        let is_widening = name == "ICVT"
            && (from.count, to.count) == (1, 1)
            && from.dtype.bits() == left.width()
            && to.dtype.mask() == self.instruction.result_mask
            && numeric.only_cuts();
        if is_widening {
            *left = left.typed(from.dtype.bits(), from.dtype.is_signed());
            self.instruction.operation = numeric.describe(self.instruction.operation);
            return Ok(Action::Integer(Integer::Copy));
        }
        Ok(self.numeric(numeric))
    }

    fn shuffle(&mut self, name: &str) -> Result<Action, Stop> {
        if self.instruction.once {
            return Err(unmodelled("a shuffle into a scalar register"));
        }
        let shuffle = Shuffle::named(name);
        if shuffle == Shuffle::Butterfly {
            self.reads[1] = false;
            self.instruction.sources[1] = Source::ZERO;
        }
        // Of the eight pages in the manual, only this one looks at the predicate.
        self.instruction.ignores_predicate = name != "SHFL.BFLY";
        Ok(Action::Shuffle(shuffle))
    }

    fn access(&mut self) -> Result<Access, Stop> {
        let number = |key| self.decoded.form.param(key).and_then(|it| it.parse().ok()).unwrap_or(0);
        let access = Access {
            size: 1 << number("size"),
            is_signed: self.decoded.form.param("signed").is_some(),
            is_local: self.is_set(Field::Local),
            steps: self.is_set(Field::Lc0),
            is_bridge: self.is_set(Field::Bridge),
        };
        self.instruction.shift += number("scale");
        if self.instruction.once && (access.steps || access.is_bridge) {
            return Err(unmodelled("a scalar load with lc0 or .brg"));
        }
        if access.is_bridge {
            self.instruction.result_tag |= tag::BRIDGED;
        }
        Ok(access)
    }

    fn store(&mut self) -> Result<Access, Stop> {
        let access = self.access()?;
        if access.is_bridge && !matches!(self.instruction.sources[2].place, Place::Vector(_)) {
            return Err(illegal("its data must come from a .brg load"));
        }
        let is_uniform =
            |source: &Source| matches!(source.place, Place::Shared(it) if it != shared::PREDICATE);
        self.instruction.once = !access.steps
            && self.instruction.sources.iter().all(is_uniform)
            && self.settings.vector.vector_uniform_store == UniformStore::Once;
        Ok(access)
    }

    /// A word of the scalar instruction set.
    fn word(&mut self) -> Result<Action, Stop> {
        let op = Op::bind(self.decoded.revision, self.decoded);
        let scalar = match op.action {
            op::Action::Scalar(scalar) => scalar,
            op::Action::Command(Command::Stop) => return Ok(Action::Stop),
            op::Action::Command(_) => {
                return Err(FaultKind::BundleControl.because("it cannot stand in a body"));
            }
        };
        let is_global = |selector: &u8| (1..T1).contains(selector);
        if op.sources.iter().chain(&op.destinations).any(is_global) {
            return Err(unmodelled("a global register in a body, which reads ri0 to ri11 instead"));
        }
        let instruction = &mut *self.instruction;
        instruction.reads_shared = u64::from(op.source_mask >> T1);
        for (source, selector) in instruction.sources.iter_mut().zip(op.sources) {
            source.place = Place::Shared(selector.checked_sub(T1).unwrap_or(shared::ZERO));
        }
        instruction.target = match op.destinations[0] {
            PUSH_T => Target::Scalar(0),
            PUSH_U => Target::Scalar(1),
            _ => Target::None,
        };
        Ok(match scalar {
            Scalar::Branch(holds) => {
                instruction.operand = instruction.pc.wrapping_add(op.literal << 1);
                Action::Branch(holds, None)
            }
            Scalar::BranchOnPredicate => {
                instruction.operand = instruction.pc.wrapping_add(op.immediate << 1);
                instruction.sources[0].place = Place::Shared(shared::PREDICATE);
                instruction.reads_shared = 1 << shared::PREDICATE;
                match self.decoded.form.mnemonic {
                    "B.Z" => Action::Branch(|predicate, _| predicate == 0, None),
                    _ => Action::Branch(|predicate, _| predicate != 0, None),
                }
            }
            Scalar::JumpRegister => {
                instruction.sources[1] = Source::immediate(op.right(0));
                Action::JumpRegister
            }
            Scalar::Alu(..)
            | Scalar::Compare(_)
            | Scalar::ReverseGroups
            | Scalar::InsertByLength
            | Scalar::LoadHalf
            | Scalar::Float(_)
            | Scalar::AddToPc => Action::Word(op.into()),
            _ => return Err(unmodelled("a scalar memory, system or block instruction in a body")),
        })
    }
}
