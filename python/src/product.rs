//! A product of whole matrices. Each element is what `eval` answers to its `dot`.

use tilecosim::kernel::reference::Factors;
use tilecosim::num::{DType, Dot, Env, Flagged, Flags, Function, SumOrder, Summation, Sums};
use tilecosim::settings::{Settings, Subject};
use tilecosim::{Error, Result, kernel};

/// `c + a × b`, all packed by rows.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub source: DType,
    pub accumulator: DType,
    /// M, N and K.
    pub sizes: [usize; 3],
    pub a: &'a [u8],
    pub b: &'a [u8],
    pub c: &'a [u8],
}

impl Product<'_> {
    pub fn compute(&self, settings: &Settings) -> Result<Flagged<Vec<u8>>> {
        let Self { source, accumulator, .. } = *self;
        if accumulator.bits() < 8 {
            return Err(Error::usage(format_args!("{accumulator} is too narrow to accumulate in")));
        }
        let probe = Dot { source, accumulator, start: 0, pairs: vec![[0, 0]] };
        let Some(Sums { summation, .. }) = settings.answer_dot(&probe).map_err(Error::usage)?.1
        else {
            return Ok(Flagged::clean(self.in_kernel(&Env::DEFAULT).value));
        };
        // Widening is exact, and raises nothing that the sum would not, unless a policy flushes.
        let policy = summation.env.policy;
        let suits_kernel = accumulator == DType::Fp32
            && source != DType::Fp64
            && summation.adder.adds_one_by_one()
            && summation.order == SumOrder::Ascending
            && !(policy.flush_inputs || policy.flush_results);
        let Flagged { value, flags } =
            if suits_kernel { self.in_kernel(&summation.env) } else { self.in_adder(summation) };
        let types = Some((source, accumulator));
        let subject = Subject { function: Some(Function::Dot), types, instruction: "TMATMUL" };
        Ok(flags.when(settings.limited_to(&subject).products.product_flags).with(value))
    }

    fn in_kernel(&self, env: &Env) -> Flagged<Vec<u8>> {
        let (Self { source, accumulator, sizes, .. }, [m, n, k]) = (*self, self.sizes);
        let mut flags = Flags::empty();
        let [a, b] = [(self.a, m * k), (self.b, k * n)].map(|(narrow, count)| {
            let mut wide = vec![0; count * accumulator.bits() as usize / 8];
            flags |= kernel::convert(source, accumulator, narrow, &mut wide, &env.for_operands());
            wide
        });
        let mut sums = self.c.to_vec();
        if m * n * k > 0 {
            flags |= kernel::matmul(accumulator, sizes, &a, &b, &mut sums, env);
        }
        flags.with(sums)
    }

    fn in_adder(&self, summation: Summation) -> Flagged<Vec<u8>> {
        let Self { source, sizes, a, b, c, .. } = *self;
        let factors = Factors { sizes, a: (source, a), b: (source, b), bias: None };
        let mut sums = c.to_vec();
        kernel::dot(&summation, &factors, &mut sums).with(sums)
    }
}
