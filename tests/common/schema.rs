//! Holds JSON to the files in `schemas/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

const NAMES: [&str; 6] = ["fit", "mismatch", "result", "settings", "trace", "waivers"];

/// Compiling takes far longer than most tests do, so it is done once.
static COMPILED: LazyLock<(Schemas, BTreeMap<&str, SchemaIndex>)> = LazyLock::new(|| {
    let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
    let indices = NAMES.map(|name| {
        let path = format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
        (name, compiler.compile(&path, &mut schemas).unwrap())
    });
    (schemas, indices.into())
});

/// Whether `value` fits `schemas/NAME.schema.json`, or why not.
pub fn validate(name: &str, value: &Value) -> Result<(), String> {
    let (schemas, indices) = &*COMPILED;
    schemas.validate(value, indices[name]).map_err(|error| format!("{error:#}\nin {value}"))
}
