//! What a request's head says: whose key it has, and which run and agent it is of.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use checkrein_core::{MAIN, PROXY};
use checkrein_hosts::BY_NAME;
use checkrein_models::Api;
use checkrein_session::{LIBRARY, MOST_LABELS, labels_in};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use sha2::{Digest, Sha256};

use crate::Naming;
use crate::reply::Refusal;
use crate::route::{Route, in_query, signer};

/// What names a run, ahead of the hosts' own session headers.
const RUN: &str = "x-checkrein-run";
const LABELS: &str = "x-checkrein-labels";
/// How the label begins that stands for a request's key. No client can choose it.
const KEY: &str = "key=";
const LONGEST_NAME: usize = 200;
/// Headers that are for one connection, or for checkrein.
const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "http2-settings",
];

/// Who a model request is from.
#[derive(Clone)]
pub struct Caller {
    /// A digest of its key, from which the key cannot be had.
    pub tenant: String,
    /// The host and id of its session in the ledger. The nameless requests of a key have the same.
    pub host: String,
    pub session: String,
    /// Whether it named no run, so that its conversation is a run of its own.
    pub is_nameless: bool,
    /// What it calls its run.
    pub name: Option<String>,
    /// In order.
    pub labels: Vec<String>,
    /// Its conversation, once its body has been read.
    conversation: Arc<AtomicU64>,
    pub agent: String,
    pub parent: String,
    /// Whether its SDK says that it has tried this request before.
    pub is_retry: bool,
    /// The name of the host that sent it, or else [`LIBRARY`].
    pub client: &'static str,
}

impl Caller {
    pub fn of(head: &Parts, route: &Route, naming: &Naming) -> Result<Self, Refusal> {
        let header = |name: &str| Some(String::from_utf8_lossy(head.headers.get(name)?.as_bytes().trim_ascii()).into());
        let text = |name: &str| header(name).filter(|value: &String| !value.is_empty());
        let clients = || BY_NAME.iter().map(|host| &host.client);
        let of_session = || clients().flat_map(|client| client.session_headers).find_map(|name| text(name));
        let run = text(RUN).or_else(|| route.run.clone()).or_else(of_session);
        let agent = clients().find_map(|client| text(client.agent_headers?.0));
        let parent = clients().find_map(|client| text(client.agent_headers?.1));
        if [&run, &agent, &parent].into_iter().flatten().any(|name| name.len() > LONGEST_NAME) {
            return Err(Refusal::new(
                400,
                format!("The name of a run or an agent may have at most {LONGEST_NAME} bytes."),
            ));
        }
        let tenant = tenant(head, route.api);
        let lists = head.headers.get_all(LABELS).iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
        let mut labels: Vec<_> =
            lists.flat_map(|list| labels_in(&list).take(MOST_LABELS + 1).collect::<Vec<_>>()).collect();
        if labels.len() > MOST_LABELS {
            return Err(Refusal::new(400, format!("A run may have at most {MOST_LABELS} labels.")));
        }
        labels.retain(|label| !label.to_ascii_lowercase().starts_with(KEY));
        labels.extend((*naming == Naming::ByRequest).then(|| label_of(&tenant)));
        labels.sort_unstable();
        labels.dedup();
        let (host, session) = match naming {
            Naming::One { host, id, .. } => (host.clone(), id.clone()),
            Naming::ByRequest => (PROXY.to_owned(), [&tenant, "/", run.as_deref().unwrap_or_default()].concat()),
        };
        Ok(Self {
            tenant,
            host,
            session,
            is_nameless: run.is_none() && *naming == Naming::ByRequest,
            name: run,
            labels,
            conversation: Arc::default(),
            agent: agent.unwrap_or_else(|| MAIN.to_owned()),
            parent: parent.unwrap_or_else(|| MAIN.to_owned()),
            is_retry: text("x-stainless-retry-count").is_some_and(|count| count != "0"),
            client: BY_NAME.iter().find(|host| (host.client.is_sender)(&header)).map_or(LIBRARY, |host| host.name),
        })
    }

    pub fn conversation(&self) -> u64 {
        self.conversation.load(Relaxed)
    }

    /// Keeps the 53 bits of `id` that any JSON reader holds exactly.
    pub fn set_conversation(&self, id: u64) {
        self.conversation.store((id % (1 << 53)).max(1), Relaxed);
    }

    /// The id of its run's session in the ledger.
    pub fn run_session(&self) -> Cow<'_, str> {
        if self.is_nameless {
            format!("{}#{:x}", self.tenant, self.conversation()).into()
        } else {
            self.session.as_str().into()
        }
    }

    /// Whether it is a host that answers a call of an unknown tool with an error, and goes on.
    pub fn survives_unknown_tools(&self) -> bool {
        checkrein_hosts::named(self.client).is_some_and(|host| host.client.survives_unknown_tools)
    }
}

/// The label of the runs of the key with this digest.
pub fn label_of(tenant: &str) -> String {
    format!("{KEY}{tenant:.12}")
}

/// The key that the provider will go by, however it is sent.
pub fn key_of<'h>(head: &'h Parts, api: &dyn Api) -> Cow<'h, [u8]> {
    let header = |name: &str| Some(head.headers.get(name)?.as_bytes().trim_ascii()).filter(|key| !key.is_empty());
    let in_query = || Some(in_query(head, api.provider().key_parameter?)?.as_bytes().to_owned().into());
    let own = signer(&head.headers).map(str::as_bytes).or_else(|| header(api.provider().key_header?));
    let bearer = || header("authorization")?.rsplit(u8::is_ascii_whitespace).next();
    let usual = || bearer().or_else(|| header("api-key")).or_else(|| header("x-api-key")).unwrap_or_default().into();
    own.map(Cow::from).or_else(in_query).unwrap_or_else(usual)
}

/// A digest of its key.
fn tenant(head: &Parts, api: &dyn Api) -> String {
    let digest = Sha256::new().chain_update("checkrein tenant ").chain_update(key_of(head, api)).finalize();
    format!("{:032x}", digest.iter().take(16).fold(0, |all, &byte| all << 8 | u128::from(byte)))
}

/// Takes out the headers that are not to be passed on.
pub fn strip(headers: &mut HeaderMap) {
    let is_own =
        |name: &&header::HeaderName| name.as_str().starts_with("x-checkrein-") || HOP_BY_HOP.contains(&name.as_str());
    for name in headers.keys().filter(is_own).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}

/// Makes a client's headers those of the request to the upstream.
pub fn prepare(headers: &mut HeaderMap) {
    strip(headers);
    headers.remove(header::HOST);
    headers.remove(header::CONTENT_LENGTH);
    if signer(headers).is_none() {
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
}
