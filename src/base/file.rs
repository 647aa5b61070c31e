//! Reading and writing files, with limits and errors that name the place.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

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

/// Bytes as text: UTF-8, unless a byte-order mark says UTF-16. Bytes of another encoding, as in a
/// comment, become U+FFFD.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a whole text file.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(text(&read(path)?).into_owned())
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
    line: String,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(open(path)?, path))
    }

    pub fn new(reader: Box<dyn Read + Send>, path: &Path) -> Self {
        let name = if path == Path::new("-") { Path::new("standard input") } else { path };
        // This does to a stream what `text` does to a whole file.
        let reader =
            encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(reader);
        let reader = BufReader::with_capacity(1 << 17, Box::new(reader) as Box<dyn Read + Send>);
        Self { reader, name: name.display().to_string(), number: 0, line: String::new() }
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

    /// The bytes that have arrived, for a parser that finds the end of the next line itself.
    #[inline]
    pub fn buffer(&self) -> &[u8] {
        self.reader.buffer()
    }

    /// Moves past the first line of the [buffer](Self::buffer), which has this length with its LF.
    #[inline]
    pub fn pass_line(&mut self, length: usize) {
        self.reader.consume(length);
        self.number += 1;
    }

    pub fn read(&mut self) -> Result<Option<&str>> {
        loop {
            let mut bytes = std::mem::take(&mut self.line).into_bytes();
            bytes.clear();
            self.number += 1;
            // This search is several times as fast as that of `read_until`, which then gets the LF.
            let before_end = memchr::memchr(b'\n', self.buffer()).unwrap_or(0);
            bytes.extend_from_slice(&self.buffer()[..before_end]);
            self.reader.consume(before_end);
            let limited = &mut self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            match limited.read_until(b'\n', &mut bytes) {
                Err(cause) => return Err(Error::io(self.place(), cause)),
                Ok(0) => return Ok(None),
                Ok(length) if length > MAX_LINE_BYTES => {
                    return Err(Error::limit("the line is longer than 64 MiB").at(self.place()));
                }
                Ok(_) => {}
            }
            self.line = String::from_utf8(bytes).unwrap_or_else(|it| text(it.as_bytes()).into());
            // Read as one line, all that follows a comment would be lost.
            let line = trimmed(&self.line);
            if memchr::memchr(b'\r', line.as_bytes()).is_some() {
                let error = Error::usage("lines must end in LF or CRLF, not in CR alone");
                return Err(error.at(self.place()));
            }
            if !line.is_empty() {
                return Ok(Some(trimmed(&self.line)));
            }
        }
    }
}

/// A line without its spaces, and without the byte-order mark that joining two files leaves.
fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

/// Parses one line of a JSON Lines file. The caller adds the file and the line to an error.
pub fn json_line<'a, T: serde::Deserialize<'a>>(line: &'a str) -> Result<T> {
    serde_json::from_str(line).map_err(json_error)
}

/// Within one line, serde's "at line 1" would contradict the caller's line number.
fn json_error(cause: serde_json::Error) -> Error {
    let lead = match cause.classify() {
        Category::Eof => "the JSON is cut off: ",
        Category::Syntax if cause.column() == 1 => "JSON has no comments or other text: ",
        _ => "",
    };
    Error::usage(format_args!(
        "{lead}{}",
        cause.to_string().replace("at line 1 column", "at column")
    ))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn lines_are_the_same_wherever_the_input_is_cut() {
        let input = b"first\n\n  two \r\n \r\nx\nlast";
        for cut in 0..=input.len() {
            let (early, late) = input.split_at(cut);
            let pipe = Cursor::new(early).chain(Cursor::new(late));
            let mut lines = Lines::new(Box::new(pipe), Path::new("-"));
            for (number, line) in [(1, "first"), (3, "two"), (5, "x"), (6, "last")] {
                assert_eq!(lines.read().unwrap(), Some(line), "cut at {cut}");
                assert_eq!(lines.number(), number, "cut at {cut}");
            }
            assert_eq!(lines.read().unwrap(), None);
        }
    }
}
