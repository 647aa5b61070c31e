//! The symbols that one pass has defined.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::isa::Value;

/// The value of a symbol or of an expression.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub value: Value,
    /// It is a label, give or take a constant. The difference of two labels is a plain number.
    pub is_address: bool,
}

impl Symbol {
    pub fn number(value: u64) -> Self {
        Self { value: Value::Known(value), is_address: false }
    }

    pub fn address(value: u64) -> Self {
        Self { value: Value::Known(value), is_address: true }
    }
}

struct Definitions {
    /// A use above every definition sees the first.
    first: Symbol,
    latest: Symbol,
}

#[derive(Default)]
pub struct Symbols {
    named: FxHashMap<String, Definitions>,
    /// The addresses of the local labels `1:`, `2:` and so on, each in the order of the text.
    local: FxHashMap<u64, Vec<u64>>,
}

/// The number and the direction of `1b` or `1f`.
fn local_reference(name: &str) -> Option<(u64, bool)> {
    Some((name.strip_suffix(['b', 'f'])?.parse().ok()?, name.ends_with('f')))
}

impl Symbols {
    pub fn set(&mut self, name: &str, symbol: Symbol) {
        let new = Definitions { first: symbol, latest: symbol };
        self.named.entry(name.into()).or_insert(new).latest = symbol;
    }

    pub fn add_local(&mut self, number: u64, address: u64) {
        self.local.entry(number).or_default().push(address);
    }

    /// The symbol, if the lines so far define it.
    pub fn above(&self, name: &str) -> Option<Symbol> {
        match local_reference(name) {
            Some((number, false)) => self.local.get(&number)?.last().copied().map(Symbol::address),
            Some((_, true)) => None,
            None => self.named.get(name).map(|definitions| definitions.latest),
        }
    }

    /// The symbol that lines further down define, as the whole of an `earlier` pass found it.
    pub fn below(&self, name: &str, earlier: &Self) -> Option<Symbol> {
        let symbol = match local_reference(name) {
            Some((number, true)) => {
                let passed = self.local.get(&number).map_or(0, Vec::len);
                Symbol::address(*earlier.local.get(&number)?.get(passed)?)
            }
            Some((_, false)) => return None,
            None => earlier.named.get(name)?.first,
        };
        Some(Symbol { value: Value::Forward(symbol.value.get()), ..symbol })
    }

    /// How many symbols wait for others.
    pub fn unknown_count(&self) -> usize {
        self.named.values().filter(|definitions| definitions.first.value.get().is_none()).count()
    }

    pub fn into_values(self) -> BTreeMap<String, u64> {
        let value = |(name, it): (String, Definitions)| Some((name, it.latest.value.get()?));
        self.named.into_iter().filter_map(value).collect()
    }
}
