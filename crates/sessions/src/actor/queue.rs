//! Admitting messages, and what clients can do to those that wait.

use jucode_engine::{Command, Image, Input, Origin, Record};
use jucode_protocol::{
    Admission, AdmissionGet, AdmissionState, Admitted, Done, Error, Event, Result, Steer, Unqueue, UserMessage, limits,
    text,
};
use jucode_store::{Durability, blocking};

use super::{Actor, turn::new_execution_id};
use crate::{comments, images, service::check_label, titles};

impl Actor {
    pub(super) async fn user_message(&mut self, op: UserMessage) -> Result<Admitted> {
        let paths = op.images.unwrap_or_default();
        let dedupe_key = op.dedupe_key.filter(|key| !key.is_empty());
        let comments = op.comments.unwrap_or_default();
        if comments.is_empty() {
            check_message(&op.content, paths.len(), dedupe_key.as_deref())?;
        } else if dedupe_key.is_none() {
            return Err(Error::bad_request("a message with `comments` needs a `dedupe_key`"));
        }
        let session = op.session;

        if let Some(key) = &dedupe_key {
            self.peek_if_closed().await?;
            if let Some((execution_id, _)) = self.recorder.state.admissions.get(key) {
                return Ok(Admitted { session, execution_id: execution_id.clone(), duplicate: true, dedupe_key });
            }
        }
        self.reopen().await?;
        self.check_queue_room()?;
        let (text, comments) = self.recorder.state.comments.enclose(&op.content, &comments)?;
        check_message(&text, paths.len(), dedupe_key.as_deref())?;
        self.check_fits(&text)?;
        let images = self.attach(paths).await?;
        if images.is_empty() && text.trim().is_empty() {
            return Err(Error::bad_request("the message has no text, and none of its images can be attached"));
        }
        let plain = Input::new(new_execution_id(), text, Origin::Person);
        let execution_id =
            self.admit_input(Input { images, dedupe_key: dedupe_key.clone(), comments, ..plain }).await?;
        titles::label(&self.shared, &self.id, &op.content).await;
        Ok(Admitted { session, execution_id, duplicate: false, dedupe_key })
    }

    pub(super) fn check_queue_room(&self) -> Result<()> {
        let most = limits::QUEUED_MESSAGES;
        match self.recorder.state.queue.len() < most {
            true => Ok(()),
            false => Err(Error::rate_limited(format!("at most {most} messages may be queued in a session"))),
        }
    }

    pub(super) fn check_fits(&self, text: &str) -> Result<()> {
        self.engine.iter().flat_map(|engine| &engine.message_check).try_for_each(|check| check(text))
    }

    /// Queues a slash command that the engine takes as a message.
    pub(super) async fn admit_command(&mut self, input: String) -> Result<()> {
        self.check_queue_room()?;
        self.admit(input, Vec::new(), None, Origin::Person).await.map(drop)
    }

    pub(super) async fn attach(&mut self, paths: Vec<String>) -> Result<Vec<Image>> {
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
        self.admit_input(Input { images, dedupe_key, ..Input::new(new_execution_id(), text, origin) }).await
    }

    async fn admit_input(&mut self, input: Input) -> Result<String> {
        let execution_id = input.execution_id.clone();
        self.mark_unfinished().await?;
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
        self.check_ability("steer")?;
        let running = self.is_running() && self.recorder.state.turn.is_some() && !self.interrupting;
        if let Some(input) = self.pending_at(op.index, op.execution_id.as_deref()).filter(|_| running).cloned() {
            let execution_id = input.execution_id.clone();
            self.pass_to_engine(Command::Steer(input))?;
            self.steered.push(execution_id);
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

    /// Records that the engine's model has read a steered message.
    pub(super) fn steer_read(&mut self, execution_id: &str) {
        self.steered.retain(|id| id != execution_id);
        if let Some(input) = self.recorder.state.queue.iter().find(|input| input.execution_id == execution_id).cloned()
        {
            self.stream.emit(user_event(&input));
            self.recorder.note(Record::User(input));
        }
    }

    /// A closed session stays closed, since opening it would run the message.
    pub(super) async fn unqueue(&mut self, op: Unqueue) -> Result<Done> {
        self.change_journal(async |actor| actor.withdraw(op).await).await
    }

    async fn withdraw(&mut self, op: Unqueue) -> Result<Done> {
        if let Some(input) = self.pending_at(op.index, op.execution_id.as_deref()).cloned() {
            let content = comments::typed_text(&input).to_owned();
            self.recorder.commit(Record::Withdrawn { execution_id: input.execution_id }).await?;
            self.emit_queue();
            let images = input.images.into_iter().map(|image| image.path).collect();
            self.stream.emit(Event::Unqueued { content, images });
        }
        Ok(Done {})
    }

    /// The messages that wait for a turn of their own.
    fn pending(&self) -> impl Iterator<Item = &Input> {
        self.recorder.state.queue.iter().filter(|input| !self.steered.contains(&input.execution_id))
    }

    fn pending_at(&self, index: Option<i64>, execution_id: Option<&str>) -> Option<&Input> {
        if let Some(execution_id) = execution_id {
            return self.pending().find(|input| input.execution_id == execution_id);
        }
        let index = index.unwrap_or(0);
        let from_start = if index < 0 { self.pending().count() as i64 + index } else { index };
        self.pending().nth(from_start.try_into().ok()?)
    }

    /// Texts are cut, or a full queue would make a frame of 100 MiB.
    fn pending_event(&self) -> Event {
        let shown =
            |input: &Input| (text::head(&input.text, limits::ITEM_BYTES).to_owned(), input.execution_id.clone());
        let (messages, execution_ids) = self.pending().map(shown).unzip();
        Event::PendingMessages { messages, execution_ids }
    }

    /// The queue for a snapshot, unless it is empty.
    pub(super) fn queue_event(&self) -> Option<Event> {
        self.pending().next().map(|_| self.pending_event())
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
        self.stream.emit(self.pending_event());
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

pub(super) fn check_message(text: &str, images: usize, dedupe_key: Option<&str>) -> Result<()> {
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
