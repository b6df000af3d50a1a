//! What is known of a desync, and the report of it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bsm::{Checksum, PlayerId, Recorder, Save};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Words;
use crate::protocol::Turn;

#[derive(Debug)]
pub struct Desync {
    /// Whose state is not the host's.
    pub player: PlayerId,
    pub name: Words,
    pub findings: Findings,
    /// The last state known to be the host's, and the turns from there.
    start: Save,
    turns: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    /// The last step whose checksum agreed.
    pub agreed: u32,
    /// The first step whose checksum did not.
    pub noticed: u32,
    /// The step that the values are of. It is later than `noticed` if the peer was far behind.
    pub step: u32,
    pub host_checksum: Checksum,
    pub peer_checksum: Checksum,
    pub cells: Vec<CellDifference>,
    /// False if more cells differ.
    pub is_complete: bool,
}

/// A value is absent on the side that has no such row, member or mark.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellDifference {
    pub table: Words,
    pub row: Words,
    pub field: Words,
    pub host: Option<Words>,
    pub peer: Option<Words>,
}

impl Findings {
    /// Before the walk.
    pub(crate) fn new(agreed: u32, noticed: u32, step: u32, host_checksum: Checksum) -> Self {
        let peer_checksum = host_checksum;
        Self { agreed, noticed, step, host_checksum, peer_checksum, cells: Vec::new(), is_complete: false }
    }
}

impl Desync {
    pub(crate) fn new(
        player: PlayerId,
        name: Words,
        findings: Findings,
        start: Save,
        turns: Vec<Turn>,
    ) -> Self {
        Self { player, name, findings, start, turns }
    }

    pub fn to_json(&self) -> serde_json::Value {
        let Findings { agreed, noticed, step, host_checksum, peer_checksum, cells, is_complete } =
            &self.findings;
        json!({
            "player": self.player, "name": self.name, "step": step, "noticed": noticed, "agreed": agreed,
            "host_checksum": host_checksum.to_string(), "peer_checksum": peer_checksum.to_string(),
            "cells": cells, "complete": is_complete,
        })
    }

    /// A recording of the steps before the desync, with the host's checksums.
    pub fn write_replay<W: Write>(&self, out: W) -> io::Result<W> {
        let mut recorder = Recorder::from_save(out, &self.start)?;
        self.turns.iter().try_for_each(|turn| turn.record(&mut recorder))?;
        recorder.checksum(self.findings.host_checksum)?;
        recorder.end()
    }

    /// Makes a new folder in `parent` with `report.txt`, `report.json` and `steps.replay`, and gives its path.
    pub fn write(&self, parent: &Path) -> io::Result<PathBuf> {
        fs::create_dir_all(parent)?;
        let prefix = format!("desync-{}-", self.findings.noticed);
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?;
        fs::write(folder.path().join("report.txt"), self.to_string())?;
        fs::write(folder.path().join("report.json"), format!("{:#}\n", self.to_json()))?;
        self.write_replay(File::create(folder.path().join("steps.replay"))?)?;
        Ok(folder.keep())
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Findings { agreed, noticed, step, host_checksum, peer_checksum, cells, is_complete } =
            &self.findings;
        let Self { player: PlayerId(player), name, .. } = self;
        writeln!(
            out,
            "desync at step {noticed}: player {player} ({name}) last agreed with the host at step {agreed}"
        )?;
        writeln!(out, "after step {step} the host has {host_checksum}, and the peer {peer_checksum}")?;
        cells.iter().try_for_each(|cell| writeln!(out, "  {cell}"))?;
        if *is_complete { Ok(()) } else { writeln!(out, "  and more") }
    }
}

impl fmt::Display for CellDifference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [host, peer] =
            [&self.host, &self.peer].map(|value| value.as_ref().map_or("nothing", Words::as_str));
        if self.table.as_str() != "global" {
            write!(out, "{}:", self.table)?;
        }
        write!(out, "{}.{}: the host has {host}, the peer {peer}", self.row, self.field)
    }
}
