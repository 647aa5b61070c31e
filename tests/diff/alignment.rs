//! One dropped or added row is one finding.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::rows::{self, base, dialect, looping};
use crate::{Desk, changed, diff, findings, without};

#[test]
fn each_row_is_found_when_it_is_missing_or_extra() {
    for rows in [dialect("qemu", &base()), looping(23).collect()] {
        for index in 0..rows.len() {
            let fewer = without(&rows, index..index + 1);
            assert_eq!(findings(&rows, &fewer), [format!("missing_row@{}", index + 1)]);
            assert_eq!(findings(&fewer, &rows), [format!("extra_row@{}", index + 1)]);
        }
    }
}

/// In a public report on Ibex, one row more in the reference gave 1,833 mismatches.
#[test]
fn one_row_deleted_from_300000_is_one_short_finding() {
    let (desk, mut whole, mut cut) = (Desk::new(), String::new(), String::new());
    for n in 0..300_000_u64 {
        let (pc, start) = (0x10000 + n % 7 * 4, whole.len());
        writeln!(whole, r#"{{"pc":{pc},"insn":1114389,"wb_valid":1,"wb_rd":2,"wb_data":{n}}}"#)
            .unwrap();
        cut += if n == 123_456 { "" } else { &whole[start..] };
    }
    let ran = desk.write("a", whole).write("b", cut).run("diff a b");
    ran.exits(1, "step 123457, pc 0x10010, ADDI: 1 row missing from the actual trace");
    ran.exits(1, "expected row: a:123457").exits(1, "0x1000c  addi a0, 1, ->a0");
    ran.exits(1, "steps 299999, mismatches 1,");
    assert!(ran.out.lines().count() < 50);
}

#[test]
fn a_gap_of_many_rows_is_one_finding_even_if_it_is_whole_turns_of_a_loop() {
    let rows: Vec<_> = looping(2000).collect();
    for length in [2, 4, 5, 9, 100, 1000] {
        let ran = diff(&rows, &without(&rows, 51..51 + length), "");
        ran.exits(1, &format!("{length} rows missing"))
            .exits(1, "step 52,")
            .exits(1, "mismatches 1,");
    }
}

#[test]
fn differences_after_a_gap_are_still_found() {
    let rows: Vec<_> = looping(100).collect();
    let actual = without(&without(&changed(&rows, 71, "wb_data", 0), 14..15), 11..12);
    assert_eq!(findings(&rows, &actual), ["missing_row@12", "missing_row@15", "reg@70"]);
}

#[test]
fn wrong_values_in_a_loop_that_repeats_itself_are_no_gap() {
    let rows: Vec<_> = looping(5).collect::<Vec<_>>().into_iter().cycle().take(100).collect();
    let actual = changed(&changed(&rows, 21, "wb_data", 9), 22, "mem_wdata", 9);
    assert_eq!(findings(&rows, &actual), ["reg@22", "store@23"]);
}

fn path(pcs: impl Iterator<Item = u64>) -> Vec<Value> {
    pcs.map(|n| rows::row(4 * n, 0x0011_0115, 4, json!({"next_pc": 0}))).collect()
}

#[test]
fn another_way_to_the_same_place_is_one_finding() {
    let (ours, theirs) = (path(0..40), path((0..10).chain(100..103).chain(15..40)));
    let words = "5 rows missing from the actual trace, which has 3 extra rows instead";
    diff(&ours, &theirs, "").exits(1, words).exits(1, "steps 35, mismatches 1,");
}

#[test]
fn traces_that_never_meet_again_end_the_comparison() {
    let ran = diff(&path(0..1500), &path((0..10).chain(5000..6500)), "");
    ran.exits(1, "pc: expected 0x28, actual 0x4e20; the traces do not meet again within 1024 rows");
    ran.exits(1, "mismatches 1,");
}

#[test]
fn a_shorter_trace_never_passes() {
    let rows: Vec<_> = looping(3000).collect();
    let words = "2990 rows missing from the actual trace: b is shorter, and ends after 10 rows";
    diff(&rows, &rows[..10], "").exits(1, words);
    diff(&rows[..10], &rows, "").exits(1, "2990 extra rows in the actual trace: a is shorter");
    diff(&rows, &[], "").exits(1, "3000 rows missing");
}

#[test]
fn a_duplicate_header_is_dropped_only_when_asked() {
    let pyc = dialect("pyc", &base());
    let mut qemu = dialect("qemu", &base());
    qemu.insert(12, changed(&qemu, 12, "next_pc", qemu[12]["pc"].clone()).remove(12));
    let ran = diff(&qemu, &pyc, "");
    ran.exits(1, "next_pc: 0x1001c against 0x1001e").exits(1, "hint: QEMU logs some headers twice");
    let option = "--drop-duplicate-headers";
    diff(&qemu, &pyc, option).exits(0, "rows 17, duplicate headers dropped 1");
    diff(&pyc, &qemu, option).passes();
    diff(&qemu, &without(&pyc, 12..13), option).exits(1, "1 row missing");
    diff(&qemu, &without(&pyc, 6..7), option).exits(1, "1 row missing");
    let spin = vec![qemu[12].clone(); 4];
    diff(&spin, &spin[..3], option).exits(1, "1 row missing");
}
