//! Other masters' writes, and instructions that execute again.

use tilecosim::{Channel, Cosim, Field, Status};

use crate::bench::{A1, Bench, Run, TILE, assert_says, block, doubling, json_lines, ok, words};

const AT: u64 = 0x2000;
const MASTERS: &str = "other_masters=yes";

fn with_five(options: &str, source: &str) -> Bench {
    let mut bench = Bench::new(options, source);
    bench.write_reg("a0", AT).unwrap();
    bench.write_memory(AT, &words([5])).unwrap();
    bench
}

fn dma(bench: &mut Bench, value: u32) {
    ok(bench.outside_write(AT, &words([value]), &[]));
}

/// Runs `source`, whose first instruction has tag 1, by a script. A digit is an outside write of
/// that value, `i` the issue, `v` the report of `value`, `s` the step, `r` a replay and `c` the end.
fn scripted(source: &str, script: &str, value: u64) -> Bench {
    let mut bench = with_five(MASTERS, source);
    for action in script.chars() {
        let _ = match action {
            'i' => Cosim::issue(&mut bench, 1).unwrap(),
            'v' => bench.compare(1, A1, value, 0).unwrap(),
            's' => bench.issue(1),
            'r' => bench.replay(1).unwrap(),
            'c' => bench.complete(1).unwrap(),
            digit => bench.outside_write(AT, &words(digit.to_digit(10)), &[]).unwrap(),
        };
    }
    bench
}

fn passes(bench: &Bench) -> bool {
    bench.get("verdict").unwrap() != "fail"
}

#[test]
fn a_load_sees_what_memory_held_while_it_was_in_flight_and_nothing_else() {
    for (script, allowed) in [
        ("v6sc", &[5][..]),
        ("6vsc", &[6]),
        ("i6vsc", &[5, 6]),
        ("6i7sv8c", &[6, 7]),
        ("s67vc", &[5, 6, 7]),
        ("s6i7vc", &[6, 7]),
        ("iv6r7vsc", &[6, 7]),
    ] {
        for value in 4..=8 {
            let mut bench =
                scripted("lwi [a0, 0], ->a1; addi a1, 1, ->a1; lwi [a0, 0], ->a1", script, value);
            assert_eq!(passes(&bench), allowed.contains(&value), "{script} {value}");
            // The model goes on from that value, and memory has the last write.
            let last = script.chars().rev().find_map(|action| action.to_digit(10)).unwrap();
            if passes(&bench) {
                assert_eq!(bench.retire(&[(A1, value + 1)]), Status::Ok, "{script} {value}");
                assert_eq!(bench.retire(&[(A1, last.into())]), Status::Ok, "{script} {value}");
            }
        }
    }
    let run = scripted("lwi [a0, 0], ->a1", "i6vsc", 5).end();
    assert_eq!(
        (&run.passed()["reg"]["compared"], &run.result["outside_writes"]),
        (&1.into(), &1.into())
    );
    assert_says(
        scripted("lwi [a0, 0], ->a1", "6ivsc", 5).end().only("reg"),
        &["0x2000 was written"],
    );
}

#[test]
fn a_load_may_be_torn_but_its_sign_follows_its_top_byte() {
    let torn = |value| {
        let mut bench = scripted("lwi [a0, 0], ->a1", "i", value);
        dma(&mut bench, 0x8000_0107);
        let _ = (bench.compare(1, A1, value, 0), bench.issue(1), bench.complete(1));
        passes(&bench)
    };
    assert!(torn(0x107) && torn(0x105) && torn(0xffff_ffff_8000_0005));
    assert!(!torn(0x8000_0107) && !torn(0xffff_ffff_0000_0107) && !torn(0x106));
}

#[test]
fn each_row_of_a_tile_load_may_see_another_value_of_one_word() {
    let run = |rows: [u32; 2]| {
        let load = block("TLOAD S32", (2, 1, 1), "B.IOR [a0]; B.IOT mask=1000, last, ->t<128B>");
        let mut bench = with_five(MASTERS, &load);
        bench.block(1);
        dma(&mut bench, 6);
        bench.data(1, TILE, 0, &words(rows));
        let _ = bench.complete(1).unwrap();
        let mut held = [0; 8];
        bench.read_tile("t#1", 0, &mut held).unwrap();
        (bench.end(), held)
    };
    let (passed, held) = run([5, 6]);
    assert_eq!((&passed.passed()["tile"]["compared"], held.to_vec()), (&8.into(), words([5, 6])));
    assert_eq!(run([5, 7]).0.only("tile")["differences"][0]["differing"], 1);
}

#[test]
fn a_store_takes_its_place_among_outside_writes_when_it_is_delivered() {
    for (script, last) in [("s6dc", 0), ("sd6c", 6), ("d6sc", 6), ("6dsc", 0), ("s6x", 6)] {
        let mut bench = with_five(MASTERS, "swi zero, [a0, 0]");
        for action in script.chars() {
            match action {
                's' => assert_eq!(bench.issue(1), Status::Ok),
                'd' => bench.data(1, Channel::Store, AT, &[0; 4]),
                'c' => ok(bench.complete(1)),
                'x' => ok(bench.cancel(1)),
                _ => dma(&mut bench, 6),
            }
        }
        let mut held = [0xff];
        bench.read_memory(AT, &mut held).unwrap();
        assert_eq!(held, [last], "{script}");
    }
}

#[test]
fn an_outside_write_ends_a_reservation() {
    // Whether an SC may succeed and whether it may fail, with the write at each place.
    for (place, allowed) in
        [(0, [true, false]), (1, [true, true]), (2, [false, true]), (3, [true, true])]
    {
        for fails in [false, true] {
            let mut bench = with_five(MASTERS, "lr.w [a0], ->a1; sc.w zero, [a0], ->a1");
            let write = |bench: &mut Bench, now| (now == place).then(|| dma(bench, 5));
            write(&mut bench, 0);
            assert_eq!(bench.issue(1), Status::Ok);
            write(&mut bench, 1);
            ok(bench.compare(1, A1, 5, 0).and_then(|_| bench.complete(1)));
            write(&mut bench, 2);
            assert_eq!(bench.issue(1), Status::Ok);
            write(&mut bench, 3);
            ok(bench.compare(1, A1, fails.into(), 0));
            if !fails {
                bench.data(1, Channel::Store, AT, &[0; 4]);
            }
            let passed = bench.complete(1) == Ok(Status::Ok);
            assert_eq!(passed, allowed[usize::from(fails)], "{place} {fails}: {}", bench.message());
            let mut held = [0xff];
            bench.read_memory(AT, &mut held).unwrap();
            assert!(!passed || held == [if fails { 5 } else { 0 }], "{place} {fails}");
        }
    }
}

#[test]
fn a_long_run_of_writes_is_forgotten_but_for_what_an_open_load_may_have_seen() {
    let mut bench = with_five("other_masters=yes trace=no", "lwi [a0, 0], ->a1");
    ok(Cosim::issue(&mut bench, 2));
    (6..300).for_each(|value| dma(&mut bench, value));
    ok(Cosim::issue(&mut bench, 1));
    ok(bench.cancel(2));
    (0..2000).for_each(|_| dma(&mut bench, 1000));
    assert_eq!(bench.issue(1), Status::Ok);
    ok(bench.compare(1, A1, 299, 0).and_then(|_| bench.complete(1)));
}

#[test]
fn a_race_needs_the_option_and_a_mismatch_says_so() {
    let race = |options| {
        let mut bench = with_five(options, "addi a0, 0, ->a0; lwi [a0, 0], ->a1");
        assert_eq!(bench.retire(&[(Field::Reg(2), AT)]), Status::Ok);
        ok(bench.compare(1, A1, 5, 0));
        bench.write_memory(AT, &words([6])).unwrap();
        let _ = (bench.issue(1), bench.complete(1));
        bench.end()
    };
    assert_says(race("").only("reg"), &["other_masters=yes"]);
    race(MASTERS).passed();
    let refusal = Bench::new("", "").outside_write(AT, &[1], &[]).unwrap_err();
    assert!(refusal.to_string().contains("needs other_masters=yes"));
}

#[test]
fn the_store_of_one_stream_is_an_outside_write_to_the_others() {
    for (is_issued_first, value, passes) in
        [(true, 5, true), (true, 0, true), (false, 0, true), (false, 5, false)]
    {
        let mut bench = with_five("streams=2", "swi zero, [a0, 0]; lwi [a0, 0], ->a1");
        ok(bench.select_pe(1));
        bench.write_reg("a0", AT).unwrap();
        let load = bench.words[1].0;
        bench.write_reg("pc", load).unwrap();
        if is_issued_first {
            ok(Cosim::issue(&mut bench, 1));
        }
        ok(bench.select_pe(0));
        assert_eq!(bench.issue(1), Status::Ok);
        bench.data(1, Channel::Store, AT, &[0; 4]);
        ok(bench.select_pe(1));
        let _ = (bench.issue(1), bench.compare(1, A1, value, 0));
        assert_eq!(bench.complete(1) == Ok(Status::Ok), passes, "{is_issued_first} {value}");
    }
}

/// Delivers garbage and then the right tile, or only the right one, and perhaps replays after the first.
fn twice(replays: bool, delivers_again: bool) -> Run {
    let (mut bench, sum) = doubling("", "");
    bench.block(1);
    bench.data(1, TILE, 0, if delivers_again { &[1; 128] } else { &sum });
    if replays {
        ok(bench.replay(1));
    }
    if delivers_again {
        bench.data(1, TILE, 0, &sum);
    }
    let _ = bench.complete(1).unwrap();
    bench.end()
}

#[test]
fn a_replay_discards_the_first_try_and_a_mismatch_hints_at_it() {
    let run = twice(true, true);
    assert_eq!(
        (&run.passed()["tile"]["compared"], &run.result["replays"]),
        (&128.into(), &1.into())
    );
    assert_eq!(json_lines(&run.path("trace.jsonl"))[0]["version"], 2);
    assert_eq!(twice(true, false).only("tile")["differences"][0]["problem"], "missing");
    assert_eq!(twice(false, true).only("tile")["causes"][0]["cause"], "delivered_twice");

    let mut bench = Bench::new("", "addi zero, 1, ->a1");
    let _ = bench.retire(&[(A1, 1), (A1, 1)]);
    let run = bench.end();
    assert!(run.only("reg")["causes"][0]["evidence"].as_str().unwrap().contains("`replay`"));
}

#[test]
fn a_store_that_a_replay_does_not_make_again_is_a_warning() {
    let mut bench = with_five("", "swi zero, [a0, 0]");
    bench.data(1, Channel::Store, AT + 4, &[0; 4]);
    ok(bench.replay(1));
    bench.data(1, Channel::Store, AT, &[0; 4]);
    let _ = (bench.issue(1), bench.complete(1));
    assert!(bench.end().result["warnings"][0].as_str().unwrap().contains("it stored to 0x2004"));
}
