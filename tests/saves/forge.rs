//! Saves that are wrong behind a hash that is right, for the tests and the fuzzer.

use bsm::world::save::Dump;
use bsm::{Engine, Game, Save};

use super::sections::{Sections, pack, sealed, unsealed};

/// Which section, where in it, how many bytes go, and what comes in their place. One section past the
/// last stands for the packed file.
pub type Edit = (u8, u16, u8, Vec<u8>);

const SIZE_LIMIT: u64 = 16 << 20;

pub fn forge(original: &Sections, edits: &[Edit]) -> Vec<u8> {
    let apply = |bytes: &mut Vec<u8>, section| {
        for (_, at, gone, new) in
            edits.iter().filter(|it| usize::from(it.0) % (original.len() + 1) == section)
        {
            let start = usize::from(*at) % (bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + usize::from(*gone)), new.iter().copied());
        }
    };
    let mut sections = original.clone();
    sections.iter_mut().enumerate().for_each(|(section, (_, bytes))| apply(bytes, section));
    let mut packed = unsealed(&pack(&sections)).to_vec();
    apply(&mut packed, original.len());
    sealed(packed)
}

/// Panics unless the bytes are refused, or are as good as any save. Says whether the game took them.
pub fn try_out(game: &Game, honest: &Save, bytes: &[u8]) -> bool {
    let Ok(save) = Save::from_bytes(bytes, SIZE_LIMIT) else { return false };
    serde_json::to_writer(std::io::sink(), &Dump(&save)).unwrap();
    honest.changes_to(&save).for_each(drop);
    let Ok((mut first, _)) = game.resume(&save, Engine::Batch, true) else { return false };

    let again = Save::from_bytes(&first.save().to_bytes(), game.save_size_limit()).unwrap();
    let (mut second, _) = game.resume(&again, Engine::Interpreter, false).unwrap();
    for _ in 0..3 {
        assert_eq!(first.world().checksum(), second.world().checksum());
        assert_eq!(first.world().cells(), second.world().cells());
        assert_eq!(first.step(&[]).is_ok(), second.step(&[]).is_ok());
    }
    true
}
