//! A vector block against a DUT: the verdict, who is blamed, the causes and the replay.

use serde_json::json;
use tilecosim::Channel::{Store, Tile};
use tilecosim::data::record::Setup;
use tilecosim::num::PlantedError;
use tilecosim::settings::Settings;
use tilecosim::target::Runner;

use crate::dut::{Run, change_words};
use crate::rig::{program, settings};

/// Four groups divide the words of a tile by 3. The odd lanes store the quotient in a tile and the
/// even ones in memory, and all add their numbers to a1.
fn thirds() -> String {
    let header = "C.BSTART.STD; li input, ->a0; li 1024, ->a1; \
        BSTART.TMA TLOAD, U32; B.DIM zero, 256, ->lb0; C.B.DIMI 1, ->lb1; B.DIM zero, 256, ->lb2; \
        B.IOR [a0,a1],[]; B.IOT [], last ->t<1KB>; C.BSTART.STD; li 0x8000, ->a0; \
        BSTART.MPAR VS16; B.DIM zero, 256, ->lb0; B.IOR [a0],[a1]; B.IOT [t#1], last ->u<2KB>";
    let body = "v.lwi.local [ta, lc0<<2, 0], ->vt.w; v.icvtf.u322fp32 vt#1.uw, ->vt.w; \
        lui 0x40400, ->t; v.fdiv vt#1.fs, t#1.fs, ->vt.w; v.rdadd lc0.uh, ->ro0.d; \
        v.swi.local lc0.uh, [to, lc0<<2, 1024]; \
        v.cmp.andi lc0.uh, 1, ->p; b.z even; v.swi.local vt#1.reuse.uw, [to, lc0<<2, 0]; \
        even: l.xori p, -1, ->p; v.swi vt#1.uw, [ri0.ud, lc0<<2, 0]";
    let words: String = (0..256).map(|n| format!(".word {}\n", 1000 + n)).collect();
    format!("{}\n.data\ninput:\n{words}", program(header, body))
}

/// The DUT is wrong in the words of its result that `is_wrong` picks by their index.
fn wrong_words(is_wrong: fn(u64) -> bool) -> Run {
    let spoiled = |at: u64, word: u32| if is_wrong(at / 4) { word ^ (at as u32 | 3) } else { word };
    Run::spoiled("", &thirds(), |actual| change_words(actual, Tile(0), spoiled))
}

#[test]
fn a_right_dut_passes_with_garbage_in_the_unwritten_bytes() {
    let run = Run::spoiled("coverage=yes", &thirds(), |_| {});
    let counts = run.passed();
    assert_eq!(
        (&counts["tile"]["masked"], &counts["store"]["compared"]),
        (&json!(512), &json!(512))
    );
    let bins = run.result["coverage"].as_array().unwrap();
    let bin = |name: &str| bins.iter().find(|bin| bin["operation"] == name).unwrap();
    assert_eq!(
        [&bin("MPAR")["runs"], &bin("V.FDIV")["runs"], &bin("V.FDIV")["elements"]],
        [1, 4, 256]
    );
    assert_eq!([&bin("V.FDIV")["from"], &bin("V.FDIV")["rounding"]], ["FP32", "RNE"]);
    // A third of the quotients are whole, and another third round down.
    assert_eq!(bin("V.FDIV")["corners"], json!({"sticky": 85}));
    assert_eq!(bin("V.SWI")["elements"], 512);
}

#[test]
fn a_mismatch_names_the_group_the_lane_and_the_instruction() {
    let run = wrong_words(|index| index == 135);
    let mismatch = run.only("tile");
    let writer = &mismatch["differences"][0]["elements"][0]["writer"];
    assert_eq!([&writer["group"], &writer["lane"]], [2, 7]);
    assert_eq!(writer["text"], "v.swi.local vt#1.reuse.uw, [to, lc0<<2, 0]");
    assert_eq!(mismatch["operation"]["name"], "MPAR");
    assert_eq!(mismatch["version"], 1);

    let is_chosen = |at| at == 0x8000 + 4 * 70;
    let run = Run::spoiled("", &thirds(), |actual| {
        change_words(actual, Store, |at, word| word + u32::from(is_chosen(at)));
    });
    let writer = &run.only("store")["differences"][0]["elements"][0]["writer"];
    assert_eq!([&writer["group"], &writer["lane"]], [1, 6]);

    let run = Run::spoiled("", &thirds(), |actual| actual.regs[0].bits.value += 3);
    let writer = &run.only("reg")["differences"][0]["elements"][0]["writer"];
    assert!(writer["lane"].is_null() && writer["text"].as_str().unwrap().starts_with("v.rdadd"));
    assert!(run.call("replay mismatches.jsonl").1.contains("written by group 3, 0x"));
    assert!(run.call("replay mismatches.jsonl --lane").2.contains("name one as GROUP:LANE"));
}

#[test]
fn a_store_that_is_missing_or_stray_fails() {
    Run::spoiled("", &thirds(), |actual| actual.stores.clear()).only("store");
    Run::spoiled("", &thirds(), |actual| actual.stores.push(0x8004, &[0], &[])).only("store");
    Run::spoiled("", &thirds(), |actual| actual.tiles.clear()).only("tile");
    Run::spoiled("", &thirds(), |actual| actual.regs.clear()).only("reg");
}

#[test]
fn a_dut_that_misses_a_fault_is_told_the_lane() {
    let source = program(&crate::rig::vpar(257), "v.swi.local lc0.uh, [to, lc0<<2, 0]");
    let run =
        Run::new("observe=trap,tile", &source, &settings("vector_outside_tiles=allow"), |_| {});
    let mismatches = serde_json::to_string(&run.mismatches).unwrap();
    assert!(
        mismatches.contains("group 4") && mismatches.contains("lane 0: 4 bytes at to+0x400"),
        "{mismatches}"
    );
}

#[test]
fn of_several_stores_to_one_address_the_last_is_compared() {
    let source = program("BSTART.MSEQ VS8; C.B.DIMI 3, ->lb1", "v.swi lc1.uh, [zero.ud, 64]");
    let reporting = |values: &[u32]| {
        Run::spoiled("", &source, |actual| {
            actual.stores.clear();
            values.iter().for_each(|value| actual.stores.push(64, &value.to_le_bytes(), &[]));
        })
    };
    reporting(&[0, 1, 2]).passed();
    reporting(&[2]).passed();
    reporting(&[0, 2, 1]).only("store");
}

#[test]
fn an_offset_that_was_never_written_excuses_only_its_own_element() {
    // Two of the four offsets are written, as 16 bits each.
    let block = program(
        &crate::rig::vpar(2),
        "v.slli lc0.uh, 3, ->vt.h; v.shi.local vt#1.uh, [to, lc0<<1, 0]",
    );
    let then = |operation: &str, tiles: &str| {
        let rest = format!(
            "; C.BSTART.STD; li table, ->a0; BSTART.TMA {operation}, U32; C.B.DIMI 4, ->lb0; \
             C.B.DIMI 1, ->lb1; B.IOR [a0],[]; B.IOT {tiles}; C.BSTOP; .data; table: .word 5, 6, 7"
        );
        block.clone() + &rest.replace(';', "\n")
    };
    let gather = then("MGATHER", "[t#1], last ->u<128B>");
    let with_table = |words: &str| {
        let program = |source: &str| Runner::assemble(&settings(""), source, "test.s").unwrap();
        let dut = program(&gather.replace("5, 6, 7", words));
        Run::of("", program(&gather).program.setups().collect(), dut, |_| {})
    };
    assert_eq!(with_table("5, 0, 7").passed()["tile"]["compared"], 4 + 8);
    with_table("5, 6, 8").only("tile");
    Run::spoiled("vector_undefined_offsets=stop", &gather, |_| {}).only("unmodelled");
    let mut scatter =
        Runner::assemble(&settings(""), &then("MSCATTER", "[t#1.reuse, t#1], last"), "").unwrap();
    assert!(scatter.run(100, |_, _, _| Ok(())).unwrap_err().to_string().contains("[0,2] steers"));
}

#[test]
fn causes_reach_into_the_body() {
    let planted = |planted_error| Settings { planted_error, ..settings("") };
    let ignores = Run::new("", &thirds(), &planted(PlantedError::IgnoredPredicate), |_| {});
    assert_eq!(ignores.causes(), ["mask_ignored"]);
    let truncates = Run::new("", &thirds(), &settings("default_rounding=RTZ"), |_| {});
    assert!(truncates.causes().contains(&"rounding=RTZ"), "{:?}", truncates.causes());
    assert_eq!(truncates.call("replay mismatches.jsonl --setting default_rounding=RTZ").0, 0);

    assert!(wrong_words(|index| index % 64 == 9).causes().contains(&"lane=9"));
    assert_eq!(wrong_words(|index| index % 256 / 64 == 2).causes(), ["group=2"]);
    let run = wrong_words(|index| index >= 256);
    let pc = run.mismatches[0]["differences"][0]["elements"][0]["writer"]["pc"].as_str().unwrap();
    assert_eq!(run.causes(), [format!("body_instruction={pc}")]);
    // Two errors in one group could be chance.
    assert_eq!(wrong_words(|index| index == 3 || index == 9).causes(), [""; 0]);
}

#[test]
fn replay_prints_a_lanes_path() {
    let run = wrong_words(|index| index == 135);
    let (code, printed, _) = run.call("replay mismatches.jsonl --lane");
    let path = printed.split_once("the path of group 2, lane 7 in the model:\n").unwrap().1;
    let lines: Vec<_> = path.lines().collect();
    assert_eq!((code, lines.len()), (1, 12), "{printed}");
    // 1135 / 3 is 378.33.
    for (line, parts) in [
        (0, ["v.lwi.local", "at ta+0x21c", "-> vt = 0x0000046f"]),
        (3, ["vt#1 = 0x448de000 (1135.0)", "t#1 = 0x40400000 (3.0)", "-> vt = 0x43bd2aab"]),
        (8, ["v.swi.local", "vt#1 = 0x43bd2aab", "at to+0x21c"]),
        (10, ["v.swi vt#1", "", "inactive"]),
    ] {
        assert!(parts.iter().all(|part| lines[line].contains(part)), "{}", lines[line]);
    }
    assert!(run.call("replay mismatches.jsonl --lane 1:6").1.contains("at 0x8118"));
    for (lane, message) in [("4:0", "has 4 groups"), ("0:64", "0 to 63"), ("7", "GROUP:LANE")] {
        let (code, _, error) = run.call(&format!("replay mismatches.jsonl --lane {lane}"));
        assert!(code == 2 && error.contains(message), "{error}");
    }
}

#[test]
fn a_directed_program_holds_the_body_and_shows_the_bug_again() {
    let truncates = settings("default_rounding=RTZ");
    let run = Run::new("", &thirds(), &truncates, |_| {});
    let (code, _, error) =
        run.call("replay mismatches.jsonl --program directed.s --html page.html");
    assert_eq!((code, &*error), (1, ""));
    let directed = std::fs::read_to_string(run.folder.path().join("directed.s")).unwrap();
    assert!(directed.contains("v.fdiv vt#1.fs, t#1.fs"), "{directed}");
    Run::spoiled("", &directed, |_| {}).passed();
    let again = Run::new("", &directed, &truncates, |_| {});
    let wrong = |run: &Run| run.only("tile")["differences"][0]["differing"].clone();
    assert_eq!(wrong(&again), wrong(&run));
}

#[test]
fn a_body_that_is_not_loaded_or_never_ends_fails_the_run() {
    let dut = || {
        Runner::assemble(
            &settings(""),
            &program(&crate::rig::vpar(2), "v.swi.local lc0.uh, [to, lc0<<2, 0]"),
            "dut",
        )
        .unwrap()
    };
    let unloaded = Run::of("", Vec::new(), dut(), |_| {});
    assert!(unloaded.only("usage")["message"].as_str().unwrap().contains("load the program"));

    let endless =
        Runner::assemble(&settings(""), &program(&crate::rig::vpar(2), "j body"), "model").unwrap();
    let setups: Vec<Setup> = endless.program.setups().collect();
    let run = Run::of("vector_group_steps=5000", setups, dut(), |_| {});
    assert!(run.only("limit")["message"].as_str().unwrap().contains("5000 instructions"));
}

#[test]
fn generated_programs_pass_in_lock_step_and_a_wrong_result_in_any_block_fails() {
    let folder = tempfile::tempdir().unwrap();
    let source =
        crate::dut::call(folder.path(), "gen --isa linx-0.56 --ops V*,MPAR,MSEQ --count 40").1;
    Run::spoiled("", &source, |_| {}).passed();
    let run = Run::spoiled("max_errors=100", &source, |actual| {
        let first = actual.data().next().map(|(channel, run)| (channel, run.at, !run.bytes[0]));
        let Some((channel, at, byte)) = first else { return actual.regs[0].bits.value ^= 1 };
        let run = tilecosim::data::ByteRun { at, bytes: &[byte], unknown: &[] };
        actual.report_data(channel, run).unwrap();
    });
    let blocks = run.mismatches.iter().filter(|it| it["block"].to_string().contains("B.TEXT"));
    assert_eq!(blocks.count(), 40);
}
