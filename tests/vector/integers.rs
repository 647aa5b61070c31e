//! The integer forms, against the same arithmetic on whole numbers.

use std::collections::BTreeSet;

use tilecosim::base::random::Random;

use crate::rig::{Rig, known, lane, lanes, mnemonics, vpar, width};

/// The sources as whole numbers, and the width of their type.
type Meaning = fn([i128; 3], u32) -> i128;

fn unsigned(value: i128, bits: u32) -> i128 {
    value.rem_euclid(1 << bits)
}

fn signed(value: i128, bits: u32) -> i128 {
    unsigned(value + (1 << (bits - 1)), bits) - (1 << (bits - 1))
}

/// Bits 6:2.
fn field(value: i128) -> i128 {
    value >> 2 & 31
}

/// `T` stands for the type of the sources.
const FORMS: &[(&str, Meaning)] = &[
    ("add A.T, B.T", |[a, b, _], _| a + b),
    ("add A.T, B.T.neg<<3", |[a, b, _], _| a - 8 * b),
    ("sub A.T, B.T<<1", |[a, b, _], _| a - 2 * b),
    ("and A.T, B.T.not", |[a, b, _], _| a & !b),
    ("or A.T, B.T<<5", |[a, b, _], _| a | b << 5),
    ("xor A.T, B.T", |[a, b, _], _| a ^ b),
    ("sll A.T, B.T", |[a, b, _], _| a << (b & 63)),
    ("srl A.T, B.T", |[a, b, _], bits| unsigned(a, bits) >> (b & 63)),
    ("sra A.T, B.T", |[a, b, _], _| a >> (b & 63)),
    ("addi A.T, 4095", |[a, ..], _| a + 4095),
    ("subi A.T, 2049", |[a, ..], _| a - 2049),
    ("andi A.T, -6", |[a, ..], _| a & -6),
    ("ori A.T, -2048", |[a, ..], _| a | -2048),
    ("xori A.T, -3", |[a, ..], _| a ^ -3),
    ("slli A.T, 7", |[a, ..], _| a * 128),
    ("srli A.T, 3", |[a, ..], bits| unsigned(a, bits) / 8),
    ("srai A.T, 3", |[a, ..], _| a.div_euclid(8)),
    ("mul A.T, B.T", |[a, b, _], _| a.wrapping_mul(b)),
    ("madd A.T, B.T, C.T", |[a, b, c], _| a.wrapping_mul(b).wrapping_add(c)),
    ("div A.T, B.T", |[a, b, _], _| a.checked_div(b).unwrap_or(-1)),
    ("rem A.T, B.T", |[a, b, _], _| a.checked_rem(b).unwrap_or(a)),
    ("max A.T, B.T", |[a, b, _], _| a.max(b)),
    ("min A.T, B.T", |[a, b, _], _| a.min(b)),
    ("cmp.eq A.T, B.T", |[a, b, _], _| (a == b).into()),
    ("cmp.ne A.T, B.T", |[a, b, _], _| (a != b).into()),
    ("cmp.and A.T, B.T", |[a, b, _], _| (a & b != 0).into()),
    ("cmp.or A.T, B.T", |[a, b, _], _| (a != 0 || b != 0).into()),
    ("cmp.lt A.T, B.T", |[a, b, _], _| (signed(a, 64) < signed(b, 64)).into()),
    ("cmp.ge A.T, B.T", |[a, b, _], _| (signed(a, 64) >= signed(b, 64)).into()),
    ("cmp.ltu A.T, B.T", |[a, b, _], _| (unsigned(a, 64) < unsigned(b, 64)).into()),
    ("cmp.geu A.T, B.T", |[a, b, _], _| (unsigned(a, 64) >= unsigned(b, 64)).into()),
    ("cmp.eqi A.T, -1", |[a, ..], _| (signed(a, 64) == -1).into()),
    ("cmp.nei A.T, 1", |[a, ..], _| (a != 1).into()),
    ("cmp.andi A.T, 6", |[a, ..], _| (a & 6 != 0).into()),
    ("cmp.ori A.T, 0", |[a, ..], _| (a != 0).into()),
    ("cmp.lti A.T, -1", |[a, ..], _| (signed(a, 64) < -1).into()),
    ("cmp.gei A.T, 2", |[a, ..], _| (signed(a, 64) >= 2).into()),
    ("cmp.ltui A.T, 4095", |[a, ..], _| (0..4095).contains(&a).into()),
    ("cmp.geui A.T, 2", |[a, ..], _| (a != 0 && a != 1).into()),
    ("bxs A.T, 2, 5", |[a, ..], _| signed(field(a), 5)),
    ("bxu A.T, 2, 5", |[a, ..], _| field(a)),
    ("bic A.T, 2, 5", |[a, ..], _| a & !0x7c),
    ("bis A.T, 2, 5", |[a, ..], _| a | 0x7c),
    ("ctz A.T, 2, 5", |[a, ..], _| (0..5).take_while(|bit| field(a) >> bit & 1 == 0).count() as _),
    ("clz A.T, 2, 5", |[a, ..], _| (0..5).filter(|bit| field(a) >> bit == 0).count() as _),
    ("bcnt A.T, 2, 5", |[a, ..], _| (0..5).map(|bit| field(a) >> bit & 1).sum()),
    ("rev A.T, 8, 1", |[a, ..], bits| {
        u64::from_le_bytes((unsigned(a, bits) as u64).to_le_bytes().map(u8::reverse_bits)).into()
    }),
    ("csel C.T, A.T, B.T", |[a, b, c], _| if c != 0 { a } else { b }),
    ("csel C.T, A.T, B.T.neg", |[a, b, c], _| if c != 0 { a } else { -b }),
    ("mov A.T", |[a, ..], _| a),
];

/// Every pair of edges, and then random values.
fn operands(bits: u32) -> Vec<[u64; 3]> {
    let (mut random, sign) = (Random(bits.into()), 1u64 << (bits - 1));
    let edges = [0, 1, 2, 7, sign - 1, sign, sign + 1, u64::MAX];
    let pairs = (0..64).map(|index| [edges[index / 8], edges[index % 8], edges[index % 3]]);
    pairs.chain((0..30).map(|_| [(); 3].map(|()| random.bits()))).collect()
}

#[test]
fn each_form_computes_on_extended_sources_and_cuts_its_result() {
    let mut random = Random(1);
    for (text, meaning) in FORMS {
        for (bits, is_signed) in
            [8, 16, 32, 64].into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let name = format!(".{}{}", if is_signed { 's' } else { 'u' }, width(bits).0);
            let text = format!("{}, ->D", text.replace(".T", &name));
            let read = if is_signed { signed } else { unsigned };
            let to = if is_signed { 64 } else { random.pick(&[8, 16, 32, 64]) };
            let operands = operands(bits);
            let result = |lane: &[u64; 3]| meaning(lane.map(|it| read(it.into(), bits)), bits);
            let expected = known(operands.iter().map(|lane| unsigned(result(lane), to) as u64));
            assert_eq!(lanes("", &text, [bits, to], &operands).0, expected, "{text}, {to} bits");
        }
    }
}

#[test]
fn the_table_has_every_form_but_psel() {
    let names = FORMS.iter().map(|(text, _)| text.split(' ').next().unwrap()).chain(["psel"]);
    assert_eq!(BTreeSet::from_iter(names.map(String::from)), mnemonics(&["LaneInteger"]));
}

#[test]
fn corners_and_open_points_give_what_is_documented() {
    const ONES: u64 = u64::MAX;
    for (assignments, text, bits, operands, expected) in [
        ("", "add A.sb, B.sb, ->D, sat", [8, 8], [100, 100, 0], 127),
        ("", "sub A.sb, B.sb, ->D, sat", [8, 8], [0x80, 1, 0], 0x80),
        ("", "add A.ub, B.ub, ->D, sat", [8, 8], [200, 100, 0], 255),
        ("", "sub A.ud, B.ud, ->D, sat", [64, 64], [1, 2, 0], 0),
        ("vector_sum_range=unsigned", "add A.sb, B.sb, ->D, sat", [8, 8], [100, 100, 0], 200),
        ("vector_sum_range=signed", "add A.ub, B.ub, ->D, sat", [8, 8], [100, 100, 0], 127),
        ("", "srli A.sw, 4, ->D", [32, 32], [ONES, 0, 0], 0x0fff_ffff),
        ("vector_shift_width=register", "srli A.sw, 4, ->D", [32, 32], [ONES, 0, 0], 0xffff_ffff),
        ("vector_select=right", "csel C.ub, A.ub, B.ub, ->D", [8, 8], [5, 6, 1], 6),
        ("", "bxu A.ub, 6, 4, ->D", [8, 8], [0b0100_0010, 0, 0], 0b1001),
        ("", "bis A.uh, 14, 4, ->D", [16, 32], [0, 0, 0], 0xc003),
        ("", "rev A.uw, 32, 8, ->D", [32, 32], [0x1122_3344, 0, 0], 0x4433_2211),
        ("", "div A.sw, B.uw, ->D", [32, 32], [7, 2, 0], 3),
    ] {
        assert_eq!(lane(assignments, text, bits, operands), (expected, 0), "{assignments} {text}");
    }
    let mixed = lanes("", "div A.sw, B.uw, ->D", [32, 32], &[[ONES, 2, 0], [9, 2, 0]]);
    assert_eq!(mixed.0, [None, Some(4)]);
}

#[test]
fn psel_takes_each_lanes_own_bit_and_like_mov_ignores_the_predicate() {
    let run = |assignments, instruction: &str| {
        let body = format!(
            "addi zero, 5, ->t; v.addi lc0.uh, 10, ->vt.w; l.addi zero.ud, 3, ->p; {instruction}; \
             l.addi zero.ud, 15, ->p; v.swi.local vu#1.uw, [to, lc0<<2, 0]"
        );
        Rig::new(assignments, &vpar(4), &body).result(32, 4)
    };
    let psel = "v.psel t#1.ud, vt#1.uw, lc0.uh, ->vu.w";
    assert_eq!(run("", psel), known([10, 1, 12, 3]));
    assert_eq!(run("vector_select=right", psel), known([0, 11, 2, 13]));
    assert_eq!(run("vector_psel_inactive=zero", psel), known([10, 1, 0, 0]));
    assert_eq!(run("", "v.mov vt#1.uw, ->vu.w"), known([10, 11, 12, 13]));
    assert_eq!(run("", "v.addi vt#1.uw, 0, ->vu.w"), known([10, 11, 0, 0]));
}

/// A bit that the model calls known must not depend on the bits that it calls unknown.
#[test]
fn a_known_bit_is_the_same_whatever_the_dont_cares_hold() {
    let mut random = Random(2);
    let mut known_bits = 0;
    for (text, meaning) in FORMS {
        let text = [("A.", "vt#3."), ("B.", "vt#2."), ("C.", "vt#1."), (".T", ".sh")]
            .iter()
            .fold(text.to_string(), |text, (name, register)| text.replace(name, register));
        let load = |offset| format!("v.lhi [ri0, lc0<<1, {offset}], ->vt.h;");
        let body = format!(
            "{} v.{text}, ->vu.w; v.swi.local vu#1.uw, [to, lc0<<2, 0]",
            [0, 128, 256].map(load).concat()
        );
        let mut rig =
            Rig::new("", &format!("{}; B.IOR [a0],[]", vpar(64)), &body.replace("ri0", "ri0.ud"));
        let values: Vec<_> = (0..192).map(|_| random.bits() as u16 >> random.below(16)).collect();
        let masks: Vec<_> =
            (0..192).map(|_| u16::from(random.below(3) == 0) << random.below(16)).collect();
        let bytes =
            |words: &[u16]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        rig.runner.machine.memory_mut().write(0x100, &bytes(&values), &bytes(&masks));
        let effects = rig.with("a0", 0x100).finish();
        let tilecosim::data::record::TileWrite::Whole { tile, .. } = &effects.tiles[0] else {
            panic!()
        };
        for (lane, flipped) in (0..64).flat_map(|lane| (0..8).map(move |flipped| (lane, flipped))) {
            let source = |index: usize| {
                let place = 64 * index + lane;
                (values[place] ^ (masks[place] * (flipped >> index & 1))) as i16 as i128
            };
            let (result, given) =
                (meaning([0, 1, 2].map(source), 16), tile.get(0, lane as u32).unwrap());
            assert_eq!((result as u32 ^ given.value as u32) & !given.unknown as u32, 0, "{text}");
            known_bits += (!given.unknown as u32).count_ones();
        }
    }
    assert!(known_bits as usize > FORMS.len() * 64 * 8 * 16);
}
