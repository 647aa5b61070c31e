//! A tolerance excuses what an approximation can do to a body's results, and nothing else.

use tilecosim::Channel::{self, Store, Tile};
use tilecosim::data::record::Effects;

use crate::dut::{Run, change_words};
use crate::rig::program;

const LANES: u64 = 64;
/// Where each row of results lies, in the tile and in memory.
const EXP: u64 = 0;
const SCALED: u64 = 1;
const EXACT: u64 = 2;
const THROUGH_INTEGERS: u64 = 3;

fn input(lane: u64) -> f32 {
    lane as f32 / 16.0
}

/// What a DUT gives whose exp is `ulps` too large.
fn exp(lane: u64, ulps: i32) -> f32 {
    f32::from_bits(pxfm::f_expf(input(lane)).to_bits().wrapping_add_signed(ulps))
}

/// It cancels, so that an error of 1 ULP in exp is many in the result.
fn scaled(lane: u64, ulps: i32) -> f32 {
    (exp(lane, ulps) - 1.0) * -3.0
}

/// Four rows, each to a tile and to memory: exp, `scaled` by way of the stack, the input, and exp
/// after an integer instruction. The sum of exp goes to a1.
fn source() -> String {
    let header = "C.BSTART.STD; li 0x8000, ->a0; BSTART.MPAR VS16; C.B.DIMI 64, ->lb0; \
                  B.IOR [a0],[a1]; B.IOT [] ->s<256B>; B.IOT [], last ->t<1KB>";
    let keep = |register: &str, row: u64| {
        format!(
            "v.swi.local {register}.reuse.uw, [to, lc0<<2, {0}]; \
             v.swi {register}.reuse.uw, [ri0.ud, lc0<<2, {0}]",
            4 * LANES * row
        )
    };
    let body = format!(
        "v.icvtf.u162fp32 lc0.uh, ->vt.w; lui 0x3d800, ->t; v.fmul vt#1.fs, t#1.fs, ->vt.w; {}; \
         v.fexp vt#1.fs, ->vu.w; {}; v.rdfadd vu#1.reuse.fs, ->ro0.w; \
         v.swi.local vu#1.reuse.uw, [to1, lc0<<2, 0]; v.lwi.local [to1, lc0<<2, 0], ->vm.w; \
         lui 0x3f800, ->t; v.fsub vm#1.fs, t#1.fs, ->vm.w; \
         lui 0x40400, ->t; v.fnmsub vm#1.fs, t#1.fs, zero.fs, ->vm.w; {}; \
         v.addi vu#1.uw, 0, ->vn.w; {}",
        keep("vt#1", EXACT),
        keep("vu#1", EXP),
        keep("vm#1", SCALED),
        keep("vn#1", THROUGH_INTEGERS)
    );
    program(header, &body)
}

/// Replaces one row of a channel with `value` of each lane but the first, whose exp is exactly 1.
fn set_row(actual: &mut Effects, channel: Channel, row: u64, value: impl Fn(u64) -> f32) {
    change_words(actual, channel, |at, word| match (at % 1024 / 4 / LANES, at / 4 % LANES) {
        (found, lane @ 1..) if found == row => value(lane).to_bits(),
        _ => word,
    });
}

fn sum(ulps: i32) -> u64 {
    (0..LANES).fold(0.0, |sum, lane| sum + exp(lane, ulps)).to_bits().into()
}

fn approximate(actual: &mut Effects, ulps: i32) {
    for channel in [Tile(0), Store] {
        set_row(actual, channel, EXP, |lane| exp(lane, ulps));
        set_row(actual, channel, SCALED, |lane| scaled(lane, ulps));
    }
    actual.regs[0].bits.value = sum(ulps);
}

#[test]
fn a_dut_within_the_tolerance_passes_and_only_then() {
    for ulps in [-2, 2] {
        let run = Run::spoiled("ulp_exp=2", &source(), |actual| approximate(actual, ulps));
        let counts = run.passed();
        assert!(counts["tile"]["tolerated"].as_u64() > Some(120), "{counts}");
        assert_eq!(counts["tile"]["tolerated"], counts["store"]["tolerated"]);
        assert_eq!(counts["reg"]["tolerated"], 1);
    }
    for options in ["", "ulp_log=2", "ulp_exp@FP16=2", "ulp_exp=1"] {
        let run = Run::spoiled(options, &source(), |actual| approximate(actual, 2));
        assert_eq!(run.result["verdict"], "fail", "{options}");
    }
}

#[test]
fn a_broken_dut_cannot_hide_behind_it() {
    type Row = fn(u64) -> f32;
    let one_lane_past: Row = |lane| exp(lane, if lane == 40 { 3 } else { 2 });
    let bugs: [(u64, Row); 6] = [
        (EXP, one_lane_past),
        (EXP, |lane| -exp(lane, 0)),
        (EXP, |_| f32::NAN),
        (SCALED, |lane| scaled(lane, -5)),
        (EXACT, |lane| input(lane).next_up()),
        (THROUGH_INTEGERS, |lane| exp(lane, 1)),
    ];
    for (channel, kind) in [(Tile(0), "tile"), (Store, "store")] {
        for (row, value) in bugs {
            let spoil = |actual: &mut Effects| {
                approximate(actual, 2);
                set_row(actual, channel, row, value);
            };
            Run::spoiled("ulp_exp=2", &source(), spoil).only(kind);
        }
    }
    let spoiled = |spoil: fn(&mut Effects)| Run::spoiled("ulp_exp=2", &source(), spoil);
    spoiled(|actual| actual.regs[0].bits.value = sum(2) + 1).only("reg");
    spoiled(|actual| actual.regs[0].bits.value = sum(2) | 1 << 32).only("reg");
    spoiled(|actual| actual.stores.clear()).only("store");
    // A right value does not make up for an X, or for a wrong value that came first.
    spoiled(|actual| actual.stores.push(0x8004, &exp(1, 1).to_le_bytes(), &[0, 0, 0, 1]))
        .only("store");
    spoiled(|actual| {
        set_row(actual, Store, EXP, |lane| exp(lane, if lane == 1 { 9 } else { 0 }));
        actual.stores.push(0x8004, &exp(1, 1).to_le_bytes(), &[]);
    })
    .only("store");
}

#[test]
fn an_exact_store_over_an_approximate_one_is_exact() {
    let approximate = "v.fexp zero.fs, ->vt.w; v.swi.local vt#1.uw, [to, lc0<<2, 0]";
    let overwritten =
        format!("{approximate}; lui 0x3f800, ->t; v.swi.local t#1.uw, [to, lc0<<2, 0]");
    let run = |body: &str| {
        let spoil = |actual: &mut Effects| change_words(actual, Tile(0), |_, word| word ^ 1);
        Run::spoiled("ulp_exp=2", &program(&crate::rig::vpar(8), body), spoil)
    };
    run(approximate).passed();
    run(&overwritten).only("tile");
}

#[test]
fn a_store_that_loses_a_race_lends_no_range_to_the_winner() {
    // Both groups store 1.0, the first exactly and the second as the result of exp.
    let body = "lui 0x3f800, ->t; v.fexp zero.fs, ->vt.w; v.csel lc1.uh, vt#1.uw, t#1.uw, ->vt.w; \
                v.swi.local vt#1.uw, [to, 0]";
    let source = program("BSTART.VPAR VS8; C.B.DIMI 2, ->lb1; B.IOT [], last ->t<128B>", body);
    let spoil = |actual: &mut Effects| change_words(actual, Tile(0), |_, word| word ^ 1);
    Run::spoiled("ulp_exp=2 store_order=last", &source, spoil).passed();
    Run::spoiled("ulp_exp=2 store_order=first", &source, spoil).only("tile");
}

#[test]
fn the_model_goes_on_from_the_values_that_it_has_tolerated() {
    // The DUT's load sees the model's own value, and not the one that the DUT said that it stored.
    let source = source() + "\nC.BSTART.STD\nlwi [a0, 4], ->a2";
    Run::spoiled("ulp_exp=2", &source, |_| {}).passed();
    Run::spoiled("ulp_exp=2", &source, |actual| approximate(actual, 1)).only("reg");
}

#[test]
fn diff_gives_the_verdict_of_the_hooks() {
    let exact = Run::spoiled("ulp_exp=2", &source(), |_| {});
    let reference = exact.folder.path().join("trace.jsonl");
    for (ulps, code) in [(2, 0), (3, 1)] {
        let run = Run::spoiled("ulp_exp=2", &source(), |actual| approximate(actual, ulps));
        let (found, printed, _) = run.call(&format!("diff {} trace.jsonl", reference.display()));
        assert_eq!(found, code, "{printed}");
    }
}
