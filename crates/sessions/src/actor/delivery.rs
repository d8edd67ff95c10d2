//! What the router of agents' messages asks of a session.

use jucode_protocol::{Result, Role, SessionClose};

use super::Actor;
use crate::{Delivery, Taken, titles};

impl Actor {
    pub(super) async fn take_delivery(&mut self, delivery: Delivery) -> Result<Taken> {
        let Delivery { key, line, body, title, origin, queue_limit } = delivery;
        self.check_hosted()?;
        self.asker = Role::Device;
        self.reopen().await?;
        if self.recorder.state.admissions.contains_key(&key) {
            return Ok(Taken::Admitted);
        }
        if self.recorder.state.queue.len() >= queue_limit {
            return Ok(Taken::NoRoom);
        }
        let text = line.map_or_else(|| body.clone(), |line| format!("{line}\n{body}"));
        self.check_fits(&text)?;
        self.admit(text, Vec::new(), Some(key), origin).await?;
        titles::label(&self.shared, &self.id, &title.unwrap_or(body)).await;
        Ok(Taken::Admitted)
    }

    pub(super) async fn close_if_unused(&mut self) {
        let wanted = self.is_running() || !self.watchers.is_empty() || !self.recorder.state.queue.is_empty();
        if self.engine.is_some()
            && !wanted
            && !self.runs_cells()
            && self.approvals.is_empty()
            && let Err(error) = self.session_close(SessionClose { session: self.id.clone() }).await
        {
            tracing::warn!(session = %self.id, %error, "it stays open");
        }
    }
}
