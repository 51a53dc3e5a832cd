//! Connections, and what each request on them is for.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use checkrein_models::Endpoint;
use checkrein_models::wire::form_as_json;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Uri, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use sha2::{Digest, Sha256};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::caller::{self, Caller};
use crate::metrics::Fate;
use crate::relay::{self, LONGEST_SILENCE};
use crate::reply::{self, Body, Client, Refusal, Response};
use crate::route::{self, Route};
use crate::shared::{Phase, Shared};
use crate::upstream::Connections;
use crate::workers::Worker;
use crate::{exchange, serving};

/// How long a connection may be idle, or take to send a request's head.
const LONGEST_IDLE: Duration = Duration::from_secs(75);
/// The largest head, and the most that is read of a body at once.
const BUFFER: usize = 128 << 10;
/// More connections wait to be accepted.
const MOST_CONNECTIONS: usize = 4096;

pub async fn listen(address: &str) -> io::Result<TcpListener> {
    let address = tokio::net::lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(MOST_CONNECTIONS as u32)
}

/// Serves until the proxy is draining, and then until every request has ended.
pub async fn serve(listener: TcpListener, shared: Arc<Shared>, workers: impl Iterator<Item = Worker>) {
    let (open, places) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let (mut http, mut phase) = (http1::Builder::new(), shared.phase.subscribe());
    http.timer(TokioTimer::new()).header_read_timeout(LONGEST_IDLE).max_buf_size(BUFFER).auto_date_header(false);
    for Worker { runtime, connections } in workers {
        let (place, accepted) = tokio::select! {
            next = async { (places.clone().acquire_owned().await, listener.accept().await) } => next,
            _ = phase.wait_for(|phase| *phase != Phase::Serving) => break,
        };
        let moved = accepted.and_then(|(stream, _)| {
            let _there = runtime.enter();
            TcpStream::from_std(stream.into_std()?)
        });
        let Ok(stream) = moved else {
            // Out of descriptors, until some connection ends.
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let shared = shared.clone();
        let service = service_fn(move |request| answer(shared.clone(), connections.clone(), request));
        let connection = open.watch(http.serve_connection(TokioIo::new(stream), service));
        runtime.spawn(async move { (connection.await, place) });
    }
    drop(listener);
    open.shutdown().await;
    shared.memory.idle().await;
}

/// Calls `ready` once the signals that end a server are caught, and waits for one.
pub async fn signalled(ready: impl FnOnce()) -> io::Result<()> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    ready();
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

async fn answer(
    shared: Arc<Shared>,
    connections: Arc<Connections>,
    request: Request<Incoming>,
) -> Result<Response, Infallible> {
    let (mut head, body) = request.into_parts();
    if !shared.root.is_empty() {
        let Some(rest) = below(&shared.root, &head.uri) else {
            return Ok(Refusal::new(404, "This proxy is private to one command.").response(route::api_of(&head)));
        };
        head.uri = rest;
    }
    Ok(match (&head.method, head.uri.path()) {
        (&Method::GET | &Method::HEAD, "/healthz") => match shared.accounts.check() {
            Ok(()) => reply::own(200, "text/plain", "ok\n".to_owned()),
            Err(_) => reply::own(503, "text/plain", "the ledger cannot be reached\n".to_owned()),
        },
        (&Method::GET, "/metrics") => {
            reply::own(200, "text/plain; version=0.0.4", shared.metrics.render(&shared.accounts.stops.counts()))
        }
        _ => {
            let api = route::api_of(&head);
            forward(shared, connections, head, body).await.unwrap_or_else(|refusal| refusal.response(api))
        }
    })
}

/// What follows `root` in an address. The time that it takes does not tell how much of a guess was right.
fn below(root: &str, address: &Uri) -> Option<Uri> {
    let (given, rest) = address.path_and_query()?.as_str().split_at_checked(root.len())?;
    (Sha256::digest(given) == Sha256::digest(root) && rest.starts_with('/')).then(|| rest.parse().ok())?
}

async fn forward(
    shared: Arc<Shared>,
    connections: Arc<Connections>,
    mut head: Parts,
    body: Incoming,
) -> Result<Response, Refusal> {
    let route = Route::of(&head, &shared.upstreams, !shared.root.is_empty())?;
    if head.headers.get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        return Err(Refusal::new(426, "A WebSocket cannot be metered. Send the request over HTTP."));
    }
    let (caller, base_url) = (Caller::of(&head, &route, &shared.naming), route.base_url(&head, &shared.root));
    caller::prepare(&mut head.headers);
    (head.uri, head.version) = (route.address, hyper::Version::HTTP_11);
    if let Endpoint::Free = route.endpoint {
        return pass(&connections, Request::from_parts(head, body), base_url).await;
    }
    let body = shared.memory.receive(body, &head.headers).await;
    shared.metrics.begin();
    let checked = body.and_then(|body| Ok((body, caller?)));
    let (mut body, caller) = checked.inspect_err(|_| shared.metrics.end(Fate::Invalid))?;
    let kind = head.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    body.plain = match route.endpoint {
        Endpoint::Unmetered(_) => Bytes::from_static(b"{}"),
        Endpoint::Metered(_) => form_as_json(kind, &body.plain).map_or(body.plain, Bytes::from),
        _ => body.plain,
    };
    // A task of its own outlives a client that leaves, and so always settles its hold.
    let (client, response) = Client::new();
    let inbound = exchange::Inbound { api: route.api, endpoint: route.endpoint, caller, head, body, connections };
    tokio::spawn(serving::run(shared, inbound, client));
    response.await.map_err(|_| Refusal::new(500, "The request was dropped."))
}

/// Forwards a request that costs nothing, as it arrives and whatever its size.
async fn pass(
    connections: &Connections,
    request: Request<Incoming>,
    base_url: Option<String>,
) -> Result<Response, Refusal> {
    let response = timeout(LONGEST_SILENCE, connections.pass(request)).await.map_err(|_| relay::silence())?;
    let (mut head, body) = response.map_err(|failure| relay::unreachable(&failure))?.into_parts();
    caller::strip(&mut head.headers);
    base_url.iter().for_each(|base| route::redirect_upload(&mut head.headers, base));
    Ok(Response::from_parts(head, Body::Passed(body)))
}
