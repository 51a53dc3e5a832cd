//! The names of the dependencies that a manifest lists. A manifest with a slip in it is read as far as it goes.

use fast_glob::glob_match;
use jsonc_parser::JsonValue;
use toml::de::{DeTable, DeValue};

type Reader = fn(&str) -> Vec<String>;

/// Each kind of manifest: its paths, how to read it, and the package managers that keep it.
const KINDS: [(&str, Reader, &str); 12] = [
    ("package.json", json, "npm pnpm yarn bun"),
    ("composer.json", json, "composer"),
    ("Cargo.toml", toml, "cargo"),
    ("pyproject.toml", toml, "pip uv poetry pdm rye python"),
    ("requirements.txt", requirements, "pip uv python"),
    ("{*requirements*,requirements/*}.{txt,in}", requirements, ""),
    ("{Pipfile,pixi.toml}", toml, ""),
    ("go.mod", go, "go"),
    ("Gemfile", ruby, "bundle gem"),
    ("{*.gemspec,Podfile}", ruby, ""),
    ("{pom.xml,*.csproj,*.fsproj,Directory.Packages.props}", xml, ""),
    ("build.gradle{,.kts}", gradle, ""),
];

/// How to read the file at `path`, if it is a manifest.
pub(super) fn reader(path: &str) -> Option<Reader> {
    KINDS.iter().find(|(files, ..)| glob_match(format!("**/{files}"), path)).map(|&(_, read, _)| read)
}

/// The manifests that these programs keep.
pub(super) fn kept_by(programs: &[&String]) -> impl Iterator<Item = &'static str> {
    let is_run = |manager: &str| {
        programs.iter().any(|program| program.trim_end_matches(|c: char| !c.is_alphabetic()) == manager)
    };
    KINDS.iter().filter(move |(.., managers)| managers.split_whitespace().any(is_run)).map(|&(file, ..)| file)
}

/// The name in `flask[async]>=3` or `@types/node@22`. An address or a file is its own name.
pub(super) fn name_in(requirement: &str) -> &str {
    let requirement = requirement.trim();
    let end = requirement.char_indices().skip(1).find(|&(_, c)| "@=<>!~[;( ".contains(c));
    let name = end.and_then(|(at, _)| requirement.get(..at)).unwrap_or(requirement);
    if name.contains(':') || name == "git" { requirement } else { name }
}

fn is_table_of_dependencies(key: &str) -> bool {
    let others = ["require", "require-dev", "requires", "packages", "dev-packages", "dependency-groups"];
    key.to_lowercase().ends_with("dependencies") || others.contains(&key)
}

fn json(text: &str) -> Vec<String> {
    let Ok(Some(JsonValue::Object(manifest))) = jsonc_parser::parse_to_value(text, &Default::default()) else {
        return Vec::new();
    };
    let tables = manifest.into_iter().filter(|(key, _)| is_table_of_dependencies(key));
    let names =
        tables.filter_map(|(_, table)| if let JsonValue::Object(table) = table { Some(table) } else { None }).flatten();
    names.map(|(name, _)| name.to_string()).collect()
}

fn toml(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    search(DeTable::parse_recoverable(text).0.get_ref(), true, &mut names);
    names
}

fn search(table: &DeTable, is_top: bool, names: &mut Vec<String>) {
    for (key, value) in table {
        let key: &str = key.get_ref();
        // Below the top, `packages` lists a project's own folders.
        let lists = is_table_of_dependencies(key) && (is_top || key != "packages");
        match value.get_ref() {
            DeValue::Table(table) if lists => {
                for (name, value) in table {
                    match value.get_ref() {
                        DeValue::Array(_) => list(value.get_ref(), names),
                        // One of the workspace's own, or one that the workspace has taken on already.
                        DeValue::Table(source)
                            if source.keys().any(|key| ["path", "workspace"].contains(&&**key.get_ref())) => {}
                        _ => names.extend((name.get_ref() != "python").then(|| name.get_ref().to_string())),
                    }
                }
            }
            DeValue::Table(table) if !["metadata", "features", "lints", "dynamic"].contains(&key) => {
                search(table, false, names)
            }
            value if lists => list(value, names),
            _ => {}
        }
    }
}

fn list(value: &DeValue, names: &mut Vec<String>) {
    let items = value.as_array().into_iter().flatten();
    names.extend(items.filter_map(|item| item.get_ref().as_str()).map(|requirement| name_in(requirement).to_owned()));
}

fn requirements(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.trim().trim_start_matches("-e "));
    lines.filter(|line| line.starts_with(char::is_alphanumeric)).map(|line| name_in(line).to_owned()).collect()
}

fn go(text: &str) -> Vec<String> {
    let mut block = "";
    let required = text.lines().filter(|line| !line.contains("// indirect")).filter_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [verb, "(", ..] => block = verb,
            [")", ..] => block = "",
            ["require", module, ..] => return Some(*module),
            [module, _, ..] if block == "require" && !module.starts_with("//") => return Some(*module),
            _ => {}
        }
        None
    });
    required.map(str::to_owned).collect()
}

fn ruby(text: &str) -> Vec<String> {
    first_quoted(text, |verb| ["gem", "pod"].contains(&verb) || verb.ends_with("_dependency"))
        .map(str::to_owned)
        .collect()
}

fn gradle(text: &str) -> Vec<String> {
    let is_scope =
        |verb: &str| ["implementation", "api", "only", "kapt"].iter().any(|end| verb.to_lowercase().ends_with(end));
    let coordinates = first_quoted(text, is_scope).filter(|name| !name.starts_with(':'));
    coordinates.map(|name| name.split(':').take(2).collect::<Vec<_>>().join(":")).collect()
}

/// The first quoted text on each line that starts with a verb that `declares`.
fn first_quoted(text: &str, declares: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim).filter(move |line| line.split([' ', '(']).next().is_some_and(&declares));
    lines.filter_map(|line| line.split(['"', '\'']).nth(1))
}

fn xml(text: &str) -> Vec<String> {
    let after = |part: &'_ str, mark: &str| Some(part.split_once(mark)?.1.split(['<', '"']).next()?.trim().to_owned());
    let maven = text.split("<dependency>").skip(1).filter_map(|part| after(part, "<artifactId>"));
    maven
        .chain(text.split("<Package").skip(1).filter_map(|part| after(part.split('>').next()?, "Include=\"")))
        .collect()
}
