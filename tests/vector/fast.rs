//! The fast paths give what the plain ones do. The rig compares the two in every block that it runs;
//! here they get random bodies, which mix them with instructions that have none.

use tilecosim::base::random::Random;

use crate::rig::{Rig, width};

/// The suffix and the name of a float type, its width, and its bits for 1.
const TYPES: [(&str, &str, u32, u64); 5] = [
    ("fs", "fp32", 32, 0x3f80_0000),
    ("fh", "fp16", 16, 0x3c00),
    ("bf", "bf16", 16, 0x3f80),
    ("fd", "fp64", 64, 0x3ff << 52),
    ("fb", "e4m3", 8, 0x38),
];

fn random_block(random: &mut Random) -> Rig {
    let (suffix, name, bits, one) = TYPES[random.below(8) as usize % 7 % 5];
    let (letter, shift) = width(bits);
    let lanes = random.pick(&[64, 128, 100, 17, 2]);
    let mut body = ["ta", "tb", "ta", "tb"]
        .map(|tile| {
            format!(
                "v.l{letter}i.local [{tile}, lc0<<{shift}, {}], ->vt.{letter};",
                random.below(9) << shift
            )
        })
        .concat();
    for _ in 0..12 {
        let [a, b, c] = [(); 3].map(|()| match random.below(8) {
            0 => format!("ri0.{suffix}"),
            _ => format!("vt#{}.reuse.{suffix}", 1 + random.below(4)),
        });
        let mode = random.pick(&["RNONE", "RNONE", "RNONE", "RTZ", "RUP", "RTO"]);
        let result = format!("->vt.{letter}, {mode}, {}", random.pick(&["nosat", "nosat", "sat"]));
        let tile = random.pick(&["to", "to", "to1", "ta"]);
        let address = format!("[{tile}, lc0<<{shift}, lc1.uh<<{}]", random.pick(&[3, 7 + shift]));
        let (other_suffix, other, other_bits, _) = random.pick(&TYPES);
        body += &match random.below(12) {
            0..3 => {
                format!("v.{} {a}, {b}, {result};", random.pick(&["fadd", "fsub", "fmul", "fdiv"]))
            }
            3..6 => format!(
                "v.{} {a}, {b}, {c}, {result};",
                random.pick(&["fmadd", "fmsub", "fnmadd", "fnmsub"])
            ),
            6 => format!("v.fmax {a}, {b}, ->vt.{letter}; v.fexp {c}, {result};"),
            7 => format!(
                "v.fcvt.{name}2{other} {a}, ->vu.{}; v.fcvt.{other}2{name} vu#1.{other_suffix}, {result};",
                width(other_bits).0
            ),
            8 => format!("v.xori vt#2.reuse.s{letter}, 1, ->vt.{letter};"),
            9 => format!("v.s{letter}.local vt#1.reuse.u{letter}, {address};"),
            10 => format!("v.l{letter}.local {address}, ->vt.{letter};"),
            _ => format!(
                "l.subi zero.ud, 1, ->p; v.cmp.{} lc0.uh, {}, ->p;",
                random.pick(&["ltui", "andi"]),
                random.below(128)
            ),
        };
    }
    body += "l.subi zero.ud, 1, ->p";
    for slot in 1..=4 {
        body += &format!("; v.addi lc1.uh, {}, ->vu.w", 2 * slot - 2);
        body +=
            &format!("; v.s{letter}.local vt#{slot}.u{letter}, [to2, lc0<<{shift}, vu#1.uw<<10]");
    }
    let header = format!(
        "BSTART.{} VS16; {} C.B.DIMI {lanes}, ->lb0; C.B.DIMI 2, ->lb1; B.IOR [a0],[]; \
         B.IOT [t#1, t#2] ->u<4KB>; B.IOT [] ->s<4KB>; B.IOT [], last ->u<8KB>",
        random.pick(&["VPAR", "VSEQ"]),
        random.pick(&["", "", "B.CATR dr;"])
    );
    let assignments = random.pick(&[
        "",
        "",
        "flush_results=yes flush_inputs=yes",
        "store_order=first",
        "vector_stack_index=lc0",
    ]);
    let wild = random.pick(&[4, 100, 100_000]);
    let mut values = || -> Vec<_> {
        let mut any = || match random.below(wild) {
            0 => random.bits() >> random.pick(&[0, 64 - bits / 2]),
            _ => one + (random.bits() >> (68 - bits)),
        };
        (0..512).map(|_| any()).collect()
    };
    Rig::new(assignments, &header, &body)
        .tile(bits, &values())
        .tile(bits, &values())
        .with("a0", one + 1)
}

#[test]
fn random_bodies_give_the_same_bits_and_flags_on_both_paths() {
    let (mut random, mut fast_steps, mut steps) = (Random(1), 0, 0);
    for _ in 0..300 {
        let (_, blocks) = random_block(&mut random).go().unwrap();
        let [fast, plain] = blocks.map(|effects| effects.body.unwrap());
        assert_eq!((plain.fast_steps, plain.steps), (0, fast.steps));
        fast_steps += fast.fast_steps;
        steps += fast.steps;
    }
    assert!(4 * fast_steps > steps, "{fast_steps} of {steps}");
}

#[test]
fn a_multiply_add_between_tiles_takes_only_fast_paths() {
    let header = "BSTART.VPAR VS8; C.B.DIMI 128, ->lb0; B.IOT [t#1], last ->t<512B>";
    let body = "v.lwi.local [ta, lc0<<2, 0], ->vt.w; v.fmadd vt#1.fs, vt#1.fs, vt#1.fs, ->vt.w; \
                v.swi.local vt#1.uw, [to, lc0<<2, 0]";
    let bits = |value: u64| u64::from((value as f32).to_bits());
    let effects = Rig::new("", header, body).tile(32, &Vec::from_iter((0..128).map(bits))).finish();
    let expected = crate::rig::known((0..128).map(|n| bits(n * n + n)));
    assert_eq!(crate::rig::elements(&effects, 0, 32, 128), expected);
    assert_eq!(effects.body.unwrap().fast_steps, 6);
}
