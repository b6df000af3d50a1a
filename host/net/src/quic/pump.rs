//! Moves the bytes of one connection, both ways.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use quinn::{Connecting, ReadError, RecvStream, SendStream, Side};
use tokio::sync::{mpsc, watch};

use super::{Mail, Notice, Postbox};
use crate::limits::MAX_UNSENT_SIZE;
use crate::protocol::LinkId;

/// How long a connection that is closed may take to deliver its last bytes.
pub(super) const LINGER: Duration = Duration::from_secs(1);
const READ_SIZE: usize = 64 << 10;
/// About what a write takes in the queue, beside its bytes.
const WRITE_COST: usize = 64;

/// Dropping it closes the connection.
#[derive(Debug)]
pub(super) struct Outlet {
    writes: mpsc::UnboundedSender<Arc<[u8]>>,
    unsent: Arc<AtomicUsize>,
    open: watch::Sender<()>,
}

pub(super) struct Pump {
    writes: mpsc::UnboundedReceiver<Arc<[u8]>>,
    unsent: Arc<AtomicUsize>,
    closed: watch::Receiver<()>,
}

pub(super) fn new() -> (Outlet, Pump) {
    let ((sender, writes), (open, closed)) = (mpsc::unbounded_channel(), watch::channel(()));
    let unsent = Arc::<AtomicUsize>::default();
    (Outlet { writes: sender, unsent: unsent.clone(), open }, Pump { writes, unsent, closed })
}

impl Outlet {
    /// Ends when this is dropped.
    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        let mut alive = self.open.subscribe();
        async move { _ = alive.changed().await }
    }

    pub fn send(&self, bytes: Arc<[u8]>) {
        self.unsent.fetch_add(bytes.len() + WRITE_COST, Ordering::Relaxed);
        _ = self.writes.send(bytes);
    }
}

impl Pump {
    pub async fn run(self, link: LinkId, connecting: Connecting, postbox: Postbox) {
        let Self { writes, unsent, mut closed } = self;
        let streams = async {
            let connection = connecting.await?;
            if connection.side() == Side::Client {
                connection.open_bi().await
            } else {
                connection.accept_bi().await
            }
        };
        let outcome = tokio::select! {
            _ = closed.changed() => return,
            streams = streams => streams.map_err(io::Error::from),
        };
        let ended = match outcome {
            Err(error) => Err(error),
            Ok((sending, receiving)) => tokio::select! {
                ended = read(receiving, link, &postbox) => ended,
                ended = write(sending, writes, &unsent) => ended,
                () = async { _ = closed.changed().await; tokio::time::sleep(LINGER).await } => return,
            },
        };
        let why = ended.map_or_else(|error| error.to_string(), |()| "the other side closed it".into());
        _ = postbox.0.send(Mail::Notice(Notice::Closed(link, why))).await;
    }
}

async fn read(mut stream: RecvStream, link: LinkId, postbox: &Postbox) -> io::Result<()> {
    let mut buffer = vec![0; READ_SIZE];
    let with_cause = |error| match error {
        ReadError::ConnectionLost(cause) => io::Error::from(cause),
        other => other.into(),
    };
    while let Some(size) = stream.read(&mut buffer).await.map_err(with_cause)? {
        _ = postbox.0.send(Mail::Notice(Notice::Bytes(link, buffer[..size].to_vec()))).await;
    }
    Ok(())
}

/// Ends only if the other side does not read. A broken connection is for `read` to tell, after its last bytes.
async fn write(
    mut stream: SendStream,
    mut writes: mpsc::UnboundedReceiver<Arc<[u8]>>,
    unsent: &AtomicUsize,
) -> io::Result<()> {
    'all: while let Some(bytes) = writes.recv().await {
        let (mut rest, cost) = (&bytes[..], bytes.len() + WRITE_COST);
        while !rest.is_empty() {
            tokio::select! {
                written = stream.write(rest) => match written {
                    Ok(size) => rest = &rest[size..],
                    Err(_) => break 'all,
                },
                () = tokio::time::sleep(LINGER) => {}
            }
            if unsent.load(Ordering::Relaxed) > MAX_UNSENT_SIZE {
                return Err(io::Error::other("the other side does not read what it is sent"));
            }
        }
        unsent.fetch_sub(cost, Ordering::Relaxed);
    }
    _ = stream.finish();
    std::future::pending().await
}
