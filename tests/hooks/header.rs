use std::fs;

#[test]
fn the_header_is_what_cbindgen_generates() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings =
        cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let mut generated = Vec::new();
    bindings.unwrap().write(&mut generated);
    if std::env::var_os("UPDATE").is_some() {
        fs::write("include/tilecosim.h", &generated).unwrap();
    }
    let committed = fs::read("include/tilecosim.h").unwrap();
    assert!(committed == generated, "the header is stale: run this test with UPDATE=1");
}
