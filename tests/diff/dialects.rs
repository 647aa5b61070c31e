//! Each dialect against each, and the ways to spell one row.

use serde_json::{Value, json};

use crate::rows::{self, DIALECTS, FILL, LOAD, LUI, PATTERN, PUSH, STORE, base, dialect};
use crate::{Desk, changed, diff, findings, lines};

fn qemu() -> Vec<Value> {
    dialect("qemu", &base())
}

#[test]
fn every_pairing_passes_on_the_same_run_and_finds_a_wrong_bit() {
    let desk = Desk::new();
    let own = desk.model_trace("linx-0.56", rows::PROGRAM);
    let wrong = lines(&own).replacen(r#""value":"0x21000""#, r#""value":"0x21001""#, 1);
    desk.write("tilecosim", lines(&own)).write("tilecosim.bad", wrong);
    for name in DIALECTS {
        desk.write(name, lines(&dialect(name, &base())));
        let wrong = changed(&base(), LUI + 1, "wb_data", 0x21001);
        desk.write(&format!("{name}.bad"), lines(&dialect(name, &wrong)));
    }
    let all = || DIALECTS.into_iter().chain(["tilecosim"]);
    for (a, b) in all().flat_map(|a| all().map(move |b| (a, b))) {
        let (found, result) = desk.run(&format!("diff {a} {b} --json")).json();
        assert!(found.is_empty(), "{a} against {b}: {found:#?}");
        assert_eq!([&result["expected"]["dialect"], &result["actual"]["dialect"]], [a, b]);
        let words = "register a1: expected 0x21000, actual 0x21001";
        desk.run(&format!("diff {a} {b}.bad")).exits(1, words).exits(1, "mismatches 1,");
    }
}

#[test]
fn each_live_key_is_compared() {
    let mut rows = changed(&qemu(), LUI, "trap_valid", 1);
    rows[LUI]["src0_valid"] = 1.into();
    let cases = [
        (LUI, "pc", "pc"),
        (LUI, "insn", "word"),
        (LUI, "len", "word"),
        (LUI, "next_pc", "next_pc"),
        (LUI, "wb_valid wb_rd wb_data dst_valid dst_reg dst_data", "reg"),
        (LUI, "src0_valid src0_reg src0_data src1_data", "reg"),
        (LUI, "trap_valid trap_cause traparg0 trapno_full", "trap"),
        (LUI, "tile_ref_src tile_ref_dst", "word"),
        (FILL, "mem_valid mem_is_store mem_addr mem_size mem_wdata", "store"),
        (LOAD, "mem_addr mem_size mem_rdata", "load"),
    ];
    for (index, keys, kind) in cases {
        for key in keys.split(' ') {
            let wrong = changed(&rows, index, key, rows[index][key].as_u64().unwrap() ^ 1);
            let (found, _) = diff(&rows, &wrong, "--json").json();
            assert_eq!(found.len(), 1, "{key}: {found:#?}");
            assert_eq!(
                (&found[0]["kind"], &found[0]["step"]),
                (&json!(kind), &json!(index + 1)),
                "{key}"
            );
            assert_eq!(found[0]["keys"][0]["key"], key);
        }
    }
    let other = changed(&rows, LUI, "block_kind", "tma");
    diff(&rows, &other, "").exits(1, "block_kind: expected `scalar`, actual `tma`");
    diff(&rows, &changed(&rows, LUI, "lane_id", 0), "").exits(1, "lane_id: expected -1, actual 0");
    diff(&changed(&rows, LUI, "block_kind", "tlsu"), &other, "").passes();
}

#[test]
fn stale_values_and_the_cycle_are_not_compared() {
    let mut stale = qemu();
    let keys = "cycle wb_rd wb_data dst_reg dst_data src0_reg src0_data mem_addr mem_size \
                mem_wdata mem_rdata trap_cause traparg0 trapno_full";
    keys.split(' ').for_each(|key| stale[0][key] = 99.into());
    (stale[0]["mem_is_store"], stale[5]["wb_data"]) = (1.into(), "0xxxxxxxxx".into());
    (stale[FILL]["mem_rdata"], stale[LOAD]["mem_wdata"]) = (7.into(), 7.into());
    stale[0]["insn"] = (stale[0]["insn"].as_u64().unwrap() | 0xabcd << 16).into();
    diff(&qemu(), &stale, "").passes();
    diff(&stale, &dialect("pyc", &base()), "").passes();
}

#[test]
fn no_number_goes_through_a_double() {
    assert_eq!(PATTERN as f64, (PATTERN + 1) as f64);
    let wrong = changed(&base(), LOAD, "wb_data", PATTERN + 1);
    diff(&base(), &wrong, "").exits(1, "expected 0x5a5a5a5a5a5a5a5a, actual 0x5a5a5a5a5a5a5a5b");
    let (desk, row) = (Desk::new(), |n| format!(r#"{{"pc":0,"wb_valid":0,"wide":1{:030}}}"#, n));
    desk.write("a", row(0)).write("b", row(1)).run("diff a b").exits(1, "wide: expected");
}

#[test]
fn data_past_the_size_of_an_access_counts_between_dialects() {
    let wrong = changed(&base(), STORE, "mem_wdata", 1_u64 << 40 | 0x5a);
    diff(&base(), &wrong, "").exits(1, "mem_wdata: expected 0x5a, actual 0x1000000005a");
}

#[test]
fn pyc_rows_are_compared_without_a_direction() {
    let pyc = dialect("pyc", &base());
    assert_eq!(findings(&pyc, &changed(&pyc, FILL, "mem_wdata", 1)), ["store@7"]);
    assert_eq!(findings(&pyc, &changed(&pyc, LOAD, "mem_rdata", 1)), ["load@14"]);
    assert_eq!(findings(&changed(&pyc, LOAD, "mem_rdata", 1), &qemu()), ["load@14"]);
}

#[test]
fn a_push_is_required_only_of_a_writer_that_logs_them() {
    let minst = dialect("minst", &base());
    let (_, result) = diff(&minst, &qemu(), "--json").json();
    assert_eq!(result["counts"]["reg"]["not_observed"], 1);
    let lost = changed(&base(), PUSH, "wb_valid", 0);
    assert_eq!(findings(&base(), &lost), ["reg@15"]);
    assert_eq!(findings(&base(), &dialect("minst", &lost)), ["reg@15"]);
    let lost = changed(&base(), LUI, "wb_valid", 0);
    assert_eq!(findings(&minst, &dialect("qemu", &lost)), ["reg@2"]);
}

#[test]
fn keys_that_one_trace_lacks_are_listed() {
    let (_, result) = diff(&dialect("pyc", &base()), &base(), "--json").json();
    assert_eq!(result["actual"]["keys_not_compared"], json!(["len", "mem_is_store", "traparg0"]));
    assert_eq!(result["expected"]["keys_not_compared"], json!([]));
    assert_eq!(result["keys_ignored"], json!(["cycle"]));
    assert_eq!(result["keys_compared"].as_array().unwrap().len(), 13);
    let noted = changed(&base(), 3, "note", "only here");
    diff(&base(), &noted, "").exits(0, "keys not compared, only in actual (1): note");
}

#[test]
fn lines_that_retire_nothing_are_counted() {
    let (bench, chisel) = (dialect("bench", &base()), dialect("chisel", &base()));
    let (_, result) = diff(&bench, &chisel, "--json").json();
    assert_eq!([&result["expected"]["other_lines"], &result["actual"]["other_lines"]], [1, 1]);
    let socket = dialect("socket", &base());
    diff(&socket, &socket[..socket.len() - 1], "").exits(1, "it has a `start` and no `end`");
}

/// The trace with each number spelled by `spell`.
fn respelled(rows: &[Value], spell: fn(&str, u64) -> String) -> String {
    let member = |(key, value): (&String, &Value)| {
        format!("\"{key}\": {}", value.as_u64().map_or(value.to_string(), |it| spell(key, it)))
    };
    let line = |row: &Value| Vec::from_iter(row.as_object().unwrap().iter().map(member)).join(", ");
    rows.iter().map(|row| format!("{{{}}}\n", line(row))).collect()
}

#[test]
fn spellings_change_nothing() {
    let spellings: [fn(&[Value]) -> String; 10] = [
        |rows| respelled(rows, |_, n| format!("\"{n:#x}\"")),
        |rows| respelled(rows, |_, n| format!("\"0X{n:016X}\"")),
        |rows| respelled(rows, |_, n| format!("{n:#x}")),
        |rows| respelled(rows, |_, n| format!("\"{n}\"")),
        |rows| respelled(rows, |_, n| format!("{n:20}")),
        |rows| {
            respelled(rows, |key, n| {
                if key.ends_with("valid") { (n == 1).to_string() } else { n.to_string() }
            })
        },
        |rows| format!("\u{feff}{}", lines(rows).replace('\n', "\r\n \r\n")),
        |rows| lines(rows).trim_end().replace("next_pc", "nextPc").replace("\"len\"", "\"length\""),
        |rows| lines(rows).replace("wb_", "wb.").replace("mem_addr", "MEM_ADDR"),
        |rows| {
            let nest = |row: &Value| {
                let mut row = row.clone();
                let mut take = |key| row.as_object_mut().unwrap().remove(key);
                row["wb"] = json!({"valid": take("wb_valid"), "reg": take("wb_rd"), "data": take("wb_data")});
                row
            };
            lines(&Vec::from_iter(rows.iter().map(nest)))
        },
    ];
    let desk = Desk::new();
    desk.write("a", lines(&qemu()));
    for rows in [qemu(), changed(&qemu(), LOAD, "wb_data", PATTERN + 1)] {
        let without_places = |text: String| {
            Vec::from_iter(
                text.lines().filter(|line| !line.contains("actual row")).map(str::to_owned),
            )
        };
        let clean = without_places(desk.write("b", lines(&rows)).run("diff a b").out);
        for (number, spell) in spellings.iter().enumerate() {
            let ran = desk.write("b", spell(&rows)).run("diff a b");
            assert_eq!(without_places(ran.out), clean, "spelling {number}: {}", ran.err);
        }
    }
}

#[test]
fn compressed_files_and_pipes_are_read() {
    let desk = Desk::with(&qemu(), &changed(&qemu(), LUI, "wb_data", 1));
    desk.write("b.zst", zstd::encode_all(&*std::fs::read(desk.path("b")).unwrap(), 1).unwrap());
    let commands = [
        "gzip -k a; tilecosim diff a.gz b.zst",
        "tilecosim diff <(gzip <a) - <b.zst",
        "(head -3 a | gzip; tail -n+4 a | gzip) | tilecosim diff - <(cat b)",
        "mkfifo p q; (exec 3>p 4>q; cat a >&3; cat b >&4) & tilecosim diff p q",
    ];
    for command in commands {
        desk.shell(command).exits(1, "expected 0x20000, actual 0x1").exits(1, "steps 17,");
    }
    desk.run("diff - -").exits(2, "only one of the traces can be standard input");
}
