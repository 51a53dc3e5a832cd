//! Codex takes its base URLs from its own settings, so it is pointed at the proxy by arguments.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use checkrein_proxy::{Error, Proxy, Upstreams};
use toml::Table;

/// Where Codex sends its requests when it is signed in with ChatGPT.
const CHATGPT: &str = "https://chatgpt.com/backend-api/codex";
const BUILT_IN: &str = "openai_base_url";

/// Each setting that holds a base URL, with the name of its upstream.
#[derive(Default)]
pub struct Redirects(Vec<(String, String)>);

impl Redirects {
    /// Adds an upstream for each provider that Codex might use. Any other program has none.
    pub fn of(program: &OsStr, args: &[OsString], upstreams: &mut Upstreams) -> Result<Self, Error> {
        if Path::new(program).file_stem().is_none_or(|name| name != "codex") {
            return Ok(Self::default());
        }
        if args.iter().filter_map(|arg| arg.to_str()).any(may_set_base_url) {
            crate::tell("Codex has a profile or a base URL in its arguments, so it is not pointed at the proxy.");
            return Ok(Self::default());
        }
        let home = env::var_os("CODEX_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".codex")));
        let read = |name| home.as_ref().and_then(|home| fs::read_to_string(home.join(name)).ok()).unwrap_or_default();
        // Codex itself reports settings that cannot be read.
        let settings: Table = read("config.toml").parse().unwrap_or_default();
        let usual = if is_signed_in(&read("auth.json")) { Some(CHATGPT) } else { upstreams.get("openai") };
        let built_in = settings.get(BUILT_IN).and_then(|url| url.as_str()).or(usual).map(str::to_owned);
        let providers = settings.get("model_providers").and_then(|all| all.as_table()).into_iter().flatten();
        let own = providers.filter_map(|(name, provider)| {
            Some((format!("model_providers.{name}.base_url"), provider.get("base_url")?.as_str()?.to_owned()))
        });
        let mut redirects = Self::default();
        for (setting, url) in built_in.map(|url| (BUILT_IN.to_owned(), url)).into_iter().chain(own) {
            let upstream = format!("codex-{}", redirects.0.len());
            upstreams.set(&upstream, &url).map_err(|_| Error::Upstream(format!("Codex's {setting}")))?;
            redirects.0.push((setting, upstream));
        }
        Ok(redirects)
    }

    /// `args`, with the settings that point at `proxy`. They go last, where those of a subcommand do not hide them.
    pub fn added_to(&self, args: &[OsString], proxy: &Proxy) -> Vec<OsString> {
        let (options, rest) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
        let settings =
            self.0.iter().map(|(setting, upstream)| format!("--config={setting}={}", proxy.base_url(upstream)));
        options.iter().cloned().chain(settings.map(OsString::from)).chain(rest.iter().cloned()).collect()
    }
}

fn may_set_base_url(arg: &str) -> bool {
    let is_setting = arg.rsplit_once("base_url").is_some_and(|(_, rest)| rest.trim_start().starts_with('='));
    is_setting || arg.starts_with("-p") || arg.starts_with("--profile")
}

fn is_signed_in(auth: &str) -> bool {
    let auth: serde_json::Value = serde_json::from_str(auth).unwrap_or_default();
    env::var_os("CODEX_API_KEY").is_none() && auth.get("tokens").is_some_and(serde_json::Value::is_object)
}
