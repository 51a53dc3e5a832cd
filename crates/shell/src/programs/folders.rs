//! The options with which a program works in another folder than the shell's.

use super::Call;
use crate::args::among;
use crate::shell::Shell;

/// Goes to the folder that the call works in.
pub fn enter(shell: &mut Shell, call: &Call<'_>) {
    // Some name the folder, and some a file in it.
    let (folders, files) = match call.program {
        "git" | "make" | "go" | "ninja" => ("C directory", ""),
        "npm" | "pnpm" | "yarn" | "bun" => ("C prefix dir cwd", ""),
        "cargo" => ("C", "manifest-path"),
        "uv" | "poetry" => ("C P directory project", ""),
        "just" | "task" => ("d dir working-directory", "f t justfile taskfile"),
        "mvn" | "mvnw" => ("", "f file"),
        "gradle" | "gradlew" => ("p project-dir", ""),
        "composer" => ("d working-dir", ""),
        "terraform" | "tofu" => ("chdir", ""),
        "swift" => ("package-path", ""),
        _ => return,
    };
    // After git's subcommand `-C` is another option.
    let options = call.args.options.iter().filter(|option| call.program != "git" || option.place == 0);
    for (name, path) in options.filter_map(|option| Some((option.name, option.value?))) {
        if among(name, folders) || (among(name, files) && call.program.starts_with("mvn") && !path.ends_with(".xml")) {
            shell.change_folder(path);
        } else if among(name, files) && !call.args.has("d dir working-directory") {
            shell.change_folder(&format!("{path}/.."));
        }
    }
}
