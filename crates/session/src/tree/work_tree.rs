//! One work tree under watch: its two snapshots, and when each is looked at.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::commits::{self, Brought, Head, Tracked};
use super::offences::Offences;
use super::selection::{Depth, Selection};
use super::sieve::{Ignores, Sieve, Tier};
use super::snapshot::{Change, Found, Look, Snapshot};
use super::store::{Store, name_for};
use super::version::{Micros, Version};
use super::whole::Whole;
use crate::Checkout;

/// A larger tree is not watched, and checkrein says so.
const MOST_ENTRIES: usize = 2_000_000;
/// In a larger tree, a hand-back names only the files that the calls did.
const MOST_LISTED: usize = 100_000;
/// The largest protected file that has a copy, and the largest other file that is read.
const MOST_PROTECTED_BYTES: u64 = 256 << 20;
const MOST_BYTES: u64 = 8 << 20;
/// Where more files than this are protected, git's own blobs stand in for copies.
const MOST_COPIED: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WorkTree {
    /// The project's root in it.
    pub root: PathBuf,
    head: Head,
    /// When each snapshot was last brought up to date; zero if there is none.
    pub protected_at: Micros,
    pub whole_at: Micros,
    /// How many files and folders it has, as far as is known.
    size: usize,
    /// Whether the rules have changed what is watched.
    pub needs_sifting: bool,
    /// Whether a call made it and worked in it, before it could be looked at.
    pub is_newborn: bool,
    /// The changes that were found while some call was still under way.
    pub unsure: Vec<Seen>,
    pub offences: Offences,
}

/// What every look needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub store: &'a Store,
    pub selection: &'a Selection,
    pub ledger: &'a Path,
    pub now: Micros,
}

/// A change, as one snapshot saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub change: Change,
    pub tier: Tier,
    /// When the file was last seen as it was.
    pub since: Micros,
}

/// The outcome of a look at a work tree.
#[derive(Default)]
pub struct Survey {
    pub changes: Vec<Seen>,
    /// If the whole tree was looked at.
    pub whole: Option<Whole>,
    pub is_news: bool,
    pub has_stirred: bool,
    pub brought: Brought,
    /// The files that were there at the first look at the whole tree, with their times.
    pub at_first: Vec<Change>,
}

impl WorkTree {
    pub fn new(root: PathBuf) -> Self {
        Self { root, ..Self::default() }
    }

    /// Whether the whole of it is compared around every program.
    pub fn is_quick(&self, depth: Depth) -> bool {
        self.size <= depth.quick_up_to()
    }

    /// Looks at the protected files, and at the whole tree too if that is `wanted`, `needed` or due.
    pub fn look(&mut self, context: Context, is_wanted: bool, is_needed: bool) -> io::Result<Survey> {
        let depth = context.selection.depth;
        let checkout = Checkout::holding(&self.root).filter(|checkout| self.head.has_moved(checkout));
        let is_due = depth > Depth::Names && (self.whole_at == 0 || checkout.is_some() || self.needs_sifting);
        let mut survey = Survey::default();
        if is_needed || is_due || ((is_wanted || checkout.is_some() || self.needs_sifting) && self.is_quick(depth)) {
            let most = match depth {
                Depth::Names if is_needed => MOST_LISTED,
                Depth::Names => depth.quick_up_to(),
                _ => MOST_ENTRIES,
            };
            self.look_at_whole(context, most, &mut survey)?;
        }
        self.look_at_protected(context, &mut survey)?;
        self.needs_sifting = false;
        if std::mem::take(&mut self.is_newborn) {
            survey.changes = self.changes_since_creation(context, survey.whole.is_some());
        }
        if let Some(checkout) = checkout {
            let changed = survey.changes.iter().map(|seen| seen.change.path.as_str()).collect();
            survey.brought = self.head.follow(&self.root, &checkout, &changed);
        }
        Ok(survey)
    }

    pub fn save(&self, whole: &Whole, store: &Store) -> io::Result<()> {
        store.save(&self.name(Tier::Whole), whole)
    }

    /// Forgets both snapshots.
    pub fn start_over(&mut self) {
        (self.protected_at, self.whole_at, self.size) = (0, 0, 0);
    }

    fn look_at_whole(&mut self, context: Context, most_entries: usize, survey: &mut Survey) -> io::Result<()> {
        let (is_first, reads) = (self.whole_at == 0, context.selection.depth > Depth::Names);
        let mut whole: Whole = if is_first { Whole::default() } else { context.store.load(&self.name(Tier::Whole))? };
        let tracked = || if reads { Tracked::at(&self.root) } else { Tracked::default() };
        let known = if is_first { tracked() } else { Tracked::default() };
        let look = |tracked| Look {
            most_entries,
            most_bytes: if reads { MOST_BYTES } else { 0 },
            ..self.prepare(context, Tier::Whole, tracked)
        };
        let mut found = run(&mut whole.snapshot, look(&known), known.paths().chain([""]))?;
        if found.is_too_large {
            (self.whole_at, self.size) = (0, usize::MAX);
            let error = io::Error::other(format!("it has more than {MOST_ENTRIES} files"));
            return if reads { Err(error) } else { Ok(()) };
        }
        if !is_first && (self.needs_sifting || found.changes.iter().any(|change| change.path.ends_with(".gitignore"))) {
            let tracked = tracked();
            let mut again = look(&tracked);
            whole.snapshot.sift(&mut again.sieve);
            survey.at_first = run(&mut whole.snapshot, again, tracked.paths().chain([""]))?.changes;
            survey.at_first.iter_mut().for_each(|change| change.at = 0);
            found.is_news = true;
        }
        if is_first {
            survey.at_first = std::mem::take(&mut found.changes);
        }
        let since = std::mem::replace(&mut self.whole_at, context.now);
        survey.changes.extend(found.changes.into_iter().map(|change| Seen { change, tier: Tier::Whole, since }));
        self.size = whole.snapshot.size();
        (survey.whole, survey.is_news, survey.has_stirred) = (Some(whole), found.is_news, found.has_stirred);
        Ok(())
    }

    /// Protected files that only the look at the whole tree has found are taken in here.
    fn look_at_protected(&mut self, context: Context, survey: &mut Survey) -> io::Result<()> {
        let (is_first, name, none) = (self.protected_at == 0, self.name(Tier::Protected), Tracked::default());
        let mut snapshot: Snapshot = if is_first { Snapshot::default() } else { context.store.load(&name)? };
        let look =
            |tracked| Look { most_bytes: MOST_PROTECTED_BYTES, ..self.prepare(context, Tier::Protected, tracked) };
        let since = self.protected_at;
        let mut found = Found { is_news: true, ..Found::default() };
        if self.needs_sifting {
            snapshot.sift(&mut look(&none).sieve);
        } else if !is_first {
            found = run(&mut snapshot, look(&none), context.selection.stems())?;
        }
        let is_unknown = |change: &Change| {
            change.after.is_some()
                && context.selection.protects(&change.path, false)
                && snapshot.version(&change.path).is_none()
        };
        let late: Vec<_> = survey.changes.iter().filter(|seen| is_unknown(&seen.change)).cloned().collect();
        let unknown =
            survey.at_first.iter().filter(|change| is_unknown(change)).chain(late.iter().map(|seen| &seen.change));
        let unknown: Vec<_> = unknown.map(|change| change.path.as_str()).collect();
        if is_first || self.needs_sifting || !unknown.is_empty() {
            let seeds = || context.selection.stems().chain(unknown.iter().copied());
            let few = Look { most_entries: snapshot.size() + MOST_COPIED, ..look(&none) };
            if run(&mut snapshot, few, seeds())?.is_too_large {
                run(&mut snapshot, look(&Tracked::at(&self.root)), seeds())?;
            }
            found.is_news = true;
        }
        if found.is_news {
            context.store.save(&name, &snapshot)?;
        }
        let late = late.into_iter().filter(|seen| snapshot.version(&seen.change.path).is_some());
        let own = found.changes.into_iter().map(|change| Seen { change, tier: Tier::Protected, since });
        survey.changes.extend(own.chain(late.map(|seen| Seen { tier: Tier::Protected, ..seen })));
        self.protected_at = context.now;
        Ok(())
    }

    fn changes_since_creation(&self, context: Context, has_whole: bool) -> Vec<Seen> {
        let seen = |(path, old): (String, Option<_>)| {
            let place = self.root.join(&path);
            let after = place.symlink_metadata().ok().map(|found| Version::read(&place, &found, MOST_BYTES).0);
            let (before, is_protected) =
                (old.map(|id| Version::in_git(id, after)), context.selection.protects(&path, false));
            let change = Change { path, before, after, at: context.now, is_tracked: old.is_some() };
            let tiers = has_whole.then_some(Tier::Whole).into_iter().chain(is_protected.then_some(Tier::Protected));
            tiers.map(move |tier| Seen { change: change.clone(), tier, since: context.now })
        };
        commits::since_creation(&self.root).into_iter().flat_map(seen).collect()
    }

    fn prepare<'a>(&'a self, context: Context<'a>, tier: Tier, tracked: &'a Tracked) -> Look<'a> {
        let Context { store, selection, ledger, now } = context;
        let sieve = Sieve { tier, selection, ledger, tracked, ignores: Ignores::new(&self.root) };
        Look { root: &self.root, sieve, store, now, most_bytes: 0, most_entries: MOST_ENTRIES, found: Found::default() }
    }

    fn name(&self, tier: Tier) -> String {
        format!("{tier:?}-{}", name_for(self.root.as_os_str().as_encoded_bytes()))
    }
}

fn run<'s>(snapshot: &mut Snapshot, mut look: Look, seeds: impl Iterator<Item = &'s str>) -> io::Result<Found> {
    snapshot.look(&mut look, seeds).map(|()| look.found)
}
