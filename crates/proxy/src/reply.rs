//! What goes back to the client.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use checkrein_models::Api;
use hyper::StatusCode;
use hyper::body::{Frame, Incoming, SizeHint};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::http::response::Parts;
use tokio::sync::{mpsc, oneshot};

/// How long a stream waits for a client that does not read.
const TO_READ: Duration = Duration::from_secs(120);

pub type Response = hyper::Response<Body>;

/// The body of a response.
pub enum Body {
    Whole(Option<Bytes>),
    /// Dropping it tells the other end that the client has gone.
    Streamed(mpsc::Receiver<io::Result<Bytes>>),
    Passed(Incoming),
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match self.get_mut() {
            Self::Whole(bytes) => Poll::Ready(bytes.take().map(|bytes| Ok(Frame::data(bytes)))),
            Self::Streamed(pieces) => pieces.poll_recv(context).map_ok(Frame::data),
            Self::Passed(body) => Pin::new(body).poll_frame(context).map_err(io::Error::other),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => SizeHint::with_exact(bytes.as_ref().map_or(0, |bytes| bytes.len() as u64)),
            Self::Streamed(_) => SizeHint::default(),
            Self::Passed(body) => body.size_hint(),
        }
    }
}

/// A response of the proxy's own.
pub fn own(status: u16, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Body::Whole(Some(body.into())));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

/// An error of the proxy's own.
#[derive(Debug)]
pub struct Refusal {
    status: u16,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, message: impl AsRef<str>) -> Self {
        Self { status, message: format!("checkrein: {}", message.as_ref()) }
    }

    /// The end of a run, as an error that no SDK retries.
    pub fn stop(message: String) -> Self {
        Self { status: 402, message }
    }

    pub fn response(&self, api: &dyn Api) -> Response {
        let mut response = own(self.status, "application/json", api.error(self.status, &self.message).to_string());
        if self.status < 500 && self.status != 408 {
            response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
        }
        response
    }
}

/// The way to one client.
pub struct Client {
    head: Option<oneshot::Sender<Response>>,
    stream: Option<mpsc::Sender<io::Result<Bytes>>>,
}

impl Client {
    pub fn new() -> (Self, oneshot::Receiver<Response>) {
        let (head, response) = oneshot::channel();
        (Self { head: Some(head), stream: None }, response)
    }

    /// Whether it has had the head of a stream.
    pub fn is_streaming(&self) -> bool {
        self.stream.is_some()
    }

    /// Sends the whole response. In a stream it is too late for one, so that is broken off.
    pub async fn respond(&mut self, response: Response) {
        if let Some(head) = self.head.take() {
            let _ = head.send(response);
        } else {
            self.push(Err(io::ErrorKind::ConnectionAborted.into())).await;
        }
    }

    /// Sends the head of a stream, unless it has had one.
    pub fn open(&mut self, mut head: Parts) {
        if let Some(sender) = self.head.take() {
            let (stream, pieces) = mpsc::channel(8);
            head.headers.remove(CONTENT_LENGTH);
            let _ = sender.send(Response::from_parts(head, Body::Streamed(pieces)));
            self.stream = Some(stream);
        }
    }

    /// Sends the next bytes of a stream. False if the client has stopped reading them.
    pub async fn send(&mut self, bytes: impl Into<Bytes>) -> bool {
        let bytes = bytes.into();
        bytes.is_empty() || self.push(Ok(bytes)).await
    }

    /// Waits until the client has gone.
    pub async fn gone(&mut self) {
        match (&mut self.head, &self.stream) {
            (Some(head), _) => head.closed().await,
            (_, Some(stream)) => stream.closed().await,
            _ => {}
        }
    }

    async fn push(&self, piece: io::Result<Bytes>) -> bool {
        let Some(stream) = &self.stream else { return false };
        !matches!(stream.send_timeout(piece, TO_READ).await, Err(mpsc::error::SendTimeoutError::Timeout(_)))
    }
}
