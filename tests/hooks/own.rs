//! Instructions whose reference is the bench's.

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::{Channel, Field, Status};

use crate::bench::{A0, A1, Bench, Run, TILE, assert_says, block, doubling, ok, store, words};

/// No standard instruction has this word.
const TRIPLE: &str = ".inst 0xfe00007b;";

fn with_triple(options: &str, source: &str) -> Bench {
    let mut bench = Bench::new(options, source);
    bench.declare_word(0xfe00_007b, 0xfff0_707f, "triple", 4).unwrap();
    bench.write_reg("a0", 7).unwrap();
    bench
}

/// Answers that a0 becomes three times what the model has in it.
fn answer(bench: &mut Bench, tag: u64) {
    let operand = bench.read_reg("a0").unwrap();
    ok(bench.expect_value(tag, A0, 3 * operand, 0));
}

#[test]
fn a_word_is_compared_with_its_answer_and_younger_steps_use_that() {
    let run = |second| {
        let mut bench = with_triple("", &format!("{TRIPLE}{TRIPLE} addi a0, 1, ->a1"));
        (1..=3).for_each(|tag| assert_eq!(bench.issue(tag), Status::Ok));
        ok(bench.compare(3, A1, 64, 0).and_then(|_| bench.complete(3)));
        for tag in [1, 2] {
            assert_eq!(bench.unanswered(2), Some((tag, "TRIPLE", 0xfe00_007b)));
            answer(&mut bench, tag);
        }
        assert_eq!((bench.unanswered(2), bench.predict(2, A0)), (None, Ok(Some((63, 0)))));
        for (tag, value) in [(2, second), (1, 21)] {
            let _ = (bench.compare(tag, A0, value, 0), bench.complete(tag));
        }
        bench.end()
    };
    let right = run(63);
    assert_eq!(
        (&right.passed()["reg"]["compared"], &right.result["answered_steps"]),
        (&3.into(), &2.into())
    );
    let wrong = run(62);
    let mismatch = wrong.only("reg");
    assert_eq!(
        (&mismatch["operation"]["name"], &mismatch["block"][0]["text"]),
        (&"TRIPLE".into(), &"TRIPLE".into())
    );
    let mut replay = cargo_bin_cmd!("tilecosim");
    replay.arg("replay").arg(wrong.path("mismatches.jsonl")).assert().code(1);
    for (actual, code) in [(&right, 0), (&wrong, 1)] {
        let mut diff = cargo_bin_cmd!("tilecosim");
        diff.arg("diff")
            .args([right.path("trace.jsonl"), actual.path("trace.jsonl")])
            .assert()
            .code(code);
    }
}

#[test]
fn adopted_results_are_used_and_never_counted_as_compared() {
    let run = |unknown, then: Option<u64>| {
        let mut bench = with_triple("", &format!("{TRIPLE} addi t#1, 1, ->a1"));
        let _ = (bench.issue(1), bench.adopt(1), bench.compare(1, Field::Reg(31), 40, unknown));
        let _ = (bench.complete(1), then.map(|value| bench.retire(&[(A1, value)])));
        bench.end()
    };
    let used = run(0, Some(41));
    assert_eq!(
        (&used.passed()["reg"]["compared"], &used.result["adopted_steps"]),
        (&1.into(), &1.into())
    );
    run(0, Some(42)).only("reg");
    run(0, None).only("nothing_compared");
    assert_eq!(run(1, None).only("reg")["differences"][0]["problem"], "x");
}

#[test]
fn a_step_needs_one_answer_and_only_a_declared_one_may_have_any() {
    let mut bench = with_triple("", TRIPLE);
    let _ = bench.retire(&[(A0, 21)]);
    assert_says(bench.end().only("usage"), &["TRIPLE", "has no answer"]);

    let mut bench = with_triple("", "addi zero, 1, ->a0");
    let _ = (bench.issue(1), bench.adopt(1), bench.compare(1, A0, 1, 0), bench.complete(1));
    assert_says(bench.end().only("usage"), &["has not declared"]);

    let mut bench = with_triple("", TRIPLE);
    ok(bench.adopt(1));
    assert!(bench.expect_value(1, A0, 1, 0).unwrap_err().to_string().contains("not both"));
}

#[test]
fn bad_declarations_are_refused() {
    let mut bench = Bench::new("", "");
    for (bits, mask, name, length, rule) in [
        (1, 0, "a", 4, "must select some"),
        (2, 1, "a", 4, "bits outside the mask"),
        (0, 1 << 16, "a", 2, "and no more"),
        (1, 1, "a", 3, "2, 4, 6 or 8"),
        (1, 1, "<a>", 4, "letters, digits"),
    ] {
        let refusal = bench.declare_word(bits, mask, name, length).unwrap_err().to_string();
        assert!(refusal.contains(rule), "{refusal}");
    }
    for (unit, code, like, rule) in
        [("dsp", 1, "", "tepl, tlsu"), ("tepl", 128, "", "0 to 127"), ("tepl", 1, "TFOO", "TFOO")]
    {
        let refusal = bench.declare_tile_operation(unit, code, "a", like).unwrap_err().to_string();
        assert!(refusal.contains(rule), "{refusal}");
    }
}

#[test]
fn a_word_may_have_any_length_and_store_jump_and_leave_the_open_block_alone() {
    // Its low bits would make it 16 bits long. It stands inside the header of a tile block.
    let add = block(
        "TADD S32",
        (4, 8, 8),
        ".inst 0xabcd000000000002; B.IOT t#1, t#1, mask=1000, last, ->u<128B>",
    );
    let mut bench = Bench::new("", &add);
    bench.declare_word(0xabcd_0000_0000_0002, u64::MAX, "poke", 8).unwrap();
    bench.tile("t", "type=S32 rows=4 cols=8", &words(0..32));
    assert_eq!(bench.issue(1), Status::Ok);
    (0..3).for_each(|_| assert_eq!(bench.retire(&[]), Status::Ok));
    let pc = bench.words[0].0;
    bench.words = [(pc + 8, 0x0008_c293), (pc + 12, 0)].into();
    ok(bench.step(2, pc, 0xabcd_0000_0000_0002, 0));
    ok(bench.expect_data(2, Channel::Store, 0x80, &[9], &[]));
    bench.data(2, Channel::Store, 0x80, &[9]);
    ok(bench.complete(2));
    (0..2).for_each(|_| assert_eq!(bench.retire(&[]), Status::Ok, "{}", bench.message()));
    bench.data(1, TILE, 0, &words((0..32).map(|n| 2 * n)));
    ok(bench.complete(1));
    let mut stored = [0];
    bench.read_memory(0x80, &mut stored).unwrap();
    assert_eq!((stored, &bench.end().passed()["store"]["compared"]), ([9], &1.into()));
}

/// A tile operation with the unassigned code 127 on 0, 1, 2…, and then a store of its result.
fn own_block(like: &str, answer: impl Fn(&mut Bench), result: &[u8]) -> Run {
    let start = ".inst 0x8ff19181; C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1;";
    let mut bench = Bench::new(
        "",
        &format!("{start} B.IOT t#1, mask=1000, last, ->u<128B>; C.BSTOP; {}", store()),
    );
    bench.declare_tile_operation("tepl", 127, "tnot", like).unwrap();
    bench.tile("t", "type=S32 rows=4 cols=8", &words(0..32));
    bench.write_reg("a1", 32).unwrap();
    bench.block(1);
    bench.block(2);
    answer(&mut bench);
    bench.data(1, TILE, 0, result);
    bench.data(2, Channel::Store, 0, result);
    let _ = (bench.complete(2), bench.complete(1));
    bench.end()
}

#[test]
fn a_tile_operation_takes_its_header_as_usual_and_its_data_from_the_answer() {
    let inverse = |length: usize| {
        move |bench: &mut Bench| {
            let mut source = vec![0; length];
            bench.read_tile("source0", 0, &mut source).unwrap();
            ok(bench.expect_data(
                1,
                TILE,
                0,
                &Vec::from_iter(source.iter().map(|byte| !byte)),
                &[],
            ));
        }
    };
    let (right, wrong) = (words((0..32).map(|n| !n)), words((0..32).map(|n| !n ^ n >> 4)));
    for like in ["", "TNOT"] {
        assert_eq!(own_block(like, inverse(128), &right).passed()["tile"]["compared"], 128);
    }
    let run = own_block("", inverse(128), &wrong);
    let mismatch = run.only("tile");
    assert_eq!(mismatch["differences"][0]["elements"][0]["row"], 2);
    assert!(mismatch["block"][0]["text"] == "BSTART.TNOT" && mismatch["replay"].is_object());
    assert_says(own_block("", inverse(100), &right).only("usage"), &["leaves out byte 100"]);

    let adopt = |bench: &mut Bench| ok(bench.adopt(1));
    let counts = own_block("", adopt, &wrong).passed().clone();
    assert_eq!(
        (&counts["tile"]["compared"], &counts["store"]["compared"]),
        (&0.into(), &128.into())
    );
    assert_eq!(
        own_block("", adopt, &wrong[..64]).only("tile")["differences"][0]["problem"],
        "missing"
    );
}

#[test]
fn the_same_calls_replace_the_reference_of_a_standard_operation() {
    let (mut bench, sum) = doubling("", "addi zero, 1, ->a0");
    bench.declare_tile_operation("tepl", 0, "my_add", "").unwrap();
    bench.declare_word(0x15, 0x707f, "my_addi", 4).unwrap();
    let other = Vec::from_iter(sum.iter().map(|byte| byte ^ 1));
    bench.block(1);
    ok(bench.expect_data(1, TILE, 0, &other, &[]));
    bench.data(1, TILE, 0, &other);
    ok(bench.complete(1));
    ok(bench.expect_value(2, A0, 9, 0));
    let _ = (bench.issue(2), bench.compare(2, A0, 9, 0), bench.complete(2));
    let run = bench.end();
    run.passed();
    assert_eq!(run.result["answered_steps"], 2);
}

#[test]
fn an_answer_may_be_a_trap_and_a_declaration_outlives_a_reset() {
    let mut bench = with_triple("", TRIPLE);
    ok(bench.reset());
    ok(bench.expect_value(1, Field::Trap, 4, 0));
    let _ = (bench.issue(1), bench.compare(1, Field::Trap, 4, 0), bench.complete(1));
    assert_eq!(bench.end().passed()["trap"]["compared"], 1);
}

#[test]
fn c220_declares_by_mnemonic() {
    let mut bench = Bench::new("isa=c220", "");
    bench.declare_word(0, 0, "popcnt", 4).unwrap();
    ok(bench.expect_value(1, Field::Reg(1), 3, 0));
    for (pc, text, register, value) in
        [(0, "POPCNT.b64 X1, X2", 1, 3), (4, "ADD.s64 X2, X1, X1", 2, 6)]
    {
        ok(bench.step_text(1, pc, text, 0));
        ok(bench.compare(1, Field::Reg(register), value, 0).and_then(|_| bench.complete(1)));
    }
    assert_eq!(bench.end().passed()["reg"]["compared"], 2);
}
