//! The folders of the members that a command picks from a workspace.

use std::path::{Path, PathBuf};

use checkrein_core::rules::Ran;
use checkrein_shell::{Members, Workspace};
use fast_glob::glob_match;
use serde_json::Value;

use super::{Disk, plain, text_of};

/// How many members of one command are named.
const MOST_MEMBERS: usize = 256;

/// The names of their folders, for a command that runs in `folder`. A `*` stands for those that are not known.
pub(super) fn picked(members: &Members, folder: &Path, disk: &Disk) -> Vec<String> {
    let tops = || folder.ancestors().take_while(|top| top.starts_with(disk.at(folder).root()));
    let alone = || Some(vec![tops().find_map(|top| own_package(members.workspace, top))?]);
    let all = tops().find_map(|top| listed(members.workspace, top, disk)).or_else(alone).unwrap_or_default();
    let fits = |wanted: &String, (place, name): &(PathBuf, String)| {
        let path = plain(&folder.join(wanted));
        // A name may come without its scope or group, or with a version.
        let wanted = wanted.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(wanted.as_str(), |it| it.0);
        let wanted = wanted.rsplit(':').next().unwrap_or(wanted);
        [name.as_str(), name.rsplit('/').next().unwrap_or(name)].iter().any(|name| glob_match(wanted, name))
            || glob_match(disk.name(&path), disk.name(place))
            || (members.workspace == Workspace::Node && place.parent() == Some(&path))
    };
    let is_picked = |member: &&(PathBuf, String)| {
        let takes_all = members.picked.is_empty() && !members.takes_more;
        (takes_all || members.picked.iter().any(|wanted| fits(wanted, member)))
            && !members.left_out.iter().any(|unwanted| fits(unwanted, member))
    };
    let names = all.iter().filter(is_picked).map(|(place, _)| disk.name(place));
    let mut names: Vec<_> = names.map(|name| if name == "." { String::new() } else { name }).collect();
    let is_unlisted = |wanted: &String| !all.iter().any(|member| fits(wanted, member));
    // Other tools fail on a name that they do not know, and may know more than are listed.
    let is_whole = members.workspace == Workspace::Node && !all.is_empty() && !disk.gave_up();
    let is_void = |wanted: &String| {
        let is_top =
            |top: &Path| name_of(members.workspace, top).is_some_and(|name| fits(wanted, &(top.to_owned(), name)));
        is_whole
            && is_unlisted(wanted)
            && !wanted.contains(['$', '`', '[', '^', '{', '#'])
            && !folder.join(wanted).exists()
            && !tops().any(is_top)
    };
    let takes_more = members.takes_more && (members.picked.is_empty() || !members.picked.iter().all(is_void));
    if takes_more || names.len() > MOST_MEMBERS || members.picked.iter().any(|it| is_unlisted(it) && !is_void(it)) {
        names.truncate(MOST_MEMBERS);
        names.push("*".to_owned());
    } else if names.is_empty() && !all.is_empty() {
        names.push(Ran::NOWHERE.to_owned());
    }
    names
}

/// A workspace's manifests, where one may list the members, and where it has its name.
fn layout(workspace: Workspace) -> (&'static str, &'static [&'static str], &'static str) {
    match workspace {
        Workspace::Node => ("package.json", &["/workspaces/packages", "/workspaces"], "/name"),
        Workspace::Cargo => ("Cargo.toml", &["/workspace/members"], "/package/name"),
        Workspace::Uv => ("pyproject.toml", &["/tool/uv/workspace/members"], "/project/name"),
        Workspace::Maven => ("pom.xml", &["/modules"], "/name"),
    }
}

/// The folder and the name of each member, if `top` is that of a workspace.
fn listed(workspace: Workspace, top: &Path, disk: &Disk) -> Option<Vec<(PathBuf, String)>> {
    let (file, lists, _) = layout(workspace);
    let of_pnpm = (workspace == Workspace::Node).then(|| text_of(&top.join("pnpm-workspace.yaml"))).flatten();
    let patterns: Vec<String> = of_pnpm.map(|text| pnpm_packages(&text)).or_else(|| {
        let own = manifest(&top.join(file))?;
        serde_json::from_value(lists.iter().find_map(|list| own.pointer(list))?.clone()).ok()
    })?;
    let matching = |pattern: &str| disk.expand(&plain(&top.join(pattern).join(file)));
    let left_out: Vec<_> = patterns.iter().filter_map(|it| it.strip_prefix('!')).flat_map(matching).collect();
    let files = patterns.iter().flat_map(|pattern| matching(pattern)).filter(|file| !left_out.contains(file));
    let places = files.filter_map(|file| Some(file.parent()?.to_owned()));
    let members = places.map(|place| (place.clone(), name_of(workspace, &place).unwrap_or_default()));
    Some(members.chain(own_package(workspace, top)).collect())
}

/// To Cargo and uv, the package at the top is a member too, with or without others.
fn own_package(workspace: Workspace, top: &Path) -> Option<(PathBuf, String)> {
    let name = matches!(workspace, Workspace::Cargo | Workspace::Uv).then(|| name_of(workspace, top))??;
    Some((top.to_owned(), name))
}

fn name_of(workspace: Workspace, place: &Path) -> Option<String> {
    let (file, _, name) = layout(workspace);
    Some(manifest(&place.join(file))?.pointer(name)?.as_str()?.to_owned())
}

fn manifest(file: &Path) -> Option<Value> {
    let text = text_of(file)?;
    match file.extension()?.to_str()? {
        "json" => serde_json::from_str(&text).ok(),
        "toml" => serde_json::to_value(text.parse::<toml::Table>().ok()?).ok(),
        _ => {
            let own = text.rsplit("</parent>").next()?;
            let tagged = |tag| own.split(tag).skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.trim()));
            let modules = Some(tagged("<module>").collect::<Vec<_>>()).filter(|modules| !modules.is_empty());
            Some(serde_json::json!({"name": tagged("<artifactId>").next(), "modules": modules}))
        }
    }
}

/// The items under `packages:`, on lines of their own or in brackets.
fn pnpm_packages(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or(line));
    let mut lines = lines.skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().and_then(|line| line.strip_prefix("packages:"));
    let items = first.into_iter().chain(lines.take_while(|line| !line.starts_with(char::is_alphabetic)));
    let items = items
        .flat_map(|line| line.split(move |c| c == ',' && !line.contains('{')))
        .map(|item| item.trim_matches([' ', '-', '[', ']', '"', '\'']));
    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
