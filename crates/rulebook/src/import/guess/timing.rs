//! Reads when something is due: "before committing", "after changing `src/`".

use super::actions;
use crate::import::names;
use crate::import::words::{Token, Words};

/// The files that are code, and not prose.
pub const CODE: [&str; 2] = ["**", "!*.md"];
const BEFORE: &str = "before|prior to";
const FILLERS: &str = "you|a|an|any|every|each|all|the|your|making|make|creating|create|opening|open|submitting|raising|sending|filing|proposing|cutting|git";
/// The words for each event, and the commands that bring it about.
const EVENTS: [(&str, &[&str]); 6] = [
    ("commit|commits|committing", &["git commit"]),
    ("push|pushes|pushing", &["git push"]),
    ("pr|prs|pull request|pull requests", &["gh pr create"]),
    ("release tag|tagging|tagging a release", &["git tag v*"]),
    ("publishing", &["npm publish", "cargo publish", "uv publish"]),
    ("release|releases|releasing", &["git tag v*", "gh release create"]),
];
const ENDINGS: &str = "merge|merging|finishing|finish|completion|completing|submitting|\
    submission|submit|handing off|handoff|considering|marking|declaring|calling|claiming|saying|requesting review|review|code review|\
    reporting|ending|you're done|you are done|consider|mark|declare|claim|complete|hand off|handing back|wrapping up|\
    concluding|finalizing|finalize|asking for review|final response";
const OBJECTS: &str = "changes|change|commits|code|your|work|a|any|the|task|pr|prs|it|is|as|done|complete|completed|finished|ready|\
    for review|anything|turn|pull request|implementation|an|to remote|to the remote|to the repository|to github|to this repo|to this repository";
const CHANGING: &str = "change|changes|changed|changing|edit|edits|edited|editing|modify|modified|modifying|modification|\
    modifications|touch|touches|touched|touching|update|updating|writing|creating|adding|implementation|implementing";
const LANGUAGES: [(&str, &[&str]); 8] = [
    ("java", &["*.java"]),
    ("kotlin", &["*.kt"]),
    ("ruby", &["*.rb"]),
    ("rust", &["*.rs"]),
    ("python", &["*.py"]),
    ("go", &["*.go"]),
    ("typescript", &["*.ts", "*.tsx"]),
    ("swift", &["*.swift"]),
];

/// When a check is due. By default that is at the end of a run that changed anything.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// The commands that must wait for it.
    pub before: Vec<&'static str>,
    /// The files whose change calls for it.
    pub after: Vec<String>,
}

impl Timing {
    /// The timing in `sentence`, if it has any, and its other tokens.
    pub fn take<'t>(mut sentence: Words<'t>) -> (Option<Self>, Vec<Token<'t>>) {
        let (mut timing, mut others) = (None::<Self>, Vec::new());
        while let [first, rest @ ..] = sentence.0 {
            if let Some(found) = sentence.attempt(Self::before).or_else(|| sentence.attempt(Self::after)) {
                let timing = timing.get_or_insert_default();
                timing.before.extend(found.before);
                timing.after.extend(found.after);
            } else {
                others.push(first.clone());
                sentence = Words(rest);
            }
        }
        (timing, others)
    }

    /// Steps over "before committing or opening a PR".
    fn before(words: &mut Words) -> Option<Self> {
        if words.attempt(finished).is_some() {
            return Some(Self::default());
        }
        words.eat(BEFORE).then_some(())?;
        if words.attempt(called_done).is_some() {
            return Some(Self::default());
        }
        let mut events = vec![event(words)?];
        let further =
            |words: &mut Words| words.skip("any|your|code|changes").eat("or|and|/|,|, or").then(|| event(words))?;
        while let Some(next) = words.attempt(further) {
            events.push(next);
        }
        let mut after = words.attempt(|words| language(words.skip("any|your"))).unwrap_or_default();
        // "Any task that touched `a/`", "changes to `a/`".
        let touched = |words: &mut Words| {
            let is_narrowed = words.eat("that") && words.eat(CHANGING) || words.eat("to|in|under|touching");
            is_narrowed.then(|| files(words))?
        };
        after.extend(words.skip(OBJECTS).attempt(touched).into_iter().flatten());
        words.skip("file|files");
        is_whole(*words).then(|| Self { before: events.concat(), after })
    }

    /// Steps over "after making code changes" or "if you edit `a`".
    fn after(words: &mut Words) -> Option<Self> {
        let start = *words;
        words.eat("after|once|if|when|whenever|every time|any time|anytime|for|on every|on each").then_some(())?;
        // "When `a` changes".
        let changed = words.attempt(|words| {
            let files = actions::paths(words).filter(|_| !start.starts("for"))?;
            (words.skip("file|files|is|are|has|have|been").eat(CHANGING) && is_whole(*words)).then_some(files)
        });
        if let Some(after) = changed {
            return Some(Self { before: Vec::new(), after });
        }
        let fillers =
            "you|you have|you've|have|finished|finishing|making|make|made|a|any|every|each|all|your|the|or|and|/";
        let mut after = words.attempt(|words| language(words.skip(fillers))).unwrap_or_default();
        words.skip(fillers).skip("code|source|file").eat(CHANGING).then_some(())?;
        while words.attempt(|words| words.skip(fillers).eat(CHANGING).then_some(())).is_some() {}
        words.skip("a|any|the|your|are made");
        // A manifest changes for other reasons too.
        if !words.starts("dependencies (|dependencies in|dependency in") && words.eat("dependency|dependencies") {
            after.extend(actions::LOCKFILES.map(str::to_owned));
        }
        after.extend(words.attempt(files).into_iter().flatten());
        after.extend(words.attempt(|words| language(words.skip("to|any"))).into_iter().flatten());
        words.skip("code|file|files|anything|to code|to the code|to the codebase|directory|folder");
        if after.is_empty() && start.before(*words).has("code") {
            after = CODE.map(str::to_owned).into();
            words.attempt(|words| words.aside().filter(|aside| aside.starts("not")));
        }
        // "For editing" is a purpose.
        let is_timed = !start.starts("for") || !after.is_empty() || start.starts("for any|for every|for each");
        (is_timed && is_whole(*words)).then_some(Self { before: Vec::new(), after })
    }

    /// Whether it is the end of any run.
    pub fn is_plain(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// Whether it names the paths whose change calls for a check, rather than a kind of file.
    pub fn has_paths(&self) -> bool {
        self.after.first().is_some_and(|path| !path.starts_with('*'))
    }
}

/// Steps over "before editing `a/`" or "when you work on Rust code", and gives the files that are worked on.
pub fn area(words: &mut Words) -> Option<Vec<String>> {
    words.attempt(|words| {
        words.eat("before|prior to|when|whenever|if|for").then_some(())?;
        let fillers = "you|you're|are|a|any|the|your|task|primarily|making|make|starting|or|and|/";
        let is_work = |words: &mut Words| words.skip(fillers).eat(CHANGING) || words.eat("work|working|write");
        is_work(words).then_some(())?;
        while is_work(words) {}
        words.skip("on|to|with");
        let files = words.attempt(actions::paths).or_else(|| language(words))?;
        words.skip("directory|folder|package|crate|module|code|files|,|:");
        Some(files)
    })
}

/// Steps over "when you have finished a task".
fn finished(words: &mut Words) -> Option<()> {
    let work = "you|you're|you've|have|are|is|a|any|each|every|the|your|with|task|work|implementation|changes";
    let is_ended = words
        .eat("at the end of a task|at the end of each task|at the end of every task|after each task|after every task")
        || words.eat("after|when|once")
            && words.skip(work).eat("finish|finished|finishing|complete|completed|completing|done");
    (is_ended && is_whole(*words.skip("a|any|each|every|the|your|with|task|work|implementation|changes"))).then_some(())
}

/// Steps over "the work is considered complete".
fn called_done(words: &mut Words) -> Option<()> {
    const DONE: &str = "done|complete|completed|finished|ready|ready for review";
    let claim = words.until(DONE);
    let known = "you|a|an|any|the|your|it|that|is|are|be|can|as|work|task|change|changes|implementation|anything|\
        considered|considering|consider|marked|marking|calling|claiming|declaring|saying|reporting";
    ({ claim }.skip(known).is_empty() && words.eat(DONE) && is_whole(*words)).then_some(())
}

/// Steps over an event, and gives the commands that bring it about. The end of a run has none.
fn event(words: &mut Words) -> Option<&'static [&'static str]> {
    let known = words.attempt(|words| {
        words.skip(FILLERS).skip("submit|or updating").skip(FILLERS);
        let mut is_named = |phrases, commands: &[&str]| {
            words.eat(phrases) || words.list("", |code| commands.contains(&code).then(String::new)).is_some()
        };
        EVENTS.into_iter().find(|(phrases, commands)| is_named(phrases, commands)).map(|(_, commands)| commands)
    });
    while known.is_none() && !words.eat(ENDINGS) {
        words.eat(FILLERS).then_some(())?;
    }
    Some(known.unwrap_or_default())
}

/// Steps over "Rust code", and gives its files.
pub fn language(words: &mut Words) -> Option<Vec<String>> {
    let (_, files) = LANGUAGES.iter().find(|(name, _)| words.eat(name))?;
    words.skip("code|source|file|files");
    Some(files.iter().map(|file| (*file).to_owned()).collect())
}

/// Steps over the files that are changed: "`a/`", "any `.html` file", or "the dependencies (`a` or `b`)".
fn files(words: &mut Words) -> Option<Vec<String>> {
    let ending = |code: &str| code.starts_with('.').then(|| names::path(&format!("*{code}")))?;
    let paths = words.attempt(|words| actions::paths(words.skip("to")));
    paths.or_else(|| words.attempt(|words| words.skip("to|any").list(",|or|/|and", ending))).or_else(|| {
        let name = words.until("(|,|:");
        (name.0.len() < 4 && name.codes().next().is_none()).then(|| actions::paths(words))?
    })
}

/// Whether a timing ends here. Any other word would say which commits or changes are meant.
fn is_whole(rest: Words) -> bool {
    let orders = "run|always|please|you|make sure|ensure|verify|update|checklist|checks|also|be sure|remember|\
        regenerate|rebuild|re-run|rerun|execute|call|use|and verify|and ensure|and make sure|and address|and resolve|format|lint|read";
    let reasons = "to ensure|to verify|to catch|to check|to keep|to avoid|to make sure|to confirm|to prevent|to regenerate|to update|\
        to format|to validate|to fix|so|because|since|and fix";
    rest.is_empty() || [",|:|;|—|(|)|before|and before|or before", orders, reasons].iter().any(|next| rest.starts(next))
}
