//! The options with which a program works in another folder than the shell's, and the commands that name a folder.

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

/// The folder that `git rev-parse` or `npm prefix` prints, if it is asked for one.
pub fn printed(shell: &mut Shell, call: &Call<'_>) -> Option<String> {
    let is_elsewhere = call.args.options.iter().any(|it| it.place == 0 && among(it.name, "git-dir work-tree"));
    if is_elsewhere || call.args.has("g global") || shell.scope.get("GIT_DIR").is_some() {
        return None;
    }
    shell.subshell(|shell| {
        enter(shell, call);
        if call.program == "npm" {
            // From a member of a workspace, npm names the workspace.
            let top = shell.nearest("package.json")?;
            shell.change_folder(&format!("{top}/.."));
            return shell.nearest("package.json").is_none().then_some(top);
        }
        let asked = call.args.options.iter().rfind(|option| option.place > 0 && option.name != "path-format")?.name;
        if !among(asked, "show-toplevel show-cdup show-prefix git-dir absolute-git-dir git-common-dir") {
            return None;
        }
        let top = shell.top()?;
        let below = shell.scope.cwd.strip_prefix(&top)?.split('/').filter(|name| !name.is_empty());
        match asked {
            "show-toplevel" => Some(top),
            "show-cdup" => Some(below.map(|_| "../").collect()),
            "show-prefix" => Some(below.flat_map(|name| [name, "/"]).collect()),
            // In a linked worktree `.git` is a file, which leads elsewhere.
            _ => shell.exists(&format!("{top}/.git/HEAD")).then(|| format!("{top}/.git")),
        }
    })
}
