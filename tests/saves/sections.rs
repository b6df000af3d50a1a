//! Takes a save apart and puts it together, going only by what `docs/saves.md` says of the format.

pub type Sections = Vec<(String, Vec<u8>)>;

const HEADER: &[u8] = b"BSMSAVE\0\x01\0\0\0";
const HASH_SIZE: usize = 32;

pub fn unpack(save: &[u8]) -> Sections {
    let (mut rest, mut sections) = (unsealed(save).strip_prefix(HEADER).unwrap(), Sections::new());
    while !rest.is_empty() {
        let name = String::from_utf8(counted(&mut rest).into()).unwrap();
        let size = number(&mut rest);
        sections.push((name, zstd::bulk::decompress(counted(&mut rest), size).unwrap()));
    }
    sections
}

pub fn pack(sections: &Sections) -> Vec<u8> {
    let mut save = HEADER.to_vec();
    for (name, plain) in sections {
        let packed = zstd::bulk::compress(plain, 1).unwrap();
        let [name_size, plain_size, packed_size] =
            [name.len(), plain.len(), packed.len()].map(|size| (size as u64).to_le_bytes());
        save.extend([&name_size, name.as_bytes(), &plain_size, &packed_size, &packed].concat());
    }
    sealed(save)
}

pub fn unsealed(save: &[u8]) -> &[u8] {
    &save[..save.len() - HASH_SIZE]
}

pub fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    bytes
}

fn number(rest: &mut &[u8]) -> usize {
    u64::from_le_bytes(rest.split_off(..8).unwrap().try_into().unwrap()) as usize
}

fn counted<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let size = number(rest);
    rest.split_off(..size).unwrap()
}
