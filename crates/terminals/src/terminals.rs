//! The daemon's terminals, and the handlers of their ops.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use jucode_outbox::{Client, Reply};
use jucode_protocol::limits::{CLIENT_TERMINALS, PERSISTENT_TERMINALS};
use jucode_protocol::{
    Done, Error, Result, TermAttach, TermClose, TermDetach, TermInput, TermOpen, TermOpened, TermResize, Terms, text,
};
use parking_lot::Mutex;
use portable_pty::CommandBuilder;
use tokio_util::task::TaskTracker;

use crate::size::Size;
use crate::terminal::Terminal;
use crate::{Launch, pty, shell};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Every terminal of a daemon. Clones share them.
#[derive(Clone, Default)]
pub struct Terminals {
    /// Oldest first. Locked before any one terminal, never after.
    all: Arc<Mutex<Vec<Arc<Terminal>>>>,
    tasks: TaskTracker,
}

impl Terminals {
    /// Runs the user's login shell in `directory`, which the caller has checked in place of the op's `cwd`.
    pub async fn open(&self, client: &Arc<Client>, op: TermOpen, directory: PathBuf, reply: Reply<TermOpened>) {
        self.run(client, op, directory, shell::login, (), reply).await;
    }

    /// Runs a program in place of the shell. What comes with it is dropped when the terminal has ended.
    pub async fn launch(
        &self,
        client: &Arc<Client>,
        op: TermOpen,
        directory: PathBuf,
        (launch, held): (Launch, impl Send + 'static),
        reply: Reply<TermOpened>,
    ) {
        self.run(client, op, directory, || launch.into_command(), held, reply).await;
    }

    /// Runs any program on a new terminal.
    pub(crate) async fn run(
        &self,
        client: &Arc<Client>,
        op: TermOpen,
        directory: PathBuf,
        command: impl FnOnce() -> CommandBuilder + Send + 'static,
        held: impl Send + 'static,
        reply: Reply<TermOpened>,
    ) {
        let (terminals, client) = (self.clone(), client.clone());
        // All of it happens on the other thread, so that the program has an owner even if the caller stops waiting.
        let start =
            self.tasks.spawn_blocking(move || terminals.start(&client, &op, &directory, command(), held, reply));
        if let Err(error) = start.await {
            tracing::warn!(%error, "starting a terminal was cut short");
        }
    }

    fn start(
        &self,
        client: &Arc<Client>,
        op: &TermOpen,
        directory: &Path,
        mut command: CommandBuilder,
        held: impl Send + 'static,
        reply: Reply<TermOpened>,
    ) {
        let (size, persist) = (Size::DEFAULT.with(op.cols, op.rows), op.persist.unwrap_or(false));
        shell::prepare(&mut command);
        let admitted = self.admit(&self.all.lock(), client, persist);
        let failed = |error| Error::unavailable(format!("cannot start a terminal: {error:#}"));
        let (pty, program) = match admitted.and_then(|()| pty::start(command, directory, size).map_err(failed)) {
            Ok((pty, program)) => (Arc::new(pty), program),
            Err(error) => return reply.send(Err(error)),
        };
        let terminal = Arc::new(Terminal::new(client, pty.clone(), directory.display().to_string(), size, persist));

        // The client may have left, or the daemon begun to stop, while the program started.
        let mut all = self.all.lock();
        let admitted = self.admit(&all, client, persist).inspect_err(|_| terminal.discard());
        all.push(terminal.clone());
        drop(all);
        reply.send(admitted.map(|()| TermOpened { term: terminal.id.clone(), cols: size.cols, rows: size.rows }));

        let listed = Listed { terminals: self.clone(), terminal };
        self.tasks.spawn(async move {
            listed.terminal.run(pty, program).await;
            drop((listed, held));
        });
    }

    fn admit(&self, all: &[Arc<Terminal>], client: &Client, persist: bool) -> Result<()> {
        if self.tasks.is_closed() || client.is_closing() {
            return Err(Error::unavailable("the connection is closing"));
        }
        if persist && count(all, |terminal| terminal.is_attachable_by(client)) >= PERSISTENT_TERMINALS {
            return Err(Error::rate_limited(format!(
                "a device may keep {PERSISTENT_TERMINALS} persistent terminals; close one that `term_list` shows"
            )));
        }
        may_hold_another(all, client)
    }

    /// Writes to a terminal's program, in order. It never waits for the program to read.
    pub fn input(&self, client: &Client, op: &TermInput) -> Result<Done> {
        let terminal = self.find(&op.term)?;
        let not_base64 = |error| Error::bad_request(format!("term_input: `data` is not base64: {error}"));
        terminal.write(client, &BASE64.decode(&op.data).map_err(not_base64)?).map(|()| Done {})
    }

    /// Changes a terminal's size.
    pub fn resize(&self, client: &Client, op: &TermResize) -> Result<Done> {
        self.find(&op.term)?.resize(client, op.cols, op.rows).map(|()| Done {})
    }

    /// Ends a terminal that the client holds, or a detached one that it may attach. `term_exit` follows.
    pub fn close(&self, client: &Arc<Client>, op: &TermClose) -> Result<Done> {
        self.find(&op.term)?.close(client).map(|()| Done {})
    }

    /// The terminals that the client holds or may attach.
    pub fn list(&self, client: &Client) -> Terms {
        let all = self.all.lock();
        let theirs = all.iter().filter(|terminal| terminal.is_held_by(client) || terminal.is_attachable_by(client));
        Terms { terms: theirs.filter(|terminal| terminal.is_open()).map(|terminal| terminal.row()).collect() }
    }

    /// Hands a persistent terminal to the client, also if another connection holds it, and sends its screen.
    pub fn attach(&self, client: &Arc<Client>, op: &TermAttach, reply: Reply<TermOpened>) {
        let attachable = self.find_persistent(client, &op.term).and_then(|terminal| {
            if !terminal.is_held_by(client) {
                may_hold_another(&self.all.lock(), client)?;
            }
            Ok(terminal)
        });
        match attachable {
            Ok(terminal) => terminal.attach(client, op.cols, op.rows, reply),
            Err(error) => reply.send(Err(error)),
        }
    }

    /// Lets go of a persistent terminal, which runs on.
    pub fn detach(&self, client: &Client, op: &TermDetach) -> Result<Done> {
        self.find_persistent(client, &op.term)?.release(client).map(|()| Done {})
    }

    /// Detaches a client's persistent terminals and ends its others. Call it once the client is closed.
    pub fn client_left(&self, client: &Client) {
        // A refusal only means that the terminal is not this client's.
        self.all.lock().iter().for_each(|terminal| drop(terminal.release(client)));
    }

    /// Ends a device's terminals. Call it once its clients are closed.
    pub fn device_revoked(&self, device: &str) {
        let all = self.all.lock();
        all.iter().filter(|terminal| terminal.device.as_deref() == Some(device)).for_each(|terminal| terminal.end());
    }

    /// Ends the terminals of local clients, since whoever had the old token may have opened one.
    pub fn token_rotated(&self) {
        self.all.lock().iter().filter(|terminal| terminal.device.is_none()).for_each(|terminal| terminal.end());
    }

    /// Ends every terminal, refuses new ones, and waits until their shells are gone.
    pub async fn shutdown(&self) {
        self.tasks.close();
        self.all.lock().iter().for_each(|terminal| terminal.end());
        self.tasks.wait().await;
    }

    fn find(&self, term: &str) -> Result<Arc<Terminal>> {
        let found = self.all.lock().iter().find(|terminal| terminal.id == term).cloned();
        let found = found.filter(|terminal| !terminal.is_gone());
        found.ok_or_else(|| Error::not_found(format!("there is no terminal `{}`", text::head(term, 64))))
    }

    fn find_persistent(&self, client: &Client, term: &str) -> Result<Arc<Terminal>> {
        let terminal = self.find(term)?;
        if terminal.is_attachable_by(client) {
            Ok(terminal)
        } else if terminal.is_held_by(client) {
            Err(Error::conflict(format!("terminal {term} was opened without `persist`")))
        } else {
            Err(terminal.foreign())
        }
    }
}

/// One that is closing counts toward no limit, so that a client can replace it at once.
fn count(all: &[Arc<Terminal>], counts: impl Fn(&Terminal) -> bool) -> usize {
    all.iter().filter(|terminal| counts(terminal) && terminal.is_open()).count()
}

fn may_hold_another(all: &[Arc<Terminal>], client: &Client) -> Result<()> {
    if count(all, |terminal| terminal.is_held_by(client)) >= CLIENT_TERMINALS {
        return Err(Error::rate_limited(format!("a client may have {CLIENT_TERMINALS} terminals open; close one")));
    }
    Ok(())
}

/// Takes a terminal off the list when its task ends, in whatever way.
struct Listed {
    terminals: Terminals,
    terminal: Arc<Terminal>,
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.terminals.all.lock().retain(|other| !Arc::ptr_eq(other, &self.terminal));
    }
}
