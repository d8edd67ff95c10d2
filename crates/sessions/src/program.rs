//! Remembers which program a session runs. Its `env` may hold keys, so it has a private file, not the journal.

use std::{fs, io};

use jucode_engine::Folder;
use jucode_protocol::{Error, ProgramOptions, Result};

pub(crate) fn load(folder: &Folder) -> Result<ProgramOptions> {
    let path = folder.path().join("program.json");
    match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(ProgramOptions::default()),
        read => serde_json::from_slice(&read.map_err(jucode_store::Error::io("read", &path))?)
            .map_err(|error| Error::unavailable(format!("{} is damaged at line {}", path.display(), error.line()))),
    }
}

pub(crate) fn save(folder: &Folder, program: &ProgramOptions) -> Result<()> {
    let json = serde_json::to_vec(program).map_err(|error| Error::internal(error.to_string()))?;
    Ok(jucode_store::write_atomic(&folder.path().join("program.json"), &json)?)
}
