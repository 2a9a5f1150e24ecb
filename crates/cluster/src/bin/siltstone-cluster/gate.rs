//! The one port of a process that has a token. Ballista's servers check no caller, so they stay on loopback behind it.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::task::{Context, Poll};

use ballista_core::error::Result;
use siltstone_cluster::Token;
use tokio::net::TcpListener;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};

pub const BEHIND_GATE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
/// All callers share one connection behind the gate, and a slow one must not use up the window of the others.
const CONNECTION_WINDOW: u32 = 1 << 30;

/// The process's token, which it must have to listen on more than loopback.
pub fn token_for(bind: IpAddr) -> siltstone::Result<Option<Token>> {
    match Token::from_environment()? {
        None if !bind.to_canonical().is_loopback() => Err(Token::refusal(format!(
            "--bind {bind} needs a token, or whoever reaches the port could read and write all that the executors can"
        ))),
        token => Ok(token),
    }
}

/// Passes each request that has the token on to the loopback port of the first route that its path starts with.
pub async fn serve(listener: TcpListener, token: Token, routes: &[(&'static str, u16)]) -> Result<()> {
    let connect = |&(path, port): &(&'static str, u16)| {
        let endpoint = Endpoint::new(format!("http://{}", SocketAddr::new(BEHIND_GATE, port)))?;
        Ok((path, endpoint.initial_connection_window_size(CONNECTION_WINDOW).connect_lazy()))
    };
    let gate = Gate { token, routes: routes.iter().map(connect).collect::<Result<_>>()? };
    Ok(Server::builder().serve_with_incoming(gate, TcpIncoming::from(listener).with_nodelay(Some(true))).await?)
}

#[derive(Clone)]
struct Gate {
    token: Token,
    routes: Vec<(&'static str, Channel)>,
}

impl Service<http::Request<Body>> for Gate {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<std::result::Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let route = self.routes.iter().find(|(path, _)| request.uri().path().starts_with(path));
        let server = route.filter(|_| self.token.is_in(request.headers())).map(|(_, server)| server.clone());
        Box::pin(async move {
            let Some(mut server) = server else {
                return Ok(Status::unauthenticated(format!("{} is missing or wrong", Token::VARIABLE)).into_http());
            };
            let answer = async {
                std::future::poll_fn(|context| server.poll_ready(context)).await?;
                server.call(request).await
            };
            Ok(answer.await.unwrap_or_else(|error| Status::unavailable(error.to_string()).into_http()))
        })
    }
}
