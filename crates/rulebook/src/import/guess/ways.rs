//! Reads the instructions that name the one way to do something, as bans on the other ways.

use checkrein_core::rules::Category;

use super::bans::BANS;
use super::call::{Call, Guess};
use super::grammar::{BREAKS, CONDITIONS, is_explained, is_over};
use crate::import::names;
use crate::import::words::Words;

/// The package managers that stand in for each other, and how each adds to a project.
const RIVALS: [&[(&str, &[&str])]; 2] = [
    &[
        ("npm", &["npm install"]),
        ("pnpm", &["pnpm install", "pnpm add"]),
        ("yarn", &["yarn install", "yarn add"]),
        ("bun", &["bun install", "bun add"]),
    ],
    &[("uv", &["uv add"]), ("poetry", &["poetry add", "poetry install"]), ("pip", &["pip install"])],
];

/// These run a Python program in the project's environment.
pub const LAUNCHERS: [&str; 5] = ["uv run", "poetry run", "hatch run", "pdm run", "pipenv run"];

/// The ban in a `clause`, which `is_firm` if it says "always" or "must". Its file `offers` these commands for use.
pub fn read(clause: Words, is_firm: bool, offers: &[String]) -> Option<Guess> {
    (of_manager(clause, offers).or_else(|| of_launcher(clause, is_firm, offers)))
        .or_else(|| of_launched(clause, offers))
        .or_else(|| of_option(clause, is_firm))
        .or_else(|| of_job(clause, is_firm, offers))
}

/// "This project uses `pnpm`": its rivals must add nothing. One that the file itself `offers` is no rival.
fn of_manager(mut words: Words, offers: &[String]) -> Option<Guess> {
    let is_labelled = words.eat("package manager|package management") && words.eat(":|is");
    let is_added = words.skip("add|install|manage|all|new|python").eat("dependencies|packages|deps")
        && words.skip("are|managed|only").eat("with|via|using|by")
        || words.eat("commands") && words.skip("must|should").eat("go through|use");
    let is_used = is_added || words.skip("this|the|repo|repository|project|monorepo|only").eat("use|uses");
    let is_for_packages = words.has("dependency|dependencies|packages");
    // "`uv add`" and "`pnpm@9`" name their manager too.
    let name = |code: &str| {
        let (name, rest) = code.split_once([' ', '@']).unwrap_or((code, ""));
        (rest.is_empty() || rest.starts_with("add") && (is_added || is_for_packages) || code.contains('@'))
            .then(|| name.to_owned())
    };
    let manager = words.skip("the|only").list("", name).filter(|_| is_labelled || is_used)?.pop()?;
    let role = words.until(BREAKS);
    let general = "for|only|exclusively|all|everything|python|commands|operations|tasks|workspaces|everywhere|\
        local|runs|scripts|and|environment|environments|management|execution|in this repo|in this repository";
    let is_role = role.has("package|dependency|dependencies|packages") || { role }.skip(general).is_empty();
    if !is_role || role.has("in|if|when|or|global|globally") && !role.has("in this") || role.codes().next().is_some() {
        return None;
    }
    rivals_of(&manager, offers)
}

/// "Install: `pnpm install`", in a file that offers no other manager of that family.
pub fn of_installer(mut words: Words, offers: &[String]) -> Option<Guess> {
    words.skip("install|setup|all|the|dependencies|deps|with|via|using|run|:");
    let command = words.list("", names::command)?.pop()?;
    let installs = ["pnpm install", "yarn install", "bun install"];
    let (manager, _) = installs.into_iter().find(|it| command.starts_with(it))?.split_once(' ')?;
    // With a package's name, it tells users how to get the product.
    let is_of_project = command.split(' ').skip(2).all(|word| word.starts_with('-'));
    let ban = rivals_of(manager, offers).filter(|_| is_of_project)?;
    (is_over(words) && !words.has("or") && Some(&ban) == rivals_of(manager, &[]).as_ref()).then_some(ban)
}

/// The ban on the rivals of a package manager.
fn rivals_of(manager: &str, offers: &[String]) -> Option<Guess> {
    let family = RIVALS.iter().find(|family| family.iter().any(|(name, _)| *name == manager))?;
    let rivals = family.iter().filter(|(name, _)| *name != manager && !is_offered(name, offers));
    let commands: Vec<_> = rivals.flat_map(|(_, commands)| commands.iter().copied()).collect();
    let global = commands.contains(&"npm install").then_some("npm install --global");
    (!commands.is_empty()).then(|| Call::new("runs", commands).with("except", global).under(Category::Forbidden))
}

/// "`a` — use `-y`", "always run `a` with `--locked`", "never run `a` without `-n`": the command without its option.
fn of_option(mut words: Words, is_firm: bool) -> Option<Guess> {
    let is_option = |code: &str| code.starts_with('-') || code.starts_with(char::is_uppercase) && code.contains('=');
    let option = |words: &mut Words| words.skip("the").list("", |code| is_option(code).then(|| code.to_owned()))?.pop();
    let (command, option) = if let Some(mut commands) = words.list("", names::program) {
        (words.eat("—|:") && words.skip("always").eat("use|pass")).then_some(())?;
        (commands.pop()?, option(&mut words)?)
    } else if words.eat(BANS) {
        let command = words.eat("run|use").then(|| words.list("", names::command))??.pop()?;
        (command, words.eat("without").then(|| option(&mut words))??)
    } else {
        (is_firm && words.eat("run|use|pass|prefix")).then_some(())?;
        let turned = words.attempt(|words| {
            let option = option(words)?;
            Some((
                words.skip("flag").eat("with|to|for|when running").then(|| words.list("", names::command))??.pop()?,
                option,
            ))
        });
        turned.or_else(|| {
            Some((words.list("", names::command)?.pop()?, words.eat("with").then(|| option(&mut words))??))
        })?
    };
    // Such a program asks nothing when it only looks.
    let command = if ["apt", "apt-get", "brew"].contains(&&*command) { command + " install" } else { command };
    let right = if option.starts_with('-') { format!("{command} {option}") } else { format!("{option} {command}") };
    let call = Call::new("runs", [&command]).with("except", [right]);
    words.skip("flag|env var|environment variable");
    // No agent can answer a prompt, so an option against one is always due.
    let is_unattended = words.starts("to|for") && words.has("non-interactive|prompt|prompts|prompting");
    (is_over(words) || is_firm && is_explained(words) || is_unattended).then(|| call.under(Category::Forbidden))
}

/// "`cp -f a b` — not: cp a b": the same command without its option.
pub fn of_pair(mut words: Words) -> Option<Guess> {
    let command = words.list("", names::command)?.pop()?;
    let (options, bare): (Vec<_>, Vec<_>) = command.split(' ').partition(|word| word.starts_with('-'));
    let ([option], [program, ..]) = (options.as_slice(), bare.as_slice()) else { return None };
    let right = format!("{program} {option}");
    let is_refused = words.eat("— not") && words.skip(":").eat(&bare.join(" ")) && words.is_empty();
    (is_refused && command.starts_with(&right))
        .then(|| Call::new("runs", [*program]).with("except", [right]).under(Category::Forbidden))
}

/// "Use `uv run` for all Python commands". What the file itself `offers` without it is let through.
fn of_launcher(mut words: Words, is_firm: bool, offers: &[String]) -> Option<Guess> {
    let start = words;
    let is_used = words.eat("use")
        || words.eat("run|prefix|execute")
            && words.skip("all|every|python|commands|command|scripts").eat("with|via|through|using");
    let is_launcher =
        |code: &str| names::program(code.trim_end_matches(" ...")).filter(|it| LAUNCHERS.contains(&&**it));
    let launcher = is_used.then(|| words.list("", is_launcher))??.pop()?;
    words.skip("prefix|for|to run|to execute|running|all|any|every|python|commands|command|scripts|everything");
    let is_general = is_firm || start.before(words).has("all|any|every|everything|python");
    let programs: Vec<_> = ["python", "python3"].into_iter().filter(|name| !is_offered(name, offers)).collect();
    (is_general && is_over(words) && !programs.is_empty())
        .then(|| Call::new("runs", programs).with("except", [launcher]).under(Category::Forbidden))
}

/// "Run the tests with `uv run pytest`": that program by itself, unless the file `offers` it so too.
fn of_launched(mut words: Words, offers: &[String]) -> Option<Guess> {
    let is_job_first =
        words.eat("run") && words.skip("the|all|python").eat("tests|scripts") && words.eat("with|using|via");
    let command = (is_job_first || words.eat("use")).then(|| words.list("", |code| Some(code.to_owned())))??.pop()?;
    let is_job_last = words.eat("to run|for running|for") && words.skip("the|all|python").eat("tests|testing|scripts");
    let (launcher, rest) = LAUNCHERS.iter().find_map(|launcher| Some((launcher, command.strip_prefix(launcher)?)))?;
    let program = rest.split_whitespace().next().filter(|name| ["pytest", "python"].contains(name))?;
    let call = Call::new("runs", [program]).with("except", [*launcher]);
    ((is_job_first || is_job_last) && is_over(words) && !is_offered(program, offers))
        .then(|| call.under(Category::Forbidden))
}

/// "Use `gh` for all GitHub operations", "always use `make test` to run tests": the usual other ways to do that job.
fn of_job(mut words: Words, is_firm: bool, offers: &[String]) -> Option<Guess> {
    let way = words.eat("use|uses").then(|| words.until("for|to run"))?;
    (way.0.len() < 8 && !way.has(CONDITIONS) && !way.has("or") && words.eat("for|to run")).then_some(())?;
    let is_general = words.eat("all") || is_firm || words.starts("github");
    let call = if words.eat("github|github-related") && words.eat("operations|interactions|tasks|work") {
        let is_cli = way.has("gh") || way.codes().any(|code| code == "gh");
        is_cli.then(|| Call::new("runs", ["curl"]).with("containing", ["api.github.com"]))?
    } else if words.eat("task tracking") {
        way.codes().all(|code| names::tool(code).is_none()).then(|| Call::new("calls", ["TodoWrite", "TaskCreate"]))?
    } else {
        // A wrapper stands for a runner, unless the file offers that too.
        let runners = ["pytest", "go test", "cargo test", "jest", "vitest"];
        let wrapper = way.codes().next().and_then(names::command)?;
        let is_used = |runner: &&str| offers.iter().chain([&wrapper]).any(|command| command.contains(runner));
        let is_tests = words.skip("the|running").eat("tests|testing");
        (is_tests && !runners.iter().any(is_used)).then(|| Call::new("runs", runners))?
    };
    (is_general && is_over(words)).then(|| call.under(Category::Forbidden))
}

fn is_offered(program: &str, offers: &[String]) -> bool {
    offers.iter().flat_map(|chain| chain.split(" && ")).any(|command| command.split(' ').next() == Some(program))
}
