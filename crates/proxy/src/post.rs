//! Posts JSON to a webhook or a collector, by the same way out as model requests take.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use hyper::{Method, Request, StatusCode, Uri};
use tokio::runtime::{Builder, Runtime};

use crate::upstream::Connections;

const LONGEST_REPLY: usize = 1 << 16;

/// Why a post failed. It never quotes the address or a header, which may be secrets.
#[derive(Debug, thiserror::Error)]
pub enum PostError {
    /// It cannot be made as it was asked for.
    #[error("{0}")]
    Invalid(String),
    /// There was no answer, for this reason.
    #[error("it cannot be reached ({0})")]
    Unreachable(String),
    /// The answer was not a success.
    #[error("it answered {0}")]
    Refused(StatusCode),
}

impl PostError {
    /// Whether the same post may succeed later.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Invalid(_) => false,
            Self::Unreachable(_) => true,
            Self::Refused(status) => matches!(status.as_u16(), 429 | 502..=504),
        }
    }
}

/// Posts to one address, and waits for each answer.
pub struct Poster {
    address: Uri,
    headers: HeaderMap,
    patience: Duration,
    connections: Connections,
    runtime: Runtime,
}

impl Poster {
    /// One that adds these `headers`, and gives each post this long.
    pub fn new(address: &str, headers: &[(String, String)], patience: Duration) -> Result<Self, PostError> {
        let is_plain = |uri: &Uri| {
            let has_host = uri.authority().is_some_and(|host| !host.as_str().contains('@'));
            has_host && matches!(uri.scheme_str(), Some("http" | "https"))
        };
        let invalid = |why: &str| PostError::Invalid(why.to_owned());
        let address = address.parse().ok().filter(is_plain);
        let address = address.ok_or_else(|| invalid("its address must be an http:// or https:// URL with no user"))?;
        let mut all = HeaderMap::new();
        all.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        all.insert(USER_AGENT, HeaderValue::from_static(concat!("checkrein/", env!("CARGO_PKG_VERSION"))));
        for (name, value) in headers {
            let header = name.parse::<HeaderName>().ok().zip(value.parse::<HeaderValue>().ok());
            let (name, value) = header.ok_or_else(|| invalid("one of its headers has a sign that HTTP forbids"))?;
            all.insert(name, value);
        }
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|it| invalid(&it.to_string()))?;
        Ok(Self { address, headers: all, patience, connections: Connections::new(), runtime })
    }

    /// Posts `json`. Returns the answer's body, if that is short.
    pub fn post(&self, json: String) -> Result<Bytes, PostError> {
        let mut request = Request::new(Full::from(json));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.address.clone();
        *request.headers_mut() = self.headers.clone();
        let exchange = async {
            let response = self.connections.send(request).await.map_err(|it| PostError::Unreachable(it.why))?;
            let status = response.status();
            let body = Limited::new(response.into_body(), LONGEST_REPLY).collect().await;
            let body = body.map(|body| body.to_bytes()).unwrap_or_default();
            if status.is_success() { Ok(body) } else { Err(PostError::Refused(status)) }
        };
        let answer = self.runtime.block_on(async { tokio::time::timeout(self.patience, exchange).await });
        answer.map_err(|_| PostError::Unreachable(format!("no answer in {} seconds", self.patience.as_secs())))?
    }
}
