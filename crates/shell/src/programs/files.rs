//! Programs that read, edit or delete the files that they are given.

use super::Call;
use crate::args::{Args, among};
use crate::marks::anywhere;
use crate::patch;
use crate::scope::assignment;
use crate::shell::Shell;
use crate::target::{Extent, has_extension};

pub fn effects(shell: &mut Shell, call: &Call<'_>) -> Option<bool> {
    let args = &call.args;
    let operands = args.operands_from(0);
    let recursive = || Extent::tree_if(args.has("r R recursive"));
    match call.program {
        "cat" | "tac" | "head" | "tail" | "less" | "more" | "bat" | "nl" | "wc" | "cut" | "paste" | "join" | "comm"
        | "cmp" | "column" | "fold" | "fmt" | "rev" | "expand" | "od" | "hexdump" | "strings" | "base64" | "base32"
        | "zcat" | "md5sum" | "sha1sum" | "sha256sum" | "sha512sum" | "shasum" | "cksum" | "shellcheck"
        | "json.tool" => {
            shell.reads_all(operands, Extent::File);
        }
        "diff" => shell.reads_all(operands, recursive()),
        "sort" | "shuf" | "iconv" => {
            shell.reads_all(operands, Extent::File);
            shell.writes_all(args.values("o output"), Extent::File);
        }
        "uniq" | "xxd" => {
            shell.reads(args.operand(0), Extent::File);
            shell.writes_all([args.operand(1)], Extent::File);
        }
        "grep" | "rg" | "ag" => search(shell, call),
        "sed" | "awk" | "jq" | "yq" => return Some(filter(shell, call)),
        "sd" if !args.has("p preview") => shell.writes_all(operands.skip(2), Extent::File),
        "rm" | "unlink" | "shred" => shell.removes_all(operands, recursive()),
        "rmdir" | "touch" | "truncate" | "fallocate" | "mkdir" | "mkfifo" | "dos2unix" | "unix2dos" => {
            shell.writes_all(operands, Extent::File);
        }
        "rimraf" => shell.removes_all(operands, Extent::Tree),
        "trash" | "trash-put" => shell.writes_all(operands, Extent::Tree),
        "tee" | "sponge" => {
            shell.writes_all(operands.clone(), Extent::File);
            for path in operands {
                shell.spend(call.context.stdin.map_or(0, str::len))?;
                shell.remember(path, call.context.stdin, args.has("a append"));
            }
        }
        "chmod" | "chown" | "chgrp" | "chattr" => {
            // A mode such as `-x` looks like an option.
            let has_mode = args.has("r w x i reference");
            shell.writes_all(operands.skip(usize::from(!has_mode)), Extent::tree_if(args.has("R recursive")));
        }
        "dd" => {
            shell.reads_all(operands.clone().filter_map(|operand| operand.strip_prefix("if=")), Extent::File);
            shell.writes_all(operands.filter_map(|operand| operand.strip_prefix("of=")), Extent::File);
        }
        "apply_patch" | "applypatch" => {
            return Some(apply(shell, args.operands.first().copied().or(call.context.stdin), args));
        }
        "patch" => return Some(shell.subshell(|shell| patch(shell, call))),
        _ => return partly_known(shell, call).then_some(false),
    }
    Some(true)
}

/// Programs that do more than their arguments tell.
fn partly_known(shell: &mut Shell, call: &Call<'_>) -> bool {
    let args = &call.args;
    let files = args.operands_from(0).filter(|operand| has_extension(operand) && !operand.starts_with('+'));
    match call.program {
        "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "ex" => {
            shell.reads_all(files.clone(), Extent::File);
            shell.writes_all(files, Extent::File);
        }
        "cc" | "gcc" | "g++" | "clang" | "clang++" | "rustc" => shell.writes_all(args.values("o"), Extent::File),
        "gpg" | "age" => {
            shell.reads_all(args.operands_from(0), Extent::File);
            shell.writes_all(args.values("o output"), Extent::File);
        }
        "ssh-keygen" if !args.has("l y") => {
            shell.writes_all(
                call.words.iter().skip_while(|word| *word != "-f").nth(1).map(String::as_str),
                Extent::File,
            );
        }
        "docker" | "podman" | "docker-compose" => shell.reads_all(args.values("env-file"), Extent::File),
        "openssl" => {
            shell.reads_all(args.values("in key"), Extent::File);
            shell.writes_all(args.values("out keyout"), Extent::File);
        }
        _ => return false,
    }
    true
}

fn search(shell: &mut Shell, call: &Call<'_>) {
    let args = &call.args;
    if args.has("files") {
        return;
    }
    shell.reads_all(args.values("f file"), Extent::File);
    let recursive = call.program != "grep" || args.has("r R recursive");
    let mut paths: Vec<_> = args.operands_from(usize::from(!args.has("e f regexp file"))).collect();
    if paths.is_empty() && recursive && !call.context.piped {
        paths.push(".");
    }
    let names: Vec<_> = args.values("include g glob").filter(|name| !name.starts_with('!')).collect();
    for path in paths {
        if names.is_empty() || !recursive || has_extension(path) {
            shell.reads_all([path], Extent::tree_if(recursive));
        } else if shell.spend(names.len()).is_some() {
            names.iter().for_each(|name| shell.reads(&anywhere(path, name), Extent::File));
        }
    }
}

/// A program that takes a script and then files. True if the script does nothing of its own.
fn filter(shell: &mut Shell, call: &Call<'_>) -> bool {
    let args = &call.args;
    let script_files = || args.values("f file from-file");
    let mut scripts: Vec<_> = args.values("e expression source").collect();
    // BSD sed takes the backup suffix of `-i ''` as a word of its own.
    let mut operands = args.operands_from(0).filter(|operand| !operand.is_empty()).peekable();
    if call.program == "yq" {
        operands.next_if(|verb| among(verb, "e eval"));
    }
    // Each of these takes a name and a value.
    let pairs = args.options.iter().filter(|option| among(option.name, "arg argjson slurpfile rawfile")).count();
    let mut operands = operands.skip(2 * pairs);
    let loaders = args.options.iter().filter(|option| among(option.name, "slurpfile rawfile"));
    shell.reads_all(loaders.map(|option| args.operand(option.place + 1)), Extent::File);
    if scripts.is_empty() && script_files().next().is_none() {
        scripts.extend(operands.next());
    }
    let files = operands.filter(|operand| call.program != "awk" || assignment(operand).is_none());
    shell.reads_all(script_files().chain(files.clone()), Extent::File);
    if if call.program == "awk" { args.value("i include") == Some("inplace") } else { args.has("i in-place inplace") } {
        for (file, script) in files
            .clone()
            .filter(|_| call.program == "sed")
            .flat_map(|file| scripts.iter().map(move |script| (file, script)))
        {
            shell.puts(file, script, crate::How::Sed);
        }
        shell.writes_all(files, Extent::File);
    }
    let mut complete = script_files().next().is_none();
    for script in scripts {
        match call.program {
            "sed" => sed_script(shell, script),
            "awk" => complete &= awk_script(shell, script),
            _ => {}
        }
    }
    complete
}

/// Finds the `w file` and `r file` commands that end a one-line script.
fn sed_script(shell: &mut Shell, script: &str) {
    let Some((command, file)) = script.rsplit_once(' ').filter(|_| !script.contains('\n')) else { return };
    let Some((address, letter)) = command.split_at_checked(command.len().saturating_sub(1)) else { return };
    let is_address = address.trim_end().ends_with('/') && address.matches('/').count() > 1
        || address.bytes().all(|b| b.is_ascii_digit() || b",$ ".contains(&b));
    match letter {
        "w" if is_address && !file.ends_with('/') => shell.writes_all([file], Extent::File),
        "r" if is_address && !file.ends_with('/') => shell.reads(file, Extent::File),
        _ => {}
    }
}

/// Finds `print > "file"`. True if the script does not run or open anything else.
fn awk_script(shell: &mut Shell, script: &str) -> bool {
    let prints = script.split([';', '\n', '}']).filter_map(|statement| Some(statement.split_once("print")?.1));
    let mut complete = !script.contains("system") && !script.contains("getline");
    for print in prints {
        let code: String = print.split('"').step_by(2).collect();
        complete &= !code.contains(['>', '|']);
        let file = print.rsplit_once('>').and_then(|(_, file)| file.trim().strip_prefix('"')?.strip_suffix('"'));
        shell.writes_all(file.filter(|file| code.contains('>') && !file.contains('"')), Extent::File);
    }
    complete
}

fn patch(shell: &mut Shell, call: &Call<'_>) -> bool {
    let args = &call.args;
    args.values("d directory").for_each(|folder| shell.change_folder(folder));
    let source = args.value("i input").or(args.operands.get(1).copied());
    shell.reads_all(source, Extent::File);
    if args.has("dry-run C check") {
        return true;
    }
    if let Some(file) = args.value("o output").or(args.operands.first().copied()) {
        shell.writes_all([file], Extent::File);
        return true;
    }
    let text = match source.filter(|&file| file != "-") {
        Some(file) => shell.load(file),
        None => shell.input(call.context),
    };
    apply(shell, text.as_deref(), args)
}

/// Records what a patch changes. False if its text is not known.
pub fn apply(shell: &mut Shell, text: Option<&str>, args: &Args<'_>) -> bool {
    let strip = args.value("p strip").and_then(|folders| folders.parse().ok());
    let files = patch::files(text.unwrap_or_default(), strip);
    shell.writes_all(files.iter().map(String::as_str), Extent::File);
    text.filter(|_| !args.has("R reverse")).into_iter().for_each(|text| shell.puts(".", text, crate::How::Patch));
    !files.is_empty()
}
