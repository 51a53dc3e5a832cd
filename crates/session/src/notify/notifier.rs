//! The commands and webhooks that a project's notices go to, and a person's trust in those that the project names.

use std::fmt;
use std::path::{Path, PathBuf};

use checkrein_core::one_line;
use checkrein_ledger::{Error, Ledger};
use checkrein_policy::{Notify, Settings, Webhook};

use super::{Courier, Notice, webhook};
use crate::checks::Code;
use crate::trust::Trust;
use crate::{Fault, Project};

/// One `command` or `webhook` under `[notify]`. It is shown by its key and its file, and never by its address.
#[derive(Clone, Debug)]
pub struct Notifier {
    target: Target,
    file: PathBuf,
    /// Where the ledger keeps the trust in it. One in the user's own file needs none.
    trust: Option<PathBuf>,
}

#[derive(Clone, Debug)]
enum Target {
    Command(String),
    Webhook(Webhook),
}

impl Target {
    fn key(&self) -> &'static str {
        match self {
            Self::Command(_) => "command",
            Self::Webhook(_) => "webhook",
        }
    }

    fn written(&self) -> &str {
        match self {
            Self::Command(line) => line,
            Self::Webhook(webhook) => webhook.written(),
        }
    }
}

impl Notifier {
    /// Those of the user's own file, and for each key that of the project's nearest file that has it.
    pub fn all(project: &Project, ledger: &Ledger) -> Vec<Self> {
        let (users, mut all) = (Project::user_settings(), Vec::<Self>::new());
        for file in &project.settings {
            let Notify { command, webhook } = in_force(file, ledger);
            for target in command.map(Target::Command).into_iter().chain(webhook.map(Target::Webhook)) {
                let is_users = Some(file) == users.as_ref();
                if is_users {
                    all.retain(|other| other.target.written() != target.written());
                } else if all.iter().any(|nearer| nearer.target.key() == target.key()) {
                    continue;
                }
                let trust = (!is_users).then(|| trust_of(project, file, target.key()));
                all.push(Self { target, file: file.clone(), trust });
            }
        }
        all.retain(|notifier| !notifier.target.written().is_empty());
        all
    }

    /// Whether it may be used: it is the user's own, or they have trusted it as it now is.
    pub fn is_trusted(&self, ledger: &Ledger) -> bool {
        self.trust.as_ref().is_none_or(|place| Trust { ledger, place }.has(&self.code().digest()))
    }

    /// What a person trusts in trusting it. There is nothing if it is their own.
    pub fn parts(&self) -> Vec<String> {
        match &self.target {
            _ if self.trust.is_none() => Vec::new(),
            Target::Command(_) => self.code().parts().iter().map(|part| format!("{part}, for {self}")).collect(),
            Target::Webhook(_) => vec![self.to_string()],
        }
    }

    /// Records a person's trust in it as it now is, with the scripts that it starts.
    pub fn trust(&self, ledger: &Ledger) -> Result<(), Error> {
        self.trust.iter().try_for_each(|place| Trust { ledger, place }.add(&self.code().digest()))
    }

    /// Takes back all trust in the notifiers that `project` has or has had.
    pub fn distrust(project: &Project, ledger: &Ledger) -> Result<(), Error> {
        let places =
            project.own_settings().flat_map(|file| ["command", "webhook"].map(|key| trust_of(project, file, key)));
        places.into_iter().try_for_each(|place| Trust { ledger, place: &place }.revoke())
    }

    /// What the person is told while it is not trusted.
    pub fn held_back(&self) -> Fault {
        Fault::Notice(format!("{self} gets no notices, as it is not trusted. Read it, and then run `checkrein trust`."))
    }

    /// A courier that takes `notice` to it, or why there can be none.
    pub fn courier(&self, notice: &Notice) -> Result<Courier, String> {
        let name = self.to_string();
        match &self.target {
            Target::Command(line) => Ok(Courier::of_command(&name, line, notice).within(self.folder())),
            Target::Webhook(to) => to.address().and_then(|address| webhook::courier(&name, &address, notice)),
        }
        .map_err(|why| format!("{name} failed: {why}"))
    }

    /// Its address, if it is a webhook.
    pub(super) fn secret(&self) -> Option<String> {
        if let Target::Webhook(webhook) = &self.target { webhook.address().ok() } else { None }
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    fn code(&self) -> Code {
        Code::of_line(self.folder(), self.target.written())
    }
}

impl fmt::Display for Notifier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the `[notify]` {} in {}", self.target.key(), one_line(&self.file.to_string_lossy(), 200))
    }
}

/// What `file` says, or else its last good text. That is kept without its webhook, which must still be in the file.
fn in_force(file: &Path, ledger: &Ledger) -> Notify {
    Settings::read(file).map(|settings| settings.notify().clone()).unwrap_or_else(|_| {
        let last_good = ledger.kept(file).and_then(|text| Settings::parse(text, file).ok());
        let Notify { command, webhook } = last_good.map(|settings| settings.notify().clone()).unwrap_or_default();
        let salvaged = checkrein_policy::read(file).ok().and_then(|text| Webhook::salvage(&text));
        Notify { command, webhook: salvaged.or(webhook) }
    })
}

/// The work trees of a repository share their trust.
fn trust_of(project: &Project, file: &Path, key: &str) -> PathBuf {
    let in_main_tree = project.main_tree.as_ref().zip(file.strip_prefix(&project.root).ok());
    in_main_tree
        .map_or_else(|| file.to_owned(), |(main, path)| main.join(path))
        .with_extension(format!("{key}.trusted"))
}
