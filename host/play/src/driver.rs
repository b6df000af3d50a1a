//! The thread that owns the campaign. It steps it, and between steps does what others ask.

use std::sync::mpsc::{self, RecvTimeoutError};

use tokio::sync::{oneshot, watch};

use crate::{Campaign, Failure, STACK_SIZE};

type Job = Box<dyn FnOnce(&mut Campaign) + Send>;

/// The thread ends when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct Driver {
    jobs: mpsc::Sender<Job>,
    version: watch::Receiver<u64>,
}

impl Driver {
    pub fn start(mut campaign: Campaign) -> std::io::Result<Self> {
        let ((jobs, queue), (published, version)) =
            (mpsc::channel::<Job>(), watch::channel(campaign.version()));
        let drive = move || {
            loop {
                let idle = campaign.advance();
                published.send_if_modified(|seen| std::mem::replace(seen, campaign.version()) != *seen);
                match queue.recv_timeout(idle) {
                    Ok(job) => {
                        std::iter::once(job).chain(queue.try_iter()).for_each(|job| job(&mut campaign))
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        };
        std::thread::Builder::new().name("game".into()).stack_size(STACK_SIZE).spawn(drive)?;
        Ok(Self { jobs, version })
    }

    /// Runs `job` between two steps, without waiting for it.
    pub fn tell(&self, job: impl FnOnce(&mut Campaign) + Send + 'static) {
        _ = self.jobs.send(Box::new(job));
    }

    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Campaign) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (answer, answered) = oneshot::channel();
        self.tell(|campaign| _ = answer.send(job(campaign)));
        answered.await.map_err(|_| Failure("the game has stopped".into()))
    }

    pub(crate) async fn changed_since(&self, seen: u64) {
        _ = self.version.clone().wait_for(|&version| version != seen).await;
    }
}
