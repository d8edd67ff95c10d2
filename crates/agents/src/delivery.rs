//! Puts a message into its session, exactly once.
//!
//! The session is on disk as the message's route before it hears of the message, and the message's id is its admission
//! key there. So whatever a crash cuts off, doing it all again changes nothing.

use jucode_outbox::Reply;
use jucode_protocol::{AdmissionGet, AdmissionState, Result, Role, SessionCreate, SessionId, SessionOptions};
use jucode_sessions::{Delivery, SessionService, Taken};

use crate::{AgentService, register::Profile, router::Job};

impl AgentService {
    pub(crate) async fn deliver(self, sessions: SessionService, job: Job) {
        let outcome = self.attempt(&sessions, &job).await;
        self.at_desk(|desk| desk.finish_delivery(job, outcome)).await;
    }

    async fn attempt(
        &self,
        sessions: &SessionService,
        Job { message, profile, lane }: &Job,
    ) -> Result<(SessionId, Taken)> {
        let id = message.id.clone();
        let route = |session| self.at_desk(move |desk| desk.mail.route(&id, session));
        let session = match lane.session.clone() {
            Some(session) => route(session.clone()).await.map(|()| session)?,
            None => {
                let (reply, created) = Reply::channel();
                let op = new_session(profile, SessionOptions::default());
                sessions.create(Role::Device, op, Some(profile.key.clone()), route, reply).await;
                created.await?.session
            }
        };
        let delivery = Delivery {
            key: message.id.clone(),
            line: message.delivery_line(),
            body: message.body.clone(),
            title: message.title.clone(),
            origin: message.origin(),
            queue_limit: lane.queue_limit,
        };
        sessions.take(&session, delivery).await.map(|taken| (session, taken))
    }

    /// Records the deliveries that a crash kept out of the log, before a brake or a deletion can take them for waiting.
    pub(crate) async fn confirm_deliveries(&self, sessions: &SessionService) {
        let routed = self.at_desk(|desk| {
            desk.mail.pending().filter_map(|it| Some((it.message.clone(), it.routed.clone()?))).collect::<Vec<_>>()
        });
        for (message, session) in routed.await {
            let (reply, admission) = Reply::channel();
            let op = AdmissionGet { session: session.clone(), dedupe_key: message.id.clone() };
            sessions.admission_get(Role::Device, op, reply).await;
            if admission.await.is_ok_and(|admission| admission.state != AdmissionState::Unknown) {
                self.at_desk(move |desk| desk.record_delivery(&message, session)).await;
            }
        }
    }
}

/// What starts a session of an agent.
pub(crate) fn new_session(Profile { agent, .. }: &Profile, options: SessionOptions) -> SessionCreate {
    SessionCreate {
        cwd: Some(agent.cwd.clone()),
        engine: Some(agent.engine.clone()),
        options: Some(SessionOptions { model: options.model.or(agent.model.clone()), ..options }),
        ..SessionCreate::default()
    }
}
