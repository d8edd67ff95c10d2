//! One terminal: who holds it, and its life from start to `term_exit`.

use std::sync::Arc;
use std::time::Duration;

use jucode_outbox::{Client, Reply, Stream, Text};
use jucode_protocol::{Error, Result, TermExit, TermOpened, TermRow, TermTaken};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::input::Input;
use crate::output::{self, Output};
use crate::pty::{Program, Pty};
use crate::screen::Screen;
use crate::size::Size;

/// How long a persistent terminal lasts with no client.
pub(crate) const DETACHED_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Terminal {
    pub(crate) id: String,
    /// The device that opened it; local clients have none, and share their terminals.
    pub(crate) device: Option<String>,
    pub(crate) persist: bool,
    pub(crate) input: Input,
    cwd: String,
    created_at: u64,
    state: Mutex<State>,
    /// The holder or the phase has changed.
    changed: Notify,
}

struct State {
    holder: Holder,
    phase: Phase,
    size: Size,
    /// Gone once the program has ended.
    pty: Option<Arc<Pty>>,
    screen: Option<Screen>,
}

enum Holder {
    Client(Arc<Stream>),
    Nobody { since: Instant },
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    Closing,
    Gone,
}

impl Holder {
    fn of(client: &Arc<Client>) -> Self {
        Self::Client(Arc::new(Stream::new(client.clone())))
    }

    fn nobody() -> Self {
        Self::Nobody { since: Instant::now() }
    }

    fn stream(&self) -> Option<&Arc<Stream>> {
        match self {
            Self::Client(stream) => Some(stream),
            Self::Nobody { .. } => None,
        }
    }

    fn is(&self, client: &Client) -> bool {
        self.stream().is_some_and(|stream| stream.client().id() == client.id())
    }
}

impl State {
    fn resize(&mut self, cols: Option<i64>, rows: Option<i64>) -> Result<()> {
        let size = self.size.with(cols, rows);
        if let Some(pty) = &self.pty {
            pty.resize(size).map_err(|error| Error::unavailable(format!("cannot resize the terminal: {error}")))?;
        }
        self.size = size;
        self.screen.iter_mut().for_each(|screen| screen.resize(size));
        Ok(())
    }
}

/// What clients do to a terminal.
impl Terminal {
    pub(crate) fn new(client: &Arc<Client>, pty: Arc<Pty>, cwd: String, size: Size, persist: bool) -> Self {
        let screen = persist.then(|| Screen::new(size));
        Self {
            id: format!("t-{}", jucode_store::random_hex(8)),
            device: client.device().map(str::to_owned),
            persist,
            input: Input::default(),
            cwd,
            created_at: jucode_store::now_ms(),
            state: Mutex::new(State { holder: Holder::of(client), phase: Phase::Open, size, pty: Some(pty), screen }),
            changed: Notify::new(),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state.lock().phase == Phase::Open
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.state.lock().phase == Phase::Gone
    }

    pub(crate) fn is_held_by(&self, client: &Client) -> bool {
        self.state.lock().holder.is(client)
    }

    pub(crate) fn is_attachable_by(&self, client: &Client) -> bool {
        self.persist && self.device.as_deref() == client.device()
    }

    pub(crate) fn row(&self) -> TermRow {
        let state = self.state.lock();
        TermRow {
            term: self.id.clone(),
            cwd: self.cwd.clone(),
            cols: state.size.cols,
            rows: state.size.rows,
            persist: self.persist,
            attached: state.holder.stream().is_some(),
            exited: state.pty.is_none(),
            created_at: self.created_at,
        }
    }

    fn held_by(&self, client: &Client) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        if state.holder.is(client) {
            Ok(state)
        } else if self.is_attachable_by(client) {
            Err(Error::conflict(format!("this connection does not hold terminal {}; attach it first", self.id)))
        } else {
            Err(self.foreign())
        }
    }

    pub(crate) fn foreign(&self) -> Error {
        Error::forbidden(format!("terminal {} belongs to another client", self.id))
    }

    pub(crate) fn write(&self, client: &Client, bytes: &[u8]) -> Result<()> {
        let pty = self.held_by(client)?.pty.clone();
        pty.map_or(Ok(()), |pty| self.input.write(&pty, bytes))
    }

    pub(crate) fn resize(&self, client: &Client, cols: Option<i64>, rows: Option<i64>) -> Result<()> {
        self.held_by(client)?.resize(cols, rows)
    }

    /// Hands the terminal to `client`: the reply, then the screen, then whatever the program writes next.
    pub(crate) fn attach(&self, client: &Arc<Client>, cols: Option<i64>, rows: Option<i64>, reply: Reply<TermOpened>) {
        let mut state = self.state.lock();
        if state.phase != Phase::Open || client.is_closing() {
            return reply.send(Err(Error::not_found(format!("terminal {} or its connection has ended", self.id))));
        }
        if let Err(error) = state.resize(cols, rows) {
            return reply.send(Err(error));
        }
        if let Some(former) = state.holder.stream().filter(|_| !state.holder.is(client)) {
            former.send(Text::of(&TermTaken { term: self.id.clone() }));
        }
        reply.send(Ok(TermOpened { term: self.id.clone(), cols: state.size.cols, rows: state.size.rows }));
        let screen = state.screen.as_mut().map(Screen::restore).unwrap_or_default();
        output::frames(&self.id, &screen).for_each(|frame| client.send(frame));
        state.holder = Holder::of(client);
        self.changed.notify_waiters();
    }

    /// Takes the terminal from `client`. One that is not persistent then ends.
    pub(crate) fn release(&self, client: &Client) -> Result<()> {
        self.held_by(client)?.holder = Holder::nobody();
        self.changed.notify_waiters();
        Ok(())
    }

    /// Ends the terminal for `client`, which need not attach a detached one first.
    pub(crate) fn close(&self, client: &Arc<Client>) -> Result<()> {
        let mut state = self.state.lock();
        if state.holder.stream().is_none() && self.is_attachable_by(client) {
            state.holder = Holder::of(client);
        }
        drop(state);
        drop(self.held_by(client)?);
        self.end();
        Ok(())
    }

    /// Ends the terminal with no word to the client that it was made for.
    pub(crate) fn discard(&self) {
        self.state.lock().holder = Holder::nobody();
        self.end();
    }

    pub(crate) fn end(&self) {
        let mut state = self.state.lock();
        if state.phase == Phase::Open {
            state.phase = Phase::Closing;
        }
        self.changed.notify_waiters();
    }
}

/// What the terminal's task does.
impl Terminal {
    /// Runs until the program has ended and somebody has been told, or nobody will be.
    pub(crate) async fn run(&self, pty: Arc<Pty>, mut program: Program) {
        let mut output = Output::new();
        let life = async {
            tokio::select! {
                biased;
                code = program.wait() => code,
                () = self.unwanted() => program.hang_up(&pty).await,
            }
        };
        let code = tokio::select! {
            biased;
            never = output.pump(self, &pty) => match never {},
            never = self.input.pump(&pty) => match never {},
            code = life => code,
        };
        output.finish(self, &pty);
        self.state.lock().pty = None;
        drop((pty, program));

        tokio::select! {
            () = self.unwanted() => {}
            () = self.attached() => {}
        }
        let mut state = self.state.lock();
        state.phase = Phase::Gone;
        if let Holder::Client(stream) = std::mem::replace(&mut state.holder, Holder::nobody()) {
            stream.send(Text::of(&TermExit { term: self.id.clone(), code }));
        }
    }

    /// Passes output to the client and the screen in one step, so that an attach misses none and repeats none.
    pub(crate) fn show(&self, bytes: &[u8]) {
        let mut state = self.state.lock();
        if let Some(stream) = state.holder.stream() {
            output::frames(&self.id, bytes).for_each(|frame| stream.send(frame));
        }
        state.screen.iter_mut().for_each(|screen| screen.feed(bytes));
    }

    /// Waits until the holder can take more output. A stalled one stops mattering once it is replaced.
    pub(crate) async fn room(&self) {
        loop {
            let changed = self.changed.notified();
            let Some(stream) = self.state.lock().holder.stream().cloned() else { return };
            tokio::select! {
                biased;
                () = stream.room() => return,
                () = changed => {}
            }
        }
    }

    async fn attached(&self) {
        loop {
            let changed = self.changed.notified();
            if self.state.lock().holder.stream().is_some() {
                return;
            }
            changed.await;
        }
    }

    /// Waits until the terminal is closed, or has been without a client for too long.
    async fn unwanted(&self) {
        loop {
            let changed = self.changed.notified();
            match self.expiry() {
                Some(expiry) if expiry <= Instant::now() => return self.end(),
                Some(expiry) => tokio::select! {
                    () = changed => {}
                    () = sleep_until(expiry) => {}
                },
                None => changed.await,
            }
        }
    }

    fn expiry(&self) -> Option<Instant> {
        let state = self.state.lock();
        match (state.phase, &state.holder) {
            (Phase::Open, Holder::Client(_)) => None,
            (Phase::Open, Holder::Nobody { since }) if self.persist => Some(*since + DETACHED_LIFE),
            _ => Some(Instant::now()),
        }
    }
}
