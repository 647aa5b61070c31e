//! What the settings that are limited to some operations see of an entry.

use std::borrow::Cow;

use super::{Catalogue, Entry, FAMILIES, Family, Request};
use crate::num::{DType, Function, Op};
use crate::settings::{Settings, Subject};
use crate::target::block_isa::tile::map::{Lane, Map};
use crate::target::block_isa::tile::product::{Matrix, accumulator};

impl Family {
    /// The function that it computes, if it is one of those that a setting can name.
    pub fn function(self, request: &Request) -> Option<Function> {
        Some(match self {
            Self::Map(Map::Lanes(_, Lane::Kernel(op))) => Function::Op(op),
            Self::Map(Map::Lanes(_, Lane::ExpDif)) => Function::ExpDif,
            Self::Map(Map::Compare(_)) => Function::named(request.attributes.comparison.name())?,
            Self::Map(Map::Convert) | Self::Matrix(Matrix::ConvertAcc) => Function::Convert,
            Self::Matrix(_) => Function::Dot,
            Self::Reduce(reduction) if reduction.op == Op::Add => Function::Sum,
            Self::Reduce(reduction) => Function::Op(reduction.op),
            _ => return None,
        })
    }
}

impl Function {
    /// The tile instruction whose settings hold when it is asked for with no program. That is the
    /// first in the catalogue that computes it.
    pub fn instruction(self) -> String {
        let computes = |entry: &&Entry| match (entry.family, self) {
            (Family::Map(Map::Compare(_)), Self::Op(op)) => op.is_comparison(),
            (family, _) => family.function(&Request::new(DType::Fp32)) == Some(self),
        };
        let entry = FAMILIES.into_iter().flatten().find(computes);
        entry.expect("each function has an instruction").name.into()
    }
}

impl<'a> Catalogue<'a> {
    /// The settings in force for `request`.
    pub fn settings_for(self, entry: &Entry, request: &Request) -> Cow<'a, Settings> {
        if self.settings.limited.is_empty() {
            return Cow::Borrowed(self.settings);
        }
        let function = entry.family.function(request);
        let result = match function {
            Some(Function::Dot) => accumulator(request.dtype),
            // A conversion may be legal only under the limited settings.
            _ => self.resolve(entry, request).map_or(request.second_type(), |resolved| resolved.to),
        };
        let types = Some((request.dtype, result));
        self.settings.limited_to(&Subject { function, types, instruction: entry.name })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_has_its_plainest_instruction() {
        let others = [Function::Convert, Function::Dot, Function::Sum, Function::ExpDif];
        let functions = Op::ALL.iter().map(|&op| Function::Op(op)).chain(others);
        let expected = "TADD TSUB TMUL TDIV TSQRT TFMA TMIN TMAX TCMP TCMP TCMP TCMP TCMP TCMP \
                        TEXP TLOG TRECIP TRSQRT TCVT TMATMUL TROWSUM TROWEXPANDEXPDIF";
        assert_eq!(functions.map(Function::instruction).collect::<Vec<_>>().join(" "), expected);
    }
}
