//! Who may sign, from a file in the format of `ssh-keygen`'s allowed signers.

use jiff::Timestamp;
use ssh_key::{PublicKey, SshSig};

/// Keeps a signature that was made for anything else, such as a commit, from counting.
pub(super) const NAMESPACE: &str = "checkrein-override";

/// The name under which `signers` lets the key that made `signature` sign overrides now.
pub(super) fn name_of(signers: &str, signature: &SshSig, now: Timestamp) -> Option<String> {
    let lines = signers.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.into_iter().find_map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        let is_the_key = |pair: &[&str]| {
            PublicKey::from_openssh(&pair.join(" ")).is_ok_and(|key| key.key_data() == signature.public_key())
        };
        let (name, options) = words.get(..words.windows(2).position(is_the_key)?)?.split_first()?;
        allow(&options.concat(), now).then(|| name.trim_matches('"').to_owned())
    })
}

/// Whether a line's options leave its key fit for overrides. One that is not known, such as `cert-authority`, does not.
fn allow(options: &str, now: Timestamp) -> bool {
    let (now, mut is_quoted) = (now.strftime("%Y%m%d%H%M%S").to_string(), false);
    let options = options.split(|c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    });
    options.filter(|option| !option.is_empty()).all(|option| {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        match name.to_ascii_lowercase().as_str() {
            "namespaces" => checkrein_core::rules::paths::cover(value.split(','), NAMESPACE, false),
            "valid-after" => now.as_str() >= value.trim_end_matches('Z'),
            "valid-before" => now.as_str() < value.trim_end_matches('Z'),
            _ => false,
        }
    })
}
