//! The contract as a crate, since a packaged crate can read no file outside its own folder.

pub const GUEST: &str = include_str!("guest.wit");
