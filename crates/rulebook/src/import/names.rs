//! Tells what a piece of code in a sentence is: a command, a path, a tool or a text to keep out of files.

const PROGRAMS: &str = "ansible-playbook aws biome black brew bun bundle bunx cargo chmod cmake composer conda curl dart \
    deno docker docker-compose dotnet eslint flake8 flutter gcloud gh git go gofmt golangci-lint gradle grep helm isort jest \
    just kill killall kubectl make mix mvn mypy nox npm npx php pip pip3 pipenv pkill pnpm poetry pre-commit prettier \
    printenv prisma pyright pytest python python3 rails rake rg rm rspec rubocop ruff sudo supabase swift terraform tox \
    tsc uv vercel vitest wget wrangler xcodebuild yarn";
/// These are no English words, so they need no backticks.
const UNMISTAKABLE: &str = "bun conda curl eslint npm npx pip pipenv pnpm poetry prettier pytest sudo uv wget yarn";
/// And these need them.
const ENGLISH: &str = "go just make";
/// After a program, these are more of its command.
const SUBCOMMANDS: &str =
    "add checkout ci clean clippy commit fmt install publish push rebase reset restore run stash test";
/// A phrase that starts with one of these is source code.
const KEYWORDS: &str = "any as async await catch class const def else enum except export extern fn for from function if \
    impl import interface let match mod new pub raise return select static throw try type unsafe use using var while with";
const ENDINGS: &str = "c cfg cpp cs css csv go gradle h html ini java js json jsx kt lock lockb md mdx mjs mod pbxproj \
    pem php plist prisma proto py pyi rb rs sh snap sql sum svg swift tf toml ts tsx txt vue xml yaml yml";
const TOOLS: &str = "TodoWrite TaskCreate WebFetch WebSearch NotebookEdit EnterPlanMode AskUserQuestion";
/// Texts that mean one thing wherever they are added.
const MARKERS: &str = "console.log|eslint-disable|dbg!|todo!|as unknown as|as any|import *|debugger;|pdb.set_trace";
/// A command with one of these among its words checks the work.
const CHECKING: &str = "analyze audit black build check checks ci clippy compile eslint flake8 fmt format gofmt isort \
    jest lint mypy nox oxfmt oxlint precommit preflight prek prettier pyright pytest rspec rubocop ruff test tests tox \
    tsc typecheck validate verify vet vitest basedpyright biome ctest knip nextest phpstan phpunit pylint shellcheck \
    gofumpt goimports rustfmt spotless spotlessApply spotlessCheck swiftformat swiftlint tidy unittest";
/// One with any of these prepares for work, or never ends.
const PREPARING: &str = "activate add echo export git gh install serve setup source start sync ui watch";
/// One with any of these runs until it is stopped.
const LASTING: &str = "dev preview restart serve start up watch";

fn is_among(word: &str, known: &str) -> bool {
    known.split_whitespace().any(|known| known == word)
}

/// The code that `text` starts with, though it has no backticks.
pub(super) fn unquoted(text: &str) -> Option<&str> {
    let bare = |word: &'_ str| word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']).len();
    let mut words = text.split([' ', '—', '–', '(']);
    let first = words.next()?;
    let name = text.get(..bare(first))?;
    let mut end = name.len();
    if is_among(name, PROGRAMS) && !is_among(name, ENGLISH) && name == first {
        let mut last = name;
        for word in words {
            let (next, is_spaced) = (word.get(..bare(word))?, text.get(end..)?.starts_with(' '));
            let is_option = next.len() > 1 && next.starts_with('-') && next.contains(char::is_alphabetic);
            if !is_spaced || !(is_option || last == name && is_among(next, SUBCOMMANDS) || last == "run") {
                break;
            }
            (end, last) = (end + 1 + next.len(), next);
        }
    }
    let is_file = path(name.trim_start_matches('@')).is_some()
        && (name.contains('.') || name.ends_with('/'))
        && (!name.ends_with(".js") || name.contains('/'));
    let is_option = name.starts_with("--") && name.len() > 2 && name.contains(char::is_alphabetic);
    let is_code = end > name.len() || is_file || is_option || product(name).is_some() || tool(name).is_some();
    is_code.then(|| text.get(..end))?
}

/// The command that `text` starts with in quotation marks.
pub(super) fn quoted(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|mark| ['"', '\''].contains(mark))?;
    let (inside, _) = text.strip_prefix(mark)?.split_once(mark)?;
    let name = inside.split(' ').next()?;
    (is_among(name, PROGRAMS) && (!is_among(name, ENGLISH) || checks(inside))).then_some(inside)
}

/// The command that `code` is, or the program that it shows with a blank, as in `node <file>`.
pub(super) fn invoked(code: &str) -> Option<String> {
    command(code).or_else(|| program(code.split_once(" <").filter(|(name, _)| !name.contains(' '))?.0))
}

/// The command that `code` is, if it can be nothing else.
pub(super) fn command(code: &str) -> Option<String> {
    let command = program(code)?;
    let name = command.split(' ').find(|word| !word.contains('='))?;
    let is_phrase = command.contains(' ') && !is_among(name, KEYWORDS) && !command.contains(" =");
    (is_phrase || is_among(name, PROGRAMS) || name.contains(['/', '.'])).then_some(command)
}

/// The command that `code` is, where a sentence says that it is run. Blanks to fill in are left off its end.
pub(super) fn program(code: &str) -> Option<String> {
    let is_blank = |word: &&str| word.starts_with(['<', '[', '{', '…']) || *word == "..." || word.contains("path/to");
    let all: Vec<_> = code.trim_start_matches("$ ").split_whitespace().collect();
    let words: Vec<_> = all.iter().copied().take_while(|word| !is_blank(word)).collect();
    let name = *words.iter().find(|word| !word.contains('='))?;
    let is_plain =
        !words.iter().any(|word| word.contains(['<', '>', '|', ';', '&', '$', '*', '[', '{', '(', '"', '\'']))
            && !words.iter().any(|word| word.ends_with("=...") || word.ends_with(':'));
    let is_script = name.ends_with(".sh")
        || name.contains("/bin/")
        || ["./", "bin/", "script/", "scripts/"].iter().any(|folder| name.starts_with(folder));
    let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    // Less its blank, `git checkout <file>` would stand for more than was meant.
    let is_whole = words.len() == all.len() || words.last()?.starts_with('-') || checks(&words.join(" "));
    let is_of_git = ["push --", "push -f", "commit --", "reset --"].iter().any(|start| code.starts_with(start));
    (is_plain && is_whole && (is_script || is_name))
        .then(|| if is_of_git { "git " } else { "" }.to_owned() + &words.join(" "))
}

/// Commands with `&&` between.
pub(super) fn chain(code: &str) -> Option<String> {
    let commands: Option<Vec<_>> = code.split("&&").map(|part| command(part.trim())).collect();
    commands.map(|commands| commands.join(" && "))
}

/// Whether `command` is one that checks work, such as a test or a linter.
pub(super) fn checks(command: &str) -> bool {
    let has = |known| command.split([' ', ':', '-', '_', '/', '.']).any(|word| is_among(word, known));
    (has(CHECKING) || command.contains("pre-commit")) && !has(PREPARING)
}

/// Whether `command` is not what would be run: it has made-up arguments, or is a tool that a script would start.
pub(super) fn is_sample(command: &str) -> bool {
    let mut words = command.split([' ', '/', '_', '.']);
    is_among(command, "biome eslint jest oxfmt oxlint prettier tsc vitest")
        || command.contains("::")
        || words.any(|word| is_among(word, "-k -run -t bar foo my your TestName"))
}

/// The project's own script that `command` runs to its end, less the arguments, which may be made up.
pub(super) fn script(command: &str) -> Option<String> {
    let name = command.split(' ').next().filter(|name| name.contains('/') && !command.contains("&&"))?;
    let is_lasting = name.split(['/', '.', '-', '_']).any(|word| is_among(word, PREPARING) || is_among(word, LASTING));
    (name.contains("script") && !is_lasting).then(|| name.to_owned())
}

/// Whether `command` may go on running, so that it cannot be said to pass.
pub(super) fn lasts(command: &str) -> bool {
    command.ends_with(" run") || command.split([' ', ':', '-']).any(|word| is_among(word, LASTING))
}

/// Whether `command` sets something up, which is done once.
pub(super) fn installs(command: &str) -> bool {
    command.split([' ', ':', '-', '/', '.']).any(|word| is_among(word, "activate install setup"))
}

/// Whether `command` only leads up to another, or handles its result.
pub(super) fn is_incidental(command: &str) -> bool {
    command.split(' ').next().is_some_and(|name| is_among(name, "cat cd echo export gh git ls source"))
}

/// The one file that `code` names.
pub(super) fn one_file(code: &str) -> Option<String> {
    path(code).filter(|path| !path.ends_with('/') && !path.contains('*') && path.contains('.'))
}

/// The path pattern that `code` is, rather than a name in a program or a file's ending.
pub(super) fn path(code: &str) -> Option<String> {
    let is_plain = code.chars().all(|c| c.is_alphanumeric() || "./_-*~".contains(c)) && !code.contains("..");
    let name = code.rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
    let is_file = name.is_some_and(|(_, ending)| is_among(ending, ENDINGS))
        || [".env", ".git", "Makefile", "Dockerfile", "LICENSE", "node_modules"].iter().any(|it| code.starts_with(it));
    // `/release` is a host's command, and `origin/main` a branch.
    let is_other = code.rfind('/') == Some(0) || code.starts_with("origin/");
    (is_plain && !is_other && (is_file || code.contains('/'))).then(|| code.to_owned())
}

/// The host's tool that `code` names.
pub(super) fn tool(code: &str) -> Option<String> {
    (is_among(code, TOOLS) || code.starts_with("mcp__") && !code.contains([' ', '('])).then(|| code.to_owned())
}

/// The name in `code`, which is a function or a call of one.
pub(super) fn callee(code: &str) -> Option<&str> {
    let name = code.split('(').next()?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))).then_some(name)
}

/// The program that `word` names, though it is written with capitals as a product's name.
pub(super) fn product(word: &str) -> Option<&'static str> {
    UNMISTAKABLE.split(' ').find(|name| name.eq_ignore_ascii_case(word))
}

/// The text that `code` is, if it silences a checker or is left over from debugging.
pub(super) fn marker(code: &str) -> Option<String> {
    let text = code.trim_start_matches("// ").trim_end_matches("()");
    let silences = text.starts_with("@ts-")
        || text.starts_with('#') && ["ignore", "noqa", "allow(", "disable"].iter().any(|word| text.contains(word));
    (MARKERS.split('|').any(|marker| marker == text) || silences && !text.contains("...")).then(|| text.to_owned())
}

/// The option that `code` is, if its name is too long to be that of some other program's.
pub(super) fn rare_option(code: &str) -> Option<String> {
    let name = code.strip_prefix("--").filter(|name| name.chars().all(|c| c.is_ascii_lowercase() || c == '-'))?;
    (name.split('-').count() > 2).then(|| code.to_owned())
}

/// The folder that `code` is the instruction file of, unless that is the project's.
pub(super) fn guided_folder(code: &str) -> Option<String> {
    let (folder, name) = code.trim_start_matches("./").rsplit_once('/')?;
    let is_guide = ["AGENTS.md", "CLAUDE.md"].contains(&name) && one_file(code).is_some();
    (is_guide && !folder.starts_with(['.', '~', '/'])).then(|| format!("{folder}/"))
}
