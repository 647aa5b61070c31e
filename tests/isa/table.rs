//! Walks the table. `.ci/catalog.py` compares it with upstream's catalogs.

use tilecosim::base::random::Random;
use tilecosim::isa::body::Source;
use tilecosim::isa::{self, Cursor, Decoded, Field, Form, Revision, decode};

use crate::{LINX, PTO};

const PC: u64 = 0x1_0002;

fn forms(revision: Revision) -> impl Iterator<Item = &'static Form> {
    isa::forms().iter().filter(move |form| form.is_in(revision))
}

fn encode(revision: Revision, line: &str) -> Decoded {
    isa::encode(revision, PC, Cursor { line, at: 0 }, &|_: &str| None)
        .unwrap_or_else(|slip| panic!("{revision:?} `{line}`: {slip:?}"))
}

/// A random legal word of the form, with many fields all zeros or all ones.
fn sample(revision: Revision, form: &'static Form, random: &mut Random) -> Decoded {
    let attempt = |_| {
        let word = form.fields().iter().fold(form.bits, |word, &field| {
            let values = [0, u64::MAX, random.bits(), random.bits(), random.bits()];
            // Few values of a ten-bit register are legal, so those are drawn again.
            let mut value = random.pick(&values);
            while form.role(field).is_some() && !form.allows(revision, field, value & 0x3ff) {
                value = random.bits();
            }
            form.set(field, value, word)
        });
        decode(revision, word, form.bytes).ok().filter(|decoded| decoded.form == form)
    };
    (0..10_000).find_map(attempt).unwrap_or_else(|| panic!("no word decodes as {form:?}"))
}

/// Whether two values of the field are written alike, because they mean the same.
fn has_synonyms(form: &Form, field: Field) -> bool {
    match field {
        Field::Ignored | Field::SrcZero => true,
        Field::RegDst => matches!(form.mnemonic, "PRF" | "PRFI.U"),
        Field::SrcRType => form.mnemonic == "CSEL",
        Field::Imm | Field::Shamt => form.mnemonic.contains("SETC."),
        _ => false,
    }
}

#[test]
fn every_form_survives_decode_disassemble_and_assemble() {
    let mut random = Random(1);
    for revision in Revision::ALL {
        for form in forms(revision).flat_map(|form| [form; 40]) {
            let decoded = sample(revision, form, &mut random);
            let text = decoded.text(PC);
            let again = encode(revision, &text);
            assert_eq!(again.text(PC), text);
            assert_eq!(decode(revision, again.word, form.bytes), Ok(again), "{text}");
            // LinxISA's listings give the 17-bit and the 25-bit branch one spelling.
            if revision == LINX && (form.mnemonic, again.form.mnemonic) == ("BSTART.STD", "BSTART")
            {
                continue;
            }
            assert_eq!(again.form, form, "{text}");
            for &field in form.fields().iter().filter(|&&field| !has_synonyms(form, field)) {
                // The type of `p` or of a tile's base means nothing, and is not written.
                let is_untyped = form.role(field).is_some()
                    && Source::of(decoded.get(field)).is_some_and(Source::is_untyped);
                let kept = if is_untyped { 0x7f } else { u64::MAX };
                let [again, first] = [again, decoded].map(|it| it.get(field) & kept);
                assert_eq!(again, first, "{field:?} of {text}");
            }
        }
    }
}

#[test]
fn the_index_finds_what_a_search_of_the_whole_table_finds() {
    let mut random = Random(2);
    for revision in Revision::ALL {
        for near in forms(revision).flat_map(|form| [form; 20]) {
            let flip = 1 << random.below(8 * near.bytes as u64);
            let word = sample(revision, near, &mut random).word ^ flip;
            let fits = |form: &&'static Form| {
                let decoded = Decoded { form, word, revision };
                (form.bytes, word & form.mask) == (near.bytes, form.bits)
                    && form.fields().iter().all(|&it| form.allows(revision, it, decoded.get(it)))
                    && form.unit.is_some() == decoded.operation().is_some()
            };
            let found: Vec<_> = forms(revision).filter(fits).collect();
            let decoded = decode(revision, word, near.bytes).ok().map(|decoded| decoded.form);
            assert_eq!(found, Vec::from_iter(decoded), "{word:#x} has at most one form");
        }
    }
}

#[test]
fn the_low_bits_give_each_form_its_length() {
    let mut random = Random(3);
    for revision in Revision::ALL {
        // LinxISA's listings show a call as two instructions.
        let is_split = |form: &Form| revision == LINX && form.mnemonic.ends_with("BSTART.CALL");
        for form in forms(revision).filter(|form| !is_split(form)) {
            let word = sample(revision, form, &mut random).word;
            assert_eq!(isa::length(revision, word), form.bytes, "{form:?}");
        }
    }
}

#[test]
fn every_tile_operation_has_a_word() {
    for (revision, count) in [(PTO, 109 + 5), (LINX, 92)] {
        let operations: Vec<_> = isa::operations().iter().filter(|it| it.is_in(revision)).collect();
        assert_eq!(operations.len(), count, "PTO's shared-tile variants are five more");
        for operation in operations {
            let decoded = encode(revision, &format!("BSTART.{} FP16", operation.spelling()));
            assert_eq!(decoded.operation(), Some(operation));
        }
    }
}

#[test]
fn random_words_of_any_length_never_panic() {
    let mut random = Random(4);
    let mut legal = 0;
    for _ in 0..100_000 {
        let (revision, bytes) = (random.pick(&Revision::ALL), random.below(10) as usize);
        let word = random.bits() >> random.pick(&[0, 16, 32, 48]);
        let text = isa::disassemble(revision, random.bits(), word, bytes);
        assert_eq!(text.starts_with(".inst"), decode(revision, word, bytes).is_err());
        legal += usize::from(!text.starts_with(".inst"));
    }
    assert!(legal > 1000);
}

/// Words and text as upstream's toolchains print them.
#[test]
fn text_is_upstreams_in_both_directions() {
    let known = [
        (PTO, "06310205", "add a0, a1, ->a2"),
        (PTO, "04310205", "add a0, a1.neg, ->a2"),
        (PTO, "164182f7", "csel a0, a1, a2.neg, ->a3"),
        (PTO, "02312209", "lw [a0, a1.sw], ->a2"),
        (PTO, "21219181", "BSTART.SFU TEXP, FP16"),
        (PTO, "09f01aa3", "B.DATR ND2M32, DTYPE_NONE, Max"),
        (PTO, "ae431223", "B.DATR ND2NZ, FP16, Max, cmode5, rmode6, sat, canonicalize"),
        (PTO, "051da1a3", "B.FPATR 1, 2, 3, 1, 0, 1, 1, 1, 1"),
        (PTO, "000d5e93", "B.IOT t#1, mask=1111, last, ->u<64KB>"),
        (PTO, "44004e13", "B.IOT t#1, u#2, mask=1111"),
        (PTO, "00101213", "B.IOS S1, mask=1000"),
        (PTO, "0ff61e13", "B.IOS mask=1111, ->S255<256KB>"),
        (LINX, "096c0705", "add t#1, x2<<1, ->s3"),
        (LINX, "fdb5b119", "ldi [s0, -296], ->a0"),
        (LINX, "bd94df97", "lui -272051, ->t"),
        (LINX, "05e19f67", "bxu a1, 1, 31, ->u"),
        (LINX, "018c2fcd103e", "hl.bfi t#1, t#1, 4, 4, ->t"),
        (LINX, "200c5feb", "fcvtz.fd2sd t#1, ->t"),
        (LINX, "40b51041", "FEXIT [ra ~ s0], sp!, 256"),
        (LINX, "0f14", "C.BSTART.STD COND, 0x101e4"),
        (LINX, "38231181", "BSTART.CUBE TMATMUL.ACC, e4m3"),
        (LINX, "1a101da3", "B.DATR NZ2ND.canon, FP32, Null"),
        (LINX, "0005c913", "B.IOT [t#1, t#1.reuse] ->m<32KB>"),
        (LINX, "00085393", "B.IOT [t#1], last"),
        (LINX, "01320013", "B.IOR [a2,s8],[]"),
        (LINX, "01f810090129547f", "v.lh.local [ta, lc0<<1, zero.sd], ->vt.h"),
        (LINX, "019010d9012c507f", "v.shi.local vt#1.sh, [to1, lc0<<1, 256]"),
        (LINX, "000c0049e0a942ff", "v.sb.local vt#1.sb, [to, lc0.uh<<5]"),
        (LINX, "3040000900a8967f", "v.lb [ri0.sd, lc0, lc1.uh<<6], ->vt.b"),
        (LINX, "00101049c108807f", "v.sh vt#1.sh, [ri0.sd, vt#2.sd<<1]"),
        (LINX, "5040000500a5007f", "v.add lc0.uh, lc1.uh<<10, ->vt.d, nosat"),
        (LINX, "080000eb2804027f", "v.fcvt.bf162fp32 vt#1.fh, ->vu.w, RNONE, nosat"),
        (LINX, "6000806b2884067f", "v.fcvt.bf162e1m2x2 vt#2.fh, vt#1.fh, ->vt.b, RNONE, nosat"),
        (LINX, "00001e550000017f", "v.cmp.nei vt#1.ud, 0, ->p"),
        (LINX, "000c0e150000817f", "l.addi t#1.ud, 0, ->p"),
        (LINX, "000e0f15000100ff", "l.addi p, 0, ->u.d"),
        (LINX, "1980b1890138807f", "v.ld [ri1.sd, vn#1.reuse.sd<<3], ->vn.d"),
    ];
    for (revision, word, text) in known {
        let (word, bytes) = isa::hex_word(word).unwrap();
        assert_eq!(isa::disassemble(revision, PC, word, bytes), text);
        assert_eq!(encode(revision, text).word, word, "{text}");
    }
}

#[test]
fn other_spellings_give_the_same_word() {
    let pairs = [
        (PTO, "B.DATR sat, RNA, fp16", "B.DATR NORM, FP16, Zero, rmode5, sat"),
        (PTO, "B.DATR {NORM, U32, Byte2}", "B.DATR NORM, U32, Min"),
        (PTO, "BSTART.TEPL 0, 27, FP32", "BSTART.VEC TCVT, FP32"),
        (PTO, "bstart.tlsu tload, s8", "BSTART.TLOAD S8"),
        (PTO, "B.IOR a0, r3", "B.IOR [a0, a1]"),
        (PTO, "ADD\tA0 ,a1.SW << 1+1 , -> T", "add a0, a1.sw<<2, ->t"),
        (PTO, "setc.eqi a0, 1 << 20", "setc.eqi a0, 1048576"),
        (PTO, "lw.add.rlaq [ a0 ], a1, ->t", "lw.add.aqrl [a0], a1, ->t"),
        (LINX, "B.DATR FP16, RTZ, sat", "B.DATR NORM.normal, FP16, Null, RTZ, sat"),
        (LINX, "B.DATR Zero, GT", "B.DATR NORM.normal, Zero, GT"),
        (LINX, "BSTART.TEPL 27, FP32", "BSTART.TEPL TCVT, FP32"),
        (LINX, "B.IOT [t#1], last, ->acc<1KB>", "B.IOT [t#1], last ->acc<1KB>"),
    ];
    for (revision, written, printed) in pairs {
        assert_eq!(encode(revision, written).text(PC), printed);
    }
}

#[test]
fn an_illegal_word_says_why() {
    let why = |word, bytes| decode(PTO, word, bytes).unwrap_err().to_string();
    assert_eq!(why(0xc000_1023, 4), "B.DATR: CMode 6 is reserved");
    assert_eq!(why(0x0051_9181, 4), "BSTART.TEPL: Operation 5 is reserved");
    assert_eq!(why(0x1_0000, 2), "no 2-byte instruction is encoded as 0x10000");
}
