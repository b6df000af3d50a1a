//! All that a joiner needs, as one word.

use std::fmt;
use std::str::FromStr;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};

use crate::protocol::Secret;

/// Shows as `ADDRESS/FINGERPRINT/SECRET`. Whoever has it can join.
#[derive(Clone, Debug, PartialEq)]
pub struct Invite {
    /// `HOST:PORT`, by name or by number.
    pub address: String,
    /// The BLAKE3 hash of the host's certificate.
    pub fingerprint: [u8; 32],
    pub secret: Secret,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}; an invite is HOST:PORT/FINGERPRINT/SECRET, as `bsm host` prints it")]
pub struct BadInvite(&'static str);

impl fmt::Display for Invite {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}/{}/{}",
            self.address,
            HEXLOWER.encode(&self.fingerprint),
            HEXLOWER.encode(&self.secret.0)
        )
    }
}

impl FromStr for Invite {
    type Err = BadInvite;

    /// It may be pasted with its label, or broken over lines.
    fn from_str(text: &str) -> Result<Self, BadInvite> {
        let text: String = text.trim().trim_start_matches("invite: ").split_whitespace().collect();
        let [address, fingerprint, secret] = text.split('/').collect::<Vec<_>>()[..] else {
            return Err(BadInvite("it does not have three parts"));
        };
        if !address
            .rsplit_once(':')
            .is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
        {
            return Err(BadInvite("its address lacks a host or a port"));
        }
        Ok(Self {
            address: address.into(),
            fingerprint: bytes(fingerprint).ok_or(BadInvite("its fingerprint is not 64 hex digits"))?,
            secret: Secret(bytes(secret).ok_or(BadInvite("its secret is not 32 hex digits"))?),
        })
    }
}

fn bytes<const N: usize>(hex: &str) -> Option<[u8; N]> {
    HEXLOWER_PERMISSIVE.decode(hex.as_bytes()).ok()?.try_into().ok()
}
