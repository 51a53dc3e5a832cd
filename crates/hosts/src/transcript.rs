//! Reads a growing file of lines a piece at a time, at a cost that does not depend on what came before.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Longer lines are passed over. They hold pictures or files, since no model writes this much in one response.
const LONGEST_LINE: u64 = 4 << 20;
/// How many bytes before a bookmark must still be the same for the file to count as the same.
const SEALED: u64 = 256;
/// How far back from the end the search for a start looks first.
const FIRST_WINDOW: u64 = 256 << 10;

/// How far a transcript has been read. The default is one that was never seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    offset: u64,
    seal: u32,
    /// Whether the run's start has been found. Until then, what follows may open with history that belongs to no run.
    placed: bool,
}

impl Bookmark {
    /// Passes over all that the file holds now.
    pub fn at_end(path: &Path) -> Self {
        let end = || {
            let offset = length(path)?;
            io::Result::Ok(Self { offset, seal: seal(&File::open(path)?, offset)?, placed: false })
        };
        end().unwrap_or_default()
    }

    /// Gives `each` the whole lines that are new, and returns the bookmark after them.
    ///
    /// Until a line that `is_start` is found, and in a file that was cut or replaced, it skips to the last such line.
    pub fn read_on(self, path: &Path, is_start: impl Fn(&str) -> bool, mut each: impl FnMut(&str)) -> io::Result<Self> {
        let length = length(path)?;
        if length == self.offset {
            return Ok(self);
        }
        let file = File::open(path)?;
        let is_same_file = self.offset < length && seal(&file, self.offset)? == self.seal;
        let Self { offset, placed, .. } = if is_same_file { self } else { Self::default() };
        let start = if placed { Some(offset) } else { last_start(&file, offset, length, is_start)? };
        let end = lines(&file, start.unwrap_or(offset), |_, line| each(line))?;
        Ok(Self { offset: end, seal: seal(&file, end)?, placed: start.is_some() })
    }

    /// Ends the search for a start, if the lines so far `prove` to be the run's own.
    pub fn placed_if(self, prove: bool) -> Self {
        Self { placed: self.placed || prove, ..self }
    }
}

/// The first line of a file.
pub(crate) fn first_line(path: &Path) -> io::Result<String> {
    let mut line = String::new();
    let most = length(path)?.min(LONGEST_LINE);
    BufReader::new(File::open(path)?.take(most)).read_line(&mut line)?;
    Ok(line)
}

/// Waits until the last line of a file has `mark`, for a host that writes late.
pub(crate) fn wait_for(path: &Path, mark: &str, most: Duration) {
    let has_mark = || {
        let (from, mut found) = (length(path)?.saturating_sub(FIRST_WINDOW), false);
        lines(&File::open(path)?, from, |_, line| found = line.contains(mark))?;
        io::Result::Ok(found)
    };
    wait_while(most, || has_mark().map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |found| !found));
}

/// Waits, for no longer than `most`, until more is written to the file.
pub(crate) fn wait_for_more(path: &Path, most: Duration) {
    let written = || length(path).unwrap_or_default();
    let known = written();
    wait_while(most, || written() == known);
}

fn wait_while(most: Duration, is_due: impl Fn() -> bool) {
    let began = Instant::now();
    while began.elapsed() < most && is_due() {
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Refuses all but a plain file, since opening a pipe could wait for ever.
fn length(path: &Path) -> io::Result<u64> {
    let found = fs::metadata(path)?;
    if found.is_file() { Ok(found.len()) } else { Err(io::Error::other("it is not a file")) }
}

fn seal(mut file: &File, offset: u64) -> io::Result<u32> {
    let (width, mut bytes) = (offset.min(SEALED), Vec::with_capacity(SEALED as usize));
    file.seek(SeekFrom::Start(offset - width))?;
    file.take(width).read_to_end(&mut bytes)?;
    Ok(xxh3_64(&bytes) as u32)
}

/// Where the last line that `is_start` begins, from `floor` on. It looks in ever larger pieces of the file's end.
fn last_start(file: &File, floor: u64, length: u64, is_start: impl Fn(&str) -> bool) -> io::Result<Option<u64>> {
    let mut window = FIRST_WINDOW;
    loop {
        let (from, mut found) = (length.saturating_sub(window).max(floor), None);
        lines(file, from, |at, line| {
            let is_whole = at > from || from == floor;
            found = (is_whole && is_start(line)).then_some(at).or(found);
        })?;
        if found.is_some() || from == floor {
            return Ok(found);
        }
        window = window.saturating_mul(16);
    }
}

/// Gives `each` every finished line from `offset` on, with its place. Returns where the last of them ends.
fn lines(mut file: &File, mut offset: u64, mut each: impl FnMut(u64, &str)) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    let (mut reader, mut line) = (BufReader::with_capacity(32 << 10, file), Vec::new());
    loop {
        let mut width = 0;
        loop {
            line.clear();
            match (&mut reader).take(LONGEST_LINE).read_until(b'\n', &mut line)? {
                0 => return Ok(offset),
                more => width += more as u64,
            }
            if line.ends_with(b"\n") {
                break;
            }
        }
        if width == line.len() as u64 {
            each(offset, &String::from_utf8_lossy(&line));
        }
        offset += width;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes the file as `text`, and reads on in it.
    fn read(bookmark: &mut Bookmark, text: &str) -> String {
        let (file, mut read) = (tempfile::NamedTempFile::new().unwrap(), String::new());
        fs::write(&file, text).unwrap();
        *bookmark = bookmark.read_on(file.path(), |line| line.starts_with('>'), |line| read.push_str(line)).unwrap();
        read
    }

    #[test]
    fn each_whole_line_is_read_once() {
        let bookmark = &mut Bookmark::default();
        assert_eq!(read(bookmark, "> one\ntw"), "> one\n");
        assert_eq!(read(bookmark, "> one\ntwo\n> three\n"), "two\n> three\n");
        assert_eq!(read(bookmark, "> one\ntwo\n> three\n"), "");
    }

    #[test]
    fn a_new_or_replaced_file_is_read_from_its_last_start() {
        let bookmark = &mut Bookmark::default();
        assert_eq!(read(bookmark, "> a\nold\n> b\nnew\n"), "> b\nnew\n");
        assert_eq!(read(bookmark, "cut\n"), "cut\n");
        let long = format!("> d\n{}", "more\n".repeat(100_000));
        assert_eq!(read(bookmark, &format!("> c\nother\n{long}")), long);
    }

    #[test]
    fn a_huge_line_is_passed_over() {
        let text = format!("one\n{}\ntwo\n", "x".repeat(LONGEST_LINE as usize + 9));
        assert_eq!(read(&mut Bookmark::default(), &text), "one\ntwo\n");
    }
}
