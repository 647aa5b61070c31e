//! Reads a trace: plain, gzip or zstd, from a file or a pipe.

use std::io::{Cursor, Read};
use std::path::Path;

use super::{Event, Header};
use crate::base::file::{self, Lines};
use crate::{Error, Result};

/// The lines of `source`, decompressed as its first bytes say: a pipe has no name to go by.
pub fn open_lines(mut source: Box<dyn Read + Send>, path: &Path) -> Result<Lines> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic).map_err(|cause| Error::io(path, cause))?;
    let whole = Cursor::new(magic.clone()).chain(source);
    let plain: Box<dyn Read + Send> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
        // The second is a skippable frame, with which pzstd starts.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::new(whole).map_err(|cause| Error::io(path, cause))?)
        }
        _ => Box::new(whole),
    };
    Ok(Lines::new(plain, path))
}

/// One of our own traces.
pub struct Reader {
    pub header: Header,
    pub lines: Lines,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut lines = open_lines(file::open(path)?, path)?;
        let header = lines.read()?.map_or(Err(Error::usage("the trace is empty")), Header::parse);
        Ok(Self { header: header.map_err(|error| error.at(lines.place()))?, lines })
    }

    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<Event>> {
        let Some((event, length)) = super::usual::event(self.lines.buffer()) else {
            return self.read_any();
        };
        self.lines.pass_line(length);
        Ok(Some(event))
    }

    fn read_any(&mut self) -> Result<Option<Event>> {
        let event = self.lines.read()?.map(file::json_line).transpose();
        event.map_err(|error| error.at(self.lines.place()))
    }
}
