//! Listens for clients, and lets in those that have the token.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use siltstone::{Session, SessionBuilder};
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{Class, Error, Result};
use subtle::ConstantTimeEq;
use tokio::runtime::Runtime;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, ServerTlsConfig};
use tonic::{Request, Status};

use crate::callbacks::{Callback, Callbacks};
use crate::clients::Clients;
use crate::errors::locked;
use crate::proto::spark_connect_service_server::SparkConnectServiceServer;
use crate::service::Service;
use crate::session::{PlanReceiver, Shared};

/// The client's own limit.
const LARGEST_MESSAGE: usize = 128 << 20;
/// Decoding, translating and dropping a plan recurse. Only the pages that are touched take memory.
const STACK_SIZE: usize = 256 << 20;
const CALL_THREADS: usize = 2;
/// One batch can take long, and other sessions must not wait for it.
const SPARE_THREADS: usize = 8;
/// How long work has to stop and clean up when the server ends.
const GRACE: Duration = Duration::from_secs(2);
const SWEEP_EVERY: Duration = Duration::from_millis(500);
const PING_EVERY: Duration = Duration::from_secs(60);
/// Each setting's key, and its default in seconds.
const UNREAD_OPERATION_TIMEOUT: (&str, u64) = ("spark.connect.execute.manager.detachedTimeout", 10);
const IDLE_SESSION_TIMEOUT: (&str, u64) = ("spark.connect.session.manager.defaultSessionTimeout", 3600);

/// How a [`Server`] listens.
pub struct ServerOptions {
    pub host: String,
    /// 0 picks a free one.
    pub port: u16,
    /// One is made up if there is none.
    pub token: Option<String>,
    pub tls: Option<Tls>,
    /// The program that runs users' functions.
    pub python: String,
    /// With this, nothing is written, and it is given the plan of each command that would.
    pub dry_run: Option<PlanReceiver>,
}

/// Both in PEM.
pub struct Tls {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

/// A session with the defaults that unmodified jobs count on, where Siltstone's own differ.
pub fn spark_defaults() -> SessionBuilder {
    Session::builder().conf(DEFAULT_FORMAT.key, "parquet")
}

/// A running server. It has its own threads, so it must not be started or stopped from asynchronous code.
pub struct Server {
    origin: Session,
    shared: Arc<Shared>,
    clients: Arc<Clients>,
    /// One for the calls and one for the work, so that an interrupt is heard while all cores are busy.
    runtimes: Mutex<Option<(Runtime, Runtime)>>,
}

fn refusal(message: String, help: &str) -> Error {
    Error::new(Class::SILTSTONE_INVALID_CALL, message).with_help(help)
}

impl Server {
    /// Each client's session starts with the settings of `origin`.
    pub fn start(origin: Session, options: ServerOptions) -> Result<Self> {
        let ServerOptions { host, port, token, tls, python, dry_run } = options;
        let token = token.map_or_else(|| Ok(uuid::Uuid::new_v4().simple().to_string()), checked_token)?;
        let (unread_for, idle_for) =
            (timeout(&origin, UNREAD_OPERATION_TIMEOUT)?, timeout(&origin, IDLE_SESSION_TIMEOUT)?);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (runtime, work) = (runtime_of(CALL_THREADS)?, runtime_of(cores + SPARE_THREADS)?);
        let inside = runtime.enter();

        let (authority, listeners) = listen(&host, port, tls.is_some())?;
        let address = format!("sc://{authority}/;{}token={token}", if tls.is_some() { "use_ssl=true;" } else { "" });
        let mut transport = tonic::transport::Server::builder()
            .http2_keepalive_interval(Some(PING_EVERY))
            .http2_keepalive_timeout(Some(PING_EVERY));
        if let Some(Tls { certificate, key }) = tls {
            transport = transport
                .tls_config(ServerTlsConfig::new().identity(Identity::from_pem(certificate, key)))
                .map_err(|error| {
                    let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                    refusal(format!("the certificate or its key cannot be used: {cause}"), "give both as PEM files")
                })?;
        }

        let clients = Arc::<Clients>::default();
        let shared = Arc::new(Shared {
            python,
            address,
            callbacks: Callbacks::default(),
            clients: Arc::downgrade(&clients),
            dry_run,
            refused_plans: 0.into(),
        });
        let service = Service {
            origin: origin.clone(),
            shared: shared.clone(),
            clients: clients.clone(),
            work: work.handle().clone(),
        };
        let service = SparkConnectServiceServer::new(service).max_decoding_message_size(LARGEST_MESSAGE);
        let bearer = format!("Bearer {token}");
        let service = InterceptedService::new(service, move |request| admit(request, &bearer));
        runtime.spawn(transport.serve_with_incoming(service, futures::stream::select_all(listeners)));
        let swept = clients.clone();
        runtime.spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_EVERY).await;
                swept.sweep(unread_for, idle_for).await;
            }
        });
        drop(inside);
        Ok(Self { origin, shared, clients, runtimes: Mutex::new(Some((runtime, work))) })
    }

    /// What a client connects to. It holds the token.
    pub fn address(&self) -> &str {
        &self.shared.address
    }

    /// For a job in this process that keeps its functions of `foreachBatch`: their calls, until the server stops.
    pub fn callbacks(&self) -> std::sync::mpsc::Receiver<Callback> {
        self.shared.callbacks.open()
    }

    /// How many dry runs have ended in a refusal.
    pub fn refused_plans(&self) -> usize {
        self.shared.refused_plans.load(Ordering::Relaxed)
    }

    /// Ends all sessions and their work.
    pub fn stop(&self) {
        let Some((runtime, work)) = locked(&self.runtimes).take() else { return };
        let (clients, origin) = (self.clients.clone(), self.origin.clone());
        let ending = runtime.spawn(async move {
            tokio::time::timeout(GRACE, clients.close(|_| true)).await.ok();
            tokio::time::timeout(GRACE, origin.abort_uploads()).await.ok();
        });
        runtime.block_on(ending).ok();
        self.shared.callbacks.close();
        runtime.shutdown_background();
        work.shutdown_timeout(GRACE);
    }
}

fn runtime_of(threads: usize) -> Result<Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(threads).enable_all().thread_name("siltstone").thread_stack_size(STACK_SIZE);
    builder.build().map_err(Error::wrap)
}

/// This runs before the request's body is read.
fn admit(request: Request<()>, bearer: &str) -> Result<Request<()>, Status> {
    match request.metadata().get("authorization") {
        Some(given) if given.as_bytes().ct_eq(bearer.as_bytes()).into() => Ok(request),
        _ => Err(Status::unauthenticated(
            "the token is wrong or missing; connect to the whole address that the server printed",
        )),
    }
}

fn checked_token(token: String) -> Result<String> {
    if !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)) {
        return Ok(token);
    }
    let message = "a token is part of an address, so it can hold only letters, digits and -._~".to_owned();
    Err(refusal(message, "leave it out to have one made up, or use `openssl rand -hex 32`"))
}

fn timeout(origin: &Session, (key, default): (&str, u64)) -> Result<Duration> {
    let Some(text) = origin.conf(key) else { return Ok(Duration::from_secs(default)) };
    let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let milliseconds = match unit {
        "ms" | "" => Some(1),
        "s" => Some(1000),
        "m" | "min" => Some(60_000),
        "h" => Some(3_600_000),
        _ => None,
    };
    milliseconds.and_then(|each: u64| each.checked_mul(count.parse().ok()?)).map(Duration::from_millis).ok_or_else(
        || {
            Error::new(Class::INVALID_CONF_VALUE, format!("the setting {key} cannot be '{text}'"))
                .with_help("give it a time such as 30s, 10m or 2h")
        },
    )
}

/// The host and port that clients must name, and the sockets.
fn listen(host: &str, port: u16, has_tls: bool) -> Result<(String, Vec<TcpIncoming>)> {
    let failed = |error: std::io::Error| {
        refusal(
            format!("cannot listen on {host}:{port}: {error}"),
            "choose another host or port; port 0 is any free one",
        )
    };
    let bind = |address: SocketAddr| TcpIncoming::bind(address).map(|listener| listener.with_nodelay(Some(true)));
    let is_local = ["localhost", "127.0.0.1", "::1"].contains(&host);
    if !is_local && !has_tls {
        let message =
            format!("without TLS the token would travel to {host} in clear, and it lets its holder run any code here");
        return Err(refusal(message, "give --tls-cert and --tls-key, or leave --host out and use an SSH tunnel"));
    }
    if !is_local {
        let first =
            (host, port).to_socket_addrs().and_then(|mut all| all.next().ok_or(std::io::ErrorKind::NotFound.into()));
        let listener = first.and_then(bind).map_err(failed)?;
        let bound = listener.local_addr().map_err(failed)?;
        let authority = match host.parse::<IpAddr>() {
            Ok(_) if bound.ip().is_unspecified() => format!("localhost:{}", bound.port()),
            Ok(_) => bound.to_string(),
            Err(_) => format!("{host}:{}", bound.port()),
        };
        return Ok((authority, vec![listener]));
    }
    // `localhost` is both addresses. Another user's program on the second would be sent the token.
    loop {
        let first = bind((Ipv4Addr::LOCALHOST, port).into()).map_err(failed)?;
        let chosen = first.local_addr().map_err(failed)?.port();
        match bind((Ipv6Addr::LOCALHOST, chosen).into()) {
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse && port == 0 => {}
            Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => return Err(failed(error)),
            second => return Ok((format!("localhost:{chosen}"), [first].into_iter().chain(second).collect())),
        }
    }
}
