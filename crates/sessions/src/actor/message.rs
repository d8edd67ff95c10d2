//! What an actor is asked, and which of its methods answers.

use std::sync::Arc;

use jucode_engine::{Command, EngineOp, Started};
use jucode_outbox::{Call, Client, Reply};
use jucode_process::Scope;
use jucode_protocol::*;

use super::{Actor, FrontOp};
use crate::{Delivery, SessionService, Taken};

/// An op that goes to a session's actor.
pub trait SessionOp: Op {
    /// Sends it as a local client, and waits for the answer.
    fn ask(self, service: &SessionService) -> impl Future<Output = Result<Self::Reply>>;
}

/// Declares the ops that go to a hosted session's actor as they are, and the method of both that takes each.
macro_rules! forwarded_ops {
    ($($op:ident => $handler:ident,)*) => {
        pub(crate) enum Forwarded {
            $($op($op, Reply<<$op as Op>::Reply>),)*
        }

        impl SessionService {
            $(#[doc = concat!("Handles [`", stringify!($op), "`].")]
            pub async fn $handler(&self, role: Role, op: $op, reply: Reply<<$op as Op>::Reply>) {
                let session = op.session.clone();
                self.deliver(&session, self.hosted(&session), reply, |reply| Message::Op(role, Forwarded::$op(op, reply))).await;
            })*

            /// Handles any op that acts on one session, and gives another back.
            pub async fn forward(&self, call: &Call, request: Request) -> Option<Request> {
                let role = call.client.role();
                match request {
                    $(Request::$op(op) => call.through(|reply| self.$handler(role, op, reply)).await,)*
                    Request::McpSet(op) => call.saving_mcp(|reply| self.mcp_set(role, op, reply)).await,
                    Request::McpRemove(op) => call.saving_mcp(|reply| self.mcp_remove(role, op, reply)).await,
                    Request::McpToggle(op) => call.saving_mcp(|reply| self.mcp_toggle(role, op, reply)).await,
                    other => return Some(other),
                }
                None
            }
        }

        $(impl SessionOp for $op {
            async fn ask(self, service: &SessionService) -> Result<Self::Reply> {
                let (reply, answer) = Reply::channel();
                service.$handler(Role::Local, self, reply).await;
                answer.await
            }
        })*

        impl Actor {
            async fn handle_op(&mut self, op: Forwarded) {
                match op {
                    $(Forwarded::$op(op, reply) => {
                        // The session may have been deleted while the op waited.
                        let answer = match self.check_hosted().and(self.check_not_in_tui()) {
                            Ok(()) => self.$handler(op).await,
                            Err(error) => Err(error),
                        };
                        self.answer(reply, answer).await;
                    })*
                }
            }
        }
    };
}

forwarded_ops! {
    SessionClose => session_close,
    UserMessage => user_message,
    AdmissionGet => admission_get,
    SlashCommand => command,
    Steer => steer,
    Unqueue => unqueue,
    Interrupt => interrupt,
    AckInterrupted => ack_interrupted,
    Approve => approve,
    ApprovePlan => approve_plan,
    SetApprovalMode => set_approval_mode,
    SetGateway => set_gateway,
    DecideAction => decide_action,
    StopTask => stop_task,
    TaskOutput => task_output,
    McpList => mcp_list,
    McpReconnect => mcp_reconnect,
    McpLogin => mcp_login,
    AgentRuns => agent_runs,
    SubagentTranscript => subagent_transcript,
    PermissionRules => permission_rules,
    CommentPin => comment_pin,
    CommentRemove => comment_remove,
}

pub(crate) enum Message {
    Create((Started, Scope), SessionOptions, Reply<SessionCreated>),
    Open(Role, SessionOptions, Reply<SessionOpened>),
    Delete(Reply<SessionDeleted>),
    Recover(Reply<Done>),
    Watch(Arc<Client>, Watch, Reply<Watching>),
    Unwatch(Arc<Client>, Reply<Watching>),
    Tui(super::tui::TuiRequest, Reply<TermOpened>),
    Rename(String),
    ListArtifacts(Reply<Artifacts>),
    Notebook(Role, super::notebook::NotebookOp),
    Front(FrontOp),
    Take(Delivery, Reply<Taken>),
    CloseIfUnused,
    StopCourse(String, Reply<Done>),
    Gate(Role, Option<crate::GateMessage>, Reply<Done>),
    Mcp(Role, EngineOp, Reply<Done>),
    McpChanged(String),
    Op(Role, Forwarded),
}

impl Actor {
    pub(super) async fn handle(&mut self, message: Message) {
        let session = self.id.clone();
        match message {
            Message::Create(engine, options, reply) => {
                let created = self.create(engine, options).await;
                self.answer(reply, created.map(|()| SessionCreated { session })).await;
            }
            Message::Open(role, options, reply) => {
                self.asker = role;
                let opened = self.session_open(options).await;
                self.answer(reply, opened.map(|()| SessionOpened { session })).await;
            }
            Message::Delete(reply) => {
                let deleted = self.delete().await;
                self.answer(reply, deleted.map(|()| SessionDeleted { session })).await;
            }
            Message::Recover(reply) => {
                let recovered = self.recover().await;
                self.answer(reply, recovered.map(|()| Done {})).await;
            }
            Message::Watch(client, op, reply) => self.watch(&client, op, reply).await,
            Message::Unwatch(client, reply) => {
                let watching = self.unwatch(&client).await;
                self.answer(reply, Ok(watching)).await;
            }
            Message::Tui(request, reply) => self.enter_tui(request, reply).await,
            Message::Rename(title) => drop(self.pass_to_engine(Command::Rename(title))),
            Message::ListArtifacts(reply) => {
                let listed = self.artifact_list().await;
                self.answer(reply, listed).await;
            }
            Message::Mcp(role, op, reply) => {
                self.asker = role;
                let passed = self.pass_mcp_change(op).await;
                self.answer(reply, passed).await;
            }
            Message::McpChanged(name) => drop(self.pass_to_engine(Command::Op(EngineOp::McpChanged { name }))),
            Message::Take(delivery, reply) => {
                let taken = self.take_delivery(delivery).await;
                self.answer(reply, taken).await;
            }
            Message::StopCourse(key, reply) => {
                let stopped = self.stop_course(&key).await;
                self.answer(reply, stopped).await;
            }
            Message::Gate(role, message, reply) => {
                self.asker = role;
                let heard = self.hear_of_gate(message).await;
                self.answer(reply, heard).await;
            }
            Message::Notebook(role, op) => {
                self.asker = role;
                self.handle_notebook_op(op).await;
            }
            Message::CloseIfUnused => self.close_if_unused().await,
            Message::Front(op) => self.handle_front(op).await,
            Message::Op(role, op) => {
                self.asker = role;
                self.handle_op(op).await;
            }
        }
    }

    /// Whoever has the answer also finds its effects in the session list.
    pub(super) async fn answer<T>(&mut self, reply: Reply<T>, answer: Result<T>) {
        self.advance().await;
        reply.send_then(answer, || self.stream.flush());
    }

    pub(super) fn check_hosted(&self) -> Result<()> {
        let hosted = self.engine.is_some() || self.shared.listing.catalog().hosted.contains_key(&self.id);
        if hosted { Ok(()) } else { Err(crate::service::no_such_session()) }
    }
}
