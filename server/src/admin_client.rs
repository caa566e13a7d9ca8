//! `jitserver status` and `jitserver health`: find a running server, and call its admin routes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::body::{Body, Bytes};
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::{Request, Response};
use hyper_util::rt::TokioIo;
use jitserver_common::socket;
use jitserver_common::users::{self, Uid};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};

use crate::config::{self, Address, AdminAddress, Token};
use crate::status::{SESSIONS_HIDDEN, Status};

const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: usize = 64 << 20;

enum Target {
    /// `HOST:PORT`.
    Tcp(String),
    Socket(PathBuf),
}

/// `admin` is an address that the user gave, in place of those in the settings.
pub fn print_status(admin: Option<&str>, settings: &config::Server, as_json: bool) -> Result<()> {
    let is_named = admin.is_some() || !settings.admin_listen_is_default;
    let targets = match admin {
        Some(text) => vec![Target::parse(text)],
        None => targets(settings),
    };
    ensure!(!targets.is_empty(), "server.admin_listen is off, and server.listen is no Unix socket");
    // Anybody may hold the default port.
    let token = settings.admin_token.as_ref().filter(|_| is_named);
    let (target, response) = block_on(first_answer(&targets, "/status", token))?;
    let status = serde_json::from_slice::<Status>(response.body());
    let status = status.with_context(|| format!("{target} is not the admin address of a jitserver"))?;
    if response.headers().contains_key(SESSIONS_HIDDEN) {
        eprintln!(
            "jitserver: the server at {target} lists its JVMs only to its own user, to root, and with --admin to the \
             holder of its token in JITSERVER__SERVER__ADMIN_TOKEN"
        );
    }
    let text = if as_json { serde_json::to_string_pretty(&status)? + "\n" } else { status.to_string() };
    // Whoever answered chose the text.
    let is_harmful = |character: char| character.is_control() && character != '\n';
    Ok(io::stdout().write_all(text.replace(is_harmful, "\u{fffd}").as_bytes())?)
}

/// Succeeds if the server with these settings is ready.
pub fn check_health(settings: &config::Server) -> Result<()> {
    block_on(async {
        match (&settings.listen, &settings.admin_listen) {
            (Address::Unix(path), _) => get(&Target::Socket(path.clone()), "/readyz", None).await.map(drop),
            // Anybody may hold the default port.
            (_, AdminAddress::At(address)) if !settings.admin_listen_is_default => {
                get(&address.into(), "/readyz", None).await.map(drop)
            }
            // A server closes this port as soon as it is told to stop.
            (Address::Tcp(address), _) => {
                TcpStream::connect(address).await.map(drop).with_context(|| format!("no server is at {address}"))
            }
        }
    })
}

/// An admin address that was set comes first, then the sessions' socket, and the default port last.
fn targets(settings: &config::Server) -> Vec<Target> {
    let mut targets = Vec::new();
    if let AdminAddress::At(address) = &settings.admin_listen {
        targets.push(address.into());
    }
    if let Address::Unix(path) = &settings.listen {
        let position = if settings.admin_listen_is_default { 0 } else { targets.len() };
        targets.insert(position, Target::Socket(path.clone()));
    }
    targets
}

async fn first_answer<'a>(
    targets: &'a [Target],
    route: &str,
    token: Option<&Token>,
) -> Result<(&'a Target, Response<Bytes>)> {
    let mut failures = Vec::new();
    for target in targets {
        match get(target, route, token).await {
            Ok(response) => return Ok((target, response)),
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    bail!("{}; is a server running, and is that its admin address?", failures.join("; "))
}

async fn get(target: &Target, route: &str, token: Option<&Token>) -> Result<Response<Bytes>> {
    let exchange = async {
        match target {
            Target::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                let host = stream.peer_addr()?.to_string();
                exchange(Box::new(stream), &host, route, token).await
            }
            Target::Socket(path) => {
                let stream = UnixStream::connect(path).await?;
                let peer = Uid::from_raw(stream.peer_cred()?.uid());
                let is_usurped = *path == socket::default_path() && !users::is_own_or_root(peer);
                ensure!(!is_usurped, "it belongs to {}", users::describe(peer));
                exchange(Box::new(stream), "localhost", route, token).await
            }
        }
    };
    let response = tokio::time::timeout(PATIENCE, exchange).await;
    let response = response.unwrap_or_else(|_| Err(anyhow!("no answer within {PATIENCE:?}")));
    response.with_context(|| format!("cannot get {route} from {target}"))
}

/// With this, the HTTP client's code is generated only once.
trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

async fn exchange(stream: Box<dyn Stream>, host: &str, route: &str, token: Option<&Token>) -> Result<Response<Bytes>> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let mut request = Request::get(route).header(HOST, host);
    if let Some(token) = token {
        request = request.header(AUTHORIZATION, format!("Bearer {}", token.reveal()));
    }
    let (head, body) = sender.send_request(request.body(Body::empty())?).await?.into_parts();
    ensure!(head.status.is_success(), "it answers {}", head.status);
    Ok(Response::from_parts(head, axum::body::to_bytes(Body::new(body), LARGEST_ANSWER).await?))
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

impl Target {
    fn parse(text: &str) -> Self {
        if let Some(path) = text.strip_prefix("unix://") {
            return Self::Socket(path.into());
        }
        let address = text.trim_start_matches("http://").trim_end_matches('/');
        let has_port = address.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
        Self::Tcp(if has_port { address.into() } else { format!("{address}:80") })
    }
}

impl From<&Address> for Target {
    fn from(address: &Address) -> Self {
        match address {
            // Connecting to 0.0.0.0 or [::] reaches loopback.
            Address::Tcp(address) => Self::Tcp(address.to_string()),
            Address::Unix(path) => Self::Socket(path.clone()),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tcp(address) => f.write_str(address),
            Self::Socket(path) => write!(f, "unix://{}", path.display()),
        }
    }
}
