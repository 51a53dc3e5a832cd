//! A plugin file: checkrein's own from top to bottom, with the way to the binary on one line.

use super::link;

const DECLARATION: &str = "const CHECKREIN = ";

/// The plugin as it is installed.
pub fn render(source: &str) -> String {
    source.replacen(&format!("{DECLARATION}\"checkrein\";"), &format!("{DECLARATION}{};", link::IN_SCRIPT), 1)
}

/// Whether `init` wrote this plugin, in any release.
pub fn is_ours(text: &str) -> bool {
    text.contains(DECLARATION)
}

/// Whether a plugin is this release's, whatever its line endings.
pub fn is_current(source: &str, text: &str) -> bool {
    render(source).lines().eq(text.lines())
}
