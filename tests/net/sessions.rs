//! The library over QUIC on loopback.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use bsm::{Engine, Game, Loader, Replay};
use bsm_net::{
    Error, Event, Fetch, FetchError, HostOptions, HostSettings, Invite, JoinOptions, Session, Speed,
};
use itertools::Itertools;
use tempfile::TempDir;

use super::relay::Relay;
use super::{add, ask, country, ledger, ledger_folder};
use crate::support::folder_of;

/// Hosts on another thread for as long as `joiners` runs.
fn hosting<T: Send>(game: &Game, options: HostOptions, joiners: impl FnOnce(&Invite) -> T + Send) -> T {
    let (mut host, invite) = Session::host(game.start(1, Engine::default()).unwrap(), options).unwrap();
    thread::scope(|scope| {
        let joiners = scope.spawn(|| joiners(&invite));
        while !joiners.is_finished() {
            host.advance(Duration::from_millis(5)).unwrap();
        }
        joiners.join().unwrap()
    })
}

#[test]
fn a_connection_that_breaks_is_made_anew_and_loses_nothing() {
    let (timeout, speed) =
        (Duration::from_millis(1_500), Speed::StepsPerSecond(NonZeroU32::new(50).unwrap()));
    let options =
        HostOptions { settings: HostSettings { timeout, speed, ..Default::default() }, ..Default::default() };
    let recording = tempfile::NamedTempFile::new().unwrap();
    let simulation = hosting(ledger(), options, |invite| {
        let (relay, invite) = Relay::new(invite, Duration::ZERO);
        let mut session = Session::join(ledger().clone(), &invite, JoinOptions::default()).unwrap();
        session.record(recording.reopen().unwrap()).unwrap();
        let mut until = |order, wanted: fn(&Event) -> bool| {
            session.replica_mut().send(&order).unwrap();
            while !session.advance(Duration::MAX).unwrap().iter().any(wanted) {}
        };
        until(bsm::Order::Control(bsm::PlayerId(2), Some(country(1))), |it| {
            matches!(it, Event::Outcome(_, Ok(())))
        });
        relay.is_cut.store(true, Relaxed);
        until(add(1, 1), |it| matches!(it, Event::Disconnected));
        relay.is_cut.store(false, Relaxed);
        until(add(1, 10), |it| matches!(it, Event::Outcome(bsm_net::Ticket(3), _)));
        session.leave().unwrap()
    });
    assert_eq!(ask(&simulation, "country:c1.total"), "11");
    let mut replay =
        Replay::new(File::open(&recording).unwrap(), ledger(), Engine::default(), false).unwrap();
    while replay.step().unwrap() {}
    assert_eq!(replay.simulation().world().checksum(), simulation.world().checksum());
}

#[test]
fn another_host_at_the_address_is_not_told_the_secret() {
    let (mut host, invite) =
        Session::host(ledger().start(1, Engine::default()).unwrap(), HostOptions::default()).unwrap();
    let other = Invite { fingerprint: [0; 32], ..invite };
    let error = Session::join(ledger().clone(), &other, JoinOptions::default()).err().unwrap();
    assert!(error.to_string().contains("this is not the host that made the invite"), "{error}");
    host.advance(Duration::ZERO).unwrap();
    assert_eq!(host.replica().status().players.len(), 1);
}

#[test]
fn a_fetched_mod_that_is_not_what_the_digest_says_is_not_kept() {
    let action = "common/actions/more.bsm";
    let script =
        |amount| format!("more = {{ scope = country pulse = daily effect = {{ add_luck = {amount} }} }}");
    let extra = folder_of([("mod.bsm", "id = extra version = \"1.0.0\"".into()), (action, script(1))]);
    let (loader, folder) =
        (Loader::new(ledger_folder()).with_mods([extra.path()]), tempfile::tempdir().unwrap());
    let game = Game::load(&loader).unwrap();
    fs::write(extra.path().join(action), script(2)).unwrap();

    let fetch = Fetch { loader: Loader::new(ledger_folder()), folder: folder.path().into() };
    let joined = |share| {
        let options = JoinOptions { fetch: Some(fetch.clone()), ..Default::default() };
        hosting(&game, HostOptions { share, ..Default::default() }, |invite| {
            Session::join(ledger().clone(), invite, options).err().unwrap()
        })
    };
    assert!(matches!(joined(Some(loader)), Error::Fetch(FetchError::NotAsPromised(_))));
    assert!(joined(None).to_string().contains("it does not share its mods"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn fetching_brings_the_texts_that_mods_need_and_leaves_out_those_that_do_not_fit() {
    let mod_of = |id: &str, requires: &str, path: &str, text: String| {
        let manifest = format!(r#"id = {id} version = "1.0.0" requires = {{ {requires} }}"#);
        folder_of([("mod.bsm", manifest), (path, text)])
    };
    let texts =
        |id, requires| mod_of(id, requires, "localization/en.bsm", format!(r#"en = {{ {id} = "Text" }}"#));
    let rules = |id, requires| {
        let action = format!("{id} = {{ scope = country pulse = daily effect = {{ add_luck = 1 }} }}");
        mod_of(id, requires, "common/actions/more.bsm", action)
    };
    let (words, spice, later) = (texts("words", ""), rules("spice", r#"words = "1""#), rules("later", ""));
    let (old, of_old, mine) = (rules("old", ""), texts("of_old", r#"old = "1""#), texts("mine", ""));
    let loader = |mods: &[&TempDir]| Loader::new(ledger_folder()).with_mods(mods.iter().map(|it| it.path()));
    let cases: [(&[_], &[_], _); 4] = [
        (&[&words, &spice], &[&mine], "words spice mine"),
        (&[&words, &spice, &later], &[&words], "words spice later"),
        (&[], &[&old, &of_old, &mine], "mine"),
        (&[&words, &later], &[&mine], "later mine"),
    ];
    for (hosts, own, expected) in cases {
        let (folder, share) = (TempDir::new().unwrap(), Some(loader(hosts)));
        let fetch = Some(Fetch { loader: loader(own), folder: folder.path().into() });
        let joined = hosting(
            &Game::load(&loader(hosts)).unwrap(),
            HostOptions { share, ..Default::default() },
            |invite| {
                let options = JoinOptions { fetch, ..Default::default() };
                Session::join(Game::load(&loader(own)).unwrap(), invite, options).unwrap().leave().unwrap()
            },
        );
        assert_eq!(joined.game().content().mods[1..].iter().map(|it| &it.id).join(" "), expected);
    }
}

#[test]
fn an_invite_survives_being_pasted() {
    let text = format!("[::1]:4000/{}/{}", "ab".repeat(32), "cd".repeat(16));
    let invite: Invite = text.parse().unwrap();
    assert_eq!(invite.to_string(), text);
    for pasted in [format!(" invite: {text}\r\n"), text.to_uppercase(), text.replace("/c", "/\n c")] {
        assert_eq!(pasted.parse::<Invite>().unwrap(), invite);
    }
    assert!((0..text.len()).all(|end| text[..end].parse::<Invite>().is_err()));
}
