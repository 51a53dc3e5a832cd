//! Where a request goes, and what it does there.

use std::borrow::Cow;

use checkrein_models::{APIS, Api, Endpoint, Provider, endpoint, gemini, openai_chat};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Uri};

use crate::caller::key_of;
use crate::reply::Refusal;
use crate::upstream::{AZURE, Upstreams};

/// Where Google says that the bytes of a file are to be sent.
const UPLOAD_URL: &str = "x-goog-upload-url";

/// Where a request goes.
pub struct Route {
    pub address: Uri,
    pub endpoint: Endpoint,
    /// The API in whose shape it gets errors.
    pub api: &'static dyn Api,
    /// The run that its path names.
    pub run: Option<String>,
    /// The upstream that its path names.
    upstream: Option<String>,
}

impl Route {
    /// Reads `[/run/NAME][/UPSTREAM]/PATH`. The clients of a proxy that `is_private` always name the upstream.
    pub fn of(head: &Parts, upstreams: &Upstreams, is_private: bool) -> Result<Self, Refusal> {
        let path = head.uri.path();
        let is_odd = |part: &str| part == ".." || part == "." || part.contains([';', '\\']) || has_encoded_mark(part);
        if head.uri.authority().is_some() || !path.starts_with('/') || path.split('/').any(is_odd) {
            return Err(Refusal::new(400, "This is a base URL for model SDKs, and takes only plain paths."));
        }
        let (run, path) =
            path.strip_prefix("/run").and_then(first_part).map_or((None, path), |(run, rest)| (Some(run), rest));
        let (named, path) = upstream_of(head, path, upstreams, is_private);
        let (endpoint, owner) = endpoint(&path);
        let is_free = matches!(head.method, Method::GET | Method::HEAD | Method::OPTIONS | Method::DELETE);
        let api = owner.unwrap_or_else(|| sdk_of(head));
        let unwrapped = path.strip_prefix("/upload").unwrap_or(&path);
        let owns_path = |api: &&dyn Api| api.provider().path_prefix.is_some_and(|prefix| unwrapped.starts_with(prefix));
        let name = named.unwrap_or_else(|| APIS.iter().copied().find(owns_path).unwrap_or(api).provider().name);
        Ok(Self {
            address: upstreams.for_key(name, || key_of(head, api))?.address(
                name,
                &path,
                head.uri.query(),
                named.is_some(),
            )?,
            endpoint: if is_free { Endpoint::Free } else { endpoint },
            api,
            run: run.map(str::to_owned),
            upstream: named.map(str::to_owned),
        })
    }

    /// The base URL that the client of `head` has, if its path matters. Every path begins with `root`.
    pub fn base_url(&self, head: &Parts, root: &str) -> Option<String> {
        let text = |name| head.headers.get(name)?.to_str().ok();
        let (scheme, host) = (text("x-forwarded-proto").unwrap_or("http"), text(header::HOST.as_str())?);
        Some(format!("{scheme}://{host}{root}/{}", self.upstream.as_ref()?))
    }
}

/// The upstream that `path` names, if any, and the path that is left for it.
fn upstream_of<'p>(
    head: &Parts,
    path: &'p str,
    upstreams: &Upstreams,
    is_private: bool,
) -> (Option<&'p str>, Cow<'p, str>) {
    let is_for_azure = || head.headers.contains_key("api-key") || in_query(head, "api-version").is_some();
    match first_part(path) {
        // The JavaScript SDK for Azure takes `OPENAI_BASE_URL` ahead of its own variable.
        Some(("openai", rest)) if upstreams.get(AZURE).is_some() && is_for_azure() => {
            let rest = rest.strip_prefix("/v1").filter(|_| is_private).unwrap_or(rest);
            (Some(AZURE), format!("/openai{rest}").into())
        }
        // Azure's own paths begin so, as do Groq's.
        Some(("openai", _)) if !is_private && upstreams.is_host("openai") => (None, path.into()),
        Some((name, rest)) if upstreams.get(name).is_some() => (Some(name), rest.into()),
        _ => (None, path.into()),
    }
}

/// Points the upload that a response offers at `base`. Google's SDKs move it to their base URL's host, without its path.
pub fn redirect_upload(headers: &mut HeaderMap, base: &str) {
    let Some(url) = headers.get_mut(UPLOAD_URL) else { return };
    let offered = url.to_str().ok().and_then(|url| url.parse::<Uri>().ok());
    let rest = offered.as_ref().and_then(|url| url.path_and_query()).map_or("", |rest| rest.as_str());
    // A gateway's own prefix is in the upstream's URL already.
    let own = rest.find("/upload/").and_then(|at| rest.get(at..));
    if let Some(moved) = own.and_then(|own| HeaderValue::try_from([base, own].concat()).ok()) {
        *url = moved;
    }
}

/// The API that a request is of, or else that of its client's SDK.
pub fn api_of(head: &Parts) -> &'static dyn Api {
    endpoint(head.uri.path()).1.unwrap_or_else(|| sdk_of(head))
}

fn sdk_of(head: &Parts) -> &'static dyn Api {
    let is_sdk_of = |provider: &Provider| {
        provider.sdk_header.is_some_and(|name| head.headers.contains_key(name))
            || provider.key_parameter.is_some_and(|name| in_query(head, name).is_some())
    };
    // Google's errors have the shape of its older API.
    let mut apis = [gemini::API].into_iter().chain(APIS.iter().copied());
    apis.find(|api| is_sdk_of(api.provider())).unwrap_or(openai_chat::API)
}

/// The value of a parameter of the query.
pub fn in_query<'h>(head: &'h Parts, wanted: &str) -> Option<Cow<'h, str>> {
    form_urlencoded::parse(head.uri.query()?.as_bytes()).find(|(name, _)| name == wanted).map(|(_, value)| value)
}

/// The access key that a request is signed with, if it has AWS's signature. That covers its body.
pub fn signer(headers: &HeaderMap) -> Option<&str> {
    let signature = headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("AWS4-")?;
    signature.split_once("Credential=")?.1.split('/').next()
}

fn first_part(path: &str) -> Option<(&str, &str)> {
    let path = path.strip_prefix('/')?;
    Some(path.split_at(path.find('/')?))
}

fn has_encoded_mark(part: &str) -> bool {
    part.contains('%')
        && ["%2e", "%3f", "%23", "%3b", "%5c"].iter().any(|mark| part.to_ascii_lowercase().contains(mark))
}
