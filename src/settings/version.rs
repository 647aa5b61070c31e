//! The settings that a reader of version 1 of any stored file knows. They are listed in
//! `version1.txt`, which never changes, so a setting that is added needs no entry.

use std::collections::BTreeMap;

use crate::Isa;

/// The values of a setting in version 1, which are none for a number, if it had that setting.
fn first_values(isa: Isa, name: &str) -> Option<Vec<&'static str>> {
    include_str!("version1.txt").lines().find_map(|line| {
        let mut words = line.split(' ');
        let is_for_target = words.next()?.split(',').any(|target| target == isa.name());
        (is_for_target && words.next()? == name).then(|| words.collect())
    })
}

/// Whether version 1 knows a setting of this name.
pub fn is_in_version_1(isa: Isa, name: &str) -> bool {
    first_values(isa, name).is_some()
}

/// Whether version 1 knows each of these settings and its value.
pub fn fit_version_1(isa: Isa, settings: &BTreeMap<String, String>) -> bool {
    settings.iter().all(|(name, value)| {
        first_values(isa, name)
            .is_some_and(|values| values.is_empty() || values.contains(&value.as_str()))
    })
}
