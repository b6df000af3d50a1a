use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use bsm::content::ir::Operator;
use bsm::{Fixed, Game, Loader};
use bsm_net::{Event, JoinOptions, Session};

use crate::support::{bsm, folder_of};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// What stands between `start` and any `"` in the first line that has it.
fn first_after(start: &str, stream: impl Read) -> String {
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    lines.find_map(|line| Some(line.split_once(start)?.1.split('"').next()?.to_owned())).unwrap()
}

#[test]
fn a_desync_is_reported_to_the_page() {
    let folder = folder_of([("project.bsm", "id = game version = \"1.0.0\" globals = { gold = fixed }")]);
    let mut command = bsm("play", folder.path());
    command
        .args(["--host", "--listen", "127.0.0.1:0", "--saves", ".", "--reports", "."])
        .current_dir(&folder);
    let mut host = Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let invite = first_after("invite: ", host.0.stderr.as_mut().unwrap());
    let address = first_after("http://", host.0.stdout.as_mut().unwrap());

    let game = Game::load(&Loader::new(folder.path())).unwrap();
    let gold = game.content().schema.field_ids().next().unwrap();
    let mut peer = Session::join(game, &invite.parse().unwrap(), JoinOptions::default()).unwrap();
    peer.replica_mut().corrupt(|world| world.write(gold, 0, Operator::Set, Fixed::HUNDRED));
    peer.set_paused(false);
    let deadline = Instant::now() + Duration::from_secs(60);
    while !peer
        .advance(Duration::from_millis(20))
        .unwrap()
        .iter()
        .any(|it| matches!(it, Event::Restored { .. }))
    {
        assert!(Instant::now() < deadline, "the peer was never restored");
    }

    let (name, token) = address.split_once('/').unwrap();
    let (mut page, mut frame) = (TcpStream::connect(name).unwrap(), String::new());
    let headers = format!("Host: {name}\r\nContent-Type: application/json\r\nContent-Length: 2");
    write!(page, "POST /{token}api/look HTTP/1.0\r\n{headers}\r\n\r\n{{}}").unwrap();
    page.read_to_string(&mut frame).unwrap();
    assert!(frame.contains("global.gold: the host has 0, the peer 100"), "{frame}");
}
