//! Points the command's SDKs at the proxy, and the proxy at where they pointed before.

use std::collections::BTreeMap;
use std::env;

use checkrein_proxy::{BASE_URL_VARIABLES, Error, Proxy, Upstreams};

/// Has the upstream behind each base URL of the proxies that enclose a process, in JSON.
const BEHIND: &str = "CHECKREIN_UPSTREAMS";
const LOOPBACK: &str = "127.0.0.1";

pub struct Routes {
    pub upstreams: Upstreams,
    behind: BTreeMap<String, String>,
}

impl Routes {
    /// A command that `is_nested` goes past the enclosing proxy, which would count its requests again.
    pub fn from_env(is_nested: bool) -> Result<Self, Error> {
        let behind = env::var(BEHIND).ok().filter(|_| is_nested).and_then(|all| serde_json::from_str(&all).ok());
        let mut routes = Self { upstreams: Upstreams::from_env()?, behind: behind.unwrap_or_default() };
        for (_, provider) in BASE_URL_VARIABLES {
            if let Some(upstream) = routes.upstreams.get(provider).and_then(|url| routes.behind.get(url)) {
                routes.upstreams.set(provider, upstream)?;
            }
        }
        Ok(routes)
    }

    /// What the command's environment gets.
    pub fn variables(mut self, proxy: &Proxy) -> Vec<(&'static str, String)> {
        for (_, provider) in BASE_URL_VARIABLES {
            self.behind.extend(self.upstreams.get(provider).map(|url| (proxy.base_url(provider), url.to_owned())));
        }
        // Programs differ in which of the two they read first.
        let direct = [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")].map(|(name, other)| {
            let hosts = [name, other].iter().find_map(|name| env::var(name).ok().filter(|hosts| !hosts.is_empty()));
            (name, hosts.map_or(LOOPBACK.to_owned(), with_loopback))
        });
        let behind = (BEHIND, serde_json::json!(self.behind).to_string());
        proxy.environment().into_iter().chain(direct).chain([behind]).collect()
    }
}

fn with_loopback(hosts: String) -> String {
    let is_covered = hosts.split(',').any(|host| ["*", LOOPBACK].contains(&host.trim()));
    if is_covered { hosts } else { format!("{hosts},{LOOPBACK}") }
}
