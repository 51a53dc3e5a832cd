//! What in a conversation is not text, and so has a size in tokens that its bytes do not tell.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::Value;

use crate::json;
use crate::message::items;

/// With their quotes, these cannot occur inside a string. Only an item that has one is parsed.
const SIGNS: [&str; 12] = [
    "\"image_url\"",
    "\"source\"",
    "\"file_",
    "\"fileData\"",
    "\"inlineData\"",
    "\"inline_data\"",
    "\"input_audio\"",
    "\"video_url\"",
    "\"audio_url\"",
    "\"item_reference\"",
    "\"mime_type\"",
    "\"images\"",
];

/// The measure of some items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Media {
    pub images: u64,
    /// The bytes that those take up.
    pub image_bytes: u64,
    /// Documents, sound and film, of any size.
    pub files: u64,
    /// The bytes that those take up.
    pub file_bytes: u64,
    /// Items that the provider has stored.
    pub references: u64,
}

impl Media {
    /// Whether any of these bytes may be media.
    pub fn may_be_in(bytes: &[u8]) -> bool {
        static FINDERS: LazyLock<[Finder; SIGNS.len()]> = LazyLock::new(|| SIGNS.map(Finder::new));
        FINDERS.iter().any(|finder| finder.find(bytes).is_some())
    }

    pub fn add_item(&mut self, item: &[u8]) {
        if Self::may_be_in(item) {
            match json::value(item) {
                Some(item) => self.add(&item),
                None => self.files += 1,
            }
        }
    }

    fn add(&mut self, value: &Value) {
        let blob = ["inlineData", "inline_data", "fileData", "file_data"].iter().find_map(|name| value.get(name));
        let mime = blob.and_then(|blob| blob.get("mimeType").or(blob.get("mime_type"))?.as_str());
        match value["type"].as_str().unwrap_or_default() {
            "image" | "image_url" | "input_image" | "computer_screenshot" => self.add_image(value),
            _ if mime.is_some_and(|mime| mime.starts_with("image/")) => self.add_image(value),
            "item_reference" => self.references += 1,
            "document" if matches!(value["source"]["type"].as_str(), Some("text" | "content")) => {
                self.add(&value["source"]);
            }
            "audio" | "video" | "document" | "file" | "input_file" | "input_audio" | "video_url" | "audio_url" => {
                self.add_file(value)
            }
            _ if blob.is_some_and(Value::is_object) => self.add_file(value),
            // Bedrock's blocks have no type, and Ollama's messages list their images.
            _ if value["image"]["source"].is_object() => self.add_image(value),
            _ if ["document", "video", "audio"].iter().any(|kind| value[kind]["source"].is_object()) => {
                self.add_file(value)
            }
            _ if value["role"].is_string() && value["images"].is_array() => self.add_images(&value["images"]),
            // A tool's arguments and structured results are text, whatever they look like.
            "tool_use" => {}
            _ => match value {
                Value::Array(items) => items.iter().for_each(|item| self.add(item)),
                Value::Object(fields) => {
                    let parts = fields.iter().filter(|(name, _)| {
                        !matches!(name.as_str(), "args" | "response" | "arguments" | "toolUse" | "json")
                    });
                    parts.for_each(|(_, inner)| self.add(inner));
                }
                _ => {}
            },
        }
    }

    pub fn add_images(&mut self, list: &Value) {
        items(list).iter().for_each(|image| self.add_image(image));
    }

    fn add_image(&mut self, part: &Value) {
        (self.images, self.image_bytes) = (self.images + 1, self.image_bytes + longest_text(part));
    }

    fn add_file(&mut self, part: &Value) {
        (self.files, self.file_bytes) = (self.files + 1, self.file_bytes + longest_text(part));
    }
}

/// The length of a part's data or address.
fn longest_text(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64,
        Value::Object(fields) => fields.values().map(longest_text).max().unwrap_or(0),
        _ => 0,
    }
}
