//! Reads a check out of an instruction. A wrong check is worse than none, so a clause must fit a known form from its
//! first word to its last: one with a condition or a scope that the check would lose stays a wish.

use checkrein_core::rules::Category;

use super::instructions::Instruction;
use super::words::{Token, Words};

/// A longer sentence is no simple instruction.
const MOST_WORDS: usize = 80;
/// Nor is a longer paragraph.
const MOST_BYTES: usize = 2000;

const OPENERS: &str = "you|agents|the agent|claude|please|always|also|then|and|but|so|important|must|should|make sure to|be sure to|remember to";
const BANS: &str = "never|never ever|do not|do not ever|don't|not|avoid|no";
const ASKS: &str = "ask before|ask first before|ask the user before|ask me before|ask for permission before|ask for approval before|\
    ask for confirmation before|confirm before|confirm with the user before|get approval before|check with the user before";
const CONSENTS: &str = "asking|approval|permission|confirmation|consent|asked|asks|ask|requested|requests|request|told|instructed|instruction|approved";
const CONSENT_FILLERS: &str =
    "explicit|explicitly|specifically|the|user|user's|a|an|human|owner|prior|being|first|you|are|i|my|is|it";
const CONDITIONS: &str = "if|when|whenever|unless|except|only|until|while|during|without|otherwise|sometimes|usually";
const SCOPES: &str = "in|for|on|inside|within|from|after|before|with|to";
const BREAKS: &str = "—|;|: it|: they|: use|: run|(|because|since|as it|as they|, use|, always|, it|, it's|, they|, as|, which|, run|, prefer|, because|, ever";
const OR: &str = ",|or|nor|and|/|the|run|use|any|anything|in|under";
const ANY_OF: &str = ",|or|nor|/";
const ALL_OF: &str = ",|and|then|&|+";
const ADVERBS: &str = "directly|manually|by hand|yourself|ever|at all|here|anywhere|automatically|in this repo|in this repository|\
    in this project|in the code|in committed code|under any circumstances|file|files|directory|directories|folder|command|commands|flag|statements";
const ENDINGS: &str = "committing|commit|commits|a commit|every commit|each commit|any commit|you commit|pushing|push|every push|finishing|you finish|\
    completion|completing|submitting|handing off|handoff|merging|merge|opening a pr|opening a pull request|creating a pr|a pr|pr|\
    prs|opening prs|submitting a pr|considering|marking|declaring|calling";
const CHANGES: &str = "change|changes|edit|edits|editing|modifications|work|task|coding|starting|start|anything";
const CHANGE_FILLERS: &str = "making|you make|doing|you|any|every|each|all|a|code|starting any|starting a|your";
const PROGRAMS: &str = "ansible-playbook aws black bun bundle bunx cargo chmod cmake composer conda curl dart deno docker \
    docker-compose dotnet eslint flutter gcloud gh git go gradle helm jest just kill killall kubectl make mix mvn mypy npm npx php \
    pip pip3 pipenv pkill pnpm poetry pre-commit prettier printenv prisma pytest python python3 rails rake rm ruff sudo supabase swift terraform \
    tox tsc uv vercel vitest wget wrangler xcodebuild yarn";
/// Texts that mean one thing wherever they are added.
const MARKERS: &str =
    "console.log|@ts-ignore|@ts-nocheck|@ts-expect-error|eslint-disable|dbg!|# type: ignore|# noqa|as unknown as";

/// A check that an instruction seems to ask for.
#[derive(Debug, PartialEq)]
pub(super) struct Guess {
    pub category: Category,
    pub check: &'static str,
    pub arguments: Vec<String>,
    /// The commands that the instruction offers instead, which the check must let through.
    pub instead: Vec<String>,
}

impl Guess {
    pub fn new(category: Category, (check, arguments): Call) -> Self {
        Self { category, check, arguments, instead: Vec::new() }
    }
}

/// A check's name and arguments.
type Call = (&'static str, Vec<String>);

/// The checks that `line` asks for.
pub(super) fn guesses(line: &Instruction) -> Vec<Guess> {
    if line.is_scoped || line.text.len() > MOST_BYTES {
        return Vec::new();
    }
    let (lead, tokens) = (Words::split(&line.lead), Words::split(&line.text));
    let lead = Words(&lead);
    let mut guesses = Vec::new();
    for sentence in tokens.split(|token| matches!(token, Token::Word(mark) if mark == ".")).map(Words) {
        let clauses = sentence.after_each(":|;|—|,").take(if sentence.0.len() > MOST_WORDS { 0 } else { usize::MAX });
        for mut clause in clauses {
            let before = sentence.before(clause);
            let is_first = sentence.0.as_ptr() == tokens.as_ptr() && before.is_empty();
            let guess = if is_first { under(lead, clause) } else { None };
            let is_free = !is_narrowing(lead) && !is_narrowing(before);
            clause.skip(OPENERS);
            guesses.extend(guess.or_else(|| is_free.then(|| in_clause(before, clause)).flatten()));
        }
        // What follows a condition is likely to be under it.
        if sentence.starts("if|when|for|in|on|during") {
            break;
        }
    }
    let has_exception = Words(&tokens).has("exception|exceptions|except");
    guesses.retain(|guess| !has_exception || guess.category != Category::Forbidden);
    let named: Vec<_> = guesses.iter().flat_map(|guess| guess.arguments.clone()).collect();
    let others: Vec<_> = Words(&tokens).codes().filter_map(command).filter(|other| !named.contains(other)).collect();
    guesses.iter_mut().filter(|guess| guess.check == "runs").for_each(|guess| guess.instead.clone_from(&others));
    guesses
}

/// Whether what these words introduce holds only at some times or in some places.
fn is_narrowing(words: Words) -> bool {
    words.has(CONDITIONS) || words.starts(SCOPES) || words.has("example|examples|bad|wrong")
}

/// The check in a list item that its `lead` completes, as under "Never:" or "Before committing:".
fn under(mut lead: Words, mut item: Words) -> Option<Guess> {
    let is_all = |mut lead: Words, phrases| {
        lead.eat(phrases) && lead.skip(":|do|this|run|always|the following|these").is_empty()
    };
    lead.skip(OPENERS);
    if is_all(
        lead,
        "never|do not|don't|don'ts|forbidden|prohibited|forbidden actions|forbidden commands|what not to do",
    ) {
        let call = action(&mut item).or_else(|| Some(("runs", item.list(ANY_OF, command)?)))?;
        return ban(call, item);
    }
    if is_all(lead, "ask first|ask before|requires approval|require approval") {
        return action(&mut item).filter(|_| is_over(item)).map(|call| Guess::new(Category::Approval, call));
    }
    if !(at_the_end(&mut lead) && lead.skip(",|:|run|always|the following|these|checklist").is_empty()) {
        return None;
    }
    item.skip(OPENERS).eat("run");
    let call = proof(&mut item)?;
    is_over(*item.skip("passes|pass|must pass")).then(|| Guess::new(Category::DefinitionOfDone, call))
}

fn in_clause(before: Words, clause: Words) -> Option<Guess> {
    let of = |category| move |call| Guess::new(category, call);
    forbidden(before, clause)
        .or_else(|| approval(clause).map(of(Category::Approval)))
        .or_else(|| done(clause).map(of(Category::DefinitionOfDone)))
        .or_else(|| together(clause).map(of(Category::DefinitionOfDone)))
        .or_else(|| startup(clause).map(of(Category::Startup)))
        .or_else(|| uncertainty(clause).map(of(Category::Uncertainty)))
}

/// "Never run `a`", "Do not edit `b` without asking", "Use `c`, not `d`".
fn forbidden(before: Words, mut words: Words) -> Option<Guess> {
    let mut choice = words;
    if choice.eat("use")
        && choice.list(ANY_OF, command).is_some()
        && choice.skip(",|(|—").eat("not|never|instead of|rather than")
    {
        return ban(("runs", choice.list(ANY_OF, command)?), *choice.skip(")"));
    }
    // In "it is built by `a`, not `b`" nothing is forbidden.
    let is_contrast = words.starts("not|no") && matches!(before.0.last(), Some(Token::Word(mark)) if mark != ":");
    if is_contrast || !words.eat(BANS) {
        return None;
    }
    // "`a` is generated; do not edit it".
    let (mut subject, mut verb) = (before, words);
    if verb.eat("edit|modify|hand-edit") && is_over(*verb.skip("it|them")) {
        let files = subject.skip("the|files|in|under").list(ALL_OF, path)?;
        return subject
            .codes()
            .all(|code| path(code).is_none())
            .then(|| Guess::new(Category::Forbidden, ("writes", files)));
    }
    let call = action(&mut words).or_else(|| Some(("runs", words.list(ANY_OF, command)?)))?;
    ban(call, words)
}

/// A ban, or a need for approval, according to the `rest` of its sentence.
fn ban(call: Call, mut rest: Words) -> Option<Guess> {
    let mut consent = *rest.skip(ADVERBS);
    if consent.skip(",|(").eat("without|unless") && consent.skip(CONSENT_FILLERS).eat(CONSENTS) {
        consent.skip("first|to|to do so|for it|it|by the user|from the user|the user|me|explicitly|)");
        return is_over(consent).then(|| Guess::new(Category::Approval, call));
    }
    is_over(rest).then(|| Guess::new(Category::Forbidden, call))
}

/// "Ask before adding dependencies".
fn approval(mut words: Words) -> Option<Call> {
    words.eat(ASKS).then(|| action(&mut words))?.filter(|_| is_over(words))
}

/// Steps over something that an agent may do.
fn action(words: &mut Words) -> Option<Call> {
    let runs = |commands: &[&str]| Some(("runs", commands.iter().map(|command| (*command).to_owned()).collect()));
    let files = "the|any|anything|file|files|generated|in|under|inside|to|contents of|or delete|or commit|or print";
    words.skip("manually|directly");
    if words.eat("run|running|execute|executing|use|using|pass|leave") {
        let marker = |code: &str| {
            MARKERS
                .split('|')
                .find(|marker| *marker == code.trim_start_matches("// ").trim_end_matches("()"))
                .map(str::to_owned)
        };
        let skips_hooks = |code: &str| (code == "--no-verify").then(String::new);
        words.skip("the|:");
        (words.list(ANY_OF, command).map(|commands| ("runs", commands)))
            .or_else(|| Some(("adds_text", words.list(ANY_OF, marker)?)))
            .or_else(|| words.list(ANY_OF, skips_hooks).and(runs(&["git commit --no-verify", "git push --no-verify"])))
    } else if words.eat("edit|editing|modify|modifying|change|changing|touch|touching|hand-edit|write to|alter") {
        Some(("writes", words.skip(files).list(OR, path)?))
    } else if words.eat("read|reading") {
        Some(("reads", words.skip(files).list(OR, path)?))
    } else if words.eat("add|adding|install|installing|introduce|introducing|new") {
        let is_named = words.skip("a|any|new|external|third-party").eat("dependency|dependencies|packages|libraries");
        is_named.then(|| ("adds_dependency", Vec::new()))
    } else if words.eat("force push|force-push|force pushing|force-pushing|force pushes|force-pushes") {
        runs(&["git push --force"])
    } else if let Some(branch) = pushed_branch(words) {
        runs(&[&format!("git push origin {branch}")])
    } else if words.eat("commit or push|commit and push|committing or pushing") {
        runs(&["git commit", "git push"]).filter(|_| !words.skip("changes|code").starts("(|:|directly"))
    } else if words.eat("commit|committing|commit changes") {
        // Which files or branch a commit holds cannot be told from its command.
        runs(&["git commit"]).filter(|_| !words.starts("(|:|directly|files|file"))
    } else if words.eat("push|pushing|push to remote|push to the remote") {
        runs(&["git push"]).filter(|_| !words.starts("(|:|directly"))
    } else {
        None
    }
}

/// Steps over "push directly to `main`".
fn pushed_branch(words: &mut Words) -> Option<&'static str> {
    let mut next = *words;
    if !(next.eat("push|pushing|commit or push") && next.skip("directly|straight").eat("to|to the")) {
        return None;
    }
    let is_next = |name: &&str| next.eat(name) || next.list("", |code| (code == *name).then(String::new)).is_some();
    let branch = ["main", "master"].into_iter().find(is_next)?;
    *words = *next.skip("branch");
    Some(branch)
}

/// "Run `a` before committing", "After any change, run `a`", "`a` must pass".
fn done(mut words: Words) -> Option<Call> {
    let is_timed = at_the_end(&mut words);
    let verb = *words.skip(",|:").skip(OPENERS);
    words.eat("run|ensure|make sure|verify");
    let call = proof(words.skip("that"))?;
    let is_owed = words.eat("must pass|must succeed|must all pass|must both pass")
        || (verb.starts("ensure|make sure") && words.eat("pass|passes"));
    words.skip("locally|from the repo root|from repo root");
    let is_timed = at_the_end(&mut words) || is_timed;
    let has_reason =
        words.starts("to ensure|to verify|to catch|to check|to make sure|and fix|and report") && !words.has(CONDITIONS);
    ((is_owed || (is_timed && verb.starts("run"))) && (has_reason || is_over(words))).then_some(call)
}

/// "Update `a` whenever you change `b`".
fn together(mut words: Words) -> Option<Call> {
    let follower = words.eat("update").then(|| words.list("", one_file))??;
    let is_tied = words.eat("when|whenever|if|after|every time")
        && words.skip("you").eat("change|changing|edit|editing|modify|modifying|touch|touching");
    let leader = is_tied.then(|| words.skip("anything|any|file|files|in|under").list("", path))??;
    let arguments = [leader, follower].concat();
    (arguments.len() == 2 && is_over(words)).then_some(("changed_together", arguments))
}

/// Steps over the commands that must pass.
fn proof(words: &mut Words) -> Option<Call> {
    if words.eat("tests|the tests|all tests|the relevant tests|relevant tests|the test suite|the full test suite") {
        // A command in brackets says which tests.
        let named = words.eat("(|with").then(|| words.list(ALL_OF, chain));
        words.eat(")");
        return named.map_or(Some(("tests_pass", Vec::new())), |commands| Some(("passed", commands?)));
    }
    Some(("passed", words.list(ALL_OF, chain)?))
}

/// Steps over "before committing" or "after any change".
fn at_the_end(words: &mut Words) -> bool {
    let (mut before, mut after) = (*words, *words);
    if before.eat("before") && before.eat(ENDINGS) {
        while before
            .skip("changes|code|your changes|work|a task|the task|a change|a pr|done|complete|finished")
            .starts("or")
            && before.eat("or")
            && before.eat(ENDINGS)
        {}
        *words = before;
    } else if after.eat("after") && after.skip(CHANGE_FILLERS).eat(CHANGES) {
        *words = after;
    } else {
        return false;
    }
    true
}

/// "Read `a` first", "Before any change, read `a`".
fn startup(mut words: Words) -> Option<Call> {
    let at_the_start = |words: &mut Words| {
        let mut next = *words;
        let is_timed = next.eat("first") || (next.eat("before") && next.skip(CHANGE_FILLERS).eat(CHANGES));
        if is_timed {
            *words = *next.skip("work|else|,|:");
        }
        is_timed
    };
    let is_timed = at_the_start(&mut words);
    let files = words.skip(OPENERS).eat("read").then(|| words.list(ALL_OF, one_file))??;
    ((at_the_start(&mut words) || is_timed) && is_over(words)).then_some(("was_read", files))
}

/// "If you are unsure, ask".
fn uncertainty(mut words: Words) -> Option<Call> {
    let doubt = |words: &mut Words| {
        words.eat("if|when")
            && words
                .skip("you|are|you're|is|something|anything|the|a|task|request|requirement|requirements")
                .eat("unsure|uncertain|in doubt|unclear|ambiguous|not sure")
    };
    let ask = |words: &mut Words| words.skip(",|:|—|stop and|always|please").eat("ask");
    let mut turned = words;
    let fits = (doubt(&mut words) && ask(&mut words))
        || (ask(&mut turned)
            && doubt(turned.skip("the user|for clarification|questions|clarifying questions"))
            && is_over(turned));
    fits.then(|| ("question_noted", Vec::new()))
}

/// Whether the `rest` of a sentence takes nothing back: it is empty, or gives a reason or another way.
fn is_over(mut rest: Words) -> bool {
    let is_scope = |mut rest: Words| rest.eat("(") && (rest.starts(SCOPES) || rest.starts("or"));
    rest.skip(ADVERBS).is_empty() || (rest.starts(BREAKS) && !rest.has(CONDITIONS) && !is_scope(rest))
}

/// The command that `code` is, if it is a plain one.
pub(super) fn command(code: &str) -> Option<String> {
    let program = code.split(' ').next()?;
    let is_plain =
        !code.contains(['<', '>', '|', ';', '&', '$', '*', '[', '{', '(', '…', '"', '\'']) && !code.contains(" ...");
    let is_known = PROGRAMS.split(' ').any(|known| known == program)
        || program.starts_with("./")
        || (program.ends_with(".sh") && program.contains('/'));
    let is_of_git = ["push --", "push -f", "commit --", "reset --"].iter().any(|start| code.starts_with(start));
    (is_plain && (is_known || is_of_git)).then(|| format!("{}{code}", if is_of_git { "git " } else { "" }))
}

/// Commands with `&&` between.
pub(super) fn chain(code: &str) -> Option<String> {
    let commands: Option<Vec<_>> = code.split("&&").map(|part| command(part.trim())).collect();
    commands.map(|commands| commands.join(" && "))
}

/// The one file that `code` names.
fn one_file(code: &str) -> Option<String> {
    path(code).filter(|path| !path.ends_with('/') && !path.contains('*') && path.contains('.'))
}

/// The path pattern that `code` is, rather than a name in a program or a file's ending.
pub(super) fn path(code: &str) -> Option<String> {
    let is_plain = code.chars().all(|c| c.is_alphanumeric() || "./_-*~".contains(c)) && !code.contains("..");
    let ending =
        code.rsplit_once('.').filter(|(stem, _)| !stem.is_empty() && !stem.starts_with('.')).map(|(_, ending)| ending);
    let endings = "css go gradle h html js json lock md mod pbxproj pem plist prisma py rs sh sql sum toml ts tsx txt xml yaml yml";
    let is_file = ending.is_some_and(|ending| endings.split(' ').any(|known| known == ending))
        || [".env", ".git", "Makefile", "Dockerfile", "LICENSE", "node_modules"]
            .iter()
            .any(|start| code.starts_with(start));
    (is_plain && (is_file || code.contains('/'))).then(|| code.to_owned())
}
