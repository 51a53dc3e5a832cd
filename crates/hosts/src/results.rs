//! A tool's result as the model sees it, less what differs each time although nothing has changed.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// Fields in which a host times a call.
const TIMINGS: [&str; 5] = ["durationMs", "durationSeconds", "duration_ms", "totalDurationMs", "wall_time_seconds"];
/// Lines that Codex puts above a tool's own output.
const HEADERS: [&str; 3] = ["Wall time", "Chunk ID:", "Original token count:"];
/// What is nested deeper stays JSON.
const DEEPEST: u8 = 3;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// What a call came back with.
#[derive(Debug, Default, PartialEq)]
pub struct ToolResult {
    /// Its result or its error.
    pub text: String,
    /// Which of the two.
    pub failed: bool,
}

impl ToolResult {
    /// Reads a result of any shape, without building a tree of it.
    pub(crate) fn read(raw: Option<&RawValue>) -> Self {
        raw.map(|raw| read(raw, DEEPEST)).unwrap_or_default()
    }

    /// The same, and failed if `failed`.
    pub(crate) fn failed_if(self, failed: bool) -> Self {
        Self { failed: self.failed || failed, ..self }
    }

    /// Its text, as an error if it failed.
    pub fn as_result(&self) -> Result<&str, &str> {
        if self.failed { Err(&self.text) } else { Ok(&self.text) }
    }

    /// A result that nothing marks as a failure.
    pub fn passed(text: String) -> Self {
        Self { text, failed: false }
    }
}

fn read(raw: &RawValue, depth: u8) -> ToolResult {
    let json = raw.get();
    let read = match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str(json).map(of_text).ok(),
        Some(b'[') if depth > 0 => serde_json::from_str(json).map(|items: Vec<_>| of_list(&items, depth - 1)).ok(),
        Some(b'{') if depth > 0 => {
            of_file(json).or_else(|| serde_json::from_str(json).map(|fields| of_object(&fields, depth - 1)).ok())
        }
        _ => None,
    };
    read.unwrap_or_else(|| ToolResult::passed(json.to_owned()))
}

/// A file that was read is the commonest large result, so it gets one pass and not one for each level.
fn of_file(json: &str) -> Option<ToolResult> {
    #[derive(Deserialize)]
    struct Read {
        file: File,
    }
    #[derive(Deserialize)]
    struct File {
        content: String,
    }
    let is_read = json.starts_with(r#"{"type":"text","file":{"filePath":"#);
    let read: Read = is_read.then(|| serde_json::from_str(json))?.ok()?;
    Some(ToolResult::passed(read.file.content))
}

pub(crate) fn of_text(text: String) -> ToolResult {
    let start = text.split_at(text.floor_char_boundary(300)).0;
    let Some((head, _)) = start.split_once("\nOutput:\n").filter(|(head, _)| head.contains("Wall time")) else {
        return ToolResult::passed(text);
    };
    let code =
        |line: &str| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok();
    let kept = head.lines().filter(|line| !HEADERS.iter().any(|header| line.starts_with(header)));
    let output = text.split_at(head.len() + "\nOutput:\n".len()).1;
    ToolResult {
        text: kept.chain([output]).collect::<Vec<_>>().join("\n"),
        failed: head.lines().any(|line| line == "Script failed" || code(line).is_some_and(|code: i64| code != 0)),
    }
}

fn of_list(items: &[&RawValue], depth: u8) -> ToolResult {
    let mut whole = ToolResult::default();
    for item in items.iter().map(|item| read(item, depth)) {
        if whole.text.is_empty() {
            whole.text = item.text;
        } else {
            whole.text.extend(["\n", &item.text]);
        }
        whole.failed |= item.failed;
    }
    whole
}

fn of_object(fields: &Fields, depth: u8) -> ToolResult {
    let has = |name: &str| fields.contains_key(name);
    let text_of = |names: &[&str]| {
        of_list(&names.iter().filter_map(|name| fields.get(*name).copied()).collect::<Vec<_>>(), depth)
    };
    let json_of = |name: &str| fields.get(name).map(|value| value.get());
    let result = if has("stdout") {
        text_of(&["stdout", "stderr"])
    } else if has("text") && has("type") && fields.len() == 2 {
        text_of(&["text"])
    } else if has("file") && has("type") {
        text_of(&["file"])
    } else if has("content") && (has("numLines") && has("filePath") || has("agentId")) {
        text_of(&["content"])
    } else if has("agentId") && has("status") {
        text_of(&["status"])
    } else if json_of("structuredPatch") == Some("[]") && has("filePath") {
        // A new file has no lines that changed.
        ToolResult::passed(format!("saved {}", text_of(&["filePath"]).text))
    } else if has("structuredPatch") || has("originalFile") {
        ToolResult::passed(of_patch(json_of("structuredPatch").unwrap_or("[]")))
    } else {
        let kept = fields.iter().filter(|(name, _)| !TIMINGS.contains(&name.as_str()));
        let lines: Vec<_> = kept.map(|(name, value)| format!("{name}: {}", read(value, depth).text)).collect();
        ToolResult::passed(lines.join("\n"))
    };
    let is_flagged = ["isError", "is_error", "interrupted"].iter().any(|name| json_of(name) == Some("true"));
    let code = json_of("exitCode").or(json_of("exit_code")).and_then(|code| code.parse::<i64>().ok());
    result.failed_if(is_flagged || code.is_some_and(|code| code != 0))
}

/// An edit's result holds the whole file, which the model does not get. The lines that changed tell edits apart.
fn of_patch(patch: &str) -> String {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Hunk {
        new_start: u64,
        lines: Vec<String>,
    }
    let hunks: Vec<Hunk> = serde_json::from_str(patch).unwrap_or_default();
    hunks
        .iter()
        .fold("saved".to_owned(), |text, hunk| text + &format!("\nline {}:\n{}", hunk.new_start, hunk.lines.join("\n")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    #[test]
    fn a_result_is_its_text_without_the_hosts_noise() {
        let hunk = json!({"newStart": 4, "lines": ["-one", "+two"]});
        let said = json!([{"type": "text", "text": "Done."}]);
        for (result, read) in [
            (json!("Wall time is a phrase"), Ok("Wall time is a phrase")),
            (json!({"stdout": "out", "stderr": "err", "backgroundTaskId": "b1"}), Ok("out\nerr")),
            (json!({"stdout": "half", "interrupted": true}), Err("half")),
            (json!({"stdout": "no", "exitCode": 2}), Err("no")),
            (json!({"type": "text", "file": {"filePath": "/a", "content": "one", "numLines": 1}}), Ok("one")),
            (json!({"originalFile": "private", "structuredPatch": [hunk]}), Ok("saved\nline 4:\n-one\n+two")),
            (json!({"type": "create", "filePath": "/a", "structuredPatch": []}), Ok("saved /a")),
            (json!({"agentId": "a7", "status": "completed", "content": said, "totalTokens": 9}), Ok("Done.")),
            (json!({"filenames": ["a"], "durationMs": 12}), Ok("filenames: a")),
            (json!({"content": said, "isError": true}), Err("content: Done.\nisError: true")),
            (json!([{"type": "image", "data": "QUJD"}]), Ok("data: QUJD\ntype: image")),
            (json!("Exit code: 0\nWall time: 0.2 seconds\nOutput:\nM a.txt"), Ok("Exit code: 0\nM a.txt")),
            (
                json!("Chunk ID: 4f\nWall time: 1 s\nProcess exited with code 3\nOutput:\nno"),
                Err("Process exited with code 3\nno"),
            ),
        ] {
            assert_eq!(ToolResult::read(Some(&to_raw_value(&result).unwrap())).as_result(), read, "{result}");
        }
    }
}
