//! `bsm play`.

use std::path::PathBuf;

use anyhow::Context;
use bsm::{Engine, Game};
use bsm_net::{Invite, Session, Speed};
use bsm_play::{Campaign, Driver, SaveFolder, Server};
use clap::Args;
use serde_json::json;

use crate::game::GameArgs;
use crate::network::flags::{HostFlags, JoinFlags, SeatFlags};
use crate::output::{Outcome, Output};
use crate::saved::Beginning;

#[derive(Args)]
#[command(after_help = "It prints the address to open. Ctrl-C saves and stops.")]
#[command(mut_group("HostFlags", |flags| flags.requires("host")))]
#[command(mut_group("JoinFlags", |flags| flags.requires("join")))]
pub struct Play {
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    beginning: Beginning,
    /// Play this row, such as country:france. Without it, choose on the page
    #[arg(long = "as", value_name = "ROW")]
    player: Option<String>,
    /// Pause after this many steps
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// The port of the page, on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The folder that the page saves to and loads from [default: bsm/saves/GAME in your data folder]
    #[arg(long, value_name = "DIR")]
    saves: Option<PathBuf>,
    /// Reload into the running game whenever a file changes
    #[arg(long, conflicts_with_all = ["host", "join"])]
    watch: bool,
    /// Let others join. The invite is printed, and is on the page
    #[arg(long, help_heading = "Multiplayer")]
    host: bool,
    /// Join the game of this invite
    #[arg(long, value_name = "INVITE", conflicts_with_all = ["host", "Beginning"], help_heading = "Multiplayer")]
    join: Option<Invite>,
    #[command(flatten)]
    seat: SeatFlags,
    #[command(flatten)]
    hosting: HostFlags,
    #[command(flatten)]
    joining: JoinFlags,
}

impl Play {
    pub fn run(self, output: Output) -> Outcome {
        let watcher = self.watch.then(|| self.game.mods.watcher(&self.game.game)).transpose()?;
        let port = self.port.unwrap_or(0);
        let server = Server::bind(port).with_context(|| format!("can't listen on port {port}"))?;
        let mut campaign = self.campaign(self.game.load()?)?;
        if let Some(row) = &self.player {
            let named = campaign.game().content().row_name("--as", row)?;
            campaign.play_as(named).with_context(|| format!("--as {row}"))?;
        }
        self.steps.into_iter().for_each(|steps| campaign.pause_after(steps));

        let driver = Driver::start(campaign)?;
        if let Some(mut watcher) = watcher {
            let driver = driver.clone();
            std::thread::spawn(move || {
                loop {
                    watcher.wait();
                    let loaded = self.game.load().inspect_err(|report| output.diagnostics(report));
                    driver.tell(|campaign| campaign.reload(loaded));
                }
            });
        }
        server.run(driver, |address| output.result(|| json!({ "address": address }), [address]))?;
        Ok(true)
    }

    fn campaign(&self, game: Game) -> anyhow::Result<Campaign> {
        let usual =
            || Some(dirs::data_local_dir()?.join("bsm/saves").join(game.content().mods[0].id.as_str()));
        let saves =
            self.saves.clone().or_else(usual).context("you have no data folder: name one with --saves")?;
        let (saves, loader, engine) = (SaveFolder::at(saves), self.game.loader()?, Engine::default());
        let (session, invite) = match &self.join {
            Some(invite) => {
                (Session::join(game, invite, self.joining.options(&self.seat, loader, engine)?)?, None)
            }
            None if self.host => {
                let options = self.hosting.options(&self.seat, loader, None, Speed::default());
                let (session, invite) = Session::host(self.beginning.begin(&game, engine)?, options)?;
                eprintln!("invite: {invite}");
                (session, Some(invite))
            }
            None => return Ok(Campaign::alone(self.beginning.begin(&game, engine)?, saves)),
        };
        Ok(Campaign::together(session, invite.as_ref(), self.seat.reports.clone(), saves))
    }
}
