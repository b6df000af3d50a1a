//! Any bytes are a message or an error, and a message that is passed on is the same at the next peer.

#![no_main]

use bsm::world::save::wire;
use bsm_net::protocol::message::{ToHost, ToPeer};

macro_rules! pass_on {
    ($kind:ty, $bytes:expr) => {
        wire::whole::<$kind>($bytes).ok().inspect(|message| {
            let mut sent = Vec::new();
            wire::put(&mut sent, message);
            assert_eq!(format!("{:?}", wire::whole::<$kind>(&sent).unwrap()), format!("{message:?}"));
        })
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(ToHost::Breakdown(breakdown)) = pass_on!(ToHost, bytes) {
        _ = breakdown.read();
    }
    if let Some(ToPeer::Dismissed(why) | ToPeer::Left { why, .. }) = pass_on!(ToPeer, bytes) {
        assert!(!why.to_string().contains(char::is_control));
    }
});
