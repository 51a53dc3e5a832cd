//! Archivers and compressors.

use super::Call;
use crate::args::Args;
use crate::marks::UNKNOWN;
use crate::shell::Shell;
use crate::target::Extent;

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let args = &call.args;
    match call.program {
        "tar" => {
            // The first cluster needs no dash, and its `f` need not come last.
            let mut words = call.words.to_vec();
            if let Some(cluster) = words.first_mut().filter(|first| !first.starts_with('-')) {
                *cluster = format!("-{}{}", cluster.replace('f', ""), if cluster.contains('f') { "f" } else { "" });
            }
            tar(shell, &Args::parse("tar", &words));
        }
        "zip" => {
            shell.writes_all([args.operand(0)], Extent::File);
            shell.reads_all(args.operands_from(1), Extent::tree_if(args.has("r")));
        }
        "unzip" => {
            shell.reads(args.operand(0), Extent::File);
            if !args.has("l t p v Z") {
                extract(shell, args.value("d").unwrap_or("."), args.operands.get(1..).unwrap_or_default());
            }
        }
        "gzip" | "gunzip" => compress(shell, call, ".gz"),
        "bzip2" | "bunzip2" => compress(shell, call, ".bz2"),
        "xz" | "unxz" => compress(shell, call, ".xz"),
        _ => return None,
    }
    Some(true)
}

fn tar(shell: &mut Shell, args: &Args<'_>) {
    let archive = args.value("f file");
    let folder = args.value("C directory").unwrap_or(".");
    if args.has("c r u create append update") {
        shell.writes_all(archive, Extent::File);
        shell.subshell(|shell| {
            shell.change_folder(folder);
            shell.reads_all(args.operands_from(0), Extent::Tree);
            shell.writes_all(args.operands_from(0).filter(|_| args.has("remove-files")), Extent::Tree);
        });
    } else {
        shell.reads_all(archive, Extent::File);
        if args.has("x extract get") && !args.has("O to-stdout") {
            extract(shell, folder, &args.operands);
        }
    }
}

fn extract(shell: &mut Shell, folder: &str, members: &[&str]) {
    if members.is_empty() {
        shell.writes(&format!("{folder}/{UNKNOWN}"), Extent::Tree);
    }
    for member in members {
        shell.writes(&format!("{folder}/{member}"), Extent::Tree);
    }
}

fn compress(shell: &mut Shell, call: &Call<'_>, suffix: &str) {
    let args = &call.args;
    shell.reads_all(args.operands_from(0), Extent::File);
    if args.has("c t l stdout test list") {
        return;
    }
    let keeps = args.has("k keep");
    for file in args.operands_from(0).filter(|&file| file != "-") {
        let result = file.strip_suffix(suffix).map_or_else(|| format!("{file}{suffix}"), str::to_owned);
        shell.writes_all([result.as_str()].into_iter().chain((!keeps).then_some(file)), Extent::File);
    }
}
