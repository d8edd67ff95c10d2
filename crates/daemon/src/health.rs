//! `daemon_status` and `doctor`.

use std::sync::Arc;

use jucode_config::{Config, Home};
use jucode_doctor::{Patient, Running, examine};
use jucode_page::Page;
use jucode_protocol::{DaemonStatus, Diagnosis, EngineInfo, Result};
use jucode_store::blocking;

use crate::{app::App, engines};

pub(crate) async fn status(app: Arc<App>) -> Result<DaemonStatus> {
    let home = app.home.clone();
    Ok(DaemonStatus {
        pid: std::process::id(),
        started_at: app.restart.started_at,
        supervised: app.restart.supervised,
        outdated: app.restart.is_outdated().await,
        path: std::env::var("PATH").unwrap_or_default(),
        key_variables: blocking(move || key_variables(&home)).await,
    })
}

fn key_variables(home: &Home) -> Vec<String> {
    let known = Config::load(home).map(|config| config.key_variables()).unwrap_or_default();
    known.into_iter().filter(|name| std::env::var(name).is_ok_and(|key| !key.trim().is_empty())).collect()
}

pub(crate) async fn doctor(app: Arc<App>) -> Result<Diagnosis> {
    let running = Some(Running { relay: app.relay.status().await, warnings: app.warnings() });
    let engines = app.sessions.engine_list().await.engines;
    let patient =
        blocking(move || Patient { home: app.home.clone(), engines, has_page: app.page.is_present(), running });
    Ok(examine(patient.await).await)
}

/// What a daemon would find if this process started one.
pub async fn diagnose(home: Home) -> Diagnosis {
    let patient = blocking(move || {
        let describe = |engine: &dyn jucode_engine::Engine| EngineInfo {
            engine: engine.name().to_owned(),
            ..engine.describe(&home)
        };
        let engines = engines::all().iter().map(|engine| describe(&**engine)).collect();
        Patient { home, engines, has_page: Page::find(None).is_ok_and(|page| page.is_present()), running: None }
    });
    examine(patient.await).await
}
