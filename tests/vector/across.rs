//! Reductions and shuffles.

use std::collections::BTreeSet;

use tilecosim::base::random::Random;

use crate::rig::{Rig, known, mnemonics, vpar};

fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

/// The instruction, and how it combines two terms.
type Reduction = (&'static str, fn(u32, u32) -> u32);

const REDUCTIONS: &[Reduction] = &[
    ("rdadd vt#1.sw", u32::wrapping_add),
    ("rdand vt#1.uw", |a, b| a & b),
    ("rdor vt#1.uw", |a, b| a | b),
    ("rdxor vt#1.uw", |a, b| a ^ b),
    ("rdmax vt#1.sw", |a, b| (a as i32).max(b as i32) as u32),
    ("rdmax vt#1.uw", u32::max),
    ("rdmin vt#1.sw", |a, b| (a as i32).min(b as i32) as u32),
    ("rdmin vt#1.uw", u32::min),
    ("rdfadd vt#1.fs", |a, b| (float(a) + float(b)).to_bits()),
    ("rdfmax vt#1.fs", |a, b| float(a).max(float(b)).to_bits()),
    ("rdfmin vt#1.fs", |a, b| float(a).min(float(b)).to_bits()),
];

/// The instruction, and the lane that lane `i` copies: with segments of 8, and an offset of 3.
type Shuffle = (&'static str, fn(u64) -> u64);

const SHUFFLES: [Shuffle; 4] = [
    ("up", |i| if i % 8 < 3 { i } else { i - 3 }),
    ("down", |i| if i % 8 > 4 { i } else { i + 3 }),
    ("bfly", |i| i ^ 3),
    ("idx", |i| i / 8 * 8 + 3),
];

#[test]
fn a_reduction_combines_the_active_lanes_of_a_group_or_of_the_block() {
    let mut random = Random(1);
    let terms: Vec<_> =
        (0..150).map(|_| (random.below(1 << 24) as f32 / 7e3 - 1e3).to_bits()).collect();
    let (start, is_active) = (2.5f32.to_bits(), |lane: &usize| !lane.is_multiple_of(4));
    for (text, combine) in REDUCTIONS {
        let body = format!(
            "v.lwi.local [ta, lc0<<2, 0], ->vt.w; l.addi p, 0, ->u.d; v.cmp.andi lc0.uh, 3, ->p; \
             v.{}, ->t.w; v.{text}, ->ro0.w; l.addi u#1.ud, 0, ->p; \
             v.swi.local t#1.uw, [to, lc0<<2, 0]",
            text.replace("#1", "#1.reuse")
        );
        let header =
            "BSTART.VPAR VS8; C.B.DIMI 150, ->lb0; B.IOR [],[a1]; B.IOT [t#1], last ->t<1KB>";
        let tile = Vec::from_iter(terms.iter().map(|&term| term.into()));
        let mut rig = Rig::new("", header, &body).tile(32, &tile).with("a1", start.into());
        let of_lanes = |lanes: std::ops::Range<usize>| lanes.filter(is_active).map(|it| terms[it]);
        let of_group = |first: usize| of_lanes(first..150.min(first + 64)).reduce(combine).unwrap();
        let expected = known((0..150).map(|lane| of_group(lane / 64 * 64).into()));
        assert_eq!(rig.result(32, 150), expected, "{text}");
        assert_eq!(rig.reg("a1"), u64::from(of_lanes(0..150).fold(start, combine)), "{text}");
    }
}

#[test]
fn a_shuffle_copies_within_segments() {
    for (name, origin) in SHUFFLES {
        for text in [
            format!("shfl.{name} vt#1.uw, t#2.ud, t#1.ud"),
            format!("shfli.{name} vt#1.uw, t#2.ud, 3"),
        ] {
            let body = format!(
                "addi zero, 8, ->t; addi zero, 3, ->t; v.addi lc0.uh, 100, ->vt.w; \
                 v.{text}, ->vt.w; v.swi.local vt#1.uw, [to, lc0<<2, 0]"
            );
            // The second group has 10 lanes, and one that it lacks gives a don't-care.
            let expected = (0..74).map(|lane| Some(origin(lane)).filter(|&it| it < 74));
            let expected = Vec::from_iter(expected.map(|origin| origin.map(|it| it + 100)));
            assert_eq!(Rig::new("", &vpar(74), &body).result(32, 74), expected, "{text}");
        }
    }
}

#[test]
fn every_reduction_and_shuffle_is_tested() {
    let reductions = REDUCTIONS.iter().map(|it| it.0.split(' ').next().unwrap().to_owned());
    let shuffles =
        SHUFFLES.iter().flat_map(|it| ["shfl", "shfli"].map(|kind| format!("{kind}.{}", it.0)));
    assert_eq!(
        BTreeSet::from_iter(reductions.chain(shuffles)),
        mnemonics(&["LaneReduce", "LaneShuffle"])
    );
}

#[test]
fn only_a_reduction_writes_an_output_and_only_one_that_is_bound() {
    let header = format!("{}; B.IOR [],[a0]", vpar(4));
    for (body, rule) in [
        ("l.addi zero.ud, 1, ->ro0.d", "only a reduction"),
        ("v.rdadd lc0.uh, ->ro1.d", "gives ro1 a register"),
    ] {
        assert!(Rig::new("", &header, body).fault().rule.contains(rule), "{body}");
    }
}
