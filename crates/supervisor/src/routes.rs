//! Points the command's SDKs at the proxy, and the proxy at where they pointed before.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use checkrein_proxy::{AZURE, BASE_URL_VARIABLES, Error, Proxy, Upstreams};

use crate::services::{self, AZURE_ENDPOINT, variable};

/// Has the upstream behind each base URL of the proxies that enclose a process, in JSON.
const BEHIND: &str = "CHECKREIN_UPSTREAMS";
const LOOPBACK: &str = "127.0.0.1";

pub struct Routes {
    pub upstreams: Upstreams,
    behind: BTreeMap<String, String>,
    /// Each other variable that is routed, with what follows the host in its URL. Programs go by that, so it is kept.
    services: Vec<(&'static str, String)>,
    /// What could not be routed, and why.
    pub gaps: Vec<String>,
}

impl Routes {
    /// A command that `is_nested` goes past the enclosing proxy, which would count its requests again.
    pub fn from_env(is_nested: bool) -> Result<Self, Error> {
        let behind = env::var(BEHIND).ok().filter(|_| is_nested).and_then(|all| serde_json::from_str(&all).ok());
        let (upstreams, gaps) = (Upstreams::from_env()?, services::why_not_bedrock().into_iter().collect());
        let mut routes = Self { upstreams, behind: behind.unwrap_or_default(), services: Vec::new(), gaps };
        for (_, provider) in BASE_URL_VARIABLES {
            if let Some(upstream) = routes.upstreams.get(provider).and_then(|url| routes.behind.get(url)) {
                routes.upstreams.set(provider, upstream)?;
            }
        }
        for (name, url) in services::urls() {
            if routes.add(name, &url).is_err() {
                let why = "is not a URL such as https://example.com/v1, with no user or password";
                routes.gaps.push(format!("Requests to {name} are not governed, since it {why}."));
            }
        }
        Ok(routes)
    }

    /// Allows for a program that loads its base URLs from the `.env` of this folder.
    pub fn heed_dotenv(&mut self, folder: &Path) -> Result<(), Error> {
        let is_exported = |name: &str| variable(name).is_some_and(|url| !self.behind.contains_key(&url));
        crate::dotenv::add_rivals(&mut self.upstreams, folder, is_exported)
    }

    /// Routes the variable of this name to `url`.
    fn add(&mut self, name: &'static str, url: &str) -> Result<(), Error> {
        let outer =
            self.behind.iter().filter(|(outer, _)| url.starts_with(*outer)).max_by_key(|(outer, _)| outer.len());
        let past = outer.map(|(outer, real)| url.replacen(outer, real, 1));
        let url = past.as_deref().unwrap_or(url);
        let after_host = url.match_indices(['/', '?']).nth(2).map_or(url.len(), |(at, _)| at);
        let (host, rest) = url.split_at(after_host);
        self.upstreams.set(&upstream_of(name), host)?;
        self.services.push((name, rest.to_owned()));
        if name == AZURE_ENDPOINT && self.upstreams.get("openai") == Upstreams::default().get("openai") {
            self.upstreams.set(AZURE, url).or_else(|_| self.upstreams.set(AZURE, host))?;
        }
        Ok(())
    }

    /// What the command's environment gets.
    pub fn variables(mut self, proxy: &Proxy) -> Vec<(&'static str, String)> {
        let makers = BASE_URL_VARIABLES.iter().map(|(_, provider)| (*provider).to_owned());
        for upstream in makers.chain(self.services.iter().map(|(name, _)| upstream_of(name))) {
            self.behind.extend(self.upstreams.get(&upstream).map(|url| (proxy.base_url(&upstream), url.to_owned())));
        }
        let makers = proxy.environment().into_iter().filter(|(name, _)| !would_mislead_azure(name));
        let services = self.services.iter().map(|(name, rest)| (*name, proxy.base_url(&upstream_of(name)) + rest));
        // Programs differ in which of the two they read first.
        let direct = [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")].map(|(name, other)| {
            let hosts = [name, other].iter().find_map(|name| env::var(name).ok().filter(|hosts| !hosts.is_empty()));
            (name, hosts.map_or(LOOPBACK.to_owned(), with_loopback))
        });
        let behind = (BEHIND, serde_json::json!(self.behind).to_string());
        makers.chain(services).chain(direct).chain([behind]).collect()
    }
}

fn upstream_of(variable: &str) -> String {
    variable.to_ascii_lowercase().replace('_', "-")
}

/// Whether to leave a variable unset. Clients of Azure read OpenAI's too, and refuse to have both.
fn would_mislead_azure(name: &str) -> bool {
    let is_spare = name == "OPENAI_API_BASE" || (name == "OPENAI_BASE_URL" && variable("OPENAI_API_KEY").is_none());
    is_spare && variable(AZURE_ENDPOINT).is_some() && variable(name).is_none()
}

fn with_loopback(hosts: String) -> String {
    let is_covered = hosts.split(',').any(|host| ["*", LOOPBACK].contains(&host.trim()));
    if is_covered { hosts } else { format!("{hosts},{LOOPBACK}") }
}
