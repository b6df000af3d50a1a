//! A lockstep game, as its host or not.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use bsm::{Order, PlayerId, Simulation};
use bsm_net::{Event, Invite, Player, Session, Ticket};
use itertools::Itertools;
use serde::Serialize;

use super::{Alone, Mode, News, Pace, Speed};
use crate::Failure;

/// How long a request may have to wait while the session listens to the network.
const PATIENCE: Duration = Duration::from_millis(20);
const MAX_REPORTS: usize = 10;

pub struct Together {
    session: Session,
    invite: Option<String>,
    waiting: BTreeMap<Ticket, Order>,
    reports: Vec<String>,
    /// Where a desync's files go.
    folder: PathBuf,
    is_profiled: bool,
}

#[derive(Serialize)]
pub struct Company {
    pub players: Vec<Player>,
    /// How many more must come before the first step.
    awaited: u32,
    paused_by: Option<PlayerId>,
    /// Only the host has it.
    invite: Option<String>,
    /// Of joiners whose digests differ, and of desyncs. The newest is first.
    reports: Vec<String>,
}

impl Together {
    pub fn new(mut session: Session, invite: Option<&Invite>, folder: PathBuf) -> Self {
        if session.set_speed(net_speed(Speed::USUAL)) {
            session.set_paused(true);
        }
        let (invite, waiting, reports) = (invite.map(Invite::to_string), BTreeMap::new(), Vec::new());
        Self { session, invite, waiting, reports, folder, is_profiled: false }
    }

    fn handle(&mut self, event: Event, news: &mut News) {
        news.change();
        match event {
            Event::Outcome(ticket, outcome) => {
                self.waiting.remove(&ticket);
                outcome.unwrap_or_else(|refusal| news.refused(refusal));
            }
            Event::Joined { name, .. } => news.tell(format!("{name} is here.")),
            Event::Left { name, why, .. } => news.tell(format!("{name} has gone: {why}.")),
            Event::Mismatch { name, differences } => {
                self.report(format!(
                    "{name} can't join, since their game differs:\n{}",
                    differences.iter().join("\n")
                ));
            }
            Event::Desync(desync) => self.report(match desync.write(&self.folder) {
                Ok(folder) => format!("{desync}The report and a recording are in {}", folder.display()),
                Err(error) => format!("{desync}The report could not be written: {error}"),
            }),
            Event::Restored { step } => {
                news.tell(format!("You have the host's state again, as of step {step}."))
            }
            Event::Disconnected => news.tell("The connection to the host broke. Trying again.".into()),
            Event::Reconnected => news.tell("The connection is back.".into()),
            Event::Ended(_) => news.tell("The host has ended the game.".into()),
            Event::Turn(_) | Event::Status | Event::TurnedAway(_) => {}
        }
    }

    fn report(&mut self, text: String) {
        self.reports.insert(0, text);
        self.reports.truncate(MAX_REPORTS);
    }
}

impl Mode for Together {
    fn simulation(&self) -> &Simulation {
        self.session.simulation()
    }

    fn player(&self) -> PlayerId {
        self.session.replica().player()
    }

    fn waiting(&self) -> Vec<Order> {
        self.waiting.values().cloned().collect()
    }

    fn send(&mut self, order: Order) -> Result<(), Failure> {
        let ticket = self.session.replica_mut().send(&order).map_err(|error| Failure(error.to_string()))?;
        self.waiting.insert(ticket, order);
        Ok(())
    }

    fn pace(&self) -> Pace {
        let status = self.session.replica().status();
        let rate = if let bsm_net::Speed::StepsPerSecond(rate) = status.speed { Some(rate) } else { None };
        Pace { paused: status.paused_by.is_some(), speed: Speed::at_least(rate) }
    }

    fn set_paused(&mut self, paused: bool) {
        self.session.set_paused(paused);
    }

    fn set_speed(&mut self, speed: Speed) -> Result<(), Failure> {
        self.session
            .set_speed(net_speed(speed))
            .then_some(())
            .ok_or(Failure("only the host sets the speed".into()))
    }

    fn start_profile(&mut self) {
        if !std::mem::replace(&mut self.is_profiled, true) {
            self.session.replica_mut().start_profile();
        }
    }

    fn advance(&mut self, news: &mut News) -> Option<Duration> {
        match self.session.advance(PATIENCE) {
            Ok(events) => events.into_iter().for_each(|event| self.handle(event, news)),
            Err(error) => {
                let causes = std::iter::successors(Some(&error as &dyn Error), |&it| it.source());
                news.tell(format!(
                    "The game with others is over: {}.",
                    causes.map(ToString::to_string).join(": ")
                ));
                return None;
            }
        }
        (!self.session.is_over()).then_some(Duration::ZERO)
    }

    fn alone(&mut self) -> Result<&mut Alone, Failure> {
        Err(Failure("that can't be done in a game with others".into()))
    }

    fn company(&self) -> Option<Company> {
        let bsm_net::Status { players, awaited, paused_by, .. } = self.session.replica().status().clone();
        Some(Company {
            players,
            awaited,
            paused_by,
            invite: self.invite.clone(),
            reports: self.reports.clone(),
        })
    }

    fn leave(&mut self) {
        self.session.end();
        while self.advance(&mut News::default()).is_some() {}
    }
}

fn net_speed(speed: Speed) -> bsm_net::Speed {
    speed.rate().map_or(bsm_net::Speed::Unlimited, bsm_net::Speed::StepsPerSecond)
}
