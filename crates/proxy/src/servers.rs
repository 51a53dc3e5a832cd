//! What this process has learnt of each model at each upstream, for each key. It outlasts any one run.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use checkrein_core::{Money, Rates, Tokens};
use checkrein_models::local::{self, Origin};
use checkrein_models::wire::Dialect;
use checkrein_models::{ModelResponse, Tariff, price};
use http_body_util::Full;
use hyper::http::request::Parts;
use hyper::{Method, Uri, header};
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::accounts::lock;
use crate::body;
use crate::estimate::Pace;
use crate::upstream::Connections;

const MOST_KNOWN: usize = 4096;
/// The ports that Ollama, LM Studio, llama.cpp and vLLM listen on by default.
const LOCAL_PORTS: [u16; 4] = [11434, 1234, 8080, 8000];
/// How long a server has to list its models.
const TO_LIST: Duration = Duration::from_secs(2);
/// A stated cost that is further above the list price than this has fees in it, which do not grow with the tokens.
const MOST_MARKUP: f64 = 4.0;

#[derive(Default)]
pub struct Servers(Mutex<HashMap<u64, Arc<Server>>>);

/// One model at one upstream, as one key finds it.
pub struct Server {
    /// Whether its name is that of an Azure deployment, which says nothing of its model.
    pub is_deployment: bool,
    /// Whether it is on this machine or a private network, and not one of Ollama's cloud models.
    can_be_local: bool,
    /// Whether its port or its name suggests that it is local.
    looks_local: bool,
    is_listed_as_local: OnceCell<bool>,
    known: Mutex<Known>,
}

/// What a server's responses have shown.
#[derive(Clone, Default)]
pub struct Known {
    /// The fields that it takes. None until it has answered a request that had some added.
    pub dialect: Option<Dialect>,
    /// The model that answers for it, if that is what it is priced as.
    pub answers_as: Option<String>,
    pub is_local: bool,
    pub pace: Pace,
    /// How many times the list price its stated costs have been, at most.
    markup: f64,
    /// The highest rates that its last stated cost can have come from.
    implied: Option<Rates>,
}

impl Servers {
    pub fn of(&self, address: &Uri, tenant: &str, model: &str) -> Arc<Server> {
        // Gemini's paths end in `:` and a method.
        let path = address.path().split(':').next().unwrap_or_default();
        let parts = [address.authority().map_or("", |host| host.as_str()), path, tenant, model];
        let key = parts.iter().fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash));
        let mut all = lock(&self.0);
        if all.len() >= MOST_KNOWN && !all.contains_key(&key) {
            all.clear();
        }
        all.entry(key).or_insert_with(|| Arc::new(Server::new(address, model))).clone()
    }
}

impl Server {
    fn new(address: &Uri, model: &str) -> Self {
        let host = address.host().unwrap_or_default();
        let can_be_local = is_private(host) && !local::is_cloud(model);
        let has_local_port = address.port_u16().is_some_and(|port| LOCAL_PORTS.contains(&port));
        let is_unlisted = || !price(model, &Tokens::default(), checkrein_session::now()).known;
        Self {
            is_deployment: address.path().contains("/deployments/") || host.ends_with(".azure.com"),
            can_be_local,
            looks_local: can_be_local && (has_local_port || (local::is_named_as_a_download(model) && is_unlisted())),
            is_listed_as_local: OnceCell::new(),
            known: Mutex::default(),
        }
    }

    pub fn known(&self) -> Known {
        lock(&self.known).clone()
    }

    pub fn learn<T>(&self, change: impl FnOnce(&mut Known) -> T) -> T {
        change(&mut lock(&self.known))
    }

    /// Whether this response of its is of a local model. Paid hosts pass on the signs of the servers that they run.
    pub fn ran_locally(&self, answer: &ModelResponse) -> bool {
        match answer.origin {
            _ if !self.can_be_local || answer.cost.is_some_and(|cost| cost.0 > 0) => false,
            Origin::Local | Origin::MaybeLocal => true,
            Origin::Remote => false,
            // Some signs come only at the end.
            Origin::Unknown if !answer.is_finished => lock(&self.known).is_local,
            Origin::Unknown => self.is_listed_as_local.get() == Some(&true),
        }
    }

    /// Whether its list of models may show that it is local, and has not been read.
    pub fn is_worth_asking(&self) -> bool {
        self.looks_local && !self.is_listed_as_local.initialized()
    }

    /// Reads its list of models once, as the client of `request` would.
    pub async fn ask(&self, connections: &Connections, request: &Parts, model: &str) {
        let list = async {
            let (address, mut head) = (request.uri.to_string(), request.clone());
            let root = address.rfind("/v1/").and_then(|at| address.get(..at)).map(str::to_owned);
            let root = root.or_else(|| Some(format!("{}://{}", head.uri.scheme()?, head.uri.authority()?)))?;
            (head.method, head.uri) = (Method::GET, format!("{root}/v1/models").parse().ok()?);
            head.headers.remove(header::CONTENT_ENCODING);
            let mut response = connections.send(hyper::Request::from_parts(head, Full::default())).await.ok()?;
            body::read(response.body_mut()).await.ok()
        };
        let is_listed = || async {
            let list = tokio::time::timeout(TO_LIST, list).await.ok().flatten().ok_or(())?;
            Ok::<_, ()>(local::is_listed_as_local(&list, model))
        };
        if self.is_listed_as_local.get_or_try_init(is_listed).await == Ok(&true) {
            self.learn(|known| known.is_local = true);
        }
    }
}

impl Known {
    /// Takes in that `tokens`, which are `listed` at one cost, were stated to have another.
    pub fn was_billed(&mut self, tokens: &Tokens, listed: Money, stated: Money) {
        if listed.0 == 0 || stated.0 == 0 {
            return;
        }
        self.markup = self.markup.max(stated.usd() / listed.usd()).min(MOST_MARKUP);
        // Twice what it would be if all of the cost were for one kind, since a gateway may choose a dearer host.
        let rate = |count: u64| Money(stated.0.saturating_mul(2_000_000).checked_div(count).unwrap_or(u64::MAX));
        let input = rate(tokens.input);
        self.implied = Some(Rates {
            input,
            cache_read: input,
            cache_write: input,
            cache_write_long: input,
            output: rate(tokens.output),
        });
    }

    /// The rates to expect of it, given its model's.
    pub fn rates(&self, tariff: Tariff) -> Rates {
        let implied = self.implied.filter(|_| !tariff.known);
        let expect = |kind: fn(&Rates) -> Money| {
            let listed = kind(&tariff.rates);
            let marked_up = if tariff.own { listed } else { listed.max(Money::from_usd(listed.usd() * self.markup)) };
            implied.map_or(marked_up, |implied| kind(&implied).min(marked_up))
        };
        Rates {
            input: expect(|rates| rates.input),
            cache_read: expect(|rates| rates.cache_read),
            cache_write: expect(|rates| rates.cache_write),
            cache_write_long: expect(|rates| rates.cache_write_long),
            output: expect(|rates| rates.output),
        }
    }
}

/// Whether a host is this machine, or one that only a private network can reach.
fn is_private(host: &str) -> bool {
    const ENDINGS: [&str; 7] = [".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc", ".ts.net"];
    match host.trim_matches(['[', ']']).parse() {
        // The last range is that of carriers, and of Tailscale.
        Ok(IpAddr::V4(ip)) => {
            ip.is_loopback() || ip.is_unspecified() || ip.is_private() || matches!(ip.octets(), [100, 64..128, ..])
        }
        Ok(IpAddr::V6(ip)) => ip.is_loopback() || ip.is_unspecified() || ip.is_unique_local(),
        Err(_) => !host.contains('.') || ENDINGS.iter().any(|ending| host.ends_with(ending)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signs_of_a_local_server_count_only_at_a_private_address() {
        let mut answer = ModelResponse::default();
        answer.origin = Origin::Local;
        let is_free =
            |host| Server::new(&format!("http://{host}/v1").parse().unwrap(), "qwen3:8b").ran_locally(&answer);
        assert!(["localhost:11434", "[::1]", "192.168.1.9", "ollama", "host.docker.internal"].into_iter().all(is_free));
        assert!(!["ollama.com", "203.0.113.7", "local.example.com"].into_iter().any(is_free));
    }
}
