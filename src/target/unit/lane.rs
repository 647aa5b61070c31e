//! One lane of a bare unit: any question that `eval` answers, and a DUT's answer to it.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::RESULT;
use crate::base::text::{plural, quoted};
use crate::data::Bits;
use crate::data::record::{Approximate, Effects, Operand, Operation, TileWrite};
use crate::data::tile::{Layout, Shape, Tile};
use crate::num::{self, Action, DType, Dot, Env, Function, Op, Question, Rounding, Sums, Value};
use crate::settings::Settings;
use crate::target::{LaneFunction, c220};
use crate::{Error, Isa, Result};

/// What each lane of the bare operation `name` computes, if there is such an operation.
pub fn lane_function(name: &str) -> Option<LaneFunction> {
    let others = [(Function::Convert, LaneFunction::Convert), (Function::Dot, LaneFunction::Sum)];
    let ops = Op::ALL.iter().map(|&op| (Function::Op(op), LaneFunction::of(op)));
    others.into_iter().chain(ops).find(|(function, _)| function.name() == name).map(|it| it.1)
}

/// One operation on one lane's operands.
///
/// Bits of an operand above its type's width are ignored. Until [`rounding`](Self::rounding) gives
/// a mode, it has the operation's default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Lane(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Numeric(Question),
    Dot(Arc<Dot>),
    /// A question of c220, or something that is no question.
    Text(Arc<str>),
}

/// What the model gives for a [`Lane`].
#[derive(Clone, Debug)]
pub struct Expected {
    pub operation: Operation,
    /// That of a tile of one element.
    pub shape: Shape,
    pub result: Bits,
    pub flags: Bits,
    /// The sum of a `dot` of floats, for its error bound.
    pub sums: Option<Arc<Sums>>,
}

impl Lane {
    /// A conversion of `value`.
    pub fn convert(from: DType, to: DType, value: u64) -> Self {
        Self::of(Action::Convert(to), from, [value, 0, 0])
    }

    /// An operation on one type. Operands that it does not take are ignored.
    pub fn compute(op: Op, dtype: DType, operands: [u64; 3]) -> Self {
        Self::of(Action::Compute(op), dtype, operands)
    }

    /// Any question that `tilecosim eval` answers, such as `add FP16 RNE 0 3c00 4000`. One that is
    /// malformed is refused when it is checked.
    pub fn question(text: &str) -> Self {
        match Dot::parse(text) {
            Ok(Some(dot)) => dot.into(),
            _ => Question::parse(text)
                .map_or_else(|_| Self(Form::Text(text.trim().into())), Self::from),
        }
    }

    fn of(action: Action, dtype: DType, operands: [u64; 3]) -> Self {
        let operands = operands.map(|bits| bits & dtype.mask());
        Question { action, dtype, rounding: None, saturate: false, operands }.into()
    }

    /// The same conversion or operation in this mode.
    #[must_use]
    pub fn rounding(mut self, mode: Rounding) -> Self {
        if let Form::Numeric(question) = &mut self.0 {
            question.rounding = Some(mode);
        }
        self
    }

    /// The same conversion or operation, with or without Sat.
    #[must_use]
    pub fn saturate(mut self, saturate: bool) -> Self {
        if let Form::Numeric(question) = &mut self.0 {
            question.saturate = saturate;
        }
        self
    }
}

#[doc(hidden)]
impl Lane {
    pub fn numeric(&self) -> Option<&Question> {
        if let Form::Numeric(question) = &self.0 { Some(question) } else { None }
    }

    /// About the memory that it takes to keep.
    pub fn size(&self) -> usize {
        128 + match &self.0 {
            Form::Numeric(_) => 0,
            Form::Dot(dot) => 128 * dot.pairs.len(),
            Form::Text(text) => text.len(),
        }
    }

    /// The model's answer, or the rule by which the ISA rejects the question. A question that is
    /// malformed is an error.
    pub fn ask(&self, settings: &Settings) -> Result<Result<Expected, String>> {
        match &self.0 {
            Form::Text(text) if settings.isa == Isa::C220 => of_c220(text, settings),
            _ if settings.isa == Isa::C220 => {
                Err(Error::usage("c220 has questions of its own: OP CTRL PC IN…"))
            }
            Form::Text(text) => {
                Dot::parse(text)?;
                Ok(of_numeric(&Question::parse(text)?, settings))
            }
            Form::Dot(dot) => Ok(of_dot(dot, settings)),
            Form::Numeric(question) => Ok(of_numeric(question, settings)),
        }
    }

    /// The model's answer. A question that the ISA rejects has none, and is an error.
    pub fn expected(&self, settings: &Settings) -> Result<Expected> {
        self.ask(settings)?.map_err(|rule| {
            Error::usage(format_args!("{} is illegal: {rule}", quoted(&self.to_string())))
        })
    }

    /// Its operands with their types. `operation` is what the model makes of it.
    pub fn operands(&self, operation: &Operation) -> Vec<(DType, u64)> {
        match (&self.0, operation.types) {
            (Form::Numeric(question), _) => {
                question.used_operands().iter().map(|&bits| (question.dtype, bits)).collect()
            }
            (Form::Dot(dot), _) => {
                let factors = dot.pairs.iter().flatten().map(|&bits| (dot.source, bits));
                factors.chain([(dot.accumulator, dot.start)]).collect()
            }
            (Form::Text(text), Some((from, _))) => {
                let question = c220::Question::parse(text).into_iter();
                question.flat_map(|it| it.inputs).map(|bits| (from, bits & from.mask())).collect()
            }
            (Form::Text(_), None) => Vec::new(),
        }
    }

    /// Its exact result, if it rounds that once.
    pub fn unrounded(&self, operation: &Operation) -> Option<Value> {
        let Some(&Question { action, dtype, operands, .. }) = self.numeric() else {
            let (from, to) = operation.types?;
            let [(_, bits)] = self.operands(operation)[..] else { return None };
            return (from != to).then(|| num::unpack(from, bits));
        };
        match action {
            Action::Convert(_) => Some(num::unpack(dtype, operands[0])),
            Action::Compute(op) if !LaneFunction::of(op).rounds() => None,
            Action::Compute(Op::Div) if !dtype.is_float() => None,
            Action::Compute(op) => {
                let env = Env::new(operation.rounding.unwrap_or(Rounding::Rne), false);
                Some(num::unrounded(op, dtype, operands, &env).value)
            }
        }
    }

    /// `expected` as a record of effects, with the operands if `detailed` is set.
    pub fn effects(&self, expected: &Expected, detailed: bool) -> Effects {
        let Expected { operation, shape, result, flags, .. } = *expected;
        let length = shape.storage_bytes() as usize;
        let unknown = (result.unknown | !expected.mask()).to_le_bytes();
        let unknown = Some(&unknown[..length]).filter(|mask| !crate::data::all_zero(mask));
        let bytes = result.value.to_le_bytes()[..length].to_vec();
        let tile = Arc::new(Tile { shape, bytes, unknown: unknown.unwrap_or_default().to_vec() });
        let scalar = |(index, (dtype, bits)): (usize, _)| {
            let name =
                ["a", "b", "c"].get(index).map_or(format!("operand {index}"), |it| it.to_string());
            Operand::Scalar { name: name.into(), dtype, bits }
        };
        let operands = if detailed { self.operands(&operation) } else { Vec::new() };
        let operands = operands.into_iter().enumerate().map(scalar);
        Effects {
            tiles: vec![TileWrite::Whole { name: RESULT.into(), tile }],
            flags: Some(flags),
            operation: Some(operation),
            operands: operands.collect(),
            sums: expected.sums.clone(),
            ..Effects::default()
        }
    }
}

fn one_element(dtype: DType, predicate: bool) -> Shape {
    Shape { predicate, ..Shape::holding(dtype, Layout::RowMajor, 1, 1) }
}

fn of_numeric(question: &Question, settings: &Settings) -> Result<Expected, String> {
    let resolved = settings.resolve(question)?;
    let answer = settings.answer(question)?;
    let function = function(question.action);
    Ok(Expected {
        operation: Operation {
            types: Some((resolved.from, resolved.to)),
            rounding: resolved.rounding(),
            saturate: resolved.saturate,
            approximate: Approximate::of(function).filter(|_| resolved.rounds),
            ..Operation::named(function.name())
        },
        shape: one_element(resolved.to, question.result_type().is_none()),
        result: answer.value.into(),
        flags: u64::from(answer.flags.bits()).into(),
        sums: None,
    })
}

fn of_dot(dot: &Dot, settings: &Settings) -> Result<Expected, String> {
    let (answer, sums) = settings.answer_dot(dot)?;
    let types = Some((dot.source, dot.accumulator));
    Ok(Expected {
        operation: Operation { types, ..Operation::named(Function::Dot.name()) },
        shape: one_element(dot.accumulator, false),
        result: answer.value.into(),
        flags: u64::from(answer.flags.bits()).into(),
        sums: sums.map(Arc::new),
    })
}

/// STATUS starts from 0, so it stands for the flags.
fn of_c220(text: &str, settings: &Settings) -> Result<Result<Expected, String>> {
    let Some((answer, bits)) = c220::Question::parse(text)?.answer(settings)? else {
        return Ok(Err("the core has no such form".into()));
    };
    let operation = answer.operation.unwrap_or(Operation::named("c220"));
    let named = operation.types.map(|types| types.1).filter(|it| bits == 1 || it.bits() == bits);
    let dtype = named.or(if bits == 1 { Some(DType::U4X2) } else { DType::unsigned(bits) });
    Ok(Ok(Expected {
        operation,
        shape: one_element(dtype.unwrap_or(DType::U64), bits == 1),
        result: answer.out,
        flags: answer.status,
        sums: None,
    }))
}

fn function(action: Action) -> Function {
    match action {
        Action::Convert(_) => Function::Convert,
        Action::Compute(op) => Function::Op(op),
    }
}

#[doc(hidden)]
impl From<Dot> for Lane {
    fn from(dot: Dot) -> Self {
        Self(Form::Dot(Arc::new(dot)))
    }
}

#[doc(hidden)]
impl From<Question> for Lane {
    fn from(mut question: Question) -> Self {
        let used = question.used_operands().len();
        question.operands[used..].fill(0);
        Self(Form::Numeric(question))
    }
}

#[doc(hidden)]
impl From<String> for Lane {
    fn from(text: String) -> Self {
        Self::question(&text)
    }
}

#[doc(hidden)]
impl From<Lane> for String {
    fn from(lane: Lane) -> Self {
        lane.to_string()
    }
}

/// The question for `tilecosim eval`, with its operands in zero-padded hex.
impl Display for Lane {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let question = match &self.0 {
            Form::Text(text) => return out.write_str(text),
            Form::Dot(dot) => return write!(out, "{dot}"),
            Form::Numeric(question) => question,
        };
        write!(out, "{} {}", function(question.action).name(), question.dtype)?;
        if let Action::Convert(to) = question.action {
            write!(out, " {to}")?;
        }
        let mode = question.rounding.map_or("NONE", Rounding::name);
        write!(out, " {mode} {}", u8::from(question.saturate))?;
        let digits = question.dtype.bits() as usize / 4;
        question.used_operands().iter().try_for_each(|bits| write!(out, " {bits:0digits$x}"))
    }
}

impl Expected {
    /// The bits of the result, all set.
    pub fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.shape.element_bits())
    }

    /// The result's type, unless it is one bit.
    pub fn dtype(&self) -> Option<DType> {
        (!self.shape.predicate).then_some(self.shape.dtype)
    }

    /// Whether the DUT gave this, in all that was observed and is defined.
    pub fn is(&self, answer: &Answer) -> bool {
        let gives = |expected: Bits, actual: Option<Bits>| {
            actual
                .is_none_or(|it| (it.value ^ expected.value | it.unknown) & !expected.unknown == 0)
        };
        gives(self.result, answer.result) && gives(self.flags, answer.flags)
    }

    /// As the last two fields of a line of a vector file. An undefined result is left out.
    pub fn answer(&self) -> Answer {
        Answer::new((self.result.unknown == 0).then_some(self.result.value), Some(self.flags.value))
    }
}

/// What a DUT gave for one [`Lane`]. Bits of the result above its type's width are ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    #[doc(hidden)]
    pub result: Option<Bits>,
    #[doc(hidden)]
    pub flags: Option<Bits>,
}

impl Answer {
    /// A result and its flags: NV 1, DZ 2, OF 4, UF 8 and NX 16. None is one that is not observed.
    pub fn new(result: Option<u64>, flags: Option<u64>) -> Self {
        Self { result: result.map(Bits::from), flags: flags.map(Bits::from) }
    }

    /// The same, with these bits of the result and of the flags as X or Z.
    #[must_use]
    pub fn unknown(self, result: u64, flags: u64) -> Self {
        Self {
            result: self.result.map(|bits| Bits { unknown: result, ..bits }),
            flags: self.flags.map(|bits| Bits { unknown: flags, ..bits }),
        }
    }
}

#[doc(hidden)]
impl Answer {
    /// The same, less the bits above the width of the result.
    #[must_use]
    pub fn cut_to(self, expected: &Expected) -> Self {
        let mask = expected.mask();
        let cut = |Bits { value, unknown }| Bits { value: value & mask, unknown: unknown & mask };
        Self { result: self.result.map(cut), ..self }
    }

    /// Refuses a field of a vector file that is too wide. An `x` digit may stand for fewer bits.
    pub fn check_width(&self, expected: &Expected, isa: Isa) -> Result<()> {
        let flags = if isa == Isa::C220 { u64::MAX } else { num::Flags::all().bits().into() };
        let fields =
            [("result has", self.result, expected.mask()), ("flags have", self.flags, flags)];
        fields.into_iter().try_for_each(|(subject, bits, mask)| {
            let (Bits { value, unknown }, width) = (bits.unwrap_or_default(), mask.count_ones());
            match value & !mask | unknown.unbounded_shr(width.next_multiple_of(4)) {
                0 => Ok(()),
                _ => Err(Error::usage(format_args!(
                    "the {subject} more than {}",
                    plural(width.into(), "bit")
                ))),
            }
        })
    }

    /// As a DUT's record of effects.
    pub fn effects(&self, expected: &Expected) -> Effects {
        let mut effects = Effects { flags: self.flags, ..Effects::default() };
        if let Some(Bits { value, unknown }) = self.result {
            let length = expected.shape.storage_bytes() as usize;
            let mask = &unknown.to_le_bytes()[..if unknown == 0 { 0 } else { length }];
            effects.beats(0).push(0, &value.to_le_bytes()[..length], mask);
        }
        effects
    }

    /// `RESULT FLAGS` as a vector file has them.
    pub fn fields(&self, expected: &Expected, isa: Isa) -> String {
        let field = |bits: Option<Bits>, digits: u32| {
            let Some(Bits { value, unknown }) = bits else { return "-".into() };
            let digit = |shift: u32| match unknown >> (4 * shift) & 0xf {
                0 => char::from(b"0123456789abcdef"[(value >> (4 * shift) & 0xf) as usize]),
                _ => 'x',
            };
            let needed = (u64::BITS - (value | unknown).leading_zeros()).div_ceil(4);
            (0..digits.max(needed)).rev().map(digit).collect::<String>()
        };
        let result = field(self.result, expected.shape.element_bits().div_ceil(4));
        format!("{result} {}", field(self.flags, if isa == Isa::C220 { 16 } else { 2 }))
    }
}
