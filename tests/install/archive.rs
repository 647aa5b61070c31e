//! The archive of `make dist`, on a machine with no Rust and on an old one.

use std::collections::BTreeSet;

use crate::page::{CHECKOUT, Reader, section};
use crate::{PREFIX, assert_complete, catch_the_bug, in_checkout, new_user};

fn unpacked() -> Reader {
    let reader = new_user();
    reader.export("CHECKOUT", CHECKOUT);
    reader.run(
        r#"cp "${ARCHIVE:?run this with make test-install}" .
           mkdir no-rust && ln -s /bin/false no-rust/cargo && ln -s /bin/false no-rust/rustc
           export PATH=$PWD/no-rust:$PATH"#,
    );
    reader.follow(&section("install.md", "## From the archive"));
    reader
}

#[test]
#[ignore = "make test-install"]
fn the_manual_catches_a_bug_and_fusesoc_runs_the_mended_bench() {
    let mut reader = unpacked();
    assert_complete(&reader, PREFIX);
    reader.follow(&section("install.md", "## In C or C++"));
    catch_the_bug(&mut reader);
    reader.follow(&section("install.md", "## In FuseSoC"));

    // Edalize's older interface, and the flag for UVM.
    reader.run(&format!(
        "sed -i '/flow: sim/d; s/flow_options.*/default_tool: verilator/' tiny.core
         fusesoc --cores-root . --cores-root {PREFIX} run --target sim --flag tilecosim_uvm \
           --setup --work-root older ::tiny
         test -f older/libtilecosim.a
         grep -q tilecosim_uvm_pkg.sv older/*.vc
         grep -q 'LDFLAGS .libtilecosim.a' older/Makefile older/config.mk"
    ));
}

#[test]
#[ignore = "make test-install"]
fn after_a_move_its_file_list_joins_a_bench_that_has_a_timescale() {
    unpacked().run(&format!(
        r#"mv {PREFIX} moved
           test "$(moved/bin/tilecosim flags xcelium --only library)" = \
             "-64bit -sv_lib $PWD/moved/lib/libtilecosim.so"
           sv=$(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --variable=svdir tilecosim)
           echo '`timescale 1ns/1ps' > timescale.sv
           verilator --lint-only --timing --top-module tiny_tb -F "$sv/tilecosim.f" timescale.sv \
             moved/share/tilecosim/examples/first-bench/*.sv"#
    ));
}

#[test]
#[ignore = "make test-install"]
fn it_carries_the_licences_of_what_it_links() {
    let notices = unpacked().run(&format!("cat {PREFIX}/share/doc/tilecosim/THIRD-PARTY-LICENSES"));
    for (name, words) in [("serde_json", "Permission is hereby granted"), ("zstd-sys", "Meta Pl")] {
        let notice = notices.split("\n==== ").find(|notice| notice.starts_with(name));
        assert!(notice.expect(name).contains(words), "{name}");
    }
}

#[test]
#[ignore = "make test-install"]
fn the_shared_library_needs_only_an_old_glibc_and_exports_only_the_header() {
    let reader = unpacked();
    let library = format!("{PREFIX}/lib/libtilecosim.so");

    let needed = reader.run(&format!("objdump -p {library} | awk '/NEEDED|PATH/ {{print $2}}'"));
    let glibc = ["libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "ld-linux"];
    assert!(needed.contains("libc.so.6"));
    for name in needed.lines() {
        assert!(glibc.iter().any(|part| name.starts_with(part)), "it needs {name}");
    }

    let imports = reader.run(&format!("nm -D --undefined-only {library}"));
    assert!(imports.contains("U malloc@GLIBC_"));
    for line in imports.lines().map(str::trim) {
        let minor = line.split_once("@GLIBC_2.").map(|(_, rest)| rest.split('.').next().unwrap());
        let is_old = minor.is_some_and(|minor| minor.parse::<u32>().unwrap() <= 17);
        let is_optional = minor.is_none() && line.starts_with("w ") && !line.starts_with("w sv");
        assert!(is_old || is_optional, "it imports {line}");
    }

    let exports = reader.run(&format!("nm -D --defined-only {library} | awk '{{print $3}}'"));
    let header = in_checkout("include/tilecosim.h");
    let prototypes = header.lines().filter(|line| !line.starts_with(['/', ' ']));
    let names = prototypes.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    assert_eq!(exports.lines().collect::<BTreeSet<_>>(), names.collect());
    assert!(exports.lines().all(|name| name.starts_with("tilecosim_")));
}

#[test]
#[ignore = "make test-install"]
fn the_cli_and_both_libraries_run_on_glibc_2_17() {
    let reader = unpacked();
    reader.run(&format!(
        r#"export P=$(echo {PREFIX}) C=$CHECKOUT/tests/install/old_system.c
           export GLIBC=$(echo "$CHECKOUT"/.tools/old-glibc/*/sysroot/lib64)
           export ZIG_GLOBAL_CACHE_DIR=$CHECKOUT/.tools/dist/cache
           zig() {{ "$CHECKOUT/.tools/dist/bin/python" -m ziglang "$@"; }}
           old_cc() {{ zig cc -target x86_64-linux-gnu.2.17 -I"$P/include" "$@"; }}
           old_cc "$C" -DLOAD -ldl -o loads
           old_cc "$C" "$P/lib/libtilecosim.a" -lpthread -ldl -lm -lrt -lutil -lunwind -o linked
           cc "$C" -DLOAD -I"$P/include" -ldl -o loads-here"#
    ));
    let old = r#""$GLIBC/ld-2.17.so" --inhibit-cache --library-path "$GLIBC""#;
    for program in [r#"./loads "$P/lib/libtilecosim.so""#, "./linked"] {
        assert_eq!(reader.run(&format!("{old} {program}")), "glibc 2.17\n");
        assert_eq!(reader.json("tilecosim-out/result.json")["reason"], "reg");
        let report = reader.fail(&format!(r#"{old} "$P/bin/tilecosim" report tilecosim-out"#));
        assert!(report.contains("1 failed"), "{report}");
        let trace = "tilecosim-out/trace.jsonl.zst";
        let check = reader.fail(&format!(r#"{old} "$P/bin/tilecosim" check {trace}"#));
        assert!(check.to_lowercase().contains("addi"), "{check}");
        reader.run("rm -r tilecosim-out");
    }
    reader.run(r#"./loads-here "$P/lib/libtilecosim.so""#);
    // What is built on a new system does not run there, so the loader above is a real check.
    let refusal = reader.fail(&format!("{old} ./loads-here"));
    assert!(refusal.contains("GLIBC_2.34"), "{refusal}");
}
