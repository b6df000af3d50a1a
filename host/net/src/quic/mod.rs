//! Carries the protocol's bytes over QUIC, one stream to a connection, on a thread of its own.

mod invite;
mod pump;
mod tls;

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use quinn::{Endpoint, EndpointConfig, TokioRuntime, TransportConfig};
use tokio::runtime::{self, Handle};
use tokio::sync::{Semaphore, mpsc, oneshot};

pub use self::invite::{BadInvite, Invite};
use self::pump::{LINGER, Outlet};
use crate::limits::{MAX_PLAYERS, MAX_STRANGERS};
use crate::protocol::LinkId;

/// With room for those that the protocol has closed, and that still linger.
const MAX_CONNECTIONS: usize = 4 * (MAX_PLAYERS + MAX_STRANGERS);
/// Notices that wait for the game's thread. When it is full, QUIC makes the senders wait.
pub(crate) const INBOX_SIZE: usize = 256;

type Packed = Result<Vec<Arc<[u8]>>, String>;

pub(crate) enum Notice {
    Opened(LinkId),
    Bytes(LinkId, Vec<u8>),
    Closed(LinkId, String),
    /// From a thread that packed cargo.
    Packed(LinkId, Packed),
    Wake,
}

enum Mail {
    Accepted(LinkId, Outlet),
    Notice(Notice),
}

/// Lets another thread put a notice in the inbox.
#[derive(Clone, Debug)]
pub(crate) struct Postbox(mpsc::Sender<Mail>);

impl Postbox {
    /// An inbox that is full needs no waking.
    pub fn wake(&self) {
        _ = self.0.try_send(Mail::Notice(Notice::Wake));
    }
}

/// Dropping it closes every connection, and waits a moment for the last bytes to leave.
#[derive(Debug)]
pub(crate) struct Network {
    runtime: Handle,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    endpoints: Vec<Endpoint>,
    transport: Arc<TransportConfig>,
    inbox: mpsc::Receiver<Mail>,
    postbox: Postbox,
    outlets: BTreeMap<LinkId, Outlet>,
    dialled: u64,
}

impl Network {
    /// A connection that carries nothing for `timeout` is taken for broken.
    pub fn new(timeout: Duration) -> io::Result<Self> {
        let mut transport = TransportConfig::default();
        transport
            .max_idle_timeout(Some(timeout.try_into().map_err(io::Error::other)?))
            .keep_alive_interval(Some(timeout / 4))
            .max_concurrent_bidi_streams(1_u8.into())
            .max_concurrent_uni_streams(0_u8.into())
            .datagram_receive_buffer_size(None);
        let runtime = runtime::Builder::new_current_thread().max_blocking_threads(2).enable_all().build()?;
        let ((stop, stopped), (postbox, inbox)) = (oneshot::channel(), mpsc::channel(INBOX_SIZE));
        Ok(Self {
            runtime: runtime.handle().clone(),
            thread: Some((
                stop,
                thread::Builder::new().name("network".into()).spawn(move || _ = runtime.block_on(stopped))?,
            )),
            endpoints: Vec::new(),
            transport: Arc::new(transport),
            inbox,
            postbox: Postbox(postbox),
            outlets: BTreeMap::new(),
            dialled: 0,
        })
    }

    /// Gives the address that it really has, and its certificate's fingerprint.
    pub fn listen(&mut self, address: SocketAddr) -> io::Result<(SocketAddr, [u8; 32])> {
        let (mut config, fingerprint) = tls::server()?;
        config
            .transport_config(self.transport.clone())
            .max_incoming(MAX_CONNECTIONS)
            .incoming_buffer_size(1 << 16);
        let endpoint = self.bind(address, Some(config))?;
        self.runtime.spawn(accept(endpoint.clone(), self.postbox.clone()));
        Ok((endpoint.local_addr()?, fingerprint))
    }

    /// What is sent waits until the host has proved who it is. A failure comes as [`Notice::Closed`].
    pub fn dial(&mut self, address: SocketAddr, fingerprint: [u8; 32]) -> io::Result<LinkId> {
        let own: IpAddr = match address.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        self.endpoints.retain(|it| it.open_connections() > 0);
        let (endpoint, mut config) = (self.bind((own, 0).into(), None)?, tls::client(fingerprint)?);
        config.transport_config(self.transport.clone());
        let _inside = self.runtime.enter();
        let connecting =
            endpoint.connect_with(config, address, tls::SERVER_NAME).map_err(io::Error::other)?;
        self.dialled += 1;
        let (link, (outlet, pump)) = (LinkId(self.dialled), pump::new());
        self.outlets.insert(link, outlet);
        self.runtime.spawn(pump.run(link, connecting, self.postbox.clone()));
        Ok(link)
    }

    fn bind(&mut self, address: SocketAddr, server: Option<quinn::ServerConfig>) -> io::Result<Endpoint> {
        let (_inside, socket) = (self.runtime.enter(), std::net::UdpSocket::bind(address)?);
        let endpoint = Endpoint::new(EndpointConfig::default(), server, socket, Arc::new(TokioRuntime))?;
        self.endpoints.push(endpoint.clone());
        Ok(endpoint)
    }

    pub fn postbox(&self) -> Postbox {
        self.postbox.clone()
    }

    /// Does the work on another thread, in turn with other such work, and gives a [`Notice::Packed`].
    pub fn pack(&self, link: LinkId, work: impl FnOnce() -> Packed + Send + 'static) {
        let (Some(outlet), Postbox(inbox)) = (self.outlets.get(&link), self.postbox()) else { return };
        let job = self
            .runtime
            .spawn_blocking(move || _ = inbox.blocking_send(Mail::Notice(Notice::Packed(link, work()))));
        // So that one who connects and leaves again and again piles up no work.
        let closed = outlet.closed();
        self.runtime.spawn(async move {
            closed.await;
            job.abort();
        });
    }

    pub fn send(&self, link: LinkId, bytes: Arc<[u8]>) {
        if let Some(outlet) = self.outlets.get(&link).filter(|_| !bytes.is_empty()) {
            outlet.send(bytes);
        }
    }

    /// After what was sent. Nothing more is heard of that link.
    pub fn close(&mut self, link: LinkId) {
        self.outlets.remove(&link);
    }

    /// Waits no longer than `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<Notice> {
        loop {
            let mail = match self.inbox.try_recv() {
                Ok(mail) => mail,
                Err(_) if patience.is_zero() => return None,
                Err(_) => self
                    .runtime
                    .block_on(async { tokio::time::timeout(patience, self.inbox.recv()).await })
                    .ok()??,
            };
            match mail {
                Mail::Accepted(link, outlet) => {
                    self.outlets.insert(link, outlet);
                    return Some(Notice::Opened(link));
                }
                Mail::Notice(Notice::Bytes(link, _) | Notice::Closed(link, _))
                    if !self.outlets.contains_key(&link) => {}
                Mail::Notice(notice) => return Some(notice),
            }
        }
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.outlets.clear();
        self.inbox.close();
        self.endpoints.iter().for_each(|endpoint| endpoint.set_server_config(None));
        let Some((stop, thread)) = self.thread.take() else { return };
        let endpoints = std::mem::take(&mut self.endpoints);
        self.runtime.spawn(async move {
            let idle = async {
                for endpoint in endpoints {
                    endpoint.wait_idle().await;
                }
            };
            _ = tokio::time::timeout(LINGER, idle).await;
            drop(stop);
        });
        _ = thread.join();
    }
}

async fn accept(endpoint: Endpoint, postbox: Postbox) {
    let (room, mut accepted) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), 0);
    while let Some(incoming) = endpoint.accept().await {
        // Nothing is kept for a sender until it has shown that the address is its own.
        if !incoming.remote_address_validated() {
            _ = incoming.retry();
            continue;
        }
        let Ok(permit) = room.clone().try_acquire_owned() else { continue };
        let Ok(connecting) = incoming.accept() else { continue };
        accepted += 1;
        let (link, (outlet, pump), postbox) = (LinkId(accepted), pump::new(), postbox.clone());
        if postbox.0.send(Mail::Accepted(link, outlet)).await.is_err() {
            return;
        }
        tokio::spawn(async move {
            pump.run(link, connecting, postbox).await;
            drop(permit);
        });
    }
}
