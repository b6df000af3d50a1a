//! Writes a recording.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;

use bsm_world::Checksum;
use bsm_world::save::{Save, wire};
use itertools::Itertools;

use super::Frame;
use super::frames::FrameWriter;
use crate::{Order, Simulation};

/// Any peer can keep one, from any step on: it needs only its own simulation and each step's orders.
#[derive(Debug)]
pub struct Recorder<W: Write> {
    frames: FrameWriter<BufWriter<W>>,
    interval: NonZeroU32,
    /// The last step that is recorded.
    step: u32,
}

impl<W: Write> Recorder<W> {
    /// Steps from one checksum to the next, unless [`Self::checksum_every`] says otherwise.
    pub const INTERVAL: NonZeroU32 = NonZeroU32::new(30).unwrap();

    /// Begins with the state that `simulation` has now.
    pub fn new(out: W, simulation: &Simulation) -> io::Result<Self> {
        let mut recorder = Self::from_save(out, &simulation.save())?;
        recorder.checksum(simulation.world.checksum()).map(|()| recorder)
    }

    /// For one who is told each step's orders and checksum, as the peer of a networked game is. They go on
    /// with [`Self::step`], [`Self::checksum`] and [`Self::end`].
    pub fn from_save(out: W, start: &Save) -> io::Result<Self> {
        let mut frames = FrameWriter::new(BufWriter::new(out))?;
        frames.write(&start.to_bytes())?;
        frames.out.flush().map(|()| Self { frames, interval: Self::INTERVAL, step: start.time().step })
    }

    pub fn checksum_every(self, interval: NonZeroU32) -> Self {
        Self { interval, ..self }
    }

    /// Call it after every step, with the orders that the step was given, refused ones too.
    pub fn record(&mut self, orders: &[Order], simulation: &Simulation) -> io::Result<()> {
        self.expect_step(self.step + 1, simulation)?;
        let encoded: Vec<_> = orders
            .iter()
            .map(|order| order.to_bytes(&simulation.game.content))
            .try_collect()
            .map_err(io::Error::other)?;
        self.step(encoded.iter().map(Vec::as_slice).collect())?;
        if self.step % self.interval == 0 { self.checksum(simulation.world.checksum()) } else { Ok(()) }
    }

    /// Adds a last checksum, and marks the recording as whole.
    pub fn finish(mut self, simulation: &Simulation) -> io::Result<W> {
        self.expect_step(self.step, simulation)?;
        self.checksum(simulation.world.checksum())?;
        self.end()
    }

    /// The next step's orders, each as [`Order::to_bytes`] gives it.
    pub fn step(&mut self, orders: Vec<&[u8]>) -> io::Result<()> {
        let is_idle = orders.is_empty();
        self.write(&Frame::Step(orders))?;
        self.step += 1;
        // So that a crash loses no order, and only the idle steps since the last checksum.
        if is_idle { Ok(()) } else { self.frames.out.flush() }
    }

    /// Of the state after the steps so far.
    pub fn checksum(&mut self, checksum: Checksum) -> io::Result<()> {
        self.write(&Frame::Checksum(checksum.0))?;
        self.frames.out.flush()
    }

    /// Marks the recording as whole.
    pub fn end(mut self) -> io::Result<W> {
        self.write(&Frame::End)?;
        self.frames.out.into_inner().map_err(io::IntoInnerError::into_error)
    }

    fn expect_step(&self, expected: u32, simulation: &Simulation) -> io::Result<()> {
        match simulation.world.time().step {
            step if step == expected => Ok(()),
            step => {
                Err(io::Error::other(format!("the recorder was given step {step} in place of {expected}")))
            }
        }
    }

    fn write(&mut self, frame: &Frame) -> io::Result<()> {
        let mut payload = Vec::new();
        wire::put(&mut payload, frame);
        self.frames.write(&payload)
    }
}
