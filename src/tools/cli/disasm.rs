//! `tilecosim disasm`.

use std::io::Write;
use std::path::Path;

use crate::cli::asm::{Input, print_warnings};
use crate::cli::common::{Exit, Outcome, Target, Trouble};
use tilecosim::base::file::Lines;
use tilecosim::base::text::number;
use tilecosim::isa::{self, Revision, hex_word};
use tilecosim::program::Program;

#[derive(clap::Args)]
pub struct Args {
    /// A word in hex, whose digits give its length; a program; or a list of words (.txt, or - for
    /// standard input)
    #[arg(required = true)]
    inputs: Vec<String>,
    /// The address of the first word, or of a raw or $readmemh image. Without it, each word is at 0
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    pc: Option<u64>,
    #[command(flatten)]
    input: Input,
    /// Print one JSON object a word
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

struct Printer<'a> {
    revision: Revision,
    json: bool,
    pc: Option<u64>,
    out: &'a mut dyn Write,
}

impl Printer<'_> {
    fn word(&mut self, (word, bytes): (u64, usize)) -> std::io::Result<()> {
        let pc = self.pc.unwrap_or(0);
        self.pc = self.pc.map(|pc| pc.wrapping_add(bytes as u64));
        match isa::decode(self.revision, word, bytes) {
            _ if self.json => writeln!(self.out, "{}", self.object(pc, word, bytes)),
            Ok(decoded) => writeln!(self.out, "{}", decoded.text(pc)),
            Err(why) => writeln!(self.out, "illegal: {why}"),
        }
    }

    fn object(&self, pc: u64, word: u64, bytes: usize) -> serde_json::Value {
        let decoded = isa::decode(self.revision, word, bytes).ok();
        let (mnemonic, text) = decoded.map(|it| (it.form.mnemonic, it.text(pc))).unzip();
        serde_json::json!({ "mnemonic": mnemonic, "text": text })
    }

    fn list(&mut self, mut lines: Lines) -> Result<(), Trouble> {
        while let Some(line) = lines.read()? {
            self.word(hex_word(line).map_err(|error| error.at(lines.place()))?)?;
            if lines.would_wait() {
                self.out.flush()?;
            }
        }
        Ok(())
    }

    fn program(&mut self, program: &Program) -> std::io::Result<()> {
        if !self.json {
            return program.write_listing(self.revision, self.out);
        }
        program.words(self.revision).try_for_each(|(pc, word, bytes)| {
            let mut object = self.object(pc, word, bytes);
            object["pc"] = format!("{pc:#x}").into();
            object["word"] = format!("0x{word:0digits$x}", digits = 2 * bytes).into();
            writeln!(self.out, "{object}")
        })
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    args.target.settings()?;
    let revision = crate::cli::asm::revision(args.target.isa.unwrap_or_default())?;
    let mut printer = Printer { revision, json: args.json, pc: args.pc, out };
    for input in &args.inputs {
        let path = Path::new(input);
        let is_list = input == "-" || input.to_ascii_lowercase().ends_with(".txt");
        if is_list && args.input.format.is_none() && args.input.word_bytes.is_none() {
            printer.list(Lines::open(path)?)?;
        } else if input.chars().all(|c| c.is_ascii_hexdigit() || "xX_".contains(c))
            && !path.exists()
        {
            printer.word(hex_word(input)?)?;
        } else {
            let reading = args.input.reading(args.pc.unwrap_or(0));
            let program = reading.open(path)?.program(Some(revision))?;
            print_warnings(&program);
            printer.program(&program)?;
        }
    }
    Ok(Outcome::Passed)
}
