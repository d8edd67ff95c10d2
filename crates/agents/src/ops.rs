//! The handlers of the ops about agents.

use jucode_outbox::Reply;
use jucode_protocol::*;
use jucode_store::{blocking, now_ms};

use crate::{
    AgentService,
    brief::{self, Page},
    delivery::new_session,
    desk::Desk,
    message::{Message, USER},
    page_size,
};

impl AgentService {
    /// Handles `agent_list`.
    pub async fn agent_list(&self, reply: Reply<Agents>) {
        self.list(reply, |desk| {
            desk.look_at_files(true);
            desk.agents()
        })
        .await
    }

    /// Handles `agent_create`.
    pub async fn agent_create(&self, op: AgentCreate) -> Result<AgentCreated> {
        self.at_desk(|desk| desk.create_agent(op)).await.map(|agent| AgentCreated { agent })
    }

    /// Handles `agent_get`. A file of the brief that can't be read is left out, and is the agent's `problem`.
    pub async fn agent_get(&self, op: AgentGet) -> Result<AgentDetail> {
        self.at_desk(move |desk| {
            let profile = desk.agent(&op.agent)?;
            let read = |name: &str| Some((name.to_owned(), Page::named(&profile.folder, name).ok()?.read().ok()?));
            Ok(AgentDetail {
                agent: profile.agent.clone(),
                brief: brief::FILES.into_iter().filter_map(read).collect(),
                memory: brief::notes(&profile.folder).into_iter().map(|note| note.name).collect(),
                sessions: desk.sessions.agent_rows(|agent, _| *agent == profile.key),
                spent_today: desk.spent_today(&profile)?,
            })
        })
        .await
    }

    /// Handles `agent_update`.
    pub async fn agent_update(&self, op: AgentUpdate) -> Result<AgentUpdated> {
        self.with_sessions(move |desk| desk.update_agent(&op.agent, op.change))
            .await
            .map(|agent| AgentUpdated { agent })
    }

    /// Handles `agent_delete`.
    pub async fn agent_delete(&self, AgentDelete { agent }: AgentDelete) -> Result<AgentDeleted> {
        self.with_sessions(|desk| desk.delete_agent(&agent).map(|()| AgentDeleted { agent })).await
    }

    /// Handles `agent_memory_read`.
    pub async fn agent_memory_read(&self, AgentMemoryRead { agent, file }: AgentMemoryRead) -> Result<AgentMemory> {
        self.at_desk(move |desk| {
            let content = Page::note(&desk.agent(&agent)?.folder, &file)?.read()?;
            Ok(AgentMemory { agent, file, content })
        })
        .await
    }

    /// Handles `agent_file_save`.
    pub async fn agent_file_save(&self, op: AgentFileSave) -> Result<Done> {
        self.at_desk(move |desk| {
            let page = Page::named(&desk.agent(&op.agent)?.folder, &op.file)?;
            if let Some(base) = op.base
                && page.read_if_there()?.unwrap_or_default() != base
            {
                return Err(Error::conflict(format!("{} has changed since it was read", page.name)));
            }
            desk.save_page(&op.agent, &page, &op.content).map(|()| Done {})
        })
        .await
    }

    /// Handles `session_create` with an `agent`.
    pub async fn session_create(&self, role: Role, op: SessionCreate, reply: Reply<SessionCreated>) {
        let found = self.at_desk(move |desk| {
            let profile = desk.enabled_agent(op.agent.as_deref().unwrap_or_default())?;
            let elsewhere = op.chat == Some(true)
                || op.worktree == Some(true)
                || op.cwd.is_some_and(|cwd| cwd != profile.agent.cwd);
            if elsewhere || op.engine.is_some_and(|engine| engine != profile.agent.engine) {
                return Err(Error::bad_request(
                    "an agent's session runs in its directory and on its engine: give only `agent`",
                ));
            }
            Ok((new_session(&profile, op.options.unwrap_or_default()), profile.key.clone()))
        });
        match found.await {
            Ok((op, agent)) => {
                self.sessions().await.create(role, op, Some(agent), |_| async { Ok(()) }, reply).await;
            }
            Err(error) => reply.send(Err(error)),
        }
    }

    /// Handles `message_send`. The answer goes out before the message can be delivered.
    pub async fn message_send(&self, op: MessageSend, reply: Reply<MessageAccepted>) {
        self.at_desk(|desk| reply.send(desk.take_message(op))).await;
    }

    /// Handles `message_list`.
    pub async fn message_list(&self, op: MessageList) -> Result<Messages> {
        let history = self.at_desk(|desk| desk.mail.history()).await;
        blocking(move || history.list(op.agent.as_deref(), page_size(op.limit)))
            .await
            .map(|messages| Messages { messages })
    }

    /// Handles `timer_list`.
    pub async fn timer_list(&self, op: TimerList, reply: Reply<Timers>) {
        self.list(reply, move |desk| desk.timers.list(op.agent.as_deref())).await
    }

    /// Handles `timer_cancel`.
    pub async fn timer_cancel(&self, TimerCancel { timer }: TimerCancel) -> Result<TimerCancelled> {
        self.at_desk(|desk| desk.cancel_timer(&timer, None).map(|()| TimerCancelled { timer })).await
    }

    /// Handles `schedule_list`.
    pub async fn schedule_list(&self, op: ScheduleList, reply: Reply<Schedules>) {
        self.list(reply, move |desk| {
            desk.look_at_files(true);
            desk.keep_time();
            desk.schedules(op.agent.as_deref())
        })
        .await
    }

    /// The session of each run of a scheduled task, oldest first, even if the task is gone.
    pub async fn sessions_of_schedule(&self, schedule: &str) -> Result<Vec<SessionId>> {
        let (history, sender) = (self.at_desk(|desk| desk.mail.history()).await, format!("schedule:{schedule}"));
        blocking(move || history.sessions_reached_by(&sender)).await
    }

    /// Handles `schedule_save`.
    pub async fn schedule_save(&self, op: ScheduleSave) -> Result<ScheduleSaved> {
        self.at_desk(|desk| desk.save_schedule(op.schedule)).await.map(|schedule| ScheduleSaved { schedule })
    }

    /// Handles `schedule_delete`.
    pub async fn schedule_delete(&self, schedule: Option<String>) -> Result<ScheduleDeleted> {
        let schedule = schedule.ok_or_else(|| Error::bad_request("schedule_delete: give `schedule`"))?;
        self.at_desk(|desk| desk.delete_schedule(&schedule).map(|()| ScheduleDeleted { schedule })).await
    }

    /// Handles `schedule_run`.
    pub async fn schedule_run(&self, schedule: Option<String>) -> Result<ScheduleStarted> {
        let schedule = schedule.ok_or_else(|| Error::bad_request("schedule_run: give `schedule`"))?;
        self.at_desk(|desk| desk.run_schedule(&schedule).map(|()| ScheduleStarted { schedule })).await
    }

    /// Handles `question_list`.
    pub async fn question_list(&self, reply: Reply<Questions>) {
        self.list(reply, |desk| desk.questions.list(now_ms())).await
    }

    /// Handles `question_answer`.
    pub async fn question_answer(
        &self,
        QuestionAnswer { question, answer }: QuestionAnswer,
    ) -> Result<QuestionAnswered> {
        self.at_desk(move |desk| desk.answer_question(&question, &answer).map(|()| QuestionAnswered { question })).await
    }

    /// Handles `item_close` for a question.
    pub async fn close_question(&self, ItemClose { item, reason, .. }: ItemClose) -> Result<ItemClosed> {
        self.at_desk(|desk| desk.close_question(item.clone(), reason.unwrap_or_default()).map(|()| ItemClosed { item }))
            .await
    }

    /// Handles `item_reopen` for a question.
    pub async fn reopen_question(&self, ItemReopen { item, .. }: ItemReopen) -> Result<ItemReopened> {
        let id = item.clone();
        let session = self.at_desk(|desk| desk.reopen_question(id)).await?;
        self.sessions().await.unarchive(&session).await?;
        Ok(ItemReopened { item })
    }

    /// Handles `report_list`.
    pub async fn report_list(&self, op: ReportList, reply: Reply<Reports>) {
        self.list(reply, move |desk| Reports { reports: desk.reports.list(page_size(op.limit)) }).await
    }

    /// Handles `report_read`.
    pub async fn report_read(&self, ReportRead { report }: ReportRead) -> Result<ReportWasRead> {
        self.at_desk(|desk| desk.read_report(&report).map(|()| ReportWasRead { report })).await
    }
}

impl Desk {
    fn take_message(&mut self, op: MessageSend) -> Result<MessageAccepted> {
        let MessageSend { agent, body, session, reply_to, dedupe_key, new_session } = op;
        let (dedupe_key, new_session) = (dedupe_key.filter(|key| !key.is_empty()), new_session == Some(true));
        let message =
            Message { session, reply_to, dedupe_key, new_session, ..Message::new(USER.to_owned(), agent, body) };
        let id = message.id.clone();
        // A client that sends again must hear that it has been heard, whatever has become of the agent since.
        if message.dedupe_key.as_ref().is_some_and(|key| self.mail.has_seen(USER, key)) {
            return Ok(MessageAccepted { message: id, duplicate: true });
        }
        let key = self.enabled_agent(&message.to)?.key.clone();
        if new_session && (message.session.is_some() || message.reply_to.is_some()) {
            return Err(Error::bad_request("`new_session` does not go with `session` or `reply_to`"));
        }
        if message.session.as_ref().is_some_and(|session| self.sessions.agent_of(session).as_ref() != Some(&key)) {
            return Err(Error::not_found(format!("the agent `{}` has no such session", key.id)));
        }
        self.mail.post(message).map(|is_new| MessageAccepted { message: id, duplicate: !is_new })
    }
}
