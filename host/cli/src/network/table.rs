//! Plays a networked game to its end, as its host or not.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use bsm::{Order, PlayerId};
use bsm_net::protocol::TICK;
use bsm_net::{Event, Presence, Session, Status, Ticket, Words};
use clap::Args;
use serde_json::{Value, json};

use super::console::Console;
use super::flags::SeatFlags;
use super::tell;
use crate::ending::Prints;
use crate::game::Engine;
use crate::output::{Outcome, Output, counted, wrong_usage};
use crate::play_through::Course;
use crate::saved::{Keeper, Keeping};

/// Lines of a desync's report that are shown as it happens.
const LINES_SHOWN: usize = 12;
/// A joiner can make up any number.
const DIFFERENCES_SHOWN: usize = 100;

#[derive(Args)]
pub struct Table {
    #[command(flatten)]
    pub course: Course,
    /// Write a save at the end, or when the host is lost
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write a recording for `bsm replay`, from the step that you came at
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    prints: Prints,
    #[arg(long, value_enum, default_value_t)]
    pub engine: Engine,
    /// Read commands from standard input: pause, resume, speed N, who, remove N, as ROW, send ORDER, quit
    #[arg(long)]
    console: bool,
    #[arg(long, hide = true)]
    watch: bool,
}

struct Sitting<'a> {
    course: &'a Course,
    seat: &'a SeatFlags,
    session: Session,
    keeper: Keeper,
    /// The orders from flags whose outcome is not yet known, each with its step.
    pending: BTreeMap<Ticket, (u32, Order)>,
    /// As it was last told.
    status: Status,
    desyncs: Vec<Value>,
}

impl Table {
    pub fn refuse_watching(&self) -> anyhow::Result<()> {
        let why = "--watch can't be used in a networked game: content that changes on one side is a desync";
        if self.watch { Err(wrong_usage(why)) } else { Ok(()) }
    }

    /// `announce` is called once every flag has proved good.
    pub fn play(
        &self,
        mut session: Session,
        seat: &SeatFlags,
        output: Output,
        announce: impl FnOnce(),
    ) -> Outcome {
        let prepared = (|| {
            let (replica, simulation) = (session.replica(), session.simulation());
            let ending = self.prints.compile(simulation.game())?;
            let last_step = self.course.last_step(simulation, replica.first_step())?;
            let orders = self.course.orders(simulation.game(), replica.step() + 1, replica.player())?;
            let keeper = Keeping::of(self.save.clone(), self.record.clone()).open(simulation)?;
            let mut pending = BTreeMap::new();
            for (step, order) in
                orders.into_iter().flat_map(|(step, all)| all.into_iter().map(move |it| (step, it)))
            {
                pending.insert(session.replica_mut().send_at(step, &order)?, (step, order));
            }
            anyhow::Ok((ending, last_step, keeper, pending, Console::new(self.console, session.waker())?))
        })();
        let (ending, last_step, keeper, pending, console) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return session.leave().map_err(Into::into).and(Err(error)),
        };
        announce();

        let (began, course, status) = (Instant::now(), &self.course, Status::default());
        let mut sitting = Sitting { course, seat, session, keeper, pending, status, desyncs: Vec::new() };
        let played = sitting.play(last_step, &console);
        let Sitting { session, keeper, pending, desyncs, .. } = sitting;
        let kept = if session.is_in_step() { keeper.finish(session.simulation()) } else { Ok(()) };
        let (player, simulation) = (session.replica().player(), session.leave());
        played.and(kept)?;
        self.course.warn_of_unsent(pending.values().map(|(step, _)| *step).min());
        ending.show(
            output,
            &simulation?,
            began.elapsed(),
            [("player", json!(player)), ("desyncs", desyncs.into())],
        )?;
        Ok(true)
    }
}

impl Sitting<'_> {
    fn play(&mut self, last_step: Option<u32>, console: &Console) -> anyhow::Result<()> {
        while !self.session.is_over() {
            // A host knows its last step, and waits there for its players.
            let has_arrived = last_step.is_some_and(|last| self.session.replica().step() >= last);
            if has_arrived && !self.session.is_host() && self.session.is_in_step() {
                break;
            }
            console.obey(&mut self.session);
            self.session.advance(TICK)?.into_iter().try_for_each(|event| self.handle(event))?;
        }
        Ok(())
    }

    fn handle(&mut self, event: Event) -> anyhow::Result<()> {
        let step = self.session.replica().step();
        match event {
            Event::Turn(turn) => self.keeper.record_with(|recorder| turn.record(recorder))?,
            Event::Outcome(ticket, outcome) => match (self.pending.remove(&ticket), outcome) {
                (Some((_, order)), Err(why)) => {
                    self.course.refused(self.session.simulation().game(), &order, why)?
                }
                (None, Err(why)) => tell(format_args!("your order changed nothing, since {why}")),
                (_, Ok(())) => {}
            },
            Event::Status => self.tell_status(),
            Event::Joined { player: PlayerId(id), name } => {
                tell(format_args!("player {id} ({name}) is here"))
            }
            Event::Left { player: PlayerId(id), name, why } => {
                tell(format_args!("player {id} ({name}) left at step {step}: {why}"))
            }
            Event::TurnedAway(why) => tell(format_args!("a connection was turned away: {why}")),
            Event::Mismatch { name, differences } => {
                let count = counted(differences.len(), "difference");
                tell(format_args!("a joiner ({name}) has another digest, with {count}:"));
                let shown =
                    differences.iter().take(DIFFERENCES_SHOWN).map(|it| Words::from(&*it.to_string()));
                shown.for_each(|difference| tell(format_args!("  {difference}")));
            }
            Event::Desync(desync) => {
                desync.to_string().lines().take(LINES_SHOWN).for_each(tell);
                let mut document = desync.to_json();
                // The game can go on without its report.
                match desync.write(&self.seat.reports) {
                    Ok(folder) => {
                        tell(format_args!("the whole report is in {}", folder.display()));
                        document["report"] = folder.display().to_string().into();
                    }
                    Err(why) => tell(format_args!(
                        "can't write the report in `{}`: {why}",
                        self.seat.reports.display()
                    )),
                }
                self.desyncs.push(document);
            }
            Event::Restored { step } => tell(format_args!("restored from the host's state of step {step}")),
            Event::Disconnected => tell("the connection to the host broke; trying again"),
            Event::Reconnected => tell("connected again"),
            Event::Ended(_) => {}
        }
        Ok(())
    }

    fn tell_status(&mut self) {
        let now = self.session.replica().status();
        let before = std::mem::replace(&mut self.status, now.clone());
        let own = now.player(self.session.replica().player());
        match now.awaited {
            same if same == before.awaited => {}
            0 => tell("the game begins"),
            // A joiner is awaited until it is ready.
            _ if own.is_some_and(|it| it.presence == Presence::Loading) => {}
            more => tell(format_args!("waiting for {}", counted(more, "more player"))),
        }
        match (before.paused_by, now.paused_by) {
            (None, Some(PlayerId(id))) => tell(format_args!("player {id} paused the game")),
            (Some(_), None) => tell("the game goes on"),
            _ => {}
        }
        for player in now
            .players
            .iter()
            .filter(|it| it.presence == Presence::HoldingUp && before.player(it.id) != Some(it))
        {
            tell(format_args!("waiting for player {} ({})", player.id.0, player.name));
        }
    }
}
