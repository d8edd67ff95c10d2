//! Hands each op to its handler. The op table has already checked the caller's rights.
//!
//! A connection's ops take effect in the order in which it sent them. A slow op runs beside those that follow it,
//! and so does one whose session keeps it waiting; ops on one session never pass each other.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jucode_outbox::{Call, Closing, Reply};
use jucode_protocol::{Done, Error, Frame, ItemKind, Pong, Request, Result, SessionDelete};
use jucode_skills as skills;
use jucode_store::now_ms;
use jucode_workspace::UploadReply;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{app::App, health, push, usage, worktrees};

pub(crate) async fn dispatch(app: &Arc<App>, call: Call, request: Request, slow_ops: &Arc<Semaphore>) {
    let (sessions, client, role) = (&app.sessions, call.client.clone(), call.client.role());
    let (agents, requirements) = (&app.agents, &app.requirements);
    let slow = Slow { app, call: &call, limit: slow_ops };
    let device = call.client.device().unwrap_or_default();
    let migrate = |_: &_| requirements.projects_changed();
    match request {
        Request::Ping(_) => call.answer(Ok(Pong {})),
        Request::Subscribe(op) => sessions.subscribe(&client, &op, call.into_reply()),
        Request::RestartWhenIdle(_) => {
            call.answer(Ok(Done {}));
            app.restart.request().await;
        }
        Request::DaemonStatusGet(_) => slow.run(health::status).await,
        Request::Doctor(_) => slow.run(health::doctor).await,

        Request::PairStart(_) => call.answer(Ok(app.codes.issue(now_ms()))),
        Request::LoginStart(_) => call.answer(Ok(app.start_login())),
        Request::DeviceList(_) => call.answer(Ok(app.devices.list())),
        Request::DeviceRevoke(op) => call.answer(app.revoke_device(op).await),
        Request::TokenRotate(_) => {
            let rotated = app.rotate_token(&client).await;
            call.answer(rotated.clone().map(|()| Done {}));
            rotated.iter().for_each(|()| client.close(Closing::TokenRotated));
        }

        Request::RelayStatusGet(_) => call.answer(Ok(app.relay.status().await)),
        Request::RelaySet(op) => call.answer(app.relay.set(op.enabled).await),
        Request::PairLinkGet(_) => call.answer(app.relay.pair_link(|| app.codes.issue(now_ms())).await),
        Request::PushKeyGet(_) => slow.run(push::key).await,
        Request::PushSubscribe(op) => call.answer(app.push.subscribe(device, op.subscription).await),
        Request::PushUnsubscribe(op) => call.answer(app.push.unsubscribe(device, op).await),
        Request::PushTest(_) => slow.run(|app| push::test(app, device.to_owned())).await,

        Request::SessionList(op) => sessions.session_list(&op, call.into_reply()),
        Request::SessionHistory(op) => slow.run(|app| async move { app.sessions.session_history(op).await }).await,
        Request::SessionSearch(op) => slow.run(|app| async move { app.sessions.session_search(op).await }).await,
        Request::SessionCreate(op) if op.agent.is_some() => {
            slow.through(|app, reply| async move { app.agents.session_create(role, op, reply).await }).await;
        }
        Request::SessionCreate(op) if op.worktree == Some(true) => {
            slow.through(|app, reply| worktrees::create_session(app, role, op, reply)).await;
        }
        // Another engine's program takes seconds to start.
        Request::SessionCreate(op) if op.engine.as_ref().is_some_and(|engine| engine != "jucode") => {
            slow.through(|app, reply| async move { app.sessions.session_create(role, op, reply).await }).await;
        }
        Request::SessionCreate(op) => call.through(|reply| sessions.session_create(role, op, reply)).await,
        Request::SessionOpen(op) => call.through(|reply| sessions.session_open(role, op, reply)).await,
        Request::SessionClose(op) => call.through(|reply| sessions.session_close(role, op, reply)).await,
        Request::SessionDelete(op) => delete_session(slow, op).await,
        Request::SessionMeta(op) => call.answer(sessions.session_meta(op).await),

        Request::Watch(op) => call.through(|reply| sessions.watch(client, op, reply)).await,
        Request::Unwatch(op) => call.through(|reply| sessions.unwatch(client, op, reply)).await,
        Request::TranscriptPage(op) => slow.run(|app| async move { app.sessions.transcript_page(op).await }).await,
        Request::OutputRead(op) => slow.run(|app| async move { app.sessions.output_read(op).await }).await,

        Request::UserMessage(op) => {
            let wanted = call.id.is_some() || op.dedupe_key.is_some();
            call.through_if(wanted, |reply| sessions.user_message(role, op, reply)).await;
        }
        Request::AdmissionGet(op) => call.through(|reply| sessions.admission_get(role, op, reply)).await,
        Request::SlashCommand(op) => call.through(|reply| sessions.command(role, op, reply)).await,
        Request::Steer(op) => call.through(|reply| sessions.steer(role, op, reply)).await,
        Request::Unqueue(op) => call.through(|reply| sessions.unqueue(role, op, reply)).await,
        Request::Interrupt(op) => call.through(|reply| sessions.interrupt(role, op, reply)).await,
        Request::AckInterrupted(op) => call.through(|reply| sessions.ack_interrupted(role, op, reply)).await,
        Request::Approve(op) => call.through(|reply| sessions.approve(role, op, reply)).await,
        Request::ApprovePlan(op) => call.through(|reply| sessions.approve_plan(role, op, reply)).await,
        Request::SetApprovalMode(op) => call.through(|reply| sessions.set_approval_mode(role, op, reply)).await,
        Request::SetAttended(_) => {
            call.refuse(&Error::bad_request("a hosted session is attended while a client watches it"))
        }

        Request::CellRun(op) => call.through(|reply| sessions.cell_run(role, op, reply)).await,
        Request::CellInterrupt(op) => call.through(|reply| sessions.cell_interrupt(role, op, reply)).await,
        Request::KernelRestart(op) => call.through(|reply| sessions.kernel_restart(role, op, reply)).await,
        Request::NotebookGet(op) => call.through(|reply| sessions.notebook_get(role, op, reply)).await,
        Request::NotebookExport(op) => call.through(|reply| sessions.notebook_export(role, op, reply)).await,
        Request::NotebookRecover(op) => call.through(|reply| sessions.notebook_recover(role, op, reply)).await,
        Request::ArtifactList(op) => call.through(|reply| sessions.artifact_list(op, reply)).await,
        Request::ArtifactRead(op) => slow.run(|app| async move { jucode_artifacts::read(&app.home, op).await }).await,
        Request::CommentPin(op) => call.through(|reply| sessions.comment_pin(role, op, reply)).await,
        Request::CommentRemove(op) => call.through(|reply| sessions.comment_remove(role, op, reply)).await,

        Request::EngineList(_) => slow.run(|app| async move { Ok(app.sessions.engine_list().await) }).await,
        Request::StopTask(op) => call.through(|reply| sessions.stop_task(role, op, reply)).await,
        Request::TaskOutput(op) => call.through(|reply| sessions.task_output(role, op, reply)).await,
        Request::McpList(op) => call.through(|reply| sessions.mcp_list(role, op, reply)).await,
        Request::McpSet(op) => call.saving_mcp(|reply| sessions.mcp_set(role, op, reply)).await,
        Request::McpRemove(op) => call.saving_mcp(|reply| sessions.mcp_remove(role, op, reply)).await,
        Request::McpToggle(op) => call.saving_mcp(|reply| sessions.mcp_toggle(role, op, reply)).await,
        Request::McpReconnect(op) => call.through(|reply| sessions.mcp_reconnect(role, op, reply)).await,
        Request::McpLogin(op) => call.through(|reply| sessions.mcp_login(role, op, reply)).await,
        Request::AgentRuns(op) => call.through(|reply| sessions.agent_runs(role, op, reply)).await,
        Request::SubagentTranscript(op) => call.through(|reply| sessions.subagent_transcript(role, op, reply)).await,
        Request::PermissionRules(op) => call.through(|reply| sessions.permission_rules(role, op, reply)).await,
        Request::GatewayCatalogGet(_) => {
            slow.run(|app| async move { Ok(jucode_gateway::Account::of(&app.home).catalog().await) }).await
        }
        Request::SetGateway(op) => call.through(|reply| sessions.set_gateway(role, op, reply)).await,

        Request::SessionUsageGet(op) => slow.with_place(|app, place| usage::of_session(app, op, place)).await,
        Request::ScheduleUsageGet(op) => slow.with_place(|app, place| usage::of_schedule(app, op, place)).await,
        Request::UsageLocal(op) => slow.run(|app| async move { app.sessions.usage_local(op).await }).await,
        Request::UsageImportLegacy(op) => call.answer(sessions.usage_import_legacy(op).await),
        Request::SkillsCatalogGet(op) => slow.run(|app| async move { Ok(skills::catalog(&app.home, op).await) }).await,
        Request::SkillInstall(op) => slow.run(|app| async move { skills::install(&app.home, op).await }).await,
        Request::SkillRemove(op) => slow.run(|app| async move { skills::remove(&app.home, op).await }).await,

        Request::TermOpen(op) => call.through(|reply| app.open_terminal(&client, op, reply)).await,
        Request::TermInput(op) => call.answer(app.terminals.input(&client, &op)),
        Request::TermResize(op) => call.answer(app.terminals.resize(&client, &op)),
        Request::TermClose(op) => call.answer(app.terminals.close(&client, &op)),
        Request::TermList(_) => call.answer(Ok(app.terminals.list(&client))),
        Request::TermAttach(op) => app.terminals.attach(&client, &op, call.into_reply()),
        Request::TermDetach(op) => call.answer(app.terminals.detach(&client, &op)),
        Request::SessionTui(op) => call.through(|reply| crate::tui::open(app, &client, op, reply)).await,

        Request::ActionsList(_) => call.answer(Ok(sessions.actions_list())),
        Request::DecideAction(op) => call.through(|reply| sessions.decide_action(role, op, reply)).await,
        Request::ItemClose(op) if op.kind == ItemKind::Action => call.answer(sessions.close_action(op).await),
        Request::ItemReopen(op) if op.kind == ItemKind::Action => call.answer(sessions.reopen_action(op).await),
        Request::ItemClose(op) => call.answer(agents.close_question(op).await),
        Request::ItemReopen(op) => call.answer(agents.reopen_question(op).await),

        Request::AgentList(_) => agents.agent_list(call.into_reply()).await,
        Request::AgentCreate(op) => call.answer(agents.agent_create(op).await),
        Request::AgentGet(op) => call.answer(agents.agent_get(op).await),
        Request::AgentUpdate(op) => call.answer(agents.agent_update(op).await),
        Request::AgentDelete(op) => call.answer(agents.agent_delete(op).await),
        Request::AgentMemoryRead(op) => call.answer(agents.agent_memory_read(op).await),
        Request::AgentFileSave(op) => call.answer(agents.agent_file_save(op).await),
        Request::MessageSend(op) => agents.message_send(op, call.into_reply()).await,
        Request::MessageList(op) => slow.run(|app| async move { app.agents.message_list(op).await }).await,
        Request::TimerList(op) => agents.timer_list(op, call.into_reply()).await,
        Request::TimerCancel(op) => call.answer(agents.timer_cancel(op).await),
        Request::ScheduleList(op) => agents.schedule_list(op, call.into_reply()).await,
        Request::ScheduleSave(op) => call.answer(agents.schedule_save(op).await),
        Request::ScheduleDelete(op) => call.answer(agents.schedule_delete(op.schedule.or(text_id(&call))).await),
        Request::ScheduleRun(op) => call.answer(agents.schedule_run(op.schedule.or(text_id(&call))).await),
        Request::QuestionList(_) => agents.question_list(call.into_reply()).await,
        Request::QuestionAnswer(op) => call.answer(agents.question_answer(op).await),
        Request::ReportList(op) => agents.report_list(op, call.into_reply()).await,
        Request::ReportRead(op) => call.answer(agents.report_read(op).await),

        Request::RequirementList(_) => requirements.list(call.into_reply()).await,
        Request::RequirementCreate(op) => call.answer(requirements.create(role, op).await),
        Request::RequirementUpdate(op) => call.answer(requirements.update(op).await),
        Request::RequirementDelete(op) => call.answer(requirements.delete(op).await),
        Request::RequirementLink(op) => call.answer(requirements.requirement_link(op).await),
        Request::RequirementUnlink(op) => call.answer(requirements.unlink(op).await),
        Request::RequirementProposal(op) => call.answer(requirements.decide(op).await),
        Request::RequirementImageGet(op) => slow.run(|app| async move { app.requirements.image(op).await }).await,
        Request::RequirementBegin(op) => slow.run(|app| async move { app.requirements.begin(role, op).await }).await,
        Request::RequirementConfirm(op) => {
            slow.run(|app| async move { app.requirements.confirm(role, op).await }).await
        }
        Request::RequirementReply(op) => slow.run(|app| async move { app.requirements.reply(role, op).await }).await,

        Request::DispatchList(_) => call.answer(Ok(app.dispatches.dispatch_list())),
        Request::DispatchSend(op) => call.answer(app.dispatches.dispatch_send(role, op).await),
        Request::DispatchConfirm(op) => call.answer(app.dispatches.dispatch_confirm(op).await),
        Request::DispatchCancel(op) => call.answer(app.dispatches.dispatch_cancel(op).await),

        Request::WorkspacesGet(_) => call.answer(Ok(app.workspace.workspaces())),
        Request::WorkspacesSet(op) => call.answer(app.workspace.workspaces_set(op).await.inspect(migrate)),
        Request::ProjectAdd(op) => call.answer(app.workspace.project_add(op).await.inspect(migrate)),
        Request::ProjectCreate(op) => call.answer(app.workspace.project_create(op).await.inspect(migrate)),
        Request::ProjectRemove(op) => call.answer(app.workspace.project_remove(op).await),
        Request::FsList(op) => slow.run(|app| async move { app.workspace.fs_list(op).await }).await,
        Request::FsRead(op) => slow.run(|app| async move { app.workspace.fs_read(op).await }).await,
        Request::FsImage(op) => slow.run(|app| async move { app.workspace.fs_image(op).await }).await,
        Request::GitStatus(op) => slow.run(|app| async move { app.workspace.git_status(op).await }).await,
        Request::GitDiff(op) => slow.run(|app| async move { app.workspace.git_diff(op).await }).await,
        Request::Upload(op) => match app.workspace.upload(op).await {
            Ok(UploadReply::Part(part)) => call.answer(Ok(part)),
            Ok(UploadReply::Whole(file)) => call.answer(Ok(file)),
            Err(error) => call.refuse(&error),
        },
    }
}

/// A request's `id`, which may also name a scheduled task.
fn text_id(call: &Call) -> Option<String> {
    call.id.as_ref()?.as_str().map(str::to_owned)
}

/// The session goes in its turn. Its worktree goes beside the later ops, and only then comes the answer.
async fn delete_session(slow: Slow<'_>, op: SessionDelete) {
    let sessions = &slow.app.sessions;
    let Some(dir) = worktrees::of(slow.app, &op.session).await else {
        return slow.call.through(|reply| sessions.session_delete(op, reply)).await;
    };
    let (reply, deleted) = Reply::channel();
    sessions.session_delete(op, reply).await;
    let deleted = deleted.await;
    slow.run(|app| async move {
        let deleted = deleted?;
        worktrees::remove_if_safe(&app, &dir).await;
        Ok(deleted)
    })
    .await;
}

/// Runs an op that may take long, without holding up the connection's later ops.
struct Slow<'a> {
    app: &'a Arc<App>,
    call: &'a Call,
    limit: &'a Arc<Semaphore>,
}

impl Slow<'_> {
    async fn run<T: Frame, F>(self, handler: impl FnOnce(Arc<App>) -> F)
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.through(|app, reply| {
            let answer = handler(app);
            async { reply.send(answer.await) }
        })
        .await;
    }

    /// For a handler that gives up its place among the slow ops before it waits for another server.
    async fn with_place<T: Frame, F>(self, handler: impl FnOnce(Arc<App>, OwnedSemaphorePermit) -> F)
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let Ok(place) = self.limit.clone().acquire_owned().await else { return };
        let (answer, reply) = (handler(self.app.clone(), place), self.call.clone().into_reply());
        self.spawn(Box::pin(async { reply.send(answer.await) }));
    }

    /// For a handler that answers when it chooses.
    async fn through<T: Frame, F>(self, handler: impl FnOnce(Arc<App>, Reply<T>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let permit = self.limit.clone().acquire_owned().await;
        self.spawn(Box::pin(handler(self.app.clone(), self.call.clone().into_reply().holding(permit))));
    }

    /// Boxed, so that all ops share the code of one kind of task.
    fn spawn(&self, handler: BoxFuture<'static, ()>) {
        self.app.connections.spawn(handler);
    }
}
