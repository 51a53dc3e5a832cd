//! The dependencies that a package manager would add.

use super::Call;
use crate::marks::HOME;

pub fn added<'a>(call: &Call<'a>) -> Vec<&'a str> {
    let args = &call.args;
    match (call.program, args.operands.as_slice()) {
        ("npm" | "pnpm", ["pkg", "set", fields @ ..]) => {
            return fields
                .iter()
                .filter_map(|field| field.split('=').next()?.split_once("ependencies."))
                .map(|(_, name)| name)
                .collect();
        }
        ("go", ["mod", "edit", ..]) => return args.values("require").collect(),
        _ => {}
    }
    let named = match (call.program, args.operands.as_slice()) {
        ("npm" | "pnpm" | "bun", ["install" | "i" | "in" | "add" | "a", named @ ..])
        | ("yarn", ["add", named @ ..] | ["global", "add", named @ ..] | ["workspace", _, "add", named @ ..])
        | ("pip" | "pipenv" | "conda" | "mamba" | "micromamba" | "gem", ["install", named @ ..])
        | ("uv", ["pip", "install", named @ ..])
        | ("uv" | "poetry" | "pdm" | "rye" | "pixi" | "cargo" | "bundle" | "deno", ["add", named @ ..])
        | ("go", ["get", named @ ..])
        | ("composer", ["require", named @ ..])
        | ("dotnet", ["add", "package", named @ ..] | ["add", _, "package", named @ ..])
        | ("dart" | "flutter", ["pub", "add", named @ ..]) => named,
        _ => return Vec::new(),
    };
    let repositories = args.values("e editable git").filter(|source| source.contains("://") && named.is_empty());
    named.iter().copied().filter(|name| is_dependency(call.program, name)).chain(repositories).collect()
}

/// Not the project itself, a removal, or the installer bringing itself up to date.
fn is_dependency(program: &str, name: &str) -> bool {
    let is_folder =
        name.starts_with(['.', '/', HOME]) && ![".whl", ".tgz", ".tar.gz"].iter().any(|end| name.ends_with(end));
    !(name.is_empty() || is_folder || name.ends_with("@none") || name == "pip" || (program, name) == ("go", "all"))
}
