//! A project, its ledger, and a proxy in front of a scripted provider.

use std::ffi::OsString;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use checkrein_core::Money;
use checkrein_ledger::{Ledger, Summary};
use checkrein_proxy::{Naming, Proxy, Settings, Upstreams};
use checkrein_session::Governor;
use serde_json::Value;
use tempfile::TempDir;

use crate::http::{self, Message};
use crate::provider::{Api, Provider, Turn};

/// The model `mock` costs this many billionths of a dollar a token.
pub const INPUT_PRICE: u64 = 2_000;
pub const OUTPUT_PRICE: u64 = 10_000;
const PRICES: &str = "[prices.mock]\ninput = 2\ncache_write = 2\ncache_write_long = 2\noutput = 10\n";

pub const RUN: &str = "x-checkrein-run: one";

pub struct Site {
    pub folder: TempDir,
    pub provider: Provider,
    /// The folder or the database of its ledger.
    place: OsString,
    proxies: Vec<Proxy>,
    next: AtomicUsize,
}

impl Site {
    pub fn new(settings: &str, script: impl Fn(usize, &Message) -> Turn + Send + Sync + 'static) -> Self {
        let (folder, provider) = (TempDir::new().unwrap(), Provider::new(script));
        let place = folder.path().join("ledger").into();
        let mut site = Self { folder, provider, place, proxies: Vec::new(), next: AtomicUsize::new(0) };
        site.write("checkrein.toml", &format!("{settings}\n{PRICES}"));
        site.restart();
        site
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Puts a new proxy in the place of the old.
    pub fn restart(&mut self) {
        self.shut_down();
        self.add_proxy();
    }

    /// Has `count` proxies take the requests in turn, on its own ledger or the one at `place`.
    pub fn fleet(mut self, count: u64, place: Option<OsString>) -> Self {
        self.shut_down();
        self.place = place.unwrap_or(self.place.clone());
        (0..count).for_each(|_| self.add_proxy());
        self
    }

    fn add_proxy(&mut self) {
        let settings = Settings {
            governor: Governor::with_ledger(self.ledger()),
            folder: self.folder.path().to_owned(),
            upstreams: Upstreams::parse(&[format!("http://{}", self.provider.address)]).unwrap(),
            naming: Naming::ByRequest,
            daily_cost: checkrein_session::Project::find(self.folder.path()).policy().unwrap().daily_cost,
        };
        self.proxies.push(Proxy::start("127.0.0.1:0", settings).unwrap());
    }

    pub fn shut_down(&mut self) {
        self.proxies.drain(..).for_each(|proxy| proxy.shut_down(Duration::ZERO));
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::named(&self.place).with_home(self.folder.path().join("ledger"))
    }

    pub fn address(&self) -> String {
        self.proxies[self.next.fetch_add(1, Ordering::Relaxed) % self.proxies.len()].address().to_string()
    }

    pub fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> Message {
        Message::read(&http::open(&self.address(), line, headers, body))
    }

    pub fn post(&self, path: &str, headers: &[&str], body: &Value) -> Message {
        self.send(&format!("POST {path}"), headers, body.to_string().as_bytes())
    }

    /// One short request with no history.
    pub fn ask(&self, api: Api, is_streamed: bool, headers: &[&str]) -> Message {
        self.post(&api.path(is_streamed), headers, &api.request(is_streamed, Some(100), "Fix it.", &[]))
    }

    /// An agent that runs `command` whenever it is told to, and gets `result`. Returns its last response.
    pub fn work(
        &self,
        api: Api,
        is_streamed: bool,
        command: impl Fn(usize) -> String,
        result: impl Fn(usize) -> String,
    ) -> Message {
        let mut steps = Vec::new();
        loop {
            let response =
                self.post(&api.path(is_streamed), &[RUN], &api.request(is_streamed, Some(100), "Fix it.", &steps));
            if !response.text().contains("\"bash\"") {
                return response;
            }
            let number = self.provider.requests().len() - 1;
            steps.push((format!("call_{number}"), command(number), result(number)));
            assert!(steps.len() < 100, "{api:?} was never stopped");
        }
    }

    pub fn runs(&self) -> Vec<Summary> {
        self.ledger().runs().runs
    }

    /// What the provider would charge.
    pub fn bill(&self) -> Money {
        let log = self.provider.log.lock().unwrap();
        Money(log.input * INPUT_PRICE + log.output * OUTPUT_PRICE)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.shut_down();
    }
}
