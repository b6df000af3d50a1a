//! A host on the network.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bsm::content::{Identity, pack};
use bsm::{Loader, Simulation};

use super::Error;
use crate::protocol::{Cargo, Host, Output, Secret};
use crate::quic::{Network, Notice};
use crate::{HostSettings, Invite};

#[derive(Clone, Debug)]
pub struct HostOptions {
    pub settings: HostSettings,
    /// Port 0 takes any that is free.
    pub listen: SocketAddr,
    /// The `HOST` or `HOST:PORT` for the invite, where others reach this machine by another address.
    pub address: Option<String>,
    /// What the game was loaded with, if joiners may fetch its mods.
    pub share: Option<Loader>,
}

impl Default for HostOptions {
    /// Only this machine can reach it.
    fn default() -> Self {
        Self {
            settings: HostSettings::default(),
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            address: None,
            share: None,
        }
    }
}

pub(super) struct Hosting {
    pub host: Host,
    shelf: Arc<Shelf>,
}

impl Hosting {
    pub fn new(
        simulation: Simulation,
        options: HostOptions,
        network: &mut Network,
    ) -> Result<(Self, Invite), Error> {
        let HostOptions { settings, listen, address, share } = options;
        let (bound, fingerprint) = network.listen(listen).map_err(|error| Error::Listen(listen, error))?;
        let invite =
            Invite { address: public_address(bound, address), fingerprint, secret: Secret(random()?) };
        let shelf = Shelf {
            paths: share.map(|it| it.paths().skip(1).map(PathBuf::from).collect()),
            packed: Mutex::default(),
        };
        Ok((
            Self { host: Host::new(simulation, settings, invite.secret, random()?), shelf: Arc::new(shelf) },
            invite,
        ))
    }

    pub fn handle(&mut self, notice: Notice) {
        match notice {
            Notice::Opened(link) => self.host.opened(link),
            Notice::Bytes(link, bytes) => self.host.receive(link, &bytes),
            Notice::Closed(link, _) => self.host.closed(link),
            Notice::Packed(link, cargo) => self.host.deliver(link, cargo),
            Notice::Wake => {}
        }
    }

    pub fn advance(&mut self, now: Duration, network: &mut Network) -> Result<(), Error> {
        self.host.advance(now)?;
        for output in self.host.take_output() {
            match output {
                Output::Send(link, bytes) => network.send(link, bytes),
                Output::Close(link) => network.close(link),
                Output::Prepare(link, cargo) => {
                    let shelf = self.shelf.clone();
                    network.pack(link, move || match cargo {
                        Cargo::Snapshot(save) => Ok(vec![save.to_bytes().into()]),
                        Cargo::Mods(ids) => ids.into_iter().map(|id| shelf.take(id)).collect(),
                    });
                }
            }
        }
        Ok(())
    }
}

/// The mods that joiners may fetch, each packed when it is first asked for.
struct Shelf {
    paths: Option<Vec<PathBuf>>,
    packed: Mutex<BTreeMap<String, Arc<[u8]>>>,
}

impl Shelf {
    /// An error goes to the joiner, so it names none of this machine's paths.
    fn take(&self, id: String) -> Result<Arc<[u8]>, String> {
        let paths = self.paths.as_ref().ok_or("it does not share its mods")?;
        let mut packed = self.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = packed.get(&id) {
            return Ok(bytes.clone());
        }
        let path = paths.iter().find(|path| Identity::of(path).is_ok_and(|it| it.id == id));
        let zip = path.and_then(|path| pack(path).ok()).ok_or_else(|| format!("it can't pack `{id}`"))?;
        Ok(packed.entry(id).or_insert(zip.bytes.into()).clone())
    }
}

fn public_address(mut bound: SocketAddr, given: Option<String>) -> String {
    let Some(given) = given else {
        match bound.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => bound.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => bound.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        return bound.to_string();
    };
    match given.parse() {
        Ok(ip) => SocketAddr::new(ip, bound.port()).to_string(),
        Err(_) if given.contains(':') && !given.ends_with(']') => given,
        Err(_) => format!("{given}:{}", bound.port()),
    }
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(io::Error::other)
}
