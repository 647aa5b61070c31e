//! The backdoor, and predictions for a bench's own scoreboard.

use std::fs;

use tilecosim::{Channel, Field, Status};

use crate::bench::*;

#[test]
fn state_reads_back_and_unwritten_tile_bytes_are_dont_cares() {
    let mut bench = Bench::new("", "");
    for (name, value) in [("A0", 7), ("pc", 0x2000), ("Status", 0x11), ("t#1", 9)] {
        bench.write_reg(name, value).unwrap();
        assert_eq!(bench.read_reg(name), Ok(value));
    }
    bench.write_memory(u64::MAX - 1, &[1, 2]).unwrap();
    let mut read = [9; 3];
    assert_eq!((bench.read_memory(u64::MAX - 2, &mut read), read), (Ok(vec![]), [0, 1, 2]));
    bench.tile("m", "type=u8 rows=2 cols=64", &[5, 6]);
    assert_eq!((bench.tile_size("M#1"), bench.tile_size("m#2").ok()), (Ok(128), None));
    assert_eq!((bench.read_tile("m#1", 0, &mut read), read), (Ok(vec![0, 0, 0xff]), [5, 6, 0]));
    bench.end();
}

#[test]
fn a_change_takes_effect_after_the_steps_so_far_even_while_the_model_waits() {
    let mut bench =
        Bench::new("max_errors=2", "addi a1, 1, ->a0; addi a1, 2, ->a0; addi a1, 3, ->a0");
    assert_eq!((bench.issue(1), bench.issue(2)), (Status::Ok, Status::Ok));
    bench.write_reg("a1", 100).unwrap();
    assert_eq!((bench.issue(3), bench.read_reg("a0")), (Status::Ok, Ok(103)));
    for (tag, value) in [(3, 103), (2, 2), (1, 1)] {
        assert_eq!(bench.predict(tag, A0), Ok(Some((value, 0))));
        ok(bench.compare(tag, A0, value, 0));
        ok(bench.complete(tag));
    }
    bench.end().passed();
}

#[test]
fn images_load_at_their_address() {
    let mut bench = Bench::new("", "");
    let files = [
        ("a.hex", "", &b"@2 0A\r\n0b // two\r\n"[..], [0, 0, 10, 11]),
        ("b", "raw", &[1, 2, 3, 4], [1, 2, 3, 4]),
    ];
    for (name, format, contents, memory) in files {
        let (path, mut read) = (bench.folder.path().join(name), [0; 4]);
        fs::write(&path, contents).unwrap();
        bench.load(&path, format, 0x300).unwrap();
        bench.read_memory(0x300, &mut read).unwrap();
        assert_eq!(read, memory);
    }
    bench.end();
}

#[test]
fn an_injected_trap_sends_the_model_to_its_handler() {
    let mut bench = Bench::new("", "C.BSTART.STD; addi zero, 1, ->a0");
    bench.write_reg("EVBASE_ACR0", 0x800).unwrap();
    assert_eq!(bench.retire(&[]), Status::Ok);
    ok(bench.inject_trap(44, 0));
    assert_eq!(bench.read_reg("pc"), Ok(0x800));
    assert_eq!(bench.issue(1), Status::Mismatch);
    assert_says(bench.end().only("pc"), &["expected 0x800"]);
}

#[test]
fn a_blocks_effects_are_predicted_under_the_tag_of_its_start() {
    let (mut bench, sums) = doubling("", &store());
    bench.write_reg("a0", 0x4000).unwrap();
    bench.write_reg("a1", 64).unwrap();
    bench.block(1);
    bench.block(2);
    let runs = |tag, channel| {
        let mut runs = Vec::new();
        bench.predict_data(tag, channel, |at, bytes, _| runs.push((at, bytes.to_vec()))).unwrap();
        runs
    };
    assert_eq!(runs(1, TILE), [(0, sums.clone())]);
    let rows = sums.chunks(32).zip(0..).map(|(row, n)| (0x4000 + 64 * n, row.to_vec()));
    assert_eq!(runs(2, Channel::Store), rows.collect::<Vec<_>>());
    assert_eq!((bench.predict(1, Field::Trap), bench.predict_regs(1)), (Ok(None), Ok(vec![])));
    assert!(bench.predict(3, A0).unwrap_err().to_string().contains("no open step has this tag"));
    bench.end();
}
