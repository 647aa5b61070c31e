//! The hands: naming, depth, release and capacity.

use tilecosim::Isa;
use tilecosim::num::DType::*;

use crate::bench::*;

impl Bench {
    /// Sends a tile whose one element is `value` to `hand`.
    fn push(&mut self, hand: &str, size: usize, value: u64) -> Result<Done, String> {
        self.block("TEXPANDS", U32).dims(&[1]).scalars(&[value]).to(hand, size).run()
    }

    /// That element of `source`, as a block reads it.
    fn first(&mut self, source: &str) -> Result<Done, String> {
        self.block("TSTORE", U32).dims(&[1]).scalars(&[OUT]).from(source).run()
    }

    fn value(&mut self, source: &str) -> u64 {
        self.first(source).unwrap();
        self.read(OUT, 32, 1)[0].unwrap()
    }
}

#[test]
fn each_hand_names_its_16_newest_tiles_however_many_it_has_received() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        let hands = [("t", 40), ("u", 17), ("m", 16), ("n", 3)];
        for turn in 0..40 {
            for (hand, count) in hands.into_iter().filter(|hand| turn < hand.1) {
                bench.push(hand, 128, 100 * count + turn).unwrap();
            }
        }
        for (hand, count) in hands {
            for age in 1..=count.min(16) {
                assert_eq!(bench.value(&format!("{hand}#{age}.reuse")), 101 * count - age);
            }
        }
        assert_eq!(bench.machine.tiles().len(), 3 * 16 + 3);
        assert_stops(bench.first("n#4"), "n#4 has not been written: hand n has received 3 tiles");
    }
}

#[test]
fn a_block_reads_the_oldest_tile_that_its_own_result_pushes_out() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        (1..=16).for_each(|value| drop(bench.push("t", 128, value).unwrap()));
        let done = bench.block("TSUB", U32).dims(&[1]).from("t#1.reuse t#16").to("t", 128).done();
        assert_eq!(done.names(), ["t#1"]);
        assert_eq!(["t#1", "t#2", "t#16"].map(|name| bench.value(name)), [15, 16, 2]);
    }
}

#[test]
fn a_linx_source_without_reuse_is_released_and_keeps_its_place() {
    let mut bench = Bench::linx("");
    (1..=3).for_each(|value| drop(bench.push("t", 32, value).unwrap()));
    bench.block("TADD", U32).from("t#2 t#1.reuse").to("t", 32).done();
    assert_eq!(["t#1.reuse", "t#2", "t#4"].map(|name| bench.value(name)), [5, 3, 1]);
    let rule = "Fault_TileLegality: TSTORE: t#3 was released by a TADD that read it without .reuse";
    assert_stops(bench.first("t#3.reuse"), rule);
    assert_stops(bench.first("t#2"), "t#2 was released by a TSTORE");

    // One block may read a tile twice, and either operand releases it.
    bench.block("TMUL", U32).from("t#1 t#1.reuse").to("u", 32).done();
    assert_eq!(bench.value("u#1"), 25);
    assert!(bench.machine.tiles().is_empty());
}

#[test]
fn a_linx_block_that_faults_releases_nothing() {
    let mut bench = Bench::linx("");
    bench.push("t", 32, 0).unwrap();
    bench.block("TDIV", U32).from("t#1 t#1").to("t", 32).stops("is zero");
    assert_eq!(bench.value("t#1"), 0);
}

#[test]
fn several_results_are_pushed_in_the_order_of_their_b_iot() {
    let mut bench = Bench::linx("");
    bench.write(IN, 32, &[1, 2, 3]);
    let block = bench.block("TLOAD", U32).dims(&[3]).scalars(&[IN]);
    assert_eq!(block.to("t", 32).to("n", 32).to("t", 32).done().names(), ["t#2", "n#1", "t#1"]);
    assert_eq!(["t#2", "n#1", "t#1"].map(|name| bench.value(name)), [1, 2, 3]);
}

#[test]
fn a_linx_tile_is_bytes_to_which_each_header_gives_a_type_and_a_shape() {
    let mut bench = Bench::linx("");
    bench.load(Fp32, &[2], 32, &[0x0403_0201, 0x0807_0605]);
    let block = bench.block("TADDS", U8).dims(&[2, 2, 4]).scalars(&[0x10]).from("t#1.reuse");
    let cells = block.to("u", 64).done().cells(0, 8);
    assert_eq!(cells[..6], [Some(0x11), Some(0x12), None, None, Some(0x15), Some(0x16)]);
    let block = bench.block("TNOT", U64).dims(&[2, 3]).from("t#1").to("u", 64);
    block.stops("TNOT: t#1: the valid region 3x2 exceeds the 2x2 tile (32 bytes of U64)");
}

#[test]
fn each_size_code_gives_its_bytes() {
    for (isa, unit, codes, select) in [(Isa::Pto, 64, 10, 1 << 9), (Isa::Linx, 16, 15, 0)] {
        for code in 1..=codes {
            let mut bench = Bench::new(isa, "");
            let mut words = bench.assemble("BSTART.TLOAD U64\nB.DIM zero, 2, ->lb0\nBSTOP");
            words.insert(2, (0x0008_6013 | code << 15 | select, 4));
            assert_eq!(bench.run_words(&words).unwrap().cells(0, 64).len() * 8, unit << code);
        }
    }
}

#[test]
fn pto_charges_a_tile_once_for_each_pe_until_it_leaves_its_hand() {
    let mut bench = Bench::pto("");
    bench.push("t", 64 << 10, 0).unwrap();
    let rule = "Fault_TileAllocation: TEXPANDS: its results need 512 bytes on 4 PEs, and live tiles \
                hold 262144 of 262144 (setting tile_capacity)";
    assert_stops(bench.push("u", 128, 0), rule);

    let mut bench = Bench::pto("");
    let mut push =
        |hand| bench.block("TEXPANDS", U32).dims(&[1]).mask("0100").to(hand, 16 << 10).run();
    (0..40).for_each(|_| drop(push("t").unwrap()));
    assert_stops(push("u"), "its results need 16384 bytes, and live tiles hold 262144");

    let mut bench = Bench::pto("tile_capacity=0");
    (0..3).for_each(|_| drop(bench.push("t", 64 << 10, 0).unwrap()));
}

#[test]
fn linx_counts_the_tiles_that_outlive_a_block() {
    let mut bench = Bench::linx("");
    (0..2).for_each(|_| drop(bench.push("t", 256 << 10, 0).unwrap()));
    let mut negate = |source| bench.block("TNEG", U32).from(source).to("t", 256 << 10).run();
    assert_stops(negate("t#1.reuse"), "hold 524288 of 524288 (setting live_tile_bytes)");
    negate("t#1").unwrap();

    let mut bench = Bench::linx("live_tile_bytes=64");
    assert_stops(
        bench.push("t", 128, 0),
        "its results need 128 bytes, and live tiles hold 0 of 64",
    );
}

#[test]
fn a_loop_of_blocks_commits_each_at_the_next_block_start() {
    let source = "
        addi zero, 40, ->a0
        addi zero, 3, ->a1
        BSTART.TEXPANDS U32
        B.DIM zero, 1, ->lb0
        B.IOT mask=1111, last, ->t<128B>
again:  BSTART.TADDS U32
        B.DIM zero, 1, ->lb0
        B.IOR [a1]
        B.IOT t#1, mask=1111, last, ->t<128B>
        BSTART.STD COND, again
        subi a0, 1, ->a0
        setc.ne a0, zero
        BSTOP";
    let mut bench = Bench::pto("");
    let revision = bench.isa.revision().unwrap();
    let program = tilecosim::program::assemble(revision, source, "loop").unwrap();
    bench.machine.set_pc(program.entry.unwrap());
    while let Some((_, value, bytes)) =
        program.words(revision).find(|it| it.0 == bench.machine.pc())
    {
        let mut step = tilecosim::data::record::Step::default();
        let word = tilecosim::data::record::Instruction::Word { value, bytes: bytes as u8 };
        bench.machine.step(&word, &mut step).unwrap();
        assert_eq!(step.own.trap, None);
    }
    assert_eq!(["t#1", "t#16"].map(|name| bench.value(name)), [120, 75]);
}

#[test]
fn the_backdoor_puts_back_every_tile_with_its_state() {
    let mut bench = Bench::pto("");
    bench.block("TLOAD", U8).dims(&[32, 4]).mask("1100").write_shared(7, 128).done();
    bench.block("TMOV.S2L.EXTRACT", U8).mask("1000").read_shared(7).to("n", 128).done();
    bench.push("n", 128, 5).unwrap();
    bench.block("TMOV.L2S.INSERT", U32).from("n#1").write_shared(9, 128).done();
    let (tiles, mut copy) = (bench.machine.tiles(), Bench::pto(""));
    let names: Vec<_> = tiles.iter().map(|tile| tile.0.as_str()).collect();
    let states =
        ["n#1,mask=1111", "n#2,mask=1000,partial", "s7,mask=1100", "s9,mask=1111,unpublished"];
    assert_eq!(names, states);
    tiles.iter().for_each(|(name, tile)| copy.machine.set_tile(name, tile.clone()).unwrap());
    assert_eq!((copy.machine.tiles(), copy.value("n#1")), (tiles, 5));
    for name in ["t#0", "t#17", "s256", "x", "t#1,mask=0000", "s1,partial"] {
        assert!(
            copy.machine.tile(name).unwrap_err().to_string().contains("is not a tile"),
            "{name}"
        );
    }
}
