//! As little HTTP as the tests need, one request a connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
    pub is_whole: bool,
}

impl Message {
    pub fn read(stream: &TcpStream) -> Self {
        let (mut reader, mut message) = (BufReader::new(stream), Self::default());
        while !message.head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut message.head).unwrap_or(0) == 0 {
                return message;
            }
        }
        message.head.make_ascii_lowercase();
        if message.header("transfer-encoding").is_none() {
            let length = message.header("content-length").map_or(0, |length| length.parse().unwrap());
            message.is_whole =
                reader.take(length).read_to_end(&mut message.body).is_ok_and(|read| read as u64 == length);
            return message;
        }
        while let Some(Ok(line)) = (&mut reader).lines().find(|line| !line.as_ref().is_ok_and(String::is_empty)) {
            let length = u64::from_str_radix(&line, 16).unwrap();
            message.is_whole = length == 0;
            if message.is_whole || (&mut reader).take(length).read_to_end(&mut message.body).is_err() {
                break;
            }
        }
        message
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// Zero if there was no response.
    pub fn status(&self) -> u16 {
        self.head.split(' ').nth(1).map_or(0, |status| status.parse().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn events(&self) -> Vec<Value> {
        self.text().lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
    }
}

/// Sends a request, and leaves the response to be read.
pub fn open(address: &str, line: &str, headers: &[&str], body: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let head = format!(
        "{line} HTTP/1.1\r\nhost: test\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
    stream
}
