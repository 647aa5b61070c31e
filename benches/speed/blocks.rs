//! An instance that runs whole blocks through `step` and `complete`.

use tilecosim::num::Flags;
use tilecosim::program::{Program, assemble};
use tilecosim::{Cosim, Isa, Status};

pub struct Blocks {
    pub cosim: Cosim,
    /// The address, the bits and the length of each word that [`run`](Self::run) steps.
    words: Vec<(u64, u64, usize)>,
    /// Where the next word runs, unless the words stay at their own addresses.
    pc: Option<u64>,
}

impl Blocks {
    /// An instance with no words yet. Only a trap is a mismatch.
    pub fn open(isa: Isa, settings: &str) -> Self {
        let room = if isa == Isa::Pto { "tile_capacity=0" } else { "live_tile_bytes=0" };
        let options = format!("isa={isa} out=none observe=trap {room} {settings}");
        Self { cosim: Cosim::open(&options).unwrap(), words: Vec::new(), pc: Some(0x1000) }
    }

    /// Makes `source` the words to run.
    pub fn assemble(&mut self, source: &str) -> Program {
        let revision = self.cosim.isa().revision().unwrap();
        let program = assemble(revision, source, source).unwrap_or_else(|error| panic!("{error}"));
        self.words = program.words(revision).collect();
        program
    }

    /// Loads a program whose words up to the label `end` are a loop, and makes them those to run.
    pub fn load_loop(&mut self, source: &str, end: &str) {
        let program = self.assemble(source);
        self.words.retain(|&(address, ..)| address < program.symbols[end]);
        self.cosim.load_program(&program).unwrap();
        self.pc = None;
    }

    /// Steps and completes each word.
    pub fn run(&mut self) {
        let cosim = &mut self.cosim;
        for &(address, word, bytes) in &self.words {
            let pc = self.pc.unwrap_or(address);
            assert_eq!(cosim.step(0, pc, word, 0).unwrap(), Status::Ok, "{}", cosim.message());
            assert_eq!(cosim.complete(0).unwrap(), Status::Ok, "{}", cosim.message());
            self.pc = self.pc.map(|pc| pc + bytes as u64);
        }
    }

    /// Runs the words, and gives the flags that they raised.
    pub fn run_for_flags(&mut self) -> Flags {
        self.cosim.write_reg("status", 0).unwrap();
        self.run();
        Flags::from_bits(self.cosim.read_reg("status").unwrap() as u8).unwrap()
    }

    /// Makes a new `t#1`, from as much of `bytes` as it holds.
    pub fn push_tile(&mut self, shape: &str, bytes: &[u8]) {
        self.cosim.create_tile("t", shape).unwrap();
        let size = self.cosim.tile_size("t#1").unwrap();
        self.cosim.write_tile("t#1", 0, &bytes[..size]).unwrap();
    }

    pub fn tile(&self, name: &str) -> Vec<u8> {
        let mut bytes = vec![0; self.cosim.tile_size(name).unwrap()];
        self.cosim.read_tile(name, 0, &mut bytes).unwrap();
        bytes
    }
}

/// The words that set LB0 and those after it.
pub fn dims(sizes: &[usize]) -> String {
    sizes.iter().enumerate().map(|(lb, size)| format!("B.DIM zero, {size}, ->lb{lb}\n")).collect()
}

/// The B.IOT words that bind `sources`, which stay live, and a result of `bytes` in hand U.
pub fn bindings(isa: Isa, sources: &[String], bytes: usize) -> String {
    let size = if bytes < 1024 { format!("{bytes}B") } else { format!("{}KB", bytes >> 10) };
    let words = sources.len().div_ceil(2).max(1);
    let word = |index: usize| {
        let pair = sources.iter().skip(2 * index).take(2);
        let last = if index + 1 == words { format!(", last, ->u<{size}>") } else { String::new() };
        if isa == Isa::Pto {
            let pair = String::from_iter(pair.map(|name| format!("{name}, ")));
            return format!("B.IOT {pair}mask=1000{last}\n");
        }
        let pair = Vec::from_iter(pair.map(|name| format!("{name}.reuse"))).join(", ");
        format!("B.IOT [{pair}]{}\n", last.replace(", ->", " ->"))
    };
    (0..words).map(word).collect()
}
