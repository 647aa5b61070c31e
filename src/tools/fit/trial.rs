//! One thing that a device did, ready to be run under any settings.

use tilecosim::check::{Bounds, Mismatch};
use tilecosim::data::Bits;
use tilecosim::explain::Case;
use tilecosim::explain::adder::results_of_sums;
use tilecosim::formats::vectors::Vector;
use tilecosim::num::{DType, Dot, Flagged, Function, Question, Sums};
use tilecosim::settings::scope::Operations;
use tilecosim::settings::{Scope, Settings, Subject};
use tilecosim::{Isa, Result};

enum Work {
    /// With the words that asked it.
    Lane(Question, String),
    Dot(Dot),
    /// A question of c220.
    Text(String),
    Instruction(Box<Case>),
}

pub struct Trial {
    /// Where it is in its file, such as `line 12`.
    pub place: String,
    /// Its function if it has one, or else its mnemonic.
    pub operations: Operations,
    pub instruction: String,
    pub types: Option<(DType, DType)>,
    work: Work,
    result: Option<Bits>,
    flags: Option<Bits>,
}

/// Whether a field that may have been observed is `expected`. An X fits nothing.
fn agrees(actual: Option<Bits>, expected: u64) -> bool {
    actual.is_none_or(|actual| actual == expected.into())
}

impl Trial {
    pub fn of_vector(vector: Vector, settings: &Settings) -> Result<Self> {
        let Vector { line, question, result, flags } = vector;
        let (operations, instruction, types, work) = if settings.isa == Isa::C220 {
            settings.eval(&question)?;
            (Operations::Any, String::new(), None, Work::Text(question))
        } else if let Some(dot) = Dot::parse(&question)? {
            let (function, types) = (Function::Dot, (dot.source, dot.accumulator));
            (Operations::Function(function), function.instruction(), Some(types), Work::Dot(dot))
        } else {
            let (question, text) = (Question::parse(&question)?, question);
            let function = Function::from(question.action);
            let types = (question.dtype, question.result_type().unwrap_or(question.dtype));
            (
                Operations::Function(function),
                function.instruction(),
                Some(types),
                Work::Lane(question, text),
            )
        };
        Ok(Self {
            place: format!("line {line}"),
            operations,
            instruction,
            types,
            work,
            result,
            flags,
        })
    }

    pub fn of_mismatch(mismatch: &Mismatch, case: Case) -> Option<Self> {
        let operation = case.expected.operation.filter(|operation| operation.types.is_some())?;
        let summed = case.expected.sums.as_ref().map(|sums| sums.summation.dtype);
        let types = operation.types.map(|(source, result)| (source, summed.unwrap_or(result)));
        let function = case.expected.sums.as_ref().map(|sums| sums.function());
        let function = function.or(operation.approximate.map(Function::from));
        let operations = match function.or(Function::named(operation.name)) {
            Some(function) => Operations::Function(function),
            None => Operations::Instruction(operation.name.into()),
        };
        Some(Self {
            place: mismatch.site.step.map_or("a mismatch".into(), |step| format!("step {step}")),
            operations,
            instruction: operation.name.into(),
            types,
            work: Work::Instruction(case.into()),
            result: None,
            flags: None,
        })
    }

    pub fn subject(&self) -> Subject<'_> {
        let function = match self.operations {
            Operations::Function(function) => Some(function),
            _ => None,
        };
        Subject { function, types: self.types, instruction: &self.instruction }
    }

    /// The scope of its operation, and that of its operation on its types.
    pub fn scopes(&self) -> [Scope; 2] {
        let (source, result) = self.types.unzip();
        let result = result.filter(|_| {
            result != source || self.is_of(Function::Dot) || self.is_of(Function::Convert)
        });
        let operation = Scope { operations: self.operations.clone(), ..Scope::default() };
        [operation.clone(), Scope { source, result, ..operation }]
    }

    pub fn is_of(&self, function: Function) -> bool {
        self.operations == Operations::Function(function)
    }

    pub fn fits(&self, settings: &Settings) -> bool {
        let gives = |answer: Flagged, is_close: &dyn Fn(Bits) -> bool| {
            (agrees(self.result, answer.value) || self.result.is_some_and(is_close))
                && agrees(self.flags, answer.flags.bits().into())
        };
        match &self.work {
            Work::Lane(question, _) => settings.answer(question).is_ok_and(|answer| {
                gives(answer, &|actual| {
                    Bounds::accepts(settings, &self.subject(), answer.value, actual)
                })
            }),
            Work::Dot(dot) => {
                settings.answer_dot(dot).is_ok_and(|(answer, _)| gives(answer, &|_| false))
            }
            Work::Text(question) => settings.eval(question).is_ok_and(|reply| {
                let field = |actual, word| {
                    u64::from_str_radix(word, 16).map_or(true, |it| agrees(actual, it))
                };
                reply.split_once(' ').is_some_and(|(result, status)| {
                    field(self.result, result) && field(self.flags, status)
                })
            }),
            Work::Instruction(case) => case.rerun(settings, |_| Ok(())).is_ok_and(|effects| {
                // Anything fits a don't-care, so settings that make more of them explain nothing.
                let (differences, masked) = case.compare(&effects);
                differences.is_empty() && masked <= case.compare(&case.expected).1
            }),
        }
    }

    /// Its float sums under `settings`, and the number and the DUT's result of each that was seen.
    pub fn sums(&self, settings: &Settings) -> Option<(Sums, Vec<(usize, u64)>)> {
        match &self.work {
            Work::Dot(dot) => {
                let result = self.result.filter(|bits| bits.unknown == 0)?;
                Some((settings.answer_dot(dot).ok()?.1?, vec![(0, result.value)]))
            }
            Work::Instruction(case) if case.expected.sums.is_some() => {
                let effects = case.rerun(settings, |_| Ok(())).ok()?;
                Some((Sums::clone(effects.sums.as_ref()?), results_of_sums(&effects, &case.actual)))
            }
            _ => None,
        }
    }

    /// What was asked, what `settings` give, and what the device gave.
    pub fn difference(&self, settings: &Settings) -> String {
        let (question, reply) = match &self.work {
            Work::Lane(question, text) => (text.clone(), settings.reply(question)),
            Work::Dot(dot) => {
                let Dot { source, accumulator, pairs, .. } = dot;
                let terms = tilecosim::base::text::plural(pairs.len() as u64, "term");
                (format!("dot {source} {accumulator} of {terms}"), settings.reply_to_dot(dot))
            }
            Work::Text(question) => (question.clone(), settings.eval(question).unwrap_or_default()),
            Work::Instruction(case) => {
                let first = case.rerun(settings, |_| Ok(())).ok().and_then(|effects| {
                    let differences = case.compare(&effects).0;
                    Some(
                        tilecosim::check::describe(settings.isa, &effects, differences.first()?)
                            .message,
                    )
                });
                return format!(
                    "{}: {}",
                    self.instruction,
                    first.as_deref().unwrap_or("it differs")
                );
            }
        };
        let mut widths = reply.split(' ').map(str::len).filter(|_| reply.contains(' '));
        let [result, flags] = [self.result, self.flags].map(|field| {
            let width = widths.next().unwrap_or(1);
            match field {
                None => "-".into(),
                Some(Bits { value, unknown: 0 }) => format!("{value:0width$x}"),
                Some(_) => "x".repeat(width),
            }
        });
        format!("{question}: expected {reply}, actual {result} {flags}")
    }
}
