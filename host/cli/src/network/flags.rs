//! The flags that say how to host, and how to join.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use bsm::{Engine, Loader};
use bsm_net::limits::{MAX_CHECK_INTERVAL, MAX_PLAYERS, TIMEOUT};
use bsm_net::{Fetch, HostOptions, HostSettings, JoinOptions, Speed};
use clap::{Args, value_parser};

/// For a host and a joiner alike.
#[derive(Args)]
#[command(next_help_heading = "Multiplayer")]
pub struct SeatFlags {
    /// What the other players see you as
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Give up on one who is silent, or holds up the game, for this long
    #[arg(long, value_name = "SECONDS", default_value_t = TIMEOUT.as_secs(), value_parser = value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Where the report of a desync goes, in a folder of its own
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub reports: PathBuf,
}

#[derive(Args)]
#[command(next_help_heading = "Multiplayer")]
pub struct HostFlags {
    /// The UDP address to listen on. For other machines, give this one's own address, or 0.0.0.0:PORT
    #[arg(long, value_name = "ADDR", default_value_t = HostOptions::default().listen)]
    listen: SocketAddr,
    /// The address for the invite, if others reach this machine by another than --listen
    #[arg(long, value_name = "HOST[:PORT]")]
    address: Option<String>,
    /// Take the first step when this many players, you among them, are there. More can join later
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=MAX_PLAYERS as i64))]
    players: u32,
    /// Compare checksums every N steps
    #[arg(long, value_name = "N", default_value_t = HostSettings::default().check_interval.get())]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(MAX_CHECK_INTERVAL)))]
    check_every: u32,
    /// Do not let joiners fetch your mods
    #[arg(long)]
    no_share_mods: bool,
}

impl HostFlags {
    pub fn options(&self, seat: &SeatFlags, loader: Loader, steps: Option<u32>, speed: Speed) -> HostOptions {
        if self.listen.ip().is_unspecified() && self.address.is_none() {
            tracing::warn!(
                "the invite works only on this machine: give the address that others use with --address"
            );
        }
        let defaults = HostSettings::default();
        let settings = HostSettings {
            name: seat.name.as_deref().map_or(defaults.name, Into::into),
            players: self.players,
            steps,
            speed,
            check_interval: NonZeroU32::new(self.check_every).unwrap_or(defaults.check_interval),
            timeout: Duration::from_secs(seat.timeout),
        };
        let share = (!self.no_share_mods).then_some(loader);
        HostOptions { settings, listen: self.listen, address: self.address.clone(), share }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Multiplayer")]
pub struct JoinFlags {
    /// Take the mods that you lack, or have otherwise, from the host. Your own files stay as they are
    #[arg(long)]
    fetch_mods: bool,
    /// Where fetched mods are kept [default: bsm/fetched-mods in your data folder]
    #[arg(long, value_name = "DIR", requires = "fetch_mods")]
    fetch_into: Option<PathBuf>,
}

impl JoinFlags {
    pub fn options(&self, seat: &SeatFlags, loader: Loader, engine: Engine) -> anyhow::Result<JoinOptions> {
        let folder = || {
            let folder =
                self.fetch_into.clone().or_else(|| Some(dirs::data_local_dir()?.join("bsm/fetched-mods")));
            folder.context("you have no data folder: say where fetched mods go with --fetch-into")
        };
        Ok(JoinOptions {
            name: seat.name.as_deref().map_or(JoinOptions::default().name, Into::into),
            engine,
            timeout: Duration::from_secs(seat.timeout),
            fetch: self.fetch_mods.then(folder).transpose()?.map(|folder| Fetch { loader, folder }),
        })
    }
}

pub fn speed(text: &str) -> Result<Speed, &'static str> {
    match text {
        "max" => Ok(Speed::Unlimited),
        _ => text
            .parse()
            .map(Speed::StepsPerSecond)
            .map_err(|_| "a speed is `max`, or steps a second from 1 up"),
    }
}
