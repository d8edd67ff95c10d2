//! Ops and frames about workspaces and their projects.

use macro_rules_attribute::apply;
use serde_json::Value;

/// A named group of projects. Keys that are not listed here are kept as the client sent them.
#[apply(request!)]
pub struct WorkspaceRow {
    pub id: String,
    pub name: String,
    pub is_default: Option<bool>,
    /// `#rrggbb`.
    pub color: Option<String>,
    /// Shaped as an agent's icon.
    pub icon: Option<Value>,
    pub projects: Vec<Project>,
}

/// A directory that someone works in. Keys that are not listed here are kept as the client sent them.
#[apply(request!)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// The main directory.
    pub path: String,
    /// More directories, as absolute paths, that clients may read and engines may work in.
    pub dirs: Option<Vec<String>>,
    /// `#rrggbb`.
    pub color: Option<String>,
    /// Shaped as an agent's icon.
    pub icon: Option<Value>,
}

#[apply(request!)]
pub struct WorkspacesGet {}

/// Every workspace. Also sent on connect and broadcast on every change.
#[apply(wire!)]
#[derive(Default)]
pub struct Workspaces {
    /// Counts the saves; 0 before the first.
    pub rev: u64,
    #[cfg_attr(test, schemars(with = "Vec<WorkspaceRow>"), ts(as = "Vec<WorkspaceRow>"))]
    pub workspaces: Vec<Value>,
}

#[apply(request!)]
pub struct WorkspacesSet {
    /// The `rev` of the list that this one was made from.
    pub rev: u64,
    #[cfg_attr(test, schemars(with = "Vec<WorkspaceRow>"), ts(as = "Vec<WorkspaceRow>"))]
    pub workspaces: Vec<Value>,
}

#[apply(request!)]
#[derive(Default)]
pub struct ProjectAdd {
    /// An absolute path, or one that starts with `~`.
    pub path: String,
    /// A workspace's id; the default workspace when left out.
    pub workspace: Option<String>,
    /// The folder's name by default.
    pub project_name: Option<String>,
    /// Names the workspace that is made when there is none yet.
    pub workspace_name: Option<String>,
}

#[apply(request!)]
#[derive(Default)]
pub struct ProjectCreate {
    /// An existing directory: an absolute path, or one that starts with `~`.
    pub parent: String,
    /// The new folder's name, which is also the project's.
    pub name: String,
    pub git_init: Option<bool>,
    /// A workspace's id; the default workspace when left out.
    pub workspace: Option<String>,
    /// Names the workspace that is made when there is none yet.
    pub workspace_name: Option<String>,
}

#[apply(request!)]
pub struct ProjectRemove {
    /// The workspace's id.
    pub workspace: String,
    /// The project's id.
    pub project: String,
}
