//! Orders as bytes, for recordings and for peers. Tables, keys and commands go by name.

use bsm_content::ir::{CommandId, RowName, WrittenArgument, WrittenOrder, WrittenOrderKind};
use bsm_content::{Content, Name};
use bsm_core::Fixed;
use bsm_world::PlayerId;
use bsm_world::save::wire::{self, Malformed, WireText};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Order;

// These four are part of the format of recordings: a new variant goes last.

#[derive(Serialize, Deserialize)]
enum WireOrder {
    Control(u32, Option<WireRow>),
    Command(WireRow, Name, Vec<WireArgument>),
    Choose(WireRow, Name),
}

#[derive(Serialize, Deserialize)]
enum WireArgument {
    Scalar(i64),
    Text(WireText),
    Row(Option<WireRow>),
}

#[derive(Serialize, Deserialize)]
struct WireRow {
    table: Name,
    row: KeyOrSlot,
}

#[derive(Serialize, Deserialize)]
enum KeyOrSlot {
    Key(Name),
    Slot(u32),
}

impl Order {
    /// The most bytes that one order may take.
    pub const MAX_SIZE: usize = 1 << 20;

    /// Fails if it is too large, or names a table or command that `content` lacks.
    pub fn to_bytes(&self, content: &Content) -> Result<Vec<u8>, Malformed> {
        let row = |name: RowName| -> Result<WireRow, Malformed> {
            let table = content.schema.tables.get(name.table().index()).ok_or("it names no table")?;
            let row = match name {
                RowName::Slot(_, slot) => KeyOrSlot::Slot(slot),
                RowName::Key(id, key) if id == bsm_content::TableId::GLOBAL => KeyOrSlot::Slot(key.0),
                // No row has the last slot.
                RowName::Key(_, key) => table
                    .keys
                    .get_index(key.index())
                    .cloned()
                    .map_or(KeyOrSlot::Slot(u32::MAX), KeyOrSlot::Key),
            };
            Ok(WireRow { table: table.name.clone(), row })
        };
        let argument = |argument: &WrittenArgument| -> Result<_, Malformed> {
            Ok(match argument {
                WrittenArgument::Scalar(value) => WireArgument::Scalar(value.raw()),
                WrittenArgument::Text(text) => WireArgument::Text(WireText(text.clone())),
                WrittenArgument::Row(name) => WireArgument::Row(name.map(row).transpose()?),
            })
        };
        let order = match self {
            Self::Control(player, name) => WireOrder::Control(player.0, name.map(row).transpose()?),
            Self::Send(WrittenOrder { by, kind: WrittenOrderKind::Choose(option), .. }) => {
                WireOrder::Choose(row(*by)?, option.clone())
            }
            Self::Send(WrittenOrder { by, kind: WrittenOrderKind::Command(id, arguments), .. }) => {
                let (name, _) = content.rules.commands.get_index(id.index()).ok_or("it names no command")?;
                WireOrder::Command(row(*by)?, name.clone(), arguments.iter().map(argument).try_collect()?)
            }
        };
        let mut bytes = Vec::new();
        wire::put(&mut bytes, &order);
        // What one peer can send, every other must be able to read.
        Self::from_bytes(&bytes, content).map(|_| bytes)
    }

    /// Safe on any bytes. The step holds each argument to its declaration, as it does for every order.
    pub fn from_bytes(bytes: &[u8], content: &Content) -> Result<Self, Malformed> {
        if bytes.len() > Self::MAX_SIZE {
            return Err(Malformed(format!("it is larger than the limit of {} bytes", Self::MAX_SIZE)));
        }
        let unknown = |what: &str, name: &Name| Malformed(format!("there is no {what} `{name:.100}`"));
        let row = |WireRow { table, row }| -> Result<RowName, Malformed> {
            let id = content.schema.table(&table).ok_or_else(|| unknown("table", &table))?;
            Ok(match row {
                KeyOrSlot::Key(key) => {
                    RowName::Key(id, content.schema[id].key(&key).ok_or_else(|| unknown(&table, &key))?)
                }
                KeyOrSlot::Slot(slot) => RowName::Slot(id, slot),
            })
        };
        let argument = |argument| -> Result<_, Malformed> {
            Ok(match argument {
                WireArgument::Scalar(raw) => WrittenArgument::Scalar(Fixed::from_raw(raw)),
                WireArgument::Text(WireText(text)) => WrittenArgument::Text(text),
                WireArgument::Row(name) => WrittenArgument::Row(name.map(row).transpose()?),
            })
        };
        let (by, kind) = match wire::whole(bytes)? {
            WireOrder::Control(player, name) => {
                return Ok(Self::Control(PlayerId(player), name.map(row).transpose()?));
            }
            WireOrder::Choose(by, option) => (by, WrittenOrderKind::Choose(option)),
            WireOrder::Command(by, name, arguments) => {
                let id =
                    content.rules.commands.get_index_of(&name).ok_or_else(|| unknown("command", &name))?;
                (
                    by,
                    WrittenOrderKind::Command(
                        CommandId(id as u32),
                        arguments.into_iter().map(argument).try_collect()?,
                    ),
                )
            }
        };
        Ok(Self::Send(WrittenOrder { by: row(by)?, kind, span: None }))
    }
}
