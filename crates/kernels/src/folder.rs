//! A kernel's private folder, with its key and sockets. All of it blocks.
//!
//! It lies where no other sandbox can look, and is locked for as long as its kernel has an owner.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use jucode_config::Home;
use jucode_store::{create_private_dir, random_hex};
use serde_json::json;

/// A socket's whole path may have 104 bytes on macOS.
const MAX_PATH_BYTES: usize = 94;
const SHELL: u8 = 1;
const IOPUB: u8 = 2;

/// Removed on drop.
pub(crate) struct Folder {
    path: PathBuf,
    /// A way to the folder that is short enough for a socket.
    short: PathBuf,
    _lock: File,
}

/// Removes the folders that a crash left behind (blocking).
pub fn sweep(home: &Home) {
    let Ok(_alone) = locked(&parent(home)) else { return };
    for entry in fs::read_dir(parent(home)).into_iter().flatten().flatten() {
        if File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            remove(&entry.path());
        }
    }
}

impl Folder {
    pub(crate) fn create(home: &Home, key: &str) -> io::Result<Self> {
        create_private_dir(&parent(home)).map_err(io::Error::other)?;
        // A sweep must not find the new folder before it is locked.
        let _alone = locked(&parent(home))?;
        let path = parent(home).canonicalize()?.join(random_hex(6));
        create_private_dir(&path).map_err(io::Error::other)?;
        let mut folder = Self { _lock: locked(&path)?, short: path.clone(), path };
        if folder.path.as_os_str().len() > MAX_PATH_BYTES {
            folder.short = shortcut(&folder.path);
            symlink(&folder.path, &folder.short)?;
        }
        let connection = json!({
            "transport": "ipc", "ip": folder.short.join("ipc").to_string_lossy(),
            "shell_port": SHELL, "iopub_port": IOPUB, "stdin_port": 3, "control_port": 4, "hb_port": 5,
            "signature_scheme": "hmac-sha256", "key": key,
        });
        fs::write(folder.connection_file(), connection.to_string())?;
        Ok(folder)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn connection_file(&self) -> PathBuf {
        self.path.join("connection.json")
    }

    /// The sockets for requests and for outputs.
    pub(crate) fn sockets(&self) -> [PathBuf; 2] {
        [SHELL, IOPUB].map(|port| self.short.join(format!("ipc-{port}")))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

fn parent(home: &Home) -> PathBuf {
    home.root().join("run/kernels")
}

fn shortcut(folder: &Path) -> PathBuf {
    format!("/tmp/jucode-kernel-{}", folder.file_name().unwrap_or_default().display()).into()
}

fn locked(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock()?;
    Ok(file)
}

fn remove(folder: &Path) {
    let _ = fs::remove_file(shortcut(folder));
    let _ = fs::remove_dir_all(folder);
}
