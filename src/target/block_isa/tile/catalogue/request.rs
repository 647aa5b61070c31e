//! What a header asks of an operation, and what the catalogue makes of it.

use super::Entry;
use crate::data::record::Operation;
use crate::data::tile::Conversion;
use crate::num::{DType, Env, Rounding};
use crate::settings::Settings;
use crate::target::LaneFunction;
use crate::target::block_isa::tile::datr::conversion_name;
use crate::target::block_isa::tile::{Attributes, FixedPoint};

/// The parts of a header that do not depend on any operand.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// BSTART's type.
    pub dtype: DType,
    /// The fields of B.DATR that reach the operation.
    pub attributes: Attributes,
    pub fixed_point: Option<FixedPoint>,
}

impl Request {
    /// A request with no B.DATR and no B.FPATR.
    pub const fn new(dtype: DType) -> Self {
        Self { dtype, attributes: Attributes::ABSENT, fixed_point: None }
    }

    /// B.DATR's type, or else BSTART's.
    pub fn second_type(&self) -> DType {
        self.attributes.dtype.unwrap_or(self.dtype)
    }
}

/// A legal request, with all that it left open filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolved {
    /// The type of the first source.
    pub from: DType,
    /// The type of the first result.
    pub to: DType,
    /// The rounding mode in force.
    pub mode: Rounding,
    /// Whether the mode can change a result.
    pub rounds: bool,
    pub saturate: bool,
    pub layout: Conversion,
    /// False if no program can give it operands with which it runs. Such a block stops only when
    /// it is computed, because the specifications rank the faults of its operands first.
    pub can_run: bool,
}

impl Resolved {
    /// For an operation that keeps its type, and neither rounds nor saturates.
    pub const fn exact(request: &Request) -> Self {
        Self {
            from: request.dtype,
            to: request.dtype,
            mode: Rounding::Rne,
            rounds: false,
            saturate: false,
            layout: request.attributes.conversion,
            can_run: true,
        }
    }

    /// For lanes that compute `function` with results of type `to`, in B.DATR's mode or else RNE.
    pub fn arithmetic(request: &Request, function: LaneFunction, to: DType) -> Self {
        Self {
            to,
            mode: request.attributes.rounding.unwrap_or(Rounding::Rne),
            rounds: function.rounds() && (request.dtype.is_float() || to.is_float()),
            saturate: request.attributes.saturate,
            ..Self::exact(request)
        }
    }

    /// The mode in which it rounds, if it rounds at all.
    pub fn rounding(&self) -> Option<Rounding> {
        self.rounds.then_some(self.mode)
    }

    /// The numeric environment of its lanes.
    pub fn env(&self, settings: &Settings) -> Env {
        settings.env(self.mode, self.saturate)
    }

    /// The operation as results, waivers, tolerances and coverage see it.
    pub fn describe(&self, entry: &Entry) -> Operation {
        Operation {
            types: Some((self.from, self.to)),
            rounding: self.rounding(),
            saturate: self.saturate,
            layout: conversion_name(self.layout),
            approximate: entry.approximate.filter(|_| self.rounds),
            ..Operation::named(entry.name)
        }
    }
}
