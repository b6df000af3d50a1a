//! The requests that can change the game.

use bsm::content::Name;
use bsm::interface::{Address, Intent, Interface, RowId};
use serde::Deserialize;

use crate::campaign::Speed;
use crate::frame::{Cells, Viewer};
use crate::{Campaign, Failure};

#[derive(Deserialize)]
pub struct Act {
    viewer: Viewer,
    /// Of the frame that the player acted on.
    edition: u64,
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Pace {
        paused: Option<bool>,
        speed: Option<Speed>,
    },
    Step {},
    Save(String),
    Load(String),
    #[serde(untagged)]
    Wish(Wish),
}

/// What leads to an order, or to new values of `local`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wish {
    Press(Address),
    Command { name: Name, arguments: Cells },
    Answer(Name),
    Play(Option<RowId>),
}

impl Act {
    /// Gives the values that the page is to keep in `local`.
    pub fn carry_out(self, campaign: &mut Campaign) -> Result<Cells, Failure> {
        match self.action {
            Action::Pace { paused, speed } => campaign.set_pace(paused, speed)?,
            Action::Step {} => campaign.step()?,
            Action::Save(name) => campaign.save(&name)?,
            Action::Load(name) => campaign.load(&name)?,
            Action::Wish(wish) => {
                let snapshot = campaign.snapshot(false);
                if snapshot.status.news.edition != self.edition {
                    return Err(Failure("the game was loaded anew just now: try again".into()));
                }
                let (mut interface, _) = self.viewer.interface(&snapshot);
                match wish.intent(&mut interface)? {
                    Some(Intent::SetLocal(cells)) => return Ok(cells),
                    Some(Intent::Order(order)) => match interface.refusal(&order) {
                        Some(refusal) => return Err(refusal.into()),
                        None => campaign.send(order)?,
                    },
                    None => {}
                }
            }
        }
        Ok(Cells::new())
    }
}

impl Wish {
    fn intent(self, interface: &mut Interface) -> Result<Option<Intent>, Failure> {
        Ok(Some(Intent::Order(match self {
            Self::Press(address) => return Ok(interface.press(&address)?),
            Self::Command { name, arguments } => interface.command(&name, &arguments)?,
            Self::Answer(option) => interface.answer(option)?,
            Self::Play(row) => interface.control(row.as_ref())?,
        })))
    }
}
