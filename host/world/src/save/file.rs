//! Saves on disk.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::container::MAGIC;
use super::{Save, SaveError};

/// A place that a save can be written to.
#[derive(Debug)]
pub struct SaveFile(PathBuf);

impl SaveFile {
    /// Tries the place, so that a mistake shows before a long run and not after it.
    pub fn at(path: &Path) -> io::Result<Self> {
        // Writing renames a new file into place, which would replace a link or a device.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if fs::metadata(&path).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a file"));
        }
        AtomicWriteFile::open(&path)?.discard()?;
        Ok(Self(path))
    }

    /// After a crash or a full disk, the file is either the old one or the new one, whole.
    pub fn write(&self, save: &Save) -> io::Result<()> {
        let (bytes, mut file) = (save.to_bytes(), AtomicWriteFile::open(&self.0)?);
        file.write_all(&bytes)?;
        file.commit()
    }
}

impl Save {
    /// Whether the path holds a file that begins as a save does.
    pub fn is_at(path: &Path) -> bool {
        let mut head = [0; MAGIC.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
            && head == MAGIC
    }

    /// As [`Self::from_bytes`]. A file that is no save, or too large, is refused unread.
    pub fn read(path: &Path, limit: u64) -> Result<Self, SaveError> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            if file.metadata()?.len() > limit {
                return Err(SaveError::TooLarge(limit));
            }
            file.take(limit).read_to_end(&mut bytes)?;
        }
        Self::from_bytes(&bytes, limit)
    }
}
