//! One type for all connections, since the HTTP server's code is generated anew for each type that it serves.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::server::TlsStream;
use tonic::transport::server::Connected;

use super::caller::Caller;

trait Stream: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

pub struct Connection {
    stream: Pin<Box<dyn Stream>>,
    pub peer: Peer,
}

/// Who is at the other end. Each request has it among its extensions.
#[derive(Clone)]
pub struct Peer {
    pub caller: Caller,
    /// The chain that it has shown, if any.
    pub certificates: Arc<[CertificateDer<'static>]>,
}

impl Connection {
    pub fn tcp(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let peer = Peer { caller: Caller::of_port(&stream), certificates: Arc::default() };
        Ok(Self { stream: Box::pin(stream), peer })
    }

    pub fn unix(stream: UnixStream) -> Self {
        let peer = Peer { caller: Caller::of_socket(&stream), certificates: Arc::default() };
        Self { stream: Box::pin(stream), peer }
    }

    pub fn tls(stream: TlsStream<Self>) -> Self {
        let (plain, session) = stream.get_ref();
        let certificates = session.peer_certificates().unwrap_or_default().into();
        let peer = Peer { caller: plain.peer.caller, certificates };
        Self { stream: Box::pin(stream), peer }
    }
}

impl Connected for Connection {
    type ConnectInfo = Peer;

    fn connect_info(&self) -> Peer {
        self.peer.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(context)
    }
}
