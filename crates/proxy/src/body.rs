//! Whole bodies, read within limits of size, time and memory.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::HeaderMap;
use hyper::body::{Body, Incoming};
use hyper::header::CONTENT_ENCODING;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::reply::Refusal;

/// The largest body, as sent and as decoded.
const LARGEST: usize = 64 << 20;
/// The most that the bodies of all requests in flight may add up to. Others wait, unread.
const ALL_BODIES: usize = 512 << 20;
/// How long a client may take to send a body.
const TO_SEND: Duration = Duration::from_secs(120);

/// The memory for the bodies of requests.
pub struct Memory(Arc<Semaphore>);

/// A request's body, which keeps its share of the memory until it is dropped.
pub struct Received {
    /// As it was sent.
    pub sent: Bytes,
    /// As it is read: without its compression, and in JSON if it was a form.
    pub plain: Bytes,
    _share: OwnedSemaphorePermit,
}

impl Memory {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(ALL_BODIES)))
    }

    /// The rest of a body that is refused is still read, and dropped: many clients read no reply until all is sent.
    pub async fn receive(&self, mut body: Incoming, headers: &HeaderMap) -> Result<Received, Refusal> {
        let received = self.take_in(&mut body, headers).await;
        if received.is_err() {
            tokio::spawn(timeout(TO_SEND, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
        received
    }

    async fn take_in(&self, body: &mut Incoming, headers: &HeaderMap) -> Result<Received, Refusal> {
        let length = body.size_hint().exact().map_or(Ok(LARGEST), within_limit)?;
        let most = length + if headers.contains_key(CONTENT_ENCODING) { LARGEST } else { 0 };
        let share = self.0.clone().acquire_many_owned(most as u32 + 1).await;
        let mut share = share.map_err(|_| Refusal::new(503, "The proxy is shutting down."))?;
        let late = |_| Refusal::new(408, format!("The body took over {} seconds to arrive.", TO_SEND.as_secs()));
        let sent = timeout(TO_SEND, read(body)).await.map_err(late)??;
        let plain = decoded(&sent, headers)?;
        drop(share.split(most.saturating_sub(sent.len() + plain.as_ref().map_or(0, Bytes::len))));
        Ok(Received { plain: plain.unwrap_or_else(|| sent.clone()), sent, _share: share })
    }

    /// Waits until no request is in flight.
    pub async fn idle(&self) {
        let _ = self.0.acquire_many(ALL_BODIES as u32).await;
    }
}

fn within_limit(length: u64) -> Result<usize, Refusal> {
    let too_large = || Refusal::new(413, format!("A body may have at most {} MiB.", LARGEST >> 20));
    usize::try_from(length).ok().filter(|&length| length <= LARGEST).ok_or_else(too_large)
}

/// Reads a body to its end.
pub async fn read(body: &mut Incoming) -> Result<Bytes, Refusal> {
    let (length, mut whole) = (within_limit(body.size_hint().lower())?, Vec::new());
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Refusal::new(400, "The body was cut off."))?;
        let Ok(bytes) = frame.into_data() else { continue };
        if whole.is_empty() && bytes.len() == length {
            return Ok(bytes);
        }
        within_limit((whole.len() + bytes.len()) as u64)?;
        whole.reserve(length.saturating_sub(whole.len()));
        whole.extend_from_slice(&bytes);
    }
    Ok(whole.into())
}

/// A body without its compression; none if it has none.
pub fn decoded(body: &[u8], headers: &HeaderMap) -> Result<Option<Bytes>, Refusal> {
    let Some(coding) = headers.get(CONTENT_ENCODING) else { return Ok(None) };
    let coding = String::from_utf8_lossy(coding.as_bytes()).trim().to_ascii_lowercase();
    let broken = || Refusal::new(400, format!("The body is not valid {coding}."));
    let mut rest = body;
    let decoder: Box<dyn Read> = match coding.as_str() {
        "" | "identity" => return Ok(None),
        "gzip" | "x-gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(&mut rest)),
        "deflate" => Box::new(flate2::bufread::ZlibDecoder::new(&mut rest)),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(&mut rest).map_err(|_| broken())?),
        _ => return Err(Refusal::new(415, "A body may be compressed only with gzip, deflate or zstd.")),
    };
    let mut plain = Vec::new();
    decoder.take(LARGEST as u64 + 1).read_to_end(&mut plain).map_err(|_| broken())?;
    within_limit(plain.len() as u64)?;
    // What follows would be forwarded unread.
    if rest.is_empty() { Ok(Some(plain.into())) } else { Err(broken()) }
}
