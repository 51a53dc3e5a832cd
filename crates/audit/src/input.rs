//! The bytes of one file, unpacked, by the line or whole.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

/// The most that is held at once: one line, or a file that is one JSON document.
const LARGEST: usize = 512 << 20;
/// How much is read at a time.
const CHUNK: usize = 128 << 10;
/// How much is read first, which is enough to know most hosts' logs by.
const GLANCE: usize = 4 << 10;
/// How much of a first line is looked at to know a file by.
const LONGEST_HEAD: usize = 8 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
const BOM: &[u8] = b"\xef\xbb\xbf";

/// An open file.
pub(crate) struct Input {
    path: PathBuf,
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    taken: usize,
    line: u64,
    /// How many lines could not be read, and what was wrong with the first.
    damage: Option<(u64, String)>,
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        let source = Box::new(File::open(path)?);
        let mut input = Self { path: path.to_owned(), source, buffer: Vec::new(), taken: 0, line: 0, damage: None };
        input.fill_up_to(GLANCE)?;
        if input.buffer.starts_with(GZIP) {
            input.source =
                Box::new(MultiGzDecoder::new(Cursor::new(std::mem::take(&mut input.buffer)).chain(input.source)));
            input.fill_up_to(GLANCE)?;
        }
        input.taken = if input.buffer.starts_with(BOM) { BOM.len() } else { 0 };
        Ok(input)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What has been read ahead: at first, the start of the file.
    pub fn head(&self) -> &[u8] {
        self.buffer.get(self.taken..).unwrap_or_default()
    }

    /// Reads ahead to the end of the first line, unless that is very far.
    pub fn read_first_line(&mut self) -> io::Result<()> {
        while memchr::memchr(b'\n', self.head().trim_ascii_start()).is_none() && self.head().len() < LONGEST_HEAD {
            if self.fill_up_to(self.buffer.len() * 3)? == 0 {
                break;
            }
        }
        Ok(())
    }

    /// The next line that is not blank.
    pub fn line(&mut self) -> io::Result<Option<&[u8]>> {
        let mut searched = 0;
        loop {
            let length = match memchr::memchr(b'\n', self.head().get(searched..).unwrap_or_default()) {
                Some(at) => searched + at + 1,
                None => {
                    searched = self.head().len();
                    match (self.fill()?, searched) {
                        (0, 0) => return Ok(None),
                        (0, _) => searched,
                        _ => continue,
                    }
                }
            };
            let line = self.taken..self.taken + length;
            (self.taken, self.line, searched) = (line.end, self.line + 1, 0);
            if self.buffer.get(line.clone()).is_some_and(|line| !line.trim_ascii().is_empty()) {
                return Ok(self.buffer.get(line).map(<[u8]>::trim_ascii));
            }
        }
    }

    /// Hands over each line that is not blank. One that `read` cannot take is passed over, and reported.
    pub fn each_line<E: Display>(&mut self, mut read: impl FnMut(&[u8]) -> Result<(), E>) -> io::Result<()> {
        while let Some(line) = self.line()? {
            if let Err(why) = read(line) {
                self.pass_over(why);
            }
        }
        Ok(())
    }

    /// All that is left, for a format that is one document.
    pub fn rest(&mut self) -> io::Result<&[u8]> {
        while self.fill()? > 0 {}
        Ok(self.head())
    }

    /// Reports the last line as one that could not be read.
    pub fn pass_over(&mut self, why: impl Display) {
        let first = || format!("line {}: {}", self.line, why.to_string().replace(" at line 1 column ", " at column "));
        let (count, first) = self.damage.take().unwrap_or_else(|| (0, first()));
        self.damage = Some((count + 1, first));
    }

    /// Reports something that the file lacks as a whole, unless it has lines that could not be read.
    pub fn lacks(&mut self, what: String) {
        self.damage.get_or_insert((1, what));
    }

    /// The lines that were passed over, in words.
    pub fn damage(&self) -> Option<String> {
        self.damage.as_ref().map(|(count, first)| match count {
            1 => first.clone(),
            _ => format!("{count} lines, the first of them {first}"),
        })
    }

    /// Reads more, and returns how much.
    pub fn fill(&mut self) -> io::Result<usize> {
        self.fill_up_to(CHUNK)
    }

    fn fill_up_to(&mut self, most: usize) -> io::Result<usize> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        if self.buffer.len() > LARGEST {
            return Err(io::Error::other(format!("it has a line or document of over {} MiB; split it", LARGEST >> 20)));
        }
        self.buffer.reserve(most);
        self.source.by_ref().take(most as u64).read_to_end(&mut self.buffer)
    }
}

/// Bytes as text, with U+FFFD for what is not UTF-8.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}
