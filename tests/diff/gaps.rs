//! Effects that a dialect cannot log are not observed, and everything else is still checked.

use serde_json::{Value, json};

use crate::rows::{self, store, write};
use crate::{Desk, lines};

const SP: u64 = 1;
const RA: u64 = 10;
const S0: u64 = 11;
/// The stack pointer outside every frame, and the address of the last block of [`frames`].
const TOP: u64 = 0x3_0000;
const END: u64 = 0x1_001e;

/// Saves and restores ra and s0 twice. The second time it returns, to the next instruction.
fn frames() -> String {
    let entry = "FENTRY [ra ~ s0], sp!, 16";
    format!(
        "C.BSTART\nlui 0x30, ->sp\nhl.liu {END}, ->ra\nC.BSTOP\n\
         {entry}\nFEXIT [ra ~ s0], sp!, 16\n{entry}\nFRET.STK [ra ~ s0], sp!, 16\nC.BSTART\nC.BSTOP\n"
    )
}

fn both(mut first: Value, second: Value) -> Value {
    first.as_object_mut().unwrap().extend(second.as_object().unwrap().clone());
    first
}

fn restore(register: u64, address: u64, value: u64) -> Value {
    let load = json!({"mem_valid": 1, "mem_addr": address, "mem_rdata": value, "mem_size": 8});
    both(write(register, value), load)
}

fn entry_steps() -> Vec<Value> {
    vec![write(SP, TOP - 16), store(TOP - 8, END, 8), store(TOP - 16, 0, 8)]
}

fn exit_steps() -> Vec<Value> {
    vec![write(SP, TOP), restore(RA, TOP - 8, END), restore(S0, TOP - 16, 0)]
}

fn short_entry() -> Vec<Value> {
    vec![both(write(SP, TOP - 16), store(TOP - 16, 0, 8))]
}

fn short_exit() -> Vec<Value> {
    exit_steps().split_off(2)
}

/// What `check` finds first, or else what it did not observe. `diff` must agree, both ways round.
fn outcome(program: &str, effects: Vec<Vec<Value>>) -> String {
    let desk = Desk::new();
    desk.model_trace("linx-0.56", program);
    desk.write("a", lines(&rows::of_program(program, effects)));
    let commands =
        ["check a --program program.s --json", "diff model a --json", "diff a model --json"];
    let [checked, diffed, reversed] = commands.map(|command| {
        let ran = desk.run(command);
        let counts = ran.json().1["counts"].clone();
        let unseen =
            ["reg", "load", "store"].map(|it| counts[it]["not_observed"].as_u64().unwrap_or(0));
        ran.findings().into_iter().next().unwrap_or(format!("{unseen:?}"))
    });
    assert_eq!([&checked, &checked], [&diffed, &reversed]);
    checked
}

fn of_frames(frames_rows: [Vec<Value>; 4]) -> String {
    let none = || vec![json!({})];
    let start = [none(), vec![write(SP, TOP)], vec![write(RA, END)], none()];
    outcome(&frames(), start.into_iter().chain(frames_rows).chain([none(), none()]).collect())
}

#[test]
fn a_frame_in_one_row_shows_its_last_step() {
    assert_eq!(of_frames([entry_steps(), exit_steps(), entry_steps(), exit_steps()]), "[0, 0, 0]");
    assert_eq!(
        of_frames([short_entry(), short_exit(), short_entry(), short_exit()]),
        "[4, 16, 16]"
    );
    let without_sp = vec![json!({}), restore(RA, TOP - 8, END), restore(S0, TOP - 16, 0)];
    assert_eq!(of_frames([short_entry(), exit_steps(), short_entry(), without_sp]), "[1, 0, 16]");
}

#[test]
fn a_frame_fails_on_what_its_rows_hold_or_should_hold() {
    let entries = [
        (vec![both(write(SP, TOP - 16), store(TOP - 16, 1, 8))], "store@5"),
        (vec![both(write(SP, TOP - 16), store(TOP - 8, END, 8))], "store@5"),
        (vec![both(write(SP, TOP - 16), store(TOP - 16, 0, 4))], "store@5"),
        (vec![both(write(SP, TOP - 8), store(TOP - 16, 0, 8))], "reg@5"),
        (vec![write(SP, TOP - 16)], "store@5"),
        (vec![store(TOP - 16, 0, 8)], "reg@5"),
        (vec![write(SP, TOP - 16), store(TOP - 16, 0, 8)], "store@5"),
    ];
    for (entry, finding) in entries {
        assert_eq!(of_frames([entry, short_exit(), short_entry(), short_exit()]), finding);
    }
    let wrong_ra = vec![both(restore(RA, TOP - 8, END), write(RA, 4)), restore(S0, TOP - 16, 0)];
    let wrong_sp = vec![write(SP, TOP + 8), restore(RA, TOP - 8, END), restore(S0, TOP - 16, 0)];
    let wrong_s0 = vec![both(restore(S0, TOP - 16, 0), write(S0, 1))];
    for last in [wrong_ra, wrong_sp, wrong_s0, vec![restore(RA, TOP - 8, END)], vec![json!({})]] {
        assert_eq!(of_frames([short_entry(), short_exit(), short_entry(), last]), "reg@8");
    }
}

#[test]
fn a_writer_that_has_logged_every_step_must_go_on_doing_so() {
    assert_eq!(of_frames([entry_steps(), exit_steps(), short_entry(), exit_steps()]), "store@7");
    assert_eq!(of_frames([entry_steps(), exit_steps(), entry_steps(), short_exit()]), "reg@8");
    let without_sp = exit_steps().split_off(1);
    assert_eq!(of_frames([entry_steps(), without_sp, entry_steps(), exit_steps()]), "reg@6");
}

#[test]
fn one_row_shows_one_of_two_results_or_accesses() {
    let program = "C.BSTART\nlui 0x30, ->a0\nhl.swip a0, a0, [a0, 0]\nhl.lwip [a0, 0], ->a1, a2\n\
        sdi a0, [a0, 8]\nC.BSTOP\n";
    let load = json!({"mem_valid": 1, "mem_addr": TOP + 4, "mem_rdata": TOP, "mem_size": 4});
    let of = |pair_store: Value, result: Value, plain_store: Value| {
        let rows = [
            json!({}),
            write(2, TOP),
            pair_store,
            both(load.clone(), result),
            plain_store,
            json!({}),
        ];
        outcome(program, rows.map(|row| vec![row]).into())
    };
    let (half, whole) = (|| store(TOP + 4, TOP, 4), || store(TOP + 8, TOP, 8));
    assert_eq!(of(half(), write(4, TOP), whole()), "[1, 4, 4]");
    assert_eq!(of(store(TOP + 4, 1, 4), write(4, TOP), whole()), "store@3");
    assert_eq!(of(store(TOP + 8, TOP, 4), write(4, TOP), whole()), "store@3");
    assert_eq!(of(json!({}), write(4, TOP), whole()), "store@3");
    assert_eq!(of(half(), write(4, 1), whole()), "reg@4");
    assert_eq!(of(half(), write(5, TOP), whole()), "reg@4");
    assert_eq!(of(half(), json!({}), whole()), "reg@4");
    assert_eq!(of(half(), write(4, TOP), store(TOP + 8, TOP, 4)), "store@5");
}
