//! Verifies the text of `overrides.jsonl`: each row is signed, and holds the hash of the row before it.

use checkrein_core::rules::{Rule, Waiver};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};
use ssh_key::{Algorithm, PublicKey, SshSig};

use super::signers::{self, NAMESPACE};
use super::{Occasion, Override};
use crate::digest;

/// The overrides in one file, and how far they can be believed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Chain {
    /// The rows that are signed and in their place, in order.
    pub links: Vec<Link>,
    /// The lines that are signed with a shared secret. They waive nothing, since whoever can verify one can forge one.
    pub unsupported: Vec<usize>,
    /// What shows that the file was tampered with. A broken chain waives nothing.
    pub broken: Option<String>,
    /// The package that the file is of, if it is not the whole project's. It waives only the rules in there.
    #[serde(skip)]
    pub package: String,
}

/// One sound row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    /// Its line, from 1.
    pub line: usize,
    /// What it says.
    #[serde(flatten)]
    pub terms: Override,
    /// The name of its signer, if they are allowed to sign.
    pub signer: Option<String>,
    /// Whether it counts.
    pub standing: Standing,
    /// What the next row knows it by.
    pub hash: String,
}

/// Whether a sound row counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It does, unless the chain is broken.
    Valid,
    /// Its time is over.
    Expired,
    /// Its key is not among the allowed signers.
    UnknownSigner,
}

impl Chain {
    /// Verifies `rows`, the text of `overrides.jsonl`, against `signers`, the text of the allowed signers.
    pub fn verify(signers: &str, rows: &str, now: Timestamp) -> Self {
        let mut chain = Self::default();
        let lines = (1..).zip(rows.trim_start_matches('\u{feff}').lines());
        for (line, row) in lines.filter(|(_, row)| !row.trim().is_empty()) {
            if let Err(flaw) = chain.add(line, row, signers, now) {
                chain.broken = Some(format!("line {line} {flaw}"));
                break;
            }
        }
        chain
    }

    /// Verifies the rows at a change's `head`, which must keep all those at its `base`. Take `signers` from the base.
    pub fn verify_change(signers: &str, base: &str, head: &str, now: Timestamp) -> Self {
        Self::verify(signers, head, now).keeping(Self::verify(signers, base, now).head())
    }

    /// The hash of its last row; empty if it has none.
    pub fn head(&self) -> &str {
        self.links.last().map_or("", |link| &link.hash)
    }

    /// The overrides that count.
    pub fn valid(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| self.broken.is_none() && link.standing == Standing::Valid)
    }

    /// The waiver of `rule` for this breach, if an override gives one.
    pub fn waiver(&self, rule: &Rule, occasion: Occasion) -> Option<Waiver> {
        let link = self.valid().find(|link| link.terms.covers(rule, occasion, &self.package))?;
        Some(link.terms.waiver(link.signer.as_deref()?))
    }

    /// What a person must be told of it, a sentence each.
    pub fn faults(&self) -> Vec<String> {
        let broken = self.broken.iter().map(|flaw| format!("overrides.jsonl is broken, and waives nothing: {flaw}."));
        let unsupported = self.unsupported.first().map(|line| {
            format!(
                "overrides.jsonl has {}, starting on line {line}. Such rows are unsupported and waive nothing. \
                 Sign them again with `checkrein rules override`.",
                checkrein_core::units::counted(self.unsupported.len(), "HMAC row")
            )
        });
        let strangers = self.links.iter().filter(|link| link.standing == Standing::UnknownSigner);
        let strangers = strangers.map(|Link { line, .. }| {
            format!("overrides.jsonl line {line} waives nothing: its key is not in the committed allowed_signers.")
        });
        broken.chain(unsupported).chain(strangers).collect()
    }

    /// Breaks it unless it still has the row that was once its `head`.
    pub(super) fn keeping(mut self, head: &str) -> Self {
        if !head.is_empty() && !self.links.iter().any(|link| link.hash == head) {
            self.broken.get_or_insert_with(|| "a row that it once ended with has been removed or replaced".to_owned());
        }
        self
    }

    fn add(&mut self, line: usize, row: &str, signers: &str, now: Timestamp) -> Result<(), String> {
        let mut fields: Map<String, Value> = serde_json::from_str(row).map_err(|_| "is not a JSON object")?;
        if fields.contains_key("finding_code") {
            self.unsupported.push(line);
            return Ok(());
        }
        let signature = fields.remove("signature").and_then(|pem| SshSig::from_pem(pem.as_str()?).ok());
        let signature = signature.ok_or("has no SSH signature")?;
        let terms: Override =
            serde_json::from_value(fields.into()).map_err(|error| format!("is not an override ({error})"))?;
        if !matches!(signature.algorithm(), Algorithm::Ed25519 | Algorithm::SkEd25519) {
            return Err("is not signed with an Ed25519 key; make one with `ssh-keygen -t ed25519`".to_owned());
        }
        let (key, message) = (PublicKey::from(signature.public_key().clone()), terms.message());
        key.verify(NAMESPACE, message.as_bytes(), &signature).map_err(|_| "was changed after it was signed")?;
        if terms.previous != self.head() {
            return Err("does not follow the row that it was signed after: one was removed or moved".to_owned());
        }
        let signer = signers::name_of(signers, &signature, now);
        let standing = match signer {
            _ if terms.expires_at <= now => Standing::Expired,
            Some(_) => Standing::Valid,
            None => Standing::UnknownSigner,
        };
        self.links.push(Link { line, terms, signer, standing, hash: digest(message) });
        Ok(())
    }
}
