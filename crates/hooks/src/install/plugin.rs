//! A plugin file: checkrein's own from top to bottom, with the binary's path on one line.

use serde_json::json;

const DECLARATION: &str = "const CHECKREIN = ";

/// The plugin for a checkrein at `binary`.
pub fn render(source: &str, binary: &str) -> String {
    let declare = |binary| format!("{DECLARATION}{};", json!(binary));
    source.replacen(&declare("checkrein"), &declare(binary), 1)
}

/// The binary that a plugin names; none if the plugin is someone else's.
pub fn binary_in(text: &str) -> Option<String> {
    let (_, rest) = text.split_once(DECLARATION)?;
    serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
}

/// Whether a plugin is this release's, whatever its line endings.
pub fn is_current(source: &str, text: &str) -> bool {
    binary_in(text).is_some_and(|binary| render(source, &binary).lines().eq(text.lines()))
}
