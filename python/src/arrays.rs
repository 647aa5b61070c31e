//! The calls that need no instance: packed arrays through the kernels, one lane, and one word.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tilecosim::cosim::Options;
use tilecosim::data::tile::{element, set_element};
use tilecosim::num::{Action, DType, Flagged, Question};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::tile::product::accumulator;
use tilecosim::{Error, Result, kernel};

use crate::errors::guard;
use crate::product::Product;

type Packed<'py> = PyReadonlyArray1<'py, u8>;
type Output<'py> = Bound<'py, PyArray1<u8>>;

/// A target with its settings.
#[pyclass(frozen, module = "tilecosim._native")]
pub struct Model(Settings);

impl Model {
    fn require_encodings(&self, what: &str, dtype: DType, bytes: &[u8]) -> Result<()> {
        let accepts = |bits| self.0.numeric.accepts(dtype, bits);
        let count = if accepts(dtype.mask()) { 0 } else { bytes.len() * 8 / dtype.bits() as usize };
        match (0..count).find(|&index| !accepts(element(bytes, dtype.bits(), index))) {
            Some(index) => Err(Error::usage(format_args!(
                "{what}: element {index} has a set bit in the padding of {dtype} (setting stray_bits)"
            ))),
            None => Ok(()),
        }
    }

    /// The packed results, and their flags: one byte for all, or one for each.
    fn run(
        &self,
        mut question: Question,
        inputs: &[&[u8]],
        count: usize,
        flags_for_each: bool,
    ) -> Result<(Vec<u8>, Vec<u8>)> {
        let (dtype, arity) = (question.dtype, question.used_operands().len());
        if inputs.len() != arity {
            let given = inputs.len();
            return Err(Error::usage(format_args!("it takes {arity} operands, and got {given}")));
        }
        for (input, number) in inputs.iter().zip(1..) {
            self.require_encodings(&format!("operand {number}"), dtype, input)?;
        }
        let resolved = self.0.resolve(&question).map_err(Error::usage)?;
        let env = &resolved.env(&self.0.for_question(&question));
        let bits = question.result_type().map_or(1, DType::bits);
        let mut output = vec![0; (count * bits as usize).div_ceil(8)];

        // The kernels fill whole bytes, and so could take the padding of the last for a lane.
        let in_kernel = if flags_for_each { 0 } else { count / 8 * 8 };
        let head = &mut output[..in_kernel * bits as usize / 8];
        let mut union = match question.action {
            Action::Convert(to) => kernel::convert(dtype, to, inputs[0], head, env),
            Action::Compute(op) => kernel::map(op, dtype, inputs, head, env),
        };
        let mut each = Vec::new();
        for lane in in_kernel..count {
            for (operand, input) in question.operands.iter_mut().zip(inputs) {
                *operand = element(input, dtype.bits(), lane);
            }
            let Flagged { value, flags } = question.compute(env);
            set_element(&mut output, bits, lane, value);
            union |= flags;
            each.push(flags.bits());
        }
        Ok((output, if flags_for_each { each } else { vec![union.bits()] }))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        guard(|| Ok(Self(Options::parse(options)?.settings)))
    }

    fn evaluate(&self, question: &str) -> PyResult<String> {
        guard(|| self.0.eval(question))
    }

    fn disassemble(&self, word: u64, pc: u64) -> PyResult<String> {
        guard(|| Ok(self.0.isa.disassemble(pc, &self.0.isa.word(word)?)))
    }

    /// The type in which TMATMUL sums products of `source`.
    fn accumulator(&self, source: &str) -> PyResult<&'static str> {
        guard(|| Ok(accumulator(source.parse()?).name()))
    }

    /// Gives the results, whether they are the bits of a comparison, and the flags.
    fn lanes<'py>(
        &self,
        py: Python<'py>,
        question: (String, String, String, Option<String>, bool),
        inputs: Vec<Packed<'py>>,
        count: usize,
        flags_for_each: bool,
    ) -> PyResult<(Output<'py>, bool, Output<'py>)> {
        let (name, source, result, rounding, saturate) = question;
        let inputs = inputs.iter().map(Packed::as_slice).collect::<Result<Vec<_>, _>>()?;
        let question = guard(|| {
            let action = match name.as_str() {
                "cvt" => Action::Convert(result.parse()?),
                name => Action::Compute(name.parse()?),
            };
            let rounding = rounding.as_deref().map(str::parse).transpose()?;
            Ok(Question { action, dtype: source.parse()?, rounding, saturate, operands: [0; 3] })
        })?;
        let (output, flags) =
            py.detach(|| guard(|| self.run(question, &inputs, count, flags_for_each)))?;
        Ok((output.into_pyarray(py), question.result_type().is_none(), flags.into_pyarray(py)))
    }

    /// Gives `c + a × b` and its flags. `sizes` is M, N and K.
    fn matmul<'py>(
        &self,
        py: Python<'py>,
        types: (String, String),
        sizes: [usize; 3],
        matrices: (Packed<'py>, Packed<'py>, Packed<'py>),
    ) -> PyResult<(Output<'py>, u8)> {
        let (a, b, c) = (matrices.0.as_slice()?, matrices.1.as_slice()?, matrices.2.as_slice()?);
        let multiply = || {
            let (source, accumulator) = (types.0.parse()?, types.1.parse()?);
            for (what, dtype, bytes) in [("a", source, a), ("b", source, b), ("c", accumulator, c)]
            {
                self.require_encodings(what, dtype, bytes)?;
            }
            Product { source, accumulator, sizes, a, b, c }.compute(&self.0)
        };
        let Flagged { value, flags } = py.detach(|| guard(multiply))?;
        Ok((value.into_pyarray(py), flags.bits()))
    }
}
