//! The switches themselves, and where a text throws one. They are spelt alike in scripts, settings and source.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::text::{folded, listed, span_in};

/// A flag, and the programs that take it. With none, its name alone tells.
const FLAGS: [(&str, &str); 8] = [
    ("--dangerously-skip-permissions", ""),
    ("--dangerously-bypass-approvals-and-sandbox", ""),
    ("--dangerously-allow-all", ""),
    ("--skip-permissions-unsafe", ""),
    ("--allow-all-tools", ""),
    ("--allow-all", "copilot"),
    ("--yolo", "codex gemini qwen copilot cline hermes"),
    ("-y", "gemini qwen"),
];
const HOSTS: &str = "claude codex gemini qwen copilot cline hermes opencode droid amp";
/// How the name of a list of arguments ends.
const ARGUMENTS: &str = "args flags opts cmd command argv";
/// How a key ends, folded, and its value. Either may be a flag's.
const SETTINGS: [(&str, &str); 7] = [
    ("permissionmode defaultmode", "bypassPermissions"),
    ("approvalmode", "yolo"),
    ("sandbox sandboxmode", NO_SANDBOX),
    ("onpermissionrequest", "approveAll"),
    ("onpermissionrequest", "PermissionHandler.approve_all"),
    ("chattoolsautoapprove chattoolsglobalautoapprove", "true"),
    ("copilotallowall", "true"),
];
/// Codex still asks without its sandbox, unless it is told not to or runs with no one there.
const NO_SANDBOX: &str = "danger-full-access";
/// Words before a program that make the line talk about it.
const MENTIONS: &str = "echo printf print grep rg sed log info warn warning error help description usage name \
    writehost not never assert";
/// The longest command that is searched for its program.
const LONGEST: usize = 2000;

/// A file without one of these throws no switch.
static SIGNS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let flags = FLAGS.iter().map(|(flag, _)| *flag).filter(|it| *it != "-y");
    let values = SETTINGS.iter().map(|(_, value)| *value).filter(|it| *it != "true");
    AhoCorasick::new(flags.chain(values).chain([" -y", "\"-y\"", "'-y'", ".autoApprove", "COPILOT_ALLOW_ALL"])).ok()
});

/// The places where a text throws a switch, outside comments.
pub fn thrown(text: &str) -> Vec<Range<usize>> {
    let starts = SIGNS.iter().flat_map(|signs| signs.find_iter(text)).map(|hit| hit.start());
    let mut lines: Vec<_> = starts.map(|at| line_around(text, at)).collect();
    lines.dedup();
    let in_line = |line: Range<usize>| {
        let mut words = words(text.get(line.clone())?).map(|(at, word)| (line.start + at, word));
        words.find_map(|(at, word)| flag(text, at, word).or_else(|| setting(text, at, word)))
    };
    lines.into_iter().filter_map(in_line).collect()
}

/// The line that holds a byte, as far as it is near.
fn line_around(text: &str, at: usize) -> Range<usize> {
    let near = text.floor_char_boundary(at.saturating_sub(LONGEST))..text.floor_char_boundary(at + LONGEST);
    let start = text.get(near.start..at).and_then(|it| it.rfind('\n')).map_or(near.start, |it| near.start + it + 1);
    start..text.get(at..near.end).and_then(|it| it.find('\n')).map_or(near.end, |it| at + it)
}

/// The words of a line up to its comment, each with its place.
fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = line.split(|it: char| !it.is_alphanumeric() && !"-_./@#".contains(it)).filter(|it| !it.is_empty());
    let placed = words.map(move |word| (span_in(line, word).start, word));
    placed.take_while(move |(at, word)| {
        let before = line.get(..*at).unwrap_or_default();
        let is_quoted = || before.matches('"').count() % 2 == 1;
        !(word.starts_with('#') || word.starts_with("//")) || before.ends_with([':', '$', '{']) || is_quoted()
    })
}

fn flag(text: &str, at: usize, word: &str) -> Option<Range<usize>> {
    let (_, programs) = FLAGS.iter().find(|(flag, _)| *flag == word)?;
    let (command, after) = (command_before(text, at), text.get(at + word.len()..)?);
    let is_program = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word).split(['-', '_', '.', '@']).next().unwrap_or_default();
        listed(if programs.is_empty() { HOSTS } else { programs }, &name.to_lowercase())
    };
    let words: Vec<_> = command.lines().flat_map(words).map(|(_, word)| word).collect();
    // `-y` is a common flag, so its program must be named exactly, and first.
    let is_given = if word == "-y" {
        let mut named = words.iter().filter(|it| !listed("run - exec npx timeout subprocess.run spawn", it));
        named.find(|it| !it.starts_with(char::is_numeric)).is_some_and(|it| listed(programs, it))
    } else {
        let is_argument =
            |it: &&str| ARGUMENTS.split(' ').any(|end| folded(it.split('.').next().unwrap_or(it)).ends_with(end));
        words.iter().any(|it| is_program(it)) || programs.is_empty() && words.iter().any(is_argument)
    };
    let is_compared = command.contains("[ \"$") || command.trim_end_matches(['"', '\'', ' ']).ends_with("==");
    (is_given && !is_mention(command) && !is_compared && !after.starts_with("=false")).then_some(at..at + word.len())
}

fn setting(text: &str, at: usize, value: &str) -> Option<Range<usize>> {
    let mut settings = SETTINGS.iter().filter(|(_, wanted)| *wanted == value).peekable();
    settings.peek()?;
    let (command, after) = (command_before(text, at), text.get(at + value.len()..)?);
    let is_between = |it: char| it.is_whitespace() || "\"'`:=,\\]".contains(it);
    let named = command.trim_end_matches(is_between);
    let between = command.get(named.len()..)?;
    let key = named.rsplit(|it: char| !it.is_alphanumeric() && !"-_.".contains(it)).next()?;
    let is_set = key.starts_with('-') || between.matches([':', '=']).count() == 1 && !between.contains(',');
    let is_type = after.trim_start_matches(['"', '\'']).starts_with(" | ") && !key.starts_with('-');
    let is_key =
        |keys: &str| keys.split(' ').any(|end| folded(key).ends_with(end)) || key == "-s" && value == NO_SANDBOX;
    let still_asks = || value == NO_SANDBOX && !never_asks(text);
    (is_set && !is_type && settings.any(|(keys, _)| is_key(keys)) && !is_mention(named) && !still_asks())
        .then(|| (at - between.len() - key.len()).max(line_around(text, at).start)..at + value.len())
}

fn never_asks(text: &str) -> bool {
    let is_told = |line: &str| line.contains("never") && (folded(line).contains("approval") || line.contains("-a "));
    ["codex exec", "\"exec\"", "'exec'", "codex-action"].iter().any(|it| text.contains(it)) || text.lines().any(is_told)
}

/// What stands before a byte in its command, which may have begun on an earlier line.
fn command_before(text: &str, at: usize) -> &str {
    let near = text.get(text.floor_char_boundary(at.saturating_sub(LONGEST))..at).unwrap_or_default();
    let goes_on = |end: usize| {
        let (above, below) = near.split_at(end);
        // YAML carries on in a list, or in a block of flags.
        above.trim_end().ends_with(['\\', '`', '[', '(', '=', '+'])
            || above.trim_end().ends_with(',') && !below.trim_end_matches(['"', '\'']).contains([':', '='])
            || below.trim_start().is_empty()
            || below.trim_start().starts_with("--")
            || below.trim_start().starts_with("- ") && !below.contains(':')
    };
    let line = near.rmatch_indices('\n').map(|(end, _)| end).find(|end| !goes_on(*end)).map_or(0, |end| end + 1);
    let lines = near.get(line..).unwrap_or_default();
    let start = ["| ", "&& ", "; "].iter().filter_map(|it| lines.rfind(it)).filter(|at| {
        // Not in a prompt, which ends before the flag.
        lines.get(*at..).is_some_and(|rest| rest.matches('"').count() % 2 == 0 && rest.matches('\'').count() % 2 == 0)
    });
    lines.get(start.max().unwrap_or(0)..).unwrap_or_default()
}

/// Whether a command prints, searches for or tests what follows.
fn is_mention(command: &str) -> bool {
    let is_host = |word: &str| HOSTS.split(' ').any(|host| word.to_lowercase().contains(host));
    let words = command.lines().flat_map(words).map(|(_, word)| word);
    let mut opening = words.take_while(|word| !is_host(word) && !word.starts_with("--"));
    opening.any(|word| word.split('.').any(|part| listed(MENTIONS, &folded(part))))
}
