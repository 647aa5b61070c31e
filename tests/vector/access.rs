//! Loads, stores and atomics.

use tilecosim::base::random::Random;

use crate::rig::{Rig, known, mnemonics, vpar, width};

const BASE: u64 = 0x8000;
const LANES: usize = 70;

/// What a mnemonic such as `lhui.u` says: the bytes of an element, and the rest of its first part.
fn size_and_marks(name: &str) -> (usize, &str) {
    (1 << "bhwd".find(&name[1..2]).unwrap(), name[2..].split('.').next().unwrap())
}

fn number(bytes: &[u8], is_signed: bool) -> u64 {
    let fill = if is_signed && bytes[bytes.len() - 1] > 127 { u64::MAX } else { 0 };
    bytes.iter().rfold(fill, |value, &byte| value << 8 | u64::from(byte))
}

/// The address of an access whose first element is 24 bytes after `base`, and the lanes' stride.
/// `vm#1` holds three times the lane's number.
fn address(name: &str, base: &str, steps: bool) -> (String, usize, usize) {
    let (size, marks) = size_and_marks(name);
    let shift = size.ilog2();
    match (marks.contains('i'), steps) {
        (true, _) => (format!("[{base}, lc0<<{shift}, 24]"), 24, size),
        (false, true) => (format!("[{base}, lc0<<{shift}, t#1.uw<<3]"), 24, size),
        (false, false) => (format!("[{base}, vm#1.uw<<{shift}]"), 0, 3 * size),
    }
}

const PROLOGUE: &str = "addi zero, 3, ->t; v.mul lc0.uh, t#1.uw, ->vm.w";

fn header(kind: &str) -> String {
    format!(
        "BSTART.{kind} VS16; C.B.DIMI {LANES}, ->lb0; B.IOR [a0],[]; B.IOT [t#1], last ->t<2KB>"
    )
}

fn noise() -> Vec<u8> {
    let mut random = Random(1);
    (0..2048).map(|_| random.bits() as u8).collect()
}

fn rig(body: &str) -> Rig {
    let tile = Vec::from_iter(noise().into_iter().map(u64::from));
    Rig::new("", &header("MPAR"), body).tile(8, &tile).memory(BASE, &noise()).with("a0", BASE)
}

const SPACES: [(&str, &str, bool); 4] =
    [(".local", "ta", true), (".local", "ta", false), ("", "ri0.ud", true), ("", "ri0.ud", false)];

#[test]
fn each_load_extends_by_its_mnemonic_in_a_tile_and_in_memory() {
    let data = noise();
    for name in mnemonics(&["LaneLoad"]) {
        let (size, marks) = size_and_marks(&name);
        for ((space, base, steps), bits) in
            SPACES.into_iter().flat_map(|it| [(it, 64), (it, 8 * size as u32)])
        {
            let ((address, first, stride), (letter, shift)) =
                (address(&name, base, steps), width(bits));
            let body = format!(
                "{PROLOGUE}; v.{name}{space} {address}, ->vt.{letter}; \
                 v.s{letter}i.local vt#1.u{letter}, [to, lc0<<{shift}, 0]"
            );
            let element =
                |lane| number(&data[first + lane * stride..][..size], !marks.contains('u'));
            let expected = known((0..LANES).map(|lane| element(lane) & u64::MAX >> (64 - bits)));
            assert_eq!(rig(&body).result(bits, LANES), expected, "{body}");
        }
    }
}

#[test]
fn each_store_writes_its_own_bytes_and_no_others() {
    let data = noise();
    for name in mnemonics(&["LaneStore"]) {
        let size = size_and_marks(&name).0;
        let (letter, shift) = width(8 * size as u32);
        for (space, base, steps) in SPACES {
            let (address, first, stride) = address(&name, &base.replace("ta", "to"), steps);
            let body = format!(
                "{PROLOGUE}; v.l{letter}i.local [ta, lc0<<{shift}, 0], ->vt.{letter}; \
                 v.{name}{space} vt#1.u{letter}, {address}"
            );
            let untouched = |at: usize| space.is_empty().then(|| u64::from(data[at]));
            let mut expected: Vec<_> = (0..2048).map(untouched).collect();
            for (lane, byte) in (0..LANES).flat_map(|lane| (0..size).map(move |byte| (lane, byte)))
            {
                expected[first + lane * stride + byte] = Some(data[lane * size + byte].into());
            }
            let mut rig = rig(&body);
            let tile = rig.result(8, 2048);
            let memory = known(rig.bytes(BASE, 2048).0.into_iter().map(u64::from));
            assert_eq!(if space.is_empty() { memory } else { tile }, expected, "{body}");
        }
    }
}

#[test]
fn each_atomic_gives_the_lanes_their_turns_in_order() {
    let data = noise();
    for name in mnemonics(&["LaneAtomic"]) {
        let (size, returns) = (size_and_marks(&name).0, name.starts_with('l'));
        let (letter, shift) = width(8 * size as u32);
        for (sign, is_signed) in [('u', false), ('s', true)] {
            let ending =
                if returns { ", ->vt.d; v.sdi.local vt#1.ud, [to, lc0<<3, 0]" } else { "" };
            let body = format!(
                "v.l{letter}i.local [ta, lc0<<{shift}, 64], ->vt.{letter}; \
                 v.{name} [ri0.ud], vt#1.{sign}{letter}{ending}"
            );
            let whole = |bytes: &[u8]| match is_signed {
                true => i128::from(number(&bytes[..size], true) as i64),
                false => number(&bytes[..size], false).into(),
            };
            let (mut cell, mut olds) = (whole(&data).to_le_bytes(), Vec::new());
            for lane in 0..LANES {
                olds.push(number(&cell[..size], true));
                let (a, b) = (whole(&cell), whole(&data[64 + lane * size..]));
                let all = [
                    ("add", a + b),
                    ("and", a & b),
                    ("or", a | b),
                    ("xor", a ^ b),
                    ("max", a.max(b)),
                    ("min", a.min(b)),
                ];
                cell = all.iter().find(|it| it.0 == &name[3..]).unwrap().1.to_le_bytes();
            }
            let mut rig = rig(&body);
            let returned = rig.result(64, LANES);
            assert_eq!(rig.bytes(BASE, size), (cell[..size].to_vec(), Vec::new()), "{body}");
            assert_eq!(returned, if returns { known(olds) } else { vec![None; LANES] }, "{body}");
        }
    }
}

#[test]
fn unordered_stores_leave_a_dont_care_only_in_the_bits_that_differ() {
    let left = |assignments, kind, dims: &str| {
        let header = format!("BSTART.{kind} VS8; {dims}; B.IOR [a0],[]");
        let body =
            "v.add lc0.uh, lc1.uh, ->vt.b; v.ori vt#1.ub, 16, ->vt.b; v.sbi vt#1.ub, [ri0.ud, 0]";
        let mut rig = Rig::new(assignments, &header, body).with("a0", BASE);
        rig.finish();
        let (bytes, unknown) = rig.bytes(BASE, 1);
        let unknown = unknown.first().copied().unwrap_or(0);
        (bytes[0] & !unknown, unknown)
    };
    let (lanes, groups) = ("C.B.DIMI 3, ->lb0", "C.B.DIMI 3, ->lb1");
    assert_eq!(left("", "MSEQ", lanes), (16, 3));
    assert_eq!(left("", "MPAR", groups), (16, 3));
    assert_eq!(left("", "MSEQ", groups), (18, 0));
    for dims in [lanes, groups] {
        assert_eq!(left("store_order=last", "MPAR", dims), (18, 0));
        assert_eq!(left("store_order=first", "MPAR", dims), (16, 0));
    }
    // The same holds in a result, whose first two groups store to different rows.
    let body = "l.andi lc1.uh, 1, ->t.d; v.add lc1.uh, zero.uh, ->vt.w; v.sw.local vt#1.uw, [to, lc0<<2, t#1.ud<<8]";
    let result = |kind| {
        let header = vpar(64).replace("VPAR VS16", &format!("{kind} VS16; {groups}"));
        let result = Rig::new("", &header, body).result(32, 128);
        [result[5], result[69]]
    };
    assert_eq!([result("VPAR"), result("VSEQ")], [[None, Some(1)], [Some(2), Some(1)]]);
}

#[test]
fn each_group_has_a_stack_of_its_own_that_starts_undefined() {
    let header =
        "BSTART.VPAR VS16; C.B.DIMI 128, ->lb0; B.IOT [] ->s<256B>; B.IOT [], last ->t<1KB>";
    let body = "v.lwi.local [to1, lc0<<2, 0], ->vu.w; v.swi.local lc0.uh, [to1, lc0<<2, 0]; \
                v.lwi.local [to1, lc0<<2, 0], ->vt.w; v.swi.local vt#1.uw, [to, lc0<<2, 0]; \
                v.swi.local vu#1.uw, [to, lc0<<2, 512]";
    let effects = Rig::new("", header, body).finish();
    assert_eq!(effects.tiles.len(), 1);
    assert_eq!(
        crate::rig::elements(&effects, 0, 32, 256),
        [known(0..128), vec![None; 128]].concat()
    );
    assert!(Rig::new("vector_stack_index=lc0", header, body).fault().rule.contains("to1+0x100"));
    assert_eq!(
        Rig::new("vector_stack_bytes=511", header, body).fault().kind,
        "Fault_TileAllocation"
    );
}

#[test]
fn a_store_to_a_source_lasts_as_long_as_the_block() {
    let header = "BSTART.VPAR VS16; C.B.DIMI 2, ->lb0; B.IOT [t#1.reuse], last ->u<128B>";
    let body = "v.sbi.local lc0.uh, [ta, lc0<<0, 1]; v.lbi.local [ta, lc0<<0, 0], ->vt.b; \
                v.sbi.local vt#1.ub, [to, lc0<<0, 0]";
    let mut rig = Rig::new("", header, body).tile(8, &[7, 8, 9]);
    assert_eq!(rig.result(8, 2), known([7, 0]));
    assert_eq!(rig.runner.machine.tile("t#1").unwrap().bytes[..3], [7, 8, 9]);
    let trap = Rig::new("vector_source_stores=fault", header, body).tile(8, &[7]).fault();
    assert!(trap.rule.contains("ta+0x1 is in a source"), "{}", trap.rule);
}

#[test]
fn a_fault_names_its_lane_and_leaves_nothing_written() {
    let header = format!("{}; B.IOR [a0],[a0]", vpar(300));
    let body = "v.rdadd lc0.uh, ->ro0.d; v.sbi lb0.uh, [ri0.ud, lc0<<0, 0]; \
                v.swi.local lc0.uh, [to, lc0<<2, 8]";
    let mut rig = Rig::new("", &header, body).with("a0", BASE);
    let rule = rig.fault().rule;
    for part in ["VPAR: group 3", "`v.swi.local", "lane 62", "4 bytes at to+0x400"] {
        assert!(rule.contains(part), "{rule}");
    }
    assert_eq!((rig.reg("a0"), rig.bytes(BASE, 1).0), (BASE, vec![0]));
    assert!(rig.runner.machine.tiles().is_empty());
    let dropped = Rig::new("vector_outside_tiles=allow", &header, body).result(32, 256);
    assert_eq!(dropped, [vec![None; 2], known(0..254)].concat());
}

#[test]
fn settings_forbid_what_the_manual_forbids_or_leaves_open() {
    for (assignment, body, kind) in [
        ("vector_memory=fault", "v.lwi [zero.ud, lc0<<2, 0], ->vt.w", "Fault_IllegalInstruction"),
        ("vector_misaligned=fault", "v.lwi.u.local [to, lc0<<2, 2], ->vt.w", "Fault_DataAlignment"),
    ] {
        Rig::new("", &vpar(4), body).finish();
        assert_eq!(Rig::new(assignment, &vpar(4), body).fault().kind, kind);
    }
}

#[test]
fn a_store_with_nothing_of_its_lanes_runs_once_whatever_the_predicate() {
    let body =
        "l.addi zero.ud, 0, ->p; v.sbi.local lb0.uh, [to, 0]; v.sbi.local lb0.uh, [to, lc0<<0, 1]";
    assert_eq!(Rig::new("", &vpar(4), body).result(8, 2), [Some(4), None]);
    assert_eq!(Rig::new("vector_uniform_store=lanes", &vpar(4), body).result(8, 2), [None; 2]);
}

#[test]
fn a_bridged_load_feeds_exactly_one_bridged_store() {
    let (load, store) =
        ("v.lbi.brg [ri0.ud, lc0<<0, 0], ->vt.b", "v.sbi.brg.local vt#1.ub, [to, lc0<<0, 0]");
    let expected = known(noise()[..LANES].iter().map(|&byte| byte.into()));
    assert_eq!(rig(&format!("{load}; {store}")).result(8, LANES), expected);
    for body in [
        load.into(),
        format!("{load}; v.addi vt#1.ub, 1, ->vt.b"),
        format!("{load}; {store}; {store}"),
    ] {
        assert!(rig(&body).fault().rule.contains(".brg"), "{body}");
    }
}
