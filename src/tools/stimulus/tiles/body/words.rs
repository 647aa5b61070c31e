//! The cases of vector blocks, and words that run them. They are found by asking the model what
//! each value of each field makes of a form.

use std::collections::BTreeSet;

use tilecosim::coverage::Case;
use tilecosim::data::record::Operation;
use tilecosim::isa::body::{NUMBER_BITS, Role, SOURCE_FIELDS};
use tilecosim::isa::{self, Field, Form};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::vector::operation_of;

/// The kinds of block. Those that start with M may reach memory.
pub const KINDS: [&str; 4] = ["VPAR", "VSEQ", "MPAR", "MSEQ"];
/// The number of `t` as a destination.
pub const SCALAR_RESULT: u64 = 63;

/// A register operand.
pub fn operand(type_code: u64, number: u64) -> u64 {
    type_code << NUMBER_BITS | number
}

/// The `v.` forms of the target.
pub fn forms(settings: &Settings) -> impl Iterator<Item = &'static Form> {
    let revision = settings.isa.revision();
    let is_present = move |form: &&Form| revision.is_some_and(|revision| form.is_in(revision));
    isa::forms().iter().filter(is_present).filter(|form| form.mnemonic.starts_with("V."))
}

/// The case of a word, unless the model refuses it.
pub fn case_of(word: u64, settings: &Settings) -> Option<Case> {
    let decoded = isa::decode(settings.isa.revision()?, word, 8).ok()?;
    operation_of(decoded, settings).map(Case::from)
}

/// The words of `form` that differ in what makes a case: types, rounding mode and Sat.
pub fn variants(form: &'static Form, settings: &Settings) -> Vec<(Case, u64)> {
    let has_vector_result = form.handler != "LaneReduce";
    let plain =
        form.set(Field::LaneDst, if has_vector_result { 0 } else { SCALAR_RESULT }, form.bits);
    let is_conversion = form.has(Field::SrcType);
    if !is_conversion && form.role(Field::LaneL) != Some(Role::Float) {
        return vec![(Operation::named(form.mnemonic).into(), plain)];
    }
    let typed =
        |code| SOURCE_FIELDS.iter().fold(plain, |word, &it| form.set(it, operand(code, 0), word));
    let mut words: Vec<_> = (0..if is_conversion { 1 } else { 8 }).map(typed).collect();
    for field in [Field::SrcType, Field::DstType, Field::RMode, Field::Sat] {
        let with_each = |word| (0..1 << form.width(field)).map(move |it| form.set(field, it, word));
        words = words.into_iter().flat_map(with_each).collect();
    }
    words.into_iter().filter_map(|word| Some((case_of(word, settings)?, word))).collect()
}

/// The kinds of block, and then the cases of each `v.` form.
pub fn cases(settings: &Settings) -> Vec<Case> {
    let of_form = |form| BTreeSet::from_iter(variants(form, settings).into_iter().map(|it| it.0));
    let of_forms: Vec<_> = forms(settings).flat_map(of_form).collect();
    let kinds = if of_forms.is_empty() { &[][..] } else { &KINDS };
    kinds.iter().map(|kind| Operation::named(kind).into()).chain(of_forms).collect()
}
