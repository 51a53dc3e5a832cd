//! A multipart form, as the JSON object that an API reads in its place.

use memchr::memmem;
use serde_json::{Map, Value, json};

const MOST_PARTS: usize = 1_000;

/// The fields of a form, if `content_type` says that `body` is one. A field of files is a list of their measures:
/// `bytes`, and for a WAV file `bytes_a_second`.
pub fn form_as_json(content_type: &str, body: &[u8]) -> Option<Vec<u8>> {
    let (_, boundary) = content_type.strip_prefix("multipart/")?.split_once("boundary=")?;
    let boundary = format!("--{}", boundary.split(';').next()?.trim().trim_matches('"'));
    let marks: Vec<_> = memmem::find_iter(body, &boundary).take(MOST_PARTS).collect();
    let mut fields = Map::new();
    for (start, end) in marks.iter().zip(marks.iter().skip(1)) {
        let part = body.get(start + boundary.len()..*end)?;
        let (head, content) = part.split_at_checked(memmem::find(part, b"\r\n\r\n")? + 4)?;
        let (head, content) = (String::from_utf8_lossy(head), content.strip_suffix(b"\r\n")?);
        let parameter = |name| head.split([';', '\r']).find_map(|one| one.trim().strip_prefix(name));
        let name = parameter("name=")?.trim_matches('"').trim_end_matches("[]");
        if parameter("filename").is_none() {
            fields.insert(name.to_owned(), String::from_utf8_lossy(content).into());
        } else if let Value::Array(files) = fields.entry(name).or_insert(json!([])) {
            files.push(json!({"bytes": content.len(), "bytes_a_second": wav_rate(content)}));
        }
    }
    serde_json::to_vec(&fields).ok()
}

fn wav_rate(file: &[u8]) -> Option<u32> {
    let format = file.strip_prefix(b"RIFF")?.get(4..)?.strip_prefix(b"WAVEfmt ")?;
    Some(u32::from_le_bytes(*format.get(12..)?.first_chunk()?))
}
