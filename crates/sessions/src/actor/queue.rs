//! Admitting messages, and what clients can do to those that wait.

use jucode_engine::{Command, Image, Input, Origin, Record};
use jucode_protocol::{
    AckInterrupted, Admission, AdmissionGet, AdmissionState, Admitted, Done, Error, Event, Result, SessionClose,
    SlashCommand, Steer, Unqueue, UserMessage, limits, text,
};
use jucode_store::{Durability, blocking, random_hex};

use super::Actor;
use crate::{images, recorder::Recorder, service::check_label, titles};

impl Actor {
    pub(super) async fn user_message(&mut self, op: UserMessage) -> Result<Admitted> {
        let paths = op.images.unwrap_or_default();
        let dedupe_key = op.dedupe_key.filter(|key| !key.is_empty());
        check_message(&op.content, paths.len(), dedupe_key.as_deref())?;
        let session = op.session;

        if let Some(key) = &dedupe_key {
            self.peek_if_closed().await?;
            if let Some((execution_id, _)) = self.recorder.state.admissions.get(key) {
                return Ok(Admitted { session, execution_id: execution_id.clone(), duplicate: true, dedupe_key });
            }
        }
        self.reopen().await?;
        if self.recorder.state.queue.len() >= limits::QUEUED_MESSAGES {
            let most = limits::QUEUED_MESSAGES;
            return Err(Error::rate_limited(format!("at most {most} messages may be queued in a session")));
        }
        let images = self.attach(paths).await?;
        if images.is_empty() && op.content.trim().is_empty() {
            return Err(Error::bad_request("the message has no text, and none of its images can be attached"));
        }
        let execution_id = self.admit(op.content.clone(), images, dedupe_key.clone(), Origin::Person).await?;
        titles::label(&self.shared, &self.id, &op.content).await;
        Ok(Admitted { session, execution_id, duplicate: false, dedupe_key })
    }

    async fn attach(&mut self, paths: Vec<String>) -> Result<Vec<Image>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (home, folder, cwd) = (self.shared.home.clone(), self.folder.clone(), self.place.cwd.clone());
        let (images, notices) = blocking(move || images::attach(&home, &folder, &cwd, &paths)).await?;
        notices.into_iter().for_each(|notice| self.stream.emit(Event::info(notice)));
        Ok(images)
    }

    /// Puts a message in the queue, on disk, and returns its execution id.
    pub(super) async fn admit(
        &mut self,
        text: String,
        images: Vec<Image>,
        dedupe_key: Option<String>,
        origin: Origin,
    ) -> Result<String> {
        let execution_id = format!("e-{}", random_hex(8));
        self.mark_unfinished().await?;
        let input = Input { execution_id: execution_id.clone(), text, images, dedupe_key, origin };
        self.recorder.commit(Record::Admitted(input)).await?;
        self.active = true;
        Ok(execution_id)
    }

    pub(super) async fn admission_get(&mut self, op: AdmissionGet) -> Result<Admission> {
        self.peek_if_closed().await?;
        let known = self.recorder.state.admissions.get(&op.dedupe_key).cloned();
        let (execution_id, state) = known.map_or((None, AdmissionState::Unknown), |(id, state)| (Some(id), state));
        Ok(Admission { session: op.session, state, execution_id })
    }

    pub(super) async fn steer(&mut self, op: Steer) -> Result<Done> {
        let running = self.is_running() && self.recorder.state.turn.is_some();
        if let Some(input) = self.pending_at(op.index).filter(|_| running) {
            self.steered.push(input.execution_id.clone());
            self.stream.emit(Event::status("steering"));
        }
        Ok(Done {})
    }

    /// Moves the steered messages into the conversation.
    pub(super) async fn take_steered(&mut self) -> Result<Vec<Input>> {
        let queue = &self.recorder.state.queue;
        let find = |id: &String| queue.iter().find(|input| input.execution_id == *id).cloned();
        let inputs: Vec<_> = self.steered.iter().filter_map(find).collect();
        if !inputs.is_empty() {
            self.recorder.write(inputs.iter().cloned().map(Record::User).collect(), Durability::Written).await?;
            self.steered.clear();
            inputs.iter().for_each(|input| self.stream.emit(user_event(input)));
        }
        Ok(inputs)
    }

    /// A closed session stays closed, since opening it would run the message.
    pub(super) async fn unqueue(&mut self, op: Unqueue) -> Result<Done> {
        if self.engine.is_some() {
            return self.withdraw(op.index).await;
        }
        let withdrawn = async {
            self.take_journal().await?;
            self.withdraw(op.index).await
        };
        let withdrawn = withdrawn.await;
        self.recorder = Recorder::default();
        withdrawn
    }

    async fn withdraw(&mut self, index: Option<i64>) -> Result<Done> {
        if let Some(input) = self.pending_at(index).cloned() {
            self.recorder.commit(Record::Withdrawn { execution_id: input.execution_id }).await?;
            self.emit_queue();
            let images = input.images.into_iter().map(|image| image.path).collect();
            self.stream.emit(Event::Unqueued { content: input.text, images });
        }
        Ok(Done {})
    }

    pub(super) async fn command(&mut self, op: SlashCommand) -> Result<Done> {
        let SlashCommand { session, input } = op;
        check_message(&input, 0, None)?;
        match input.split_whitespace().next().unwrap_or_default() {
            "/ack" => self.ack_interrupted(AckInterrupted { session }).await,
            "/quit" | "/exit" => self.session_close(SessionClose { session }).await,
            "/new" | "/resume" => Err(Error::bad_request(
                "a hosted session keeps one conversation: use `session_create` or `session_open`",
            )),
            name if !name.starts_with('/') => Err(Error::bad_request("a command starts with `/`; try /help")),
            _ => {
                self.reopen().await?;
                let told = self.tell_engine(Command::Slash(input.trim().to_owned()));
                if told {
                    Ok(Done {})
                } else {
                    Err(Error::rate_limited("the engine is still busy with earlier commands"))
                }
            }
        }
    }

    /// The messages that wait for a turn of their own.
    fn pending(&self) -> impl Iterator<Item = &Input> {
        self.recorder.state.queue.iter().filter(|input| !self.steered.contains(&input.execution_id))
    }

    fn pending_at(&self, index: Option<i64>) -> Option<&Input> {
        let index = index.unwrap_or(0);
        let from_start = if index < 0 { self.pending().count() as i64 + index } else { index };
        self.pending().nth(from_start.try_into().ok()?)
    }

    /// Texts are cut, or a full queue would make a frame of 100 MiB.
    pub(super) fn queue_event(&self) -> Option<Event> {
        let messages: Vec<_> = self.pending().map(|input| text::head(&input.text, limits::ITEM_BYTES).into()).collect();
        (!messages.is_empty()).then_some(Event::PendingMessages { messages })
    }

    /// Tells clients of an open session's queue, if it has changed.
    pub(super) fn show_queue(&mut self) {
        if self.engine.is_some() && !self.pending().map(|input| &input.execution_id).eq(&self.shown_queue) {
            let before = self.shown_queue.len();
            self.emit_queue();
            if self.shown_queue.len() > before {
                self.stream.emit(Event::status(format!("queued: {}", self.shown_queue.len())));
            }
        }
    }

    fn emit_queue(&mut self) {
        self.shown_queue = self.pending().map(|input| input.execution_id.clone()).collect();
        self.stream.emit(self.queue_event().unwrap_or(Event::PendingMessages { messages: Vec::new() }));
    }
}

pub(super) fn user_event(input: &Input) -> Event {
    Event::UserMessage {
        content: input.text.clone(),
        images: input.images.iter().map(|image| image.path.clone()).collect(),
        execution_id: input.execution_id.clone(),
        dedupe_key: input.dedupe_key.clone(),
    }
}

fn check_message(text: &str, images: usize, dedupe_key: Option<&str>) -> Result<()> {
    if text.len() > limits::MESSAGE_BYTES {
        return Err(Error::too_large(format!("a message's text may be at most {} MiB", limits::MESSAGE_BYTES >> 20)));
    }
    if images > limits::MESSAGE_IMAGES {
        return Err(Error::too_large(format!("a message may have at most {} images", limits::MESSAGE_IMAGES)));
    }
    if images == 0 && text.trim().is_empty() {
        return Err(Error::bad_request("the message is empty"));
    }
    check_label("dedupe_key", dedupe_key.unwrap_or_default())
}
