//! Where requests may be sent, and the connections that take them there.

use std::borrow::Cow;
use std::env;
use std::error::Error as _;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::{Request, Response, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::{Builder, Client};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tower_service::Service;

use crate::Error;
use crate::reply::Refusal;

/// The variables by which SDKs take a base URL, each with its provider. Of two that are set, the first counts.
pub const BASE_URL_VARIABLES: &[(&str, &str)] = &[
    ("OPENAI_BASE_URL", "openai"),
    ("OPENAI_API_BASE", "openai"),
    ("ANTHROPIC_BASE_URL", "anthropic"),
    ("GOOGLE_GEMINI_BASE_URL", "gemini"),
];

/// The name of the upstream that takes what Azure's SDKs send to `/openai/`.
pub const AZURE: &str = "azure";

const MAKERS: [(&str, &str); 3] = [
    ("openai", "https://api.openai.com/v1"),
    ("anthropic", "https://api.anthropic.com"),
    ("gemini", "https://generativelanguage.googleapis.com"),
];

/// The name of the upstream of the providers that have none of their own. No path can name it.
const OTHERS: &str = "/";
/// How the paths of Anthropic's API begin, after their version.
const ANTHROPICS: [&str; 4] = ["messages", "files", "models", "skills"];

const TO_CONNECT: Duration = Duration::from_secs(30);
/// Under the five seconds after which common servers close an idle connection. A request lost to that is charged.
const KEPT_IDLE: Duration = Duration::from_secs(4);
/// The providers themselves keep one far longer, and a new one costs a handshake.
const KEPT_IDLE_WITH_TLS: Duration = Duration::from_secs(50);

/// The base URL of each provider, by name. The default is the makers' own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstreams {
    urls: Vec<(String, String)>,
    /// For a provider that has a [`Rival`]: its name, the rival, and the upstreams with the rival's URL in its place.
    rivals: Vec<(String, Rival, Self)>,
}

/// Another base URL that a provider's requests may be meant for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rival {
    /// The URL.
    pub url: String,
    /// The API keys that show a request to be meant for it.
    pub keys: Vec<String>,
    /// What any other request is told. It is sent to neither.
    pub refusal: String,
}

impl Default for Upstreams {
    fn default() -> Self {
        Self { urls: MAKERS.map(|(name, url)| (name.to_owned(), url.to_owned())).into(), rivals: Vec::new() }
    }
}

impl Upstreams {
    /// From a list of `URL`, for every provider, and `NAME=URL`, for one.
    pub fn parse(given: &[String]) -> Result<Self, Error> {
        let is_name =
            |name: &str| name != "run" && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let mut given: Vec<_> = given
            .iter()
            .map(|one| one.split_once('=').filter(|(name, _)| is_name(name)).unwrap_or(("", one)))
            .collect();
        given.sort_by_key(|(name, _)| !name.is_empty());
        let mut upstreams = Self::default();
        for (name, url) in given {
            let all = || MAKERS.iter().map(|(name, _)| *name).chain([OTHERS]).collect();
            let names = if name.is_empty() { all() } else { vec![name] };
            names
                .iter()
                .try_for_each(|name| upstreams.set(name, url))
                .map_err(|_| Error::Upstream("--upstream".into()))?;
        }
        Ok(upstreams)
    }

    /// As the SDKs in this environment would have them.
    pub fn from_env() -> Result<Self, Error> {
        let mut upstreams = Self::default();
        for (variable, name) in BASE_URL_VARIABLES.iter().rev() {
            if let Some(url) = env::var(variable).ok().filter(|url| !url.trim().is_empty()) {
                upstreams.set(name, &url).map_err(|_| Error::Upstream((*variable).to_owned()))?;
            }
        }
        Ok(upstreams)
    }

    /// Sends the requests of a provider, or those whose path begins with `/name/`, to `url`.
    pub fn set(&mut self, name: &str, url: &str) -> Result<(), Error> {
        let is_plain = |uri: &Uri| {
            let has_host = uri.authority().is_some_and(|host| !host.as_str().contains('@'));
            has_host && matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none()
        };
        let uri =
            url.trim().parse().ok().filter(is_plain).ok_or_else(|| Error::Upstream(format!("the upstream {name}")))?;
        self.urls.retain(|(known, _)| known != name);
        self.urls.push((name.to_owned(), uri.to_string().trim_end_matches('/').to_owned()));
        Ok(())
    }

    /// Gives the provider of this name a `rival`, unless that has the same URL.
    pub fn add_rival(&mut self, name: &str, rival: Rival) -> Result<(), Error> {
        let mut others = Self::default();
        others.set(name, &rival.url)?;
        if others.get(name) != self.get(name) {
            self.rivals.push((name.to_owned(), rival, others));
        }
        Ok(())
    }

    /// The upstreams for a request to the provider of this name, which has this `key`.
    pub(crate) fn for_key<'k>(&self, name: &str, key: impl FnOnce() -> Cow<'k, [u8]>) -> Result<&Self, Refusal> {
        let Some((_, rival, others)) = self.rivals.iter().find(|(provider, ..)| provider == name) else {
            return Ok(self);
        };
        let key = key();
        let is_meant = rival.keys.iter().any(|known| *known.as_bytes() == *key);
        if is_meant { Ok(others) } else { Err(Refusal::new(400, rival.refusal.clone())) }
    }

    /// The base URL of this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.urls.iter().find(|(known, _)| known == name).map(|(_, url)| url.as_str())
    }

    /// Whether the base URL of this name has no path.
    pub(crate) fn is_host(&self, name: &str) -> bool {
        self.get(name).is_some_and(|url| url.split('/').count() == 3)
    }

    /// The address of `path` at an upstream. A base URL that has a version, as SDKs take it, does not get a second.
    pub(crate) fn address(
        &self,
        name: &str,
        path: &str,
        query: Option<&str>,
        is_prefixed: bool,
    ) -> Result<Uri, Refusal> {
        let missing = || {
            Refusal::new(404, format!("This proxy has no upstream for {name}. Start it with --upstream {name}=URL."))
        };
        let base = self.get(name).or(self.get(OTHERS)).ok_or_else(missing)?;
        let is_version = |part: &str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let has_version = base.split('/').skip(3).any(is_version);
        let first = path.split('/').nth(1).unwrap_or_default();
        // The `/v1` of `Proxy::base_url` stands for the whole of the base URL that the SDK had before.
        let is_spare = is_version(first) && (has_version || (is_prefixed && name == "openai"));
        let path = path.get(if is_spare { first.len() + 1 } else { 0 }..).unwrap_or_default();
        // The Vercel AI SDK adds the version only to Anthropic's own URL, which it no longer sees.
        let version = if name == "anthropic" && self.is_host(name) && ANTHROPICS.contains(&first) { "/v1" } else { "" };
        let address = [base, version, path, if query.is_some() { "?" } else { "" }, query.unwrap_or_default()].concat();
        address.try_into().map_err(|_| Refusal::new(400, "This path cannot be forwarded."))
    }
}

/// Why a request got no response.
#[derive(Debug)]
pub(crate) struct Failure {
    /// Whether the provider may have had it.
    pub was_sent: bool,
    pub why: String,
}

/// A body that has been read, or one that is still arriving.
type Outgoing = Either<Full<Bytes>, Incoming>;
type SecureClient = Client<HttpsConnector<Egress>, Outgoing>;

/// Pools of connections. Redirects are never followed.
pub(crate) struct Connections {
    plain: Client<HttpConnector, Outgoing>,
    /// Reading the system's roots takes a while, so it waits until they are needed.
    secure: OnceLock<Result<SecureClient, String>>,
}

impl Connections {
    pub fn new() -> Self {
        Self { plain: pool(KEPT_IDLE).build(connector()), secure: OnceLock::new() }
    }

    pub async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Incoming>, Failure> {
        self.request(request.map(Either::Left)).await
    }

    pub async fn pass(&self, request: Request<Incoming>) -> Result<Response<Incoming>, Failure> {
        self.request(request.map(Either::Right)).await
    }

    async fn request(&self, request: Request<Outgoing>) -> Result<Response<Incoming>, Failure> {
        let response = if request.uri().scheme_str() == Some("https") {
            let secure = self.secure.get_or_init(secure_client).as_ref();
            secure.map_err(|why| Failure { was_sent: false, why: why.clone() })?.request(request)
        } else {
            self.plain.request(request)
        };
        response.await.map_err(|error| {
            let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
            Failure { was_sent: !error.is_connect(), why: cause.map_or_else(|| error.to_string(), ToString::to_string) }
        })
    }
}

fn pool(idle: Duration) -> Builder {
    let mut pool = Client::builder(TokioExecutor::new());
    pool.pool_idle_timeout(idle).pool_timer(TokioTimer::new());
    pool
}

fn connector() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(TO_CONNECT));
    connector.set_keepalive(Some(Duration::from_secs(30)));
    connector.enforce_http(false);
    connector
}

#[expect(deprecated, reason = "the other provider is a far larger C library")]
fn secure_client() -> Result<SecureClient, String> {
    let tls = HttpsConnectorBuilder::new().with_provider_and_native_roots(rustls::crypto::ring::default_provider());
    let tls = tls.map_err(|error| format!("{error}; install the system's certificates, or set SSL_CERT_FILE"))?;
    let egress = Egress { direct: connector(), proxies: Arc::new(Matcher::from_env()) };
    Ok(pool(KEPT_IDLE_WITH_TLS).build(tls.https_only().enable_http1().wrap_connector(egress)))
}

/// Connects directly, or through the proxy that `HTTPS_PROXY` and `NO_PROXY` choose.
#[derive(Clone)]
struct Egress {
    direct: HttpConnector,
    proxies: Arc<Matcher>,
}

impl Service<Uri> for Egress {
    type Response = TokioIo<TcpStream>;
    type Error = Box<dyn std::error::Error + Send + Sync>;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Self::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), Self::Error>> {
        self.direct.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, to: Uri) -> Self::Future {
        let (mut direct, proxy) = (self.direct.clone(), self.proxies.intercept(&to));
        Box::pin(async move {
            let Some(proxy) = proxy else { return Ok(direct.call(to).await?) };
            let tunnel = Tunnel::new(proxy.uri().clone(), direct);
            let mut tunnel = if let Some(auth) = proxy.basic_auth() { tunnel.with_auth(auth.clone()) } else { tunnel };
            Ok(tunnel.call(to).await?)
        })
    }
}
