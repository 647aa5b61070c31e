//! A set of addresses, kept as ranges.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The last address of each range, by its first. No two ranges overlap or touch. Clones share the
/// ranges until one of them adds another.
#[derive(Clone, Debug, Default)]
pub struct Ranges(Arc<BTreeMap<u64, u64>>);

impl Ranges {
    pub fn insert(&mut self, range: RangeInclusive<u64>) {
        if range.is_empty() {
            return;
        }
        let (mut first, mut last) = range.into_inner();
        let ranges = Arc::make_mut(&mut self.0);
        while let Some((&start, &end)) = ranges.range(..=last.saturating_add(1)).next_back()
            && end.saturating_add(1) >= first
        {
            ranges.remove(&start);
            first = first.min(start);
            last = last.max(end);
        }
        ranges.insert(first, last);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn contains(&self, at: u64) -> bool {
        self.meets(at, at)
    }

    /// Whether it has any of `length` addresses from `at`, which wrap at 2^64.
    #[inline]
    pub fn touches(&self, at: u64, length: usize) -> bool {
        if self.is_empty() || length == 0 {
            return false;
        }
        match at.overflowing_add(length as u64 - 1) {
            (last, false) => self.meets(at, last),
            (last, true) => self.meets(at, u64::MAX) || self.meets(0, last),
        }
    }

    #[inline]
    fn meets(&self, first: u64, last: u64) -> bool {
        // Nearly every program is one range, which needs no search.
        let candidate = match self.0.last_key_value() {
            Some((&start, _)) if start > last => self.0.range(..=last).next_back(),
            highest => highest,
        };
        candidate.is_some_and(|(_, &end)| end >= first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn it_agrees_with_a_list_of_addresses() {
        let random = &mut Random(1);
        for _ in 0..200 {
            let (mut ranges, mut list) = (Ranges::default(), Vec::new());
            let address = |random: &mut Random| random.below(64).wrapping_sub(32);
            for _ in 0..6 {
                let first = address(random);
                let range = first..=first.saturating_add(random.below(8));
                ranges.insert(range.clone());
                list.extend(range);
                let (at, length) = (address(random), random.below(6));
                let touches = (0..length).any(|offset| list.contains(&at.wrapping_add(offset)));
                assert_eq!(ranges.touches(at, length as usize), touches);
                assert_eq!(ranges.contains(at), list.contains(&at));
            }
        }
    }
}
