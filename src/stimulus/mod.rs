//! Seeded programs aimed at numeric corners, and the coverage that they reach.

/// How often each operation ran.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Coverage(std::collections::BTreeMap<String, u64>);

impl Coverage {
    pub fn sample(&mut self, effects: &crate::record::Effects) {
        if let Some(operation) = effects.operation {
            *self.0.entry(operation.name.into()).or_default() += 1;
        }
    }
}
