//! The two pages about units.

use std::path::Path;

use crate::page::{CHECKOUT, Reader, section};
use crate::{Folder, fenced};

const REFERENCE: &str = include_str!("../../docs/reference/units.md");

#[test]
fn the_guide_leads_from_a_bare_unit_to_a_caught_bug() {
    let reader = Reader::new();
    let library = std::env::current_exe().unwrap().with_file_name("libtilecosim.a");
    reader.export("CHECKOUT", CHECKOUT);
    reader.export("CLI", Path::new(env!("CARGO_BIN_EXE_tilecosim")));
    reader.export("LIBRARY", library);
    reader.run(
        r#"prefix=$PWD/prefix
           (cd "$CHECKOUT" && scripts/install.sh "$prefix" 0.1.0 "$CLI" "$LIBRARY")
           export PATH=$prefix/bin:$PATH MAKEFLAGS='OPT_FAST=-O0 OPT_GLOBAL=-O0'
           if [[ $VERILATOR = */* ]]; then export PATH=${VERILATOR%/*}:$PATH; fi"#,
    );
    reader.follow(&section("units.md", "# Checking one unit"));
}

#[test]
fn the_references_examples_work() {
    let folder = Folder::new();
    assert_eq!(folder.check(fenced::blocks(REFERENCE, "text")[0], "")["verdict"], "pass");
    for line in fenced::blocks(REFERENCE, "sh").concat().lines() {
        assert_eq!(folder.cli(line.strip_prefix("tilecosim ").unwrap(), "").0, 0, "{line}");
    }
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    for (language, source) in [
        ("c", include_str!("../hooks/c/unit.c")),
        ("systemverilog", include_str!("../../verilator_tb/convert/convert_tb.sv")),
    ] {
        assert!(squeezed(source).contains(&squeezed(fenced::blocks(REFERENCE, language)[0])));
    }
}
