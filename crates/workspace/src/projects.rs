//! The ops that change workspaces and their projects.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_protocol::{
    Error, ProjectAdd, ProjectCreate, ProjectRemove, Result, Workspaces, WorkspacesSet, limits::LABEL_BYTES, text,
};
use jucode_store::{resolve, timed_id};
use serde_json::{Value, json};

use crate::{CheckedPath, Shared, Workspace, checked::Reach, project_file::ProjectFile};

const FOLDER_NAME_BYTES: usize = 255;

impl Workspace {
    /// Answers `workspaces`, and is part of the greeting.
    pub fn workspaces(&self) -> Workspaces {
        self.0.projects.list()
    }

    /// Answers `workspaces_set`.
    pub async fn workspaces_set(&self, request: WorkspacesSet) -> Result<Workspaces> {
        let replace = move |list: &mut Workspaces| {
            if request.rev != list.rev {
                let (now, sent) = (list.rev, request.rev);
                return Err(Error::conflict(format!("the workspaces have changed: they are at rev {now}, not {sent}")));
            }
            list.workspaces = request.workspaces;
            Ok(true)
        };
        self.on_disk(|shared| shared.projects.change(replace)).await
    }

    /// Answers `project_add`. A directory that the workspace already has is not added again.
    pub async fn project_add(&self, request: ProjectAdd) -> Result<Workspaces> {
        self.on_disk(move |shared| shared.add(&shared.guard().check_dir(&request.path, Reach::Anywhere)?, &request))
            .await
    }

    /// Answers `project_create`. If it fails, no folder is left.
    pub async fn project_create(&self, request: ProjectCreate) -> Result<Workspaces> {
        let ProjectCreate { parent, name, git_init, workspace, workspace_name } = request;
        let dir = self.on_disk(move |shared| shared.make_folder(&parent, name.trim())).await?;
        let ready = if git_init == Some(true) { self.0.git.init(dir.as_path()).await } else { Ok(()) };
        let request = ProjectAdd { workspace, workspace_name, ..ProjectAdd::default() };
        self.on_disk(move |shared| {
            ready.and_then(|()| shared.add(&dir, &request)).inspect_err(|_| {
                let _ = fs::remove_dir_all(dir.as_path().join(".git"));
                let _ = fs::remove_dir(dir.as_path());
            })
        })
        .await
    }

    /// Answers `project_remove`.
    pub async fn project_remove(&self, request: ProjectRemove) -> Result<Workspaces> {
        let remove = move |list: &mut Workspaces| {
            let projects = projects_of(find(&mut list.workspaces, &request.workspace)?);
            let Some(index) = projects.iter().position(|project| project["id"] == *request.project) else {
                return Err(Error::not_found(format!("there is no project {:?}", text::head(&request.project, 64))));
            };
            projects.remove(index);
            Ok(true)
        };
        self.on_disk(|shared| shared.projects.change(remove)).await
    }

    /// The extra directories that exist, resolved, of the projects whose main directory is `cwd`.
    pub async fn extra_dirs(&self, cwd: &Path) -> Vec<PathBuf> {
        let cwd = cwd.to_owned();
        self.on_disk(move |shared| extra_dirs(&shared.home, &shared.projects, &cwd)).await
    }
}

/// As [`Workspace::extra_dirs`], for a process that is not the daemon. It blocks, and writes nothing.
pub fn saved_extra_dirs(home: &Home, cwd: &Path) -> Vec<PathBuf> {
    extra_dirs(home, &ProjectFile::open(home.daemon().join("workspaces.json"), Default::default()), cwd)
}

fn extra_dirs(home: &Home, file: &ProjectFile, cwd: &Path) -> Vec<PathBuf> {
    let (cwd, mut found) = (resolve(cwd), Vec::new());
    let projects = file.projects().into_iter().filter_map(|one| Some((one.dirs?, one.path)));
    let dirs = projects.filter(|(_, path)| resolve(&home.expand(path)) == cwd).flat_map(|(dirs, _)| dirs);
    for dir in dirs.filter_map(|dir| fs::canonicalize(dir).ok()) {
        if dir.is_dir() && Some(&dir) != cwd.as_ref() && !found.contains(&dir) && !home.is_secret(&dir) {
            found.push(dir);
        }
    }
    found
}

impl Shared {
    fn add(&self, dir: &CheckedPath, request: &ProjectAdd) -> Result<Workspaces> {
        let dir = dir.as_path();
        let path = dir.to_str().ok_or_else(|| Error::bad_request(format!("{} is not UTF-8", dir.display())))?;
        let folder_name = dir.file_name().and_then(|name| name.to_str());
        let name = label(&request.project_name)?.or(folder_name).unwrap_or(path);
        self.projects.change(|Workspaces { workspaces, .. }| {
            let workspace = match label(&request.workspace)? {
                Some(id) => find(workspaces, id)?,
                None => default_workspace(workspaces, label(&request.workspace_name)?),
            };
            let projects = projects_of(workspace);
            let mut paths = projects.iter().filter_map(|project| project["path"].as_str());
            let is_new = !paths.any(|other| resolve(&self.home.expand(other)).is_some_and(|other| other == dir));
            if is_new {
                projects.push(json!({"id": timed_id("p"), "name": name, "path": path}));
            }
            Ok(is_new)
        })
    }

    fn make_folder(&self, parent: &str, name: &str) -> Result<CheckedPath> {
        let is_separator = |character: char| matches!(character, '/' | '\\') || character.is_control();
        if matches!(name, "" | "." | "..") || name.eq_ignore_ascii_case(".git") || name.contains(is_separator) {
            let name = text::head(name, 200);
            return Err(Error::bad_request(format!("{name:?} can't name a project: give one folder name, without /")));
        }
        if name.len() > FOLDER_NAME_BYTES {
            return Err(Error::bad_request(format!("a folder's name may have at most {FOLDER_NAME_BYTES} bytes")));
        }
        let parent = self.guard().check_dir(parent, Reach::Anywhere)?;
        let dir = parent.below(name.as_ref());
        let dir = dir.ok_or_else(|| Error::forbidden(format!("{name} is where credentials are kept")))?;
        let made = rustix::fs::mkdirat(parent.open_dir()?, name, rustix::fs::Mode::from_raw_mode(0o777));
        match made.map_err(io::Error::from) {
            Ok(()) => Ok(dir),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::conflict(format!("{} already exists; add it as a project instead", dir.text())))
            }
            Err(cause) => Err(dir.failure(cause)),
        }
    }
}

/// A name or id as typed, where blank counts as absent.
fn label(typed: &Option<String>) -> Result<Option<&str>> {
    match typed.as_deref().map(str::trim).filter(|label| !label.is_empty()) {
        Some(label) if label.len() > LABEL_BYTES => {
            Err(Error::too_large(format!("a name may have at most {LABEL_BYTES} bytes")))
        }
        label => Ok(label),
    }
}

fn find<'a>(workspaces: &'a mut [Value], id: &str) -> Result<&'a mut Value> {
    let found = workspaces.iter_mut().find(|workspace| workspace["id"] == id);
    found.ok_or_else(|| Error::not_found(format!("there is no workspace {:?}", text::head(id, 64))))
}

fn default_workspace<'a>(workspaces: &'a mut Vec<Value>, name: Option<&str>) -> &'a mut Value {
    if workspaces.is_empty() {
        workspaces.push(json!({"id": timed_id("w"), "name": name.unwrap_or("Default"), "is_default": true}));
    }
    let index = workspaces.iter().position(|workspace| workspace["is_default"] == true);
    &mut workspaces[index.unwrap_or(0)]
}

fn projects_of(workspace: &mut Value) -> &mut Vec<Value> {
    if !workspace["projects"].is_array() {
        workspace["projects"] = json!([]);
    }
    match &mut workspace["projects"] {
        Value::Array(projects) => projects,
        _ => unreachable!("it was just made a list"),
    }
}
