//! Programs that take sources and a destination: `cp`, `mv`, `ln`, `install`, `rsync`, `scp`.

use super::Call;
use crate::marks::{self, HOME, STAR, is_unknown, is_wild};
use crate::shell::Shell;
use crate::target::{Extent, Target, base_name};

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let args = &call.args;
    let extent = match call.program {
        "install" if args.has("d directory") => {
            shell.writes_all(args.operands_from(0), Extent::File);
            return Some(true);
        }
        "rsync" if args.has("n dry-run list-only") => return Some(true),
        "cp" | "rsync" | "scp" => Extent::tree_if(args.has("r R a recursive archive")),
        "ln" | "install" => Extent::File,
        "mv" => Extent::Tree,
        _ => return None,
    };
    let is_networked = matches!(call.program, "rsync" | "scp");
    let folder = args.value("t target-directory").map(|folder| format!("{folder}/"));
    let (destination, sources) = match (&folder, args.operands.as_slice()) {
        (Some(folder), sources) => (folder.as_str(), sources),
        (None, sources @ [_]) if call.program == "ln" => (".", sources),
        (None, [sources @ .., destination]) => (*destination, sources),
        (None, []) => return Some(true),
    };
    let local = sources.iter().copied().filter(|source| !is_networked || remote_host(source).is_none());
    match call.program {
        "ln" => {}
        "mv" => shell.writes_all(local, extent),
        _ if args.has("remove-source-files") => shell.writes_all(local, extent),
        _ => {
            let earlier = shell.reading.reads.len();
            shell.reads_all(local, extent);
            let is_plain = call.program == "cp" && !crate::target::is_stream(destination);
            shell.reading.reads.iter_mut().skip(earlier).for_each(|source| source.copied = is_plain);
        }
    }
    if is_networked && remote_host(destination).is_some() {
        return Some(false);
    }
    let merges = args.has("T no-target-directory") && !is_networked;
    let contents = |source: &str| merges || (call.program == "rsync" && source.ends_with('/'));
    if args.has("delete") && sources.iter().any(|source| contents(source)) {
        shell.writes(destination, Extent::Tree);
    } else {
        place(shell, sources, destination, extent, contents);
    }
    Some(true)
}

/// Records where `sources` land. `contents` tells the sources that are emptied into the destination.
pub fn place(shell: &mut Shell, sources: &[&str], destination: &str, extent: Extent, contents: impl Fn(&str) -> bool) {
    let is_folder = destination.ends_with(['/', HOME])
        || matches!(base_name(destination), "." | "..")
        || sources.len() > 1
        || (sources.iter().any(|source| source.contains(is_wild)) && !destination.contains(is_wild));
    for source in sources {
        let name = base_name(source.rsplit(':').next().unwrap_or(source));
        let from = Target::new(&shell.absolute(source), extent).filter(|from| !from.vague).map(Box::new);
        let target = if contents(source) || name == "." {
            shell.writes(destination, extent)
        } else if is_folder {
            // Which files match a pattern depends on the source's folder, not on the destination.
            let name: String = name.chars().map(|c| if c == STAR { marks::UNKNOWN } else { c }).collect();
            shell.writes(&format!("{destination}/{name}"), extent)
        } else {
            let mut target = shell.writes(destination, extent);
            let entry = || name.chars().map(|c| if is_unknown(c) { '*' } else { marks::typed(c) }).collect();
            target.iter_mut().for_each(|target| target.entry = Some(entry()));
            target
        };
        target.into_iter().zip(from).for_each(|(target, from)| target.source = Some(from));
    }
}

/// The host of `user@host:path`.
pub fn remote_host(path: &str) -> Option<&str> {
    let (host, _) = path.split_once(':').filter(|(host, _)| !host.contains('/'))?;
    host.rsplit('@').next()
}
