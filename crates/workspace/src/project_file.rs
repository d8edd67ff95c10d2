//! `workspaces.json`. Clients own its rows, so they are kept as JSON and only checked here.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_outbox::Clients;
use jucode_protocol::{Error, Result, Workspaces, text};
use jucode_store::{create_private_dir, write_atomic};
use parking_lot::{Mutex, RwLock};
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) struct ProjectFile {
    path: PathBuf,
    clients: Clients,
    /// Held from reading the file to broadcasting it, so that clients hear of saves in their order.
    saving: Mutex<()>,
    current: RwLock<Current>,
}

#[derive(Default)]
struct Current {
    list: Workspaces,
    projects: Vec<Places>,
    damage: Option<String>,
}

/// What the daemon itself reads of a project.
#[derive(Clone, Deserialize)]
pub(crate) struct Places {
    #[serde(rename = "id")]
    _id: String,
    pub(crate) path: String,
    pub(crate) dirs: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "id")]
    _id: String,
    projects: Option<Vec<Places>>,
}

impl ProjectFile {
    pub(crate) fn open(path: PathBuf, clients: Clients) -> Self {
        let current = match load(&path) {
            Ok((_, current)) => current,
            Err(damage) => Current { damage: Some(damage), ..Current::default() },
        };
        Self { path, clients, saving: Mutex::default(), current: RwLock::new(current) }
    }

    pub(crate) fn list(&self) -> Workspaces {
        self.current.read().list.clone()
    }

    pub(crate) fn damage(&self) -> Option<String> {
        self.current.read().damage.clone()
    }

    pub(crate) fn projects(&self) -> Vec<Places> {
        self.current.read().projects.clone()
    }

    /// Every project's main and extra directories.
    pub(crate) fn directories(&self, home: &Home) -> Vec<PathBuf> {
        let current = self.current.read();
        let dirs = current.projects.iter().flat_map(|project| project.dirs.iter().flatten().chain([&project.path]));
        dirs.map(|dir| home.expand(dir)).collect()
    }

    /// Saves and broadcasts what `edit` makes of the list, unless it says that nothing changed (blocking).
    pub(crate) fn change(&self, edit: impl FnOnce(&mut Workspaces) -> Result<bool>) -> Result<Workspaces> {
        let _saving = self.saving.lock();
        // Read again each time, so that nothing that a person has done to the file meanwhile is overwritten.
        let (mut document, on_disk) = load(&self.path).map_err(|damage| {
            self.current.write().damage = Some(damage.clone());
            Error::unavailable(damage)
        })?;
        let mut list = on_disk.list.clone();
        self.publish(on_disk);
        if edit(&mut list)? {
            let projects = check(&list.workspaces).map_err(Error::bad_request)?;
            list.rev = list.rev.wrapping_add(1);
            document.insert("rev".into(), list.rev.into());
            document.insert("workspaces".into(), list.workspaces.clone().into());
            self.path.parent().map(create_private_dir).transpose()?;
            write_atomic(&self.path, format!("{:#}\n", Value::Object(document)).as_bytes())?;
            self.publish(Current { list: list.clone(), projects, damage: None });
        }
        Ok(list)
    }

    fn publish(&self, next: Current) {
        let list = next.list.clone();
        let before = std::mem::replace(&mut *self.current.write(), next);
        if before.list != list {
            self.clients.broadcast(&list);
        }
    }
}

/// The whole document and what it says, or what is wrong with it.
fn load(path: &Path) -> Result<(Map<String, Value>, Current), String> {
    let read = || {
        let document = match fs::read(path) {
            Ok(bytes) => parse(&bytes)?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Map::new(),
            Err(cause) => return Err(cause.to_string()),
        };
        let rev = match document.get("rev") {
            None | Some(Value::Null) => 0,
            Some(rev) => whole_number(rev).ok_or("`rev` must be a whole number")?,
        };
        let workspaces = match document.get("workspaces") {
            Some(Value::Array(workspaces)) => workspaces.clone(),
            None if document.is_empty() => Vec::new(),
            _ => return Err("`workspaces` must be a list".to_owned()),
        };
        let projects = check(&workspaces)?;
        Ok((document, Current { list: Workspaces { rev, workspaces }, projects, damage: None }))
    };
    read().map_err(|cause: String| {
        let (path, cause) = (path.display(), text::head(&cause, 300));
        format!("can't read {path}: {cause}. It is left as it is; projects can be changed once it is fixed or moved")
    })
}

/// Also as a script may write it: `3.0` or `"3"`.
fn whole_number(value: &Value) -> Option<u64> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    text.strip_suffix(".0").unwrap_or(&text).parse().ok()
}

/// Takes what editors leave behind: a byte order mark, UTF-16, comments and trailing commas.
fn parse(bytes: &[u8]) -> Result<Map<String, Value>, String> {
    let (text, _, mended) = encoding_rs::UTF_8.decode(bytes);
    if mended {
        return Err("it must be saved as UTF-8".into());
    }
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    let text = text::mend_json(&text);
    serde_json::from_str(&text)
        .or_else(|_| jsonc_parser::parse_to_serde_value(&text, &Default::default()))
        .map_err(|cause| cause.to_string())
}

fn check(workspaces: &[Value]) -> Result<Vec<Places>, String> {
    let mut projects = Vec::new();
    for (index, workspace) in workspaces.iter().enumerate() {
        // Serde would also read a struct from a list.
        let mut parts = workspace["projects"].as_array().into_iter().flatten().chain([workspace]);
        if !parts.all(Value::is_object) {
            return Err(format!("workspaces[{index}]: a workspace and each of its projects must be an object"));
        }
        let row: Row = serde_path_to_error::deserialize(workspace)
            .map_err(|cause| format!("workspaces[{index}]: {}", text::head(&cause.to_string(), 300)))?;
        projects.extend(row.projects.into_iter().flatten());
    }
    let mut dirs = projects.iter().flat_map(|project| project.dirs.iter().flatten());
    match dirs.find(|dir| !Path::new(dir).is_absolute() || dir.contains('\0')) {
        Some(dir) => Err(format!("a project's `dirs` must be absolute paths, and {:?} is not", text::head(dir, 200))),
        None => Ok(projects),
    }
}
