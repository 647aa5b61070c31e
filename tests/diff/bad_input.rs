//! A broken trace is trouble, with its file, line and cause.

use crate::rows::{LUI, base, looping};
use crate::{Desk, changed, diff, lines};

#[test]
fn a_broken_line_is_named_even_if_both_traces_have_it() {
    let (desk, good) = (Desk::new(), lines(&base()[..2]));
    let last = good.lines().last().unwrap();
    let with = |value: &str| last.replace("\"wb_data\":131072", &format!("\"wb_data\":{value}"));
    let cases = [
        (last[..last.len() - 1].to_owned(), "the JSON is cut off"),
        (last[..40].to_owned(), "the JSON is cut off"),
        (format!("{last}{last}"), "trailing characters"),
        ("[1, 2]".into(), "the line is not one JSON object"),
        (format!("{last}\r{last}"), "not in CR alone"),
        ("qemu: warning".into(), "expected value"),
        ("{}".into(), "the row has no `pc`"),
        (with("1.0"), "`wb_data` is `1.0`, which is not a whole 64-bit number"),
        (with("1e3"), "`wb_data` is `1e3`"),
        (with("18446744073709551616"), "not a whole 64-bit number"),
        (with("\"0x10000000000000000\""), "not a whole 64-bit number"),
        (with("\"00020000\""), "hex after 0x"),
        (with("\"0xxx\""), "not a whole 64-bit number"),
        (with("012"), "invalid number"),
        (with("null"), "this row lacks `wb_data`, which earlier rows have"),
        (with("1,\"wb_data\":2"), "`wb_data` comes twice"),
        (last.replace("\"wb_valid\":1", "\"wb_valid\":2"), "`wb_valid` is 2, which is not 0 or 1"),
        (last.replace("\"wb_rd\":2", "\"wb_rd\":4294967298"), "not a register's number"),
    ];
    for (line, cause) in cases {
        let ran = desk.write("a", format!("{good}\n{line}\n{good}")).run("diff a a");
        ran.exits(2, "tilecosim: a:4: ").exits(2, cause);
        assert_eq!(ran.out, "");
    }
    desk.write("a", [good.as_bytes(), b"{\"pc\":\xff}"].concat()).run("diff a a").exits(2, "a:3: ");
}

#[test]
fn a_key_that_comes_late_is_refused() {
    let mut rows = base();
    rows[LUI].as_object_mut().unwrap().remove("wb_data");
    diff(&base(), &rows, "").exits(2, "b:3: this row has `wb_data`, which an earlier row lacks");
}

#[test]
fn a_difference_before_a_broken_line_is_still_shown() {
    let desk = Desk::with(&base(), &[]);
    let ran = desk
        .write("b", lines(&changed(&base()[..4], LUI, "wb_data", 1)) + "{\"pc\"")
        .run("diff a b");
    assert!(
        ran.exits(2, "b:5: the line is not one JSON object: the JSON is cut off")
            .out
            .contains("MISMATCH (reg) step 2")
    );
    desk.write("b", lines(&base()) + "{\"pc\"").run("diff a b").exits(2, "b:18:");
}

#[test]
fn a_cut_archive_is_trouble() {
    let (desk, text) = (Desk::new(), lines(&Vec::from_iter(looping(2000))));
    desk.write("a.zst", zstd::encode_all(text.as_bytes(), 1).unwrap()).write("a", text);
    desk.shell("gzip -k a").passes();
    for name in ["a.gz", "a.zst"] {
        desk.shell(&format!("head -c -3 {name} > cut; tilecosim diff cut cut")).exits(2, "cut:");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let desk = Desk::with(&base(), &base());
    desk.shell("yes | tr -d '\\n' | tilecosim diff a -")
        .exits(2, "input:1: the line is longer than 64 MiB");
    let wide = (0..100).fold(base(), |rows, n| changed(&rows, 0, &format!("key{n}"), 0));
    diff(&wide, &wide, "").exits(2, "a:1: there are more than 94 unknown keys");
    desk.run("diff a .").exits(2, "Is a directory");
}
