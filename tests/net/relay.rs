//! Stands between one joiner and its host on loopback, to delay, count or lose their datagrams.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use bsm_net::Invite;

/// Its threads end when it is dropped.
#[derive(Default)]
pub struct Relay {
    pub is_cut: AtomicBool,
    /// Of UDP payload, both ways.
    pub bytes: AtomicUsize,
}

impl Relay {
    /// With the invite that leads through it.
    pub fn new(invite: &Invite, one_way: Duration) -> (Arc<Self>, Invite) {
        let (relay, host): (Arc<Self>, SocketAddr) = (Arc::default(), invite.address.parse().unwrap());
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        let through = Invite { address: socket.local_addr().unwrap().to_string(), ..invite.clone() };

        let ((hold, held), out) =
            (mpsc::channel::<(Instant, Vec<u8>, SocketAddr)>(), socket.try_clone().unwrap());
        thread::spawn(move || {
            for (due, datagram, to) in held {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                _ = out.send_to(&datagram, to);
            }
        });
        let weak = Arc::downgrade(&relay);
        thread::spawn(move || {
            let (mut buffer, mut joiner) = ([0; 1 << 16], host);
            while let Some(relay) = weak.upgrade() {
                let Ok((size, from)) = socket.recv_from(&mut buffer) else { continue };
                if from != host {
                    joiner = from;
                }
                if !relay.is_cut.load(Relaxed) {
                    let to = if from == host { joiner } else { host };
                    relay.bytes.fetch_add(size, Relaxed);
                    _ = hold.send((Instant::now() + one_way, buffer[..size].to_vec(), to));
                }
            }
        });
        (relay, through)
    }
}
