//! Every case that the model accepts, found by asking [`Catalogue::resolve`] about each value of
//! each field. This is the goal of coverage, and what `gen` draws from.

use super::{Catalogue, Entry, Request, Resolved};
use crate::data::record::Operation;
use crate::data::tile::Conversion;
use crate::num::{DType, Rounding};
use crate::target::block_isa::tile::product::QuantMode;
use crate::target::block_isa::tile::{Fields, FixedPoint};

/// `values` if the operation takes their field, and otherwise only the first.
fn if_taken<T>(taken: bool, values: impl IntoIterator<Item = T>) -> Vec<T> {
    values.into_iter().take(if taken { usize::MAX } else { 1 }).collect()
}

/// The first value of a field leaves it to the operation.
fn unset_or<T: Copy>(values: &[T]) -> impl Iterator<Item = Option<T>> {
    [None].into_iter().chain(values.iter().copied().map(Some))
}

impl Catalogue<'_> {
    /// The cases of every operation. They are ordered by operation, source type, result type,
    /// rounding mode, saturation and layout.
    pub fn cases(self) -> Vec<Operation> {
        let layouts: Vec<_> = (0..32).filter_map(self.profile.conversion).collect();
        let mut cases = Vec::new();
        for entry in self.entries() {
            for &dtype in self.types(entry) {
                let mut found = self.resolutions(entry, dtype, &layouts);
                let code = |layout| layouts.iter().position(|&other| other == layout);
                found.sort_by_cached_key(|it| (it.to, it.rounding(), it.saturate, code(it.layout)));
                found.dedup_by_key(|resolved| resolved.describe(entry));
                cases.extend(found.iter().map(|resolved| resolved.describe(entry)));
            }
        }
        cases
    }

    /// What `request` resolves to under the settings in force for it, if a program can run it.
    pub fn accepted(self, entry: &Entry, request: &Request) -> Option<Resolved> {
        let settings = &self.settings_for(entry, request);
        Catalogue { settings, ..self }
            .resolve(entry, request)
            .ok()
            .filter(|resolved| resolved.can_run)
    }

    /// All that requests of `dtype` resolve to, with repeats.
    ///
    /// The fields are varied one after another, and a refused request is dropped at once. That
    /// loses nothing, because no later field makes a refused request legal.
    fn resolutions(self, entry: &Entry, dtype: DType, layouts: &[Conversion]) -> Vec<Resolved> {
        let takes = |field| self.fields(entry).contains(field);
        let plain = Request {
            fixed_point: entry.fixed_point.then(FixedPoint::default),
            ..Request::new(dtype)
        };
        let mut found = vec![(plain, Resolved::exact(&plain))];

        let types = if_taken(takes(Fields::DATA_TYPE), unset_or(DType::ALL));
        self.vary(entry, &mut found, &types, |request, dtype| request.attributes.dtype = dtype);
        // A product's B.DATR gives the type of B, which is no part of its case.
        found.dedup_by_key(|(_, resolved)| *resolved);
        if entry.fixed_point {
            let stages = QuantMode::codes().flat_map(|pre_quant_mode| {
                [0, 1].map(|relu_mode| FixedPoint { pre_quant_mode, relu_mode, ..<_>::default() })
            });
            let stages: Vec<_> = stages.map(Some).collect();
            self.vary(entry, &mut found, &stages, |request, stage| request.fixed_point = stage);
        }
        let layouts = if_taken(takes(Fields::LAYOUT), layouts.iter().copied());
        self.vary(entry, &mut found, &layouts, |request, it| request.attributes.conversion = it);
        let sats = if_taken(takes(Fields::SAT), [false, true]);
        self.vary(entry, &mut found, &sats, |request, sat| request.attributes.saturate = sat);
        let modes = if_taken(takes(Fields::RMODE), unset_or(Rounding::ALL));
        self.vary(entry, &mut found, &modes, |request, mode| request.attributes.rounding = mode);
        found.into_iter().map(|(_, resolved)| resolved).collect()
    }

    /// Replaces each request with those of its variants, one for each value, that are accepted.
    fn vary<T: Copy>(
        self,
        entry: &Entry,
        found: &mut Vec<(Request, Resolved)>,
        values: &[T],
        set: impl Fn(&mut Request, T),
    ) {
        for (mut request, _) in std::mem::take(found) {
            for &value in values {
                set(&mut request, value);
                found.extend(self.accepted(entry, &request).map(|resolved| (request, resolved)));
            }
        }
    }
}
