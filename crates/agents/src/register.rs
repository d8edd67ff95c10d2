//! Who the agents are and have been, for those who can't wait for the disk.
//!
//! `agents.jsonl` keeps each agent's last good limits, so that its sessions stay within them when its file is broken
//! or gone, and counts deletions, so that a new agent with an old id gets none of the old sessions.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::Arc,
};

use jucode_engine::AgentRef;
use jucode_protocol::{Agent, ApprovalMode, Confinement, SandboxMode};
use serde::{Deserialize, Serialize};

/// An agent as its files last described it.
#[derive(Debug, PartialEq)]
pub(crate) struct Profile {
    pub(crate) key: AgentRef,
    pub(crate) agent: Agent,
    pub(crate) summary: String,
    pub(crate) folder: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub(crate) approval_mode: ApprovalMode,
    #[serde(flatten)]
    pub(crate) confinement: Confinement,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Limits {
        agent: AgentRef,
        limits: Limits,
        at: u64,
    },
    Deleted {
        agent: AgentRef,
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Default)]
pub(crate) struct Register {
    pub(crate) profiles: BTreeMap<String, Arc<Profile>>,
    limits: HashMap<AgentRef, Limits>,
    generations: HashMap<String, u32>,
}

impl Register {
    pub(crate) fn apply(&mut self, line: Line) {
        match line {
            Line::Limits { agent, limits, .. } => {
                self.generations.insert(agent.id.clone(), agent.generation);
                self.limits.insert(agent, limits);
            }
            Line::Deleted { agent, .. } => {
                self.profiles.remove(&agent.id);
                self.generations.insert(agent.id, agent.generation.saturating_add(1));
            }
            Line::Unknown => {}
        }
    }

    /// The agent that has this id now, or will have it next.
    pub(crate) fn key(&self, id: &str) -> AgentRef {
        AgentRef { id: id.to_owned(), generation: self.generations.get(id).copied().unwrap_or(0) }
    }

    /// `None` once it is deleted.
    pub(crate) fn profile(&self, key: &AgentRef) -> Option<Arc<Profile>> {
        self.profiles.get(&key.id).filter(|profile| profile.key == *key).cloned()
    }

    /// The ids that have been seen and not deleted since.
    pub(crate) fn undeleted(&self) -> Vec<String> {
        self.limits.keys().filter(|key| self.key(&key.id) == **key).map(|key| key.id.clone()).collect()
    }

    pub(crate) fn has(&self, key: &AgentRef, limits: &Limits) -> bool {
        self.limits.get(key) == Some(limits)
    }

    /// Limits that were never known are the strictest.
    pub(crate) fn limits(&self, key: &AgentRef) -> Limits {
        self.limits.get(key).cloned().unwrap_or_else(|| Limits {
            approval_mode: ApprovalMode::Manual,
            confinement: Confinement {
                sandbox: SandboxMode::ReadOnly,
                network: false,
                directories: Vec::new(),
                command_rules: Vec::new(),
            },
        })
    }
}
