//! Reads any number of files out of a repository, with one process.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use super::Error;
use super::git::{Content, Git};

/// The lines of a larger file are not read.
const MOST_BYTES: u64 = 64 << 20;

/// Some files of a repository, in the order in which they were named.
pub struct Blobs {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    /// The files that git calls by these names. All are asked for at once, since asking in turn is much slower.
    pub fn of(git: &Git, names: impl Iterator<Item = String>) -> Result<Self, Error> {
        let start = || {
            let mut list = tempfile::tempfile()?;
            list.write_all(names.map(|name| name + "\n").collect::<String>().as_bytes())?;
            list.rewind()?;
            let mut command =
                checkrein_session::git::command(&git.folder, &["cat-file", "--batch", "--buffer", "--follow-symlinks"]);
            let mut child = command.stdin(list).stdout(Stdio::piped()).spawn()?;
            let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
            Ok(Self { child, answers })
        };
        start().map_err(unreadable)
    }

    /// The bytes of the next one, up to one past [`MOST_BYTES`]; none if there is no such file.
    pub fn blob(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.answer().map_err(unreadable)
    }

    fn answer(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or(io::ErrorKind::UnexpectedEof)?;
        let Ok(size) = size.parse::<u64>() else { return Ok(None) };
        let (mut body, mut bytes) = ((&mut self.answers).take(size + 1), Vec::new());
        (&mut body).take(size.min(MOST_BYTES + 1)).read_to_end(&mut bytes)?;
        io::copy(&mut body, &mut io::sink())?;
        Ok(kind.ends_with(" blob").then_some(bytes))
    }

    /// The lines of a file, which must be the next if it is a blob. A binary file has none, and `None` is unreadable.
    pub fn lines(&mut self, content: &Content) -> Result<Option<String>, Error> {
        let bytes = match content {
            Content::Absent | Content::Folder => Some(Vec::new()),
            Content::Blob(_) => self.blob()?,
            Content::OnDisk(path) => read(path).ok(),
        };
        Ok(bytes.and_then(|bytes| match bytes.iter().take(8000).any(|&byte| byte == 0) {
            true => Some(String::new()),
            false => (bytes.len() as u64 <= MOST_BYTES)
                .then(|| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()),
        }))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A file as git would store it: a link is the path that it holds.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if let Ok(target) = path.read_link() {
        return Ok(target.into_os_string().into_encoded_bytes());
    }
    let mut bytes = Vec::new();
    if path.is_file() {
        std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn unreadable(error: io::Error) -> Error {
    Error::Git(format!("its files cannot be read: {error}"))
}
