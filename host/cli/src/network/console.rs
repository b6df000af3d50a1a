//! What the person at the terminal says during a networked game: typed commands, and Ctrl-C.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, bail, ensure};
use bsm::{Order, PlayerId, Report};
use bsm_net::{Session, Waker};

use super::{flags, tell};

/// The status that a shell gives a program that Ctrl-C stopped.
const INTERRUPTED: i32 = 130;

pub struct Console(Receiver<String>);

impl Console {
    /// Standard input is read only if `typed`, since that would stop a job in the background.
    pub fn new(typed: bool, waker: Waker) -> io::Result<Self> {
        let (sender, lines) = mpsc::channel();
        let say = move |line: String| {
            _ = sender.send(line);
            waker.wake();
        };
        if typed {
            let say = say.clone();
            let lines = move || io::BufRead::split(io::stdin().lock(), b'\n').map_while(Result::ok);
            thread::spawn(move || lines().for_each(|line| say(String::from_utf8_lossy(&line).into())));
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        thread::spawn(move || -> io::Result<()> {
            runtime.block_on(tokio::signal::ctrl_c())?;
            say("quit".into());
            runtime.block_on(tokio::signal::ctrl_c())?;
            std::process::exit(INTERRUPTED)
        });
        Ok(Self(lines))
    }

    pub fn obey(&self, session: &mut Session) {
        for error in self.0.try_iter().filter_map(|line| obey(line.trim(), session).err()) {
            match error.downcast_ref::<Report>() {
                Some(report) => report.render(false).lines().for_each(tell),
                None => tell(format_args!("error: {error:#}")),
            }
        }
    }
}

fn obey(line: &str, session: &mut Session) -> anyhow::Result<()> {
    let content = session.simulation().game().content().clone();
    match line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim())) {
        ("", _) => {}
        ("pause", "") => session.set_paused(true),
        ("resume", "") => session.set_paused(false),
        ("quit", "") => session.end(),
        ("speed", speed) => {
            ensure!(
                session.set_speed(flags::speed(speed).map_err(anyhow::Error::msg)?),
                "only the host sets the speed"
            );
        }
        ("remove", number) => {
            let player = PlayerId(number.parse().context("give a player's number, as `who` shows it")?);
            ensure!(session.remove(player), "only the host removes a player, and only another who is here");
        }
        ("as", "none") => _ = session.replica_mut().control(None)?,
        ("as", row) => _ = session.replica_mut().control(Some(content.row_name("as", row)?))?,
        ("send", order) => _ = session.replica_mut().send(&Order::Send(content.order("send", order)?))?,
        ("who", "") => {
            let world = session.simulation().world();
            tell(format_args!("at step {}:", world.time().step));
            for player in &session.replica().status().players {
                let row = world.row_of(player.id).map_or("no row".into(), |(table, row)| {
                    format!("{}:{}", content.schema[table].name, world.label(table, row))
                });
                tell(format_args!("  player {} ({}): {row}, {}", player.id.0, player.name, player.presence));
            }
        }
        _ => bail!("the commands are: pause, resume, speed N, who, remove N, as ROW, send ORDER, quit"),
    }
    Ok(())
}
