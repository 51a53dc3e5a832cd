//! How a stream's bytes divide into events.
//!
//! Every API reads its events as JSON, and writes its own as server-sent events. A [`Framing`] translates.

mod aws;

use memchr::memchr;
use serde_json::Value;

use crate::json::{self, Unreadable};

/// How the events of a stream are set apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    /// Server-sent events.
    #[default]
    Events,
    /// One JSON object a line.
    Lines,
    /// AWS's event stream. A message is read as `{TYPE: PAYLOAD}`, and an exception as `{"__type": …, "message": …}`.
    Aws,
    /// The same, where each message is a `chunk` with an event of the model's own inside.
    AwsChunks,
}

/// What one frame holds.
pub(crate) enum Payload {
    Event(Value),
    /// The sign that nothing follows.
    Done,
    /// A comment, or a blank.
    Nothing,
}

impl Framing {
    /// The content type of such a stream.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Events => "text/event-stream",
            Self::Lines => "application/x-ndjson",
            Self::Aws | Self::AwsChunks => "application/vnd.amazon.eventstream",
        }
    }

    /// Server-sent `events` in this framing. Only they have comments, so the others drop those.
    pub fn write(self, events: &str) -> Vec<u8> {
        let data = events.lines().filter_map(|line| line.strip_prefix("data: "));
        match self {
            Self::Events => events.into(),
            Self::Lines => data.flat_map(|event| [event, "\n"]).collect::<String>().into(),
            Self::Aws => data.flat_map(aws::write).collect(),
            Self::AwsChunks => data.flat_map(aws::write_chunk).collect(),
        }
    }

    pub(crate) fn read(self, frame: &[u8]) -> Result<Payload, Unreadable> {
        match self {
            _ if frame.is_empty() => Ok(Payload::Nothing),
            // Some gateways give an error as plain JSON under the head of a stream.
            Self::Events if frame.starts_with(b"{") => Payload::of(frame.trim_ascii()),
            Self::Events => {
                let lines = frame.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
                Payload::of(&lines.map(<[u8]>::trim_ascii).collect::<Vec<_>>().join(&b'\n'))
            }
            Self::Lines => Payload::of(frame.trim_ascii()),
            Self::Aws => aws::read(frame).map(Payload::Event),
            Self::AwsChunks => aws::read_chunk(frame).map(Payload::Event),
        }
    }
}

impl Payload {
    fn of(data: &[u8]) -> Result<Self, Unreadable> {
        let invalid = || Unreadable("one of its events is not valid JSON".to_owned());
        match data {
            b"[DONE]" => Ok(Self::Done),
            [b'{', ..] => json::value(data).map(Self::Event).ok_or_else(invalid),
            _ => Ok(Self::Nothing),
        }
    }
}

/// Cuts bytes into frames, however they arrive.
#[derive(Debug, Default)]
pub(crate) struct Frames {
    bytes: Vec<u8>,
    /// Where in them the next frame begins, where its last line does, and where the search for that line's end goes on.
    start: usize,
    line: usize,
    searched: usize,
}

impl Frames {
    pub fn push(&mut self, bytes: &[u8]) {
        let done = std::mem::take(&mut self.start);
        self.bytes.drain(..done);
        self.bytes.extend_from_slice(bytes);
        (self.line, self.searched) = (self.line - done, self.searched - done);
    }

    /// The next frame, once it is whole.
    pub fn next(&mut self, framing: Framing) -> Option<&[u8]> {
        let end = match framing {
            Framing::Events => loop {
                if matches!(self.next_line()?, b"\n" | b"\r\n") {
                    break self.line;
                }
            },
            Framing::Lines => self.next_line().map(<[u8]>::len)? + self.start,
            Framing::Aws | Framing::AwsChunks => aws::first(self.rest())?.len() + self.start,
        };
        (self.line, self.searched) = (end, end);
        self.bytes.get(std::mem::replace(&mut self.start, end)..end)
    }

    /// The bytes of a frame that is not whole yet.
    pub fn rest(&self) -> &[u8] {
        self.bytes.get(self.start..).unwrap_or_default()
    }

    fn next_line(&mut self) -> Option<&[u8]> {
        let from = std::mem::replace(&mut self.searched, self.bytes.len());
        self.searched = from + memchr(b'\n', self.bytes.get(from..)?)? + 1;
        self.bytes.get(std::mem::replace(&mut self.line, self.searched)..self.searched)
    }
}
