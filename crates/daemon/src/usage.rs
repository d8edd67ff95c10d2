//! The usage replies that wait for the gateway.

use std::sync::Arc;

use jucode_protocol::{Result, ScheduleUsage, ScheduleUsageGet, SessionUsage, SessionUsageGet};
use tokio::sync::OwnedSemaphorePermit as Place;

use crate::app::App;

pub(crate) async fn of_session(app: Arc<App>, op: SessionUsageGet, place: Place) -> Result<SessionUsage> {
    let usage = app.sessions.usage_of(vec![op.session.clone()], || drop(place)).await?;
    Ok(SessionUsage { session: op.session, usage })
}

pub(crate) async fn of_schedule(app: Arc<App>, op: ScheduleUsageGet, place: Place) -> Result<ScheduleUsage> {
    let sessions = app.agents.sessions_of_schedule(&op.schedule).await?;
    Ok(ScheduleUsage { schedule: op.schedule, usage: app.sessions.usage_of(sessions, || drop(place)).await? })
}
