//! Reading and writing files, with limits and errors that name the place.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The longest line of any input.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// The largest file that is read whole: a program, an image or a JSON document.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|cause| Error::io(path, cause))?))
}

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let too_large = || Error::limit("the file is larger than 1 GiB").at(path.display());
    if path.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let reader = &mut open(path)?.take(MAX_FILE_BYTES + 1);
    reader.read_to_end(&mut bytes).map_err(|cause| Error::io(path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// UTF-8 as text, less the byte-order mark that some editors add.
pub fn text(bytes: &[u8]) -> Result<&str> {
    Ok(str::from_utf8(bytes).map_err(Error::usage)?.trim_start_matches('\u{feff}'))
}

/// Reads a whole text file.
pub fn read_text(path: &Path) -> Result<String> {
    text(&read(path)?).map(str::to_owned).map_err(|error| error.at(path.display()))
}

/// Parses a JSON object that must carry this `format`, in a version up to `newest`.
pub fn versioned<T: DeserializeOwned>(json: &str, format: &str, newest: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Stamp {
        format: Option<String>,
        version: Option<u64>,
    }
    let stamp: Stamp = serde_json::from_str(json).map_err(json_error)?;
    match stamp.version.filter(|&version| version > 0 && stamp.format.as_deref() == Some(format)) {
        None => Err(Error::usage(format_args!("expected \"format\": \"{format}\" and a version"))),
        Some(version) if version > newest.into() => Err(Error::usage(format_args!(
            "{format} version {version} needs a newer tilecosim; this one reads up to {newest}"
        ))),
        Some(_) => serde_json::from_str(json).map_err(json_error),
    }
}

/// Replaces a JSON file atomically: a reader sees the old file or the new one.
pub fn replace_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        // `make_in` keeps the user's umask, so that teammates can read a regression's results.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all((serde_json::to_string_pretty(value)? + "\n").as_bytes())?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::io(path, cause))
}

/// The lines of a file or a pipe that are not blank, trimmed, one at a time.
pub struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    name: String,
    number: u64,
    line: Vec<u8>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(open(path)?, path))
    }

    pub fn new(reader: Box<dyn Read + Send>, path: &Path) -> Self {
        let name = if path == Path::new("-") { Path::new("standard input") } else { path };
        let reader = BufReader::with_capacity(1 << 17, reader);
        Self { reader, name: name.display().to_string(), number: 0, line: Vec::new() }
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `FILE:LINE` of the line last read.
    pub fn place(&self) -> String {
        format!("{}:{}", self.name, self.number)
    }

    /// The number, from 1, of the line last read.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether the next read may wait for input: the moment to flush answers to a prompt or pipe.
    pub fn would_wait(&self) -> bool {
        self.reader.buffer().iter().all(u8::is_ascii_whitespace)
    }

    pub fn read(&mut self) -> Result<Option<&str>> {
        loop {
            self.line.clear();
            self.number += 1;
            let limited = &mut self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            match limited.read_until(b'\n', &mut self.line) {
                Err(cause) => return Err(Error::io(self.place(), cause)),
                Ok(0) => return Ok(None),
                Ok(length) if length > MAX_LINE_BYTES => {
                    return Err(Error::limit("the line is longer than 64 MiB").at(self.place()));
                }
                Ok(_) if matches!(self.line.trim_ascii(), b"" | b"\xef\xbb\xbf") => {}
                Ok(_) => break,
            }
        }
        text(&self.line).map(|line| Some(line.trim())).map_err(|error| error.at(self.place()))
    }
}

/// Parses one line of a JSON Lines file. The caller adds the file and the line to an error.
pub fn json_line<'a, T: serde::Deserialize<'a>>(line: &'a str) -> Result<T> {
    serde_json::from_str(line).map_err(json_error)
}

/// Within one line, serde's "at line 1" would contradict the caller's line number.
fn json_error(cause: serde_json::Error) -> Error {
    let lead = if cause.is_eof() { "the JSON is cut off: " } else { "" };
    Error::usage(format_args!(
        "{lead}{}",
        cause.to_string().replace("at line 1 column", "at column")
    ))
}
