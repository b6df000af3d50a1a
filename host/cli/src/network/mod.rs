//! `bsm host` and `bsm join`.

mod console;
pub mod flags;
mod table;

use std::fmt::Display;
use std::io::{Write, stderr};
use std::num::NonZeroU32;
use std::path::PathBuf;

use bsm::Game;
use bsm::content::printable;
use bsm_net::{Invite, Session, Speed};
use clap::Args;
use serde_json::json;

use self::flags::{HostFlags, JoinFlags, SeatFlags};
use self::table::Table;
use crate::game::{GameArgs, ModArgs};
use crate::output::{Outcome, Output, wrong_usage};
use crate::replay::game_and;
use crate::saved::Beginning;

/// For a game with no end set, which people watch as it goes.
const WATCHING_SPEED: Speed = Speed::StepsPerSecond(NonZeroU32::new(10).unwrap());

#[derive(Args)]
#[command(after_help = "Without --steps or --until, the game goes on until Ctrl-C ends it for all.")]
pub struct Host {
    #[command(flatten)]
    game: GameArgs,
    #[command(flatten)]
    beginning: Beginning,
    /// Steps a second, or `max` [default: max with --steps or --until, else 10]
    #[arg(long, value_name = "N", value_parser = flags::speed)]
    speed: Option<Speed>,
    #[command(flatten)]
    table: Table,
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    seat: SeatFlags,
}

impl Host {
    pub fn run(self, output: Output) -> Outcome {
        self.table.refuse_watching()?;
        let loader = self.game.loader()?;
        let simulation = self.beginning.begin(&Game::load(&loader)?, self.table.engine.into())?;
        let first_step = simulation.world().time().step;
        let steps = self.table.course.last_step(&simulation, first_step)?.map(|last| last - first_step);
        let speed = self.speed.unwrap_or(if steps.is_some() { Speed::Unlimited } else { WATCHING_SPEED });
        let (session, invite) =
            Session::host(simulation, self.flags.options(&self.seat, loader, steps, speed))?;
        self.table.play(session, &self.seat, output, || tell(format_args!("invite: {invite}")))
    }
}

#[derive(Args)]
#[command(override_usage = "bsm join [OPTIONS] [GAME] <INVITE>")]
#[command(after_help = "It plays until the host ends the game. --steps counts from where the host began.")]
pub struct Join {
    /// The game's folder or zip [default: .]
    #[arg(value_name = "GAME")]
    first: PathBuf,
    /// What `bsm host` printed
    #[arg(value_name = "INVITE")]
    second: Option<PathBuf>,
    #[command(flatten)]
    mods: ModArgs,
    #[command(flatten)]
    table: Table,
    #[command(flatten)]
    flags: JoinFlags,
    #[command(flatten)]
    seat: SeatFlags,
}

impl Join {
    pub fn run(self, output: Output) -> Outcome {
        self.table.refuse_watching()?;
        let (game, invite) = game_and(&self.first, self.second.as_deref());
        let invite: Invite = invite
            .to_string_lossy()
            .parse()
            .map_err(|why| wrong_usage(format!("that is no invite: {why}")))?;
        let loader = self.mods.loader(game)?;
        let game = Game::load(&loader)?;
        let session = match Session::join(
            game,
            &invite,
            self.flags.options(&self.seat, loader, self.table.engine.into())?,
        ) {
            Err(bsm_net::Error::Mismatch(differences)) => {
                let (error, differences) =
                    ("your game is not the host's", differences.iter().map(ToString::to_string));
                tell(format_args!("error: {error}"));
                differences.clone().for_each(|difference| tell(format_args!("  {difference}")));
                tell("help: --fetch-mods takes the host's mods, and leaves your files as they are");
                output.result(
                    || json!({ "error": error, "differences": differences.collect::<Vec<_>>() }),
                    [""; 0],
                );
                return Ok(false);
            }
            joined => joined?,
        };
        session.fetched().iter().for_each(|path| tell(format_args!("fetched mod: {}", path.display())));
        let (player, step) = (session.replica().player().0, session.replica().step());
        self.table.play(session, &self.seat, output, || {
            tell(format_args!("joined as player {player} at step {step}"))
        })
    }
}

/// One line on standard error, which `--quiet` leaves in.
fn tell(line: impl Display) {
    _ = stderr().write_all(format!("{}\n", printable(&line.to_string())).as_bytes());
}
