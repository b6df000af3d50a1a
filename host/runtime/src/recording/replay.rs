//! Plays a recording, and checks it.

use std::io::{self, BufReader, Read};

use bsm_script::Engine;
use bsm_world::save::wire::{self, Malformed};
use bsm_world::save::{LoadError, Save, SaveError};
use itertools::Itertools;

use super::Frame;
use super::frames::{Fault, FrameReader};
use crate::{Game, Halt, Order, Simulation};

#[derive(Debug)]
pub struct Replay<R> {
    frames: FrameReader<BufReader<R>>,
    simulation: Simulation,
    /// The last step whose checksum agreed.
    checked: Option<u32>,
    /// Once it is over: whether its end was there.
    whole: Option<bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("it is not a recording")]
    NotARecording,
    #[error("it has a format that this release does not read: update bsm")]
    Newer,
    #[error("it is cut off or damaged before its first step")]
    NoStart,
    #[error("the state that it starts from can't be read")]
    Start(#[from] SaveError),
    #[error("the state that it starts from can't be loaded")]
    Load(#[from] LoadError),
    #[error("it was recorded with another digest: {}", .0.join("; "))]
    OtherDigest(Vec<String>),
    #[error("it is damaged after step {0}")]
    Damaged(u32),
    #[error("step {0} can't be read: {1}")]
    Malformed(u32, Malformed),
    #[error("the checksum differs at step {step}{}", agreed.map_or(String::new(), |it| format!("; it last agreed at step {it}")))]
    Mismatch { step: u32, agreed: Option<u32> },
    #[error(transparent)]
    Halt(#[from] Halt),
    #[error(transparent)]
    Io(io::Error),
}

impl<R: Read> Replay<R> {
    /// With `any_digest`, a recording made with other content or another release is played all the same, to
    /// see if it still comes to the same states.
    pub fn new(input: R, game: &Game, engine: Engine, any_digest: bool) -> Result<Self, ReplayError> {
        let at_start = |fault| match fault {
            Fault::NotARecording => ReplayError::NotARecording,
            Fault::Newer => ReplayError::Newer,
            Fault::CutOff | Fault::Damaged => ReplayError::NoStart,
            Fault::Io(error) => ReplayError::Io(error),
        };
        let mut frames = FrameReader::new(BufReader::new(input)).map_err(at_start)?;
        let start = Save::from_bytes(frames.read().map_err(at_start)?, game.save_size_limit())?;
        let origin = game.origin();
        if start.origin().digest != origin.digest && !any_digest {
            return Err(ReplayError::OtherDigest(start.origin().changes_to(&origin)));
        }
        Ok(Self { frames, simulation: game.resume(&start, engine, false)?.0, checked: None, whole: None })
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub fn into_simulation(self) -> Simulation {
        self.simulation
    }

    /// The last step whose checksum agreed.
    pub fn checked(&self) -> Option<u32> {
        self.checked
    }

    /// Whether it came to an end before the recorder had finished it.
    pub fn was_cut_off(&self) -> bool {
        self.whole == Some(false)
    }

    /// Checks the checksum of the present step, if there is one, and takes the next. False at the end.
    pub fn step(&mut self) -> Result<bool, ReplayError> {
        let step = self.simulation.world.time().step;
        let malformed = |why| ReplayError::Malformed(step + 1, why);
        while self.whole.is_none() {
            let payload = match self.frames.read() {
                Ok(payload) => payload,
                Err(Fault::CutOff) => {
                    self.whole = Some(false);
                    break;
                }
                Err(Fault::Io(error)) => return Err(ReplayError::Io(error)),
                Err(_) => return Err(ReplayError::Damaged(step)),
            };
            match wire::whole(payload).map_err(malformed)? {
                Frame::Step(orders) => {
                    let orders =
                        orders.iter().map(|bytes| Order::from_bytes(bytes, &self.simulation.game.content));
                    let orders: Vec<_> = orders.try_collect().map_err(malformed)?;
                    self.simulation.step(&orders)?;
                    return Ok(true);
                }
                Frame::Checksum(recorded) if recorded == self.simulation.world.checksum().0 => {
                    self.checked = Some(step)
                }
                Frame::Checksum(_) => return Err(ReplayError::Mismatch { step, agreed: self.checked }),
                Frame::End => self.whole = Some(true),
            }
        }
        Ok(false)
    }
}
