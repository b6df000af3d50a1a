//! Serves a running game to a browser.
//!
//! ```text
//! page --- look, tip, ask ---> frame: reads a copy of the world
//!      ------- act ----------> driver: the thread that owns the campaign and steps it
//! ```
//!
//! The page keeps all of its own state, `local` too, and sends it with each request. So the server holds
//! nothing for it, and only an act can reach the game.

mod actions;
mod campaign;
mod console;
mod driver;
mod frame;
mod guard;
mod saves;
mod server;

pub use campaign::Campaign;
pub use driver::Driver;
pub use saves::SaveFolder;
pub use server::Server;

/// Scripts nest deeply, and both the driver and the page's requests run them.
const STACK_SIZE: usize = 16 << 20;

/// Why a request was not carried out, for the player to read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl From<bsm::QueryError> for Failure {
    fn from(error: bsm::QueryError) -> Self {
        match error {
            bsm::QueryError::Script(report) => report.into(),
            error => Self(error.to_string()),
        }
    }
}

impl From<bsm::Report> for Failure {
    fn from(report: bsm::Report) -> Self {
        Self(report.render(false))
    }
}

impl From<bsm::Refusal> for Failure {
    fn from(refusal: bsm::Refusal) -> Self {
        bsm::QueryError::from(refusal).into()
    }
}

impl From<bsm::LoadError> for Failure {
    fn from(error: bsm::LoadError) -> Self {
        match &error {
            bsm::LoadError::Loss(report) => Self(format!("{error}:\n{}", report.losses.join("\n"))),
            _ => Self(error.to_string()),
        }
    }
}
