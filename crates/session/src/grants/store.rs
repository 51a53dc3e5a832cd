//! A project's overrides on disk: reading them, and signing a new one.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use checkrein_core::rules::{Rule, Severity, Waiver, paths};
use checkrein_ledger::Ledger;
use jiff::Timestamp;
use serde_json::json;

use super::signers::NAMESPACE;
use super::{Chain, Error, Link, Occasion, Override, Scope, Standing};
use crate::{Project, git};

/// Where the overrides go. The first that exists counts.
pub const OVERRIDES_FILES: [&str; 2] = ["docs/overrides.jsonl", "overrides.jsonl"];
/// Where the keys that may sign them are listed. The first that is committed counts.
pub const SIGNERS_FILES: [&str; 2] = ["docs/allowed_signers", "allowed_signers"];

/// The ledger keeps the hash of the last row seen, as if it were this file of the project.
const HEAD: &str = "overrides.head";
const USUAL_KEYS: [&str; 2] = [".ssh/id_ed25519", ".ssh/id_ed25519_sk"];

/// The overrides of a project on this machine.
#[derive(Clone, Copy, Debug)]
pub struct Overrides<'a> {
    project: &'a Project,
    /// The package whose signers count, if the project's root has none.
    package: &'a str,
    ledger: &'a Ledger,
}

impl<'a> Overrides<'a> {
    /// Those of `project`. `ledger` remembers their last row, so that its removal shows.
    pub fn new(project: &'a Project, ledger: &'a Ledger) -> Self {
        let has_signers = |folder: &&str| SIGNERS_FILES.iter().any(|it| project.root.join(folder).join(it).exists());
        let package = [""].into_iter().chain(project.folders()).find(has_signers).unwrap_or_default();
        Self { project, package, ledger }
    }

    fn folder(&self) -> PathBuf {
        self.project.root.join(self.package)
    }

    /// Verifies them.
    pub fn verify(&self, now: Timestamp) -> Chain {
        let chain = self.as_written(now).keeping(&self.ledger.kept(&self.folder().join(HEAD)).unwrap_or_default());
        if chain.broken.is_none() && !chain.links.is_empty() {
            // A ledger that cannot be written is reported by the session.
            let _ = self.remember(&chain);
        }
        chain
    }

    /// Takes the file to end where it now does, as on a branch that has fewer rows.
    pub fn accept(&self, now: Timestamp) -> Result<Chain, Error> {
        let chain = sound(self.as_written(now))?;
        self.remember(&chain)?;
        Ok(chain)
    }

    /// Signs an override with `key`, or else the user's usual one, and adds it if it would count.
    pub fn add(
        &self,
        rule: &str,
        reason: &str,
        scope: Scope,
        lasts: Duration,
        key: Option<&Path>,
    ) -> Result<Link, Error> {
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        if reason.trim().is_empty() {
            return refuse("the reason is empty; say why the rule is set aside");
        }
        let terms = Override {
            rule: self.blocking_rule(rule)?,
            reason: reason.trim().to_owned(),
            scope: self.resolved(scope)?,
            signed_at: now,
            expires_at: now.checked_add(lasts).or_else(|_| refuse("it would never expire; give a shorter time"))?,
            previous: sound(self.verify(now))?.head().to_owned(),
        };
        let key = key.map(Path::to_owned).map_or_else(usual_key, Ok)?;
        let signature = sign(&terms.message(), &key)
            .or_else(|error| refuse(format!("ssh-keygen could not sign with {}: {error}", key.display())))?;
        let mut row = json!(terms);
        row.as_object_mut().map(|fields| fields.insert("signature".into(), signature.into()));
        let (path, rows) = (self.path(), self.rows().or_else(refuse)?);
        let addition = format!("{}{row}\n", if rows.is_empty() || rows.ends_with('\n') { "" } else { "\n" });
        let mut chain = Chain::verify(&self.signers(), &(rows + &addition), now);
        if let Some(flaw) = &chain.broken {
            return refuse(format!("nothing was added, since the new {flaw}"));
        }
        if chain.links.last().is_none_or(|link| link.standing == Standing::UnknownSigner) {
            return refuse(format!(
                "{} may not sign overrides here. Add a line with your name and its public key to docs/allowed_signers, \
                 as in `ann@example.com ssh-ed25519 AAAA…`, and commit that",
                key.display()
            ));
        }
        let append = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().create(true).append(true).open(&path)?.write_all(addition.as_bytes())
        };
        append().or_else(|error| refuse(format!("{}: {error}", path.display())))?;
        self.remember(&chain)?;
        chain.links.pop().map_or_else(|| refuse("nothing was added"), Ok)
    }

    /// The file that holds them, or would.
    pub fn path(&self) -> PathBuf {
        let [usual, other] = OVERRIDES_FILES.map(|file| self.folder().join(file));
        if !usual.exists() && other.exists() { other } else { usual }
    }

    /// Whether the project has a file of them.
    pub(crate) fn exist(&self) -> bool {
        OVERRIDES_FILES.iter().any(|file| self.folder().join(file).exists())
    }

    /// The waivers of these rules for work on the present commit, and what the person must be told.
    pub(crate) fn waivers(&self, rules: &[&Rule], occasion: Occasion) -> (Vec<Waiver>, Vec<String>) {
        let chain = self.verify(Timestamp::now());
        let is_tied = chain.valid().any(|link| link.terms.scope.commit.is_some());
        let commits: Vec<_> = is_tied.then(|| git::commit(&self.project.root, "HEAD")).flatten().into_iter().collect();
        let waivers = rules.iter().filter_map(|rule| chain.waiver(rule, Occasion { commits: &commits, ..occasion }));
        (waivers.collect(), chain.faults())
    }

    fn as_written(&self, now: Timestamp) -> Chain {
        match self.rows() {
            Ok(rows) if rows.is_empty() => Chain::default(),
            Ok(rows) => Chain { package: self.package.to_owned(), ..Chain::verify(&self.signers(), &rows, now) },
            Err(error) => Chain { broken: Some(error), ..Chain::default() },
        }
    }

    fn rows(&self) -> Result<String, String> {
        let path = Some(self.path()).filter(|path| path.exists());
        path.map_or(Ok(String::new()), checkrein_policy::read).map_err(|error| error.to_string())
    }

    fn signers(&self) -> String {
        let committed = |file| git::text(&self.folder(), &["cat-file", "blob", &format!("HEAD:./{file}")]).ok();
        SIGNERS_FILES.into_iter().find_map(committed).unwrap_or_default()
    }

    fn remember(&self, chain: &Chain) -> Result<(), Error> {
        Ok(self.ledger.keep(&self.folder().join(HEAD), chain.head())?)
    }

    /// The id of the `block` rule that `name` means.
    fn blocking_rule(&self, name: &str) -> Result<String, Error> {
        let mut rules = self.project.rules().strict().or_else(|error| refuse(error.to_string()))?;
        self.project.add_guard(&mut rules, self.ledger);
        rules.retain(|rule| paths::holds(self.package, &rule.package));
        let blocking: Vec<_> =
            rules.into_iter().filter(|rule| rule.severity == Severity::Block).map(|rule| rule.id).collect();
        let named = blocking.iter().find(|id| id.eq_ignore_ascii_case(name)).cloned();
        named.map_or_else(
            || refuse(format!("no `block` rule is named {name:?}; use one of {}", blocking.join(", "))),
            Ok,
        )
    }

    fn resolved(&self, mut scope: Scope) -> Result<Scope, Error> {
        if let Some((path, flaw)) = scope.paths.iter().find_map(|path| Some((path, paths::flaw(path)?))) {
            return refuse(format!("the pattern {path:?} {flaw}; write it as in the rule file"));
        }
        if let Some(name) = scope.commit.take() {
            let unknown = || Error::Refused(format!("{name:?} is not a commit of this repository"));
            scope.commit = Some(git::commit(&self.project.root, &name).ok_or_else(unknown)?);
        }
        Ok(scope)
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Refused(why.into()))
}

fn sound(chain: Chain) -> Result<Chain, Error> {
    let Some(flaw) = &chain.broken else { return Ok(chain) };
    refuse(format!(
        "overrides.jsonl is broken: {flaw}. Restore it from git; or, if only its last rows are gone and you meant \
         that, run `checkrein rules override --accept`"
    ))
}

fn usual_key() -> Result<PathBuf, Error> {
    let home = std::env::home_dir().unwrap_or_default();
    let key = USUAL_KEYS.iter().map(|key| home.join(key)).find(|key| key.exists());
    key.map_or_else(|| refuse("there is no ~/.ssh/id_ed25519; name your key with --key"), Ok)
}

/// `ssh-keygen` signs, since it can ask for a passphrase and reach an agent or a hardware key.
fn sign(message: &str, key: &Path) -> io::Result<String> {
    let mut input = tempfile::tempfile()?;
    input.write_all(message.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new("ssh-keygen");
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(key).stdin(input).stderr(Stdio::inherit());
    let output = command.output()?;
    if !output.status.success() {
        return Err(io::Error::other(output.status.to_string()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
