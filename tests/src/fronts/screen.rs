//! The chat on a pty, and the screen that a terminal would make of its output.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
};

use jucode_testkit::{Daemon, PATIENCE, Signal, Step, script};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use tokio::{sync::mpsc, time::Instant};

pub(super) const UP: &str = "\x1b[A";
pub(super) const DOWN: &str = "\x1b[B";
pub(super) const LEFT: &str = "\x1b[D";
pub(super) const PAGE_UP: &str = "\x1b[5~";
pub(super) const COMMAND_C: &str = "\x1b[99;9u";
/// In the form that can't be taken for the start of another key.
pub(super) const ESCAPE: &str = "\x1b[27u";

pub(super) struct Screen {
    pty: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    output: mpsc::UnboundedReceiver<Vec<u8>>,
    parser: vt100::Parser,
    /// All that the program has written.
    pub(super) bytes: Vec<u8>,
    /// The terminal's settings before the program started.
    settings: String,
}

impl Screen {
    pub(super) fn start(daemon: &Daemon, arguments: &[&str]) -> Self {
        let plain = daemon.command(arguments).into_std();
        let mut command = CommandBuilder::new(plain.get_program());
        command.args(plain.get_args());
        command.env_clear();
        plain.get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
        command.env("TERM", "xterm-256color");
        command.cwd(&daemon.project);

        let pair = native_pty_system().openpty(size(30, 100)).unwrap();
        let settings = format!("{:?}", pair.master.get_termios().unwrap());
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::unbounded_channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(bytes @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..bytes].to_vec());
            }
        });
        let (keys, parser) = (pair.master.take_writer().unwrap(), vt100::Parser::new(side(30), side(100), 0));
        Self { pty: pair.master, child, keys, output, parser, bytes: Vec::new(), settings }
    }

    /// A chat that is ready for keys.
    pub(super) async fn chat(daemon: &Daemon, arguments: &[&str]) -> Self {
        let mut screen = Self::start(daemon, arguments);
        screen.shows("────").await;
        screen
    }

    pub(super) fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    pub(super) fn paste(&mut self, text: &str) {
        self.press(&format!("\x1b[200~{text}\x1b[201~"));
    }

    /// Sends a message that makes the model take these steps. Its text shows on the screen, steps and all.
    pub(super) fn send(&mut self, steps: &[Step]) {
        self.paste(&script("please", steps));
        self.press("\r");
    }

    /// Has the program use only a corner of the screen, and waits until the program has begun to draw for it.
    pub(super) async fn resize(&mut self, rows: u16, columns: u16) {
        let (before, deadline) = (self.bytes.len(), Instant::now() + PATIENCE);
        self.pty.resize(size(rows, columns)).unwrap();
        while !self.bytes[before..].windows(4).any(|code| code == b"\x1b[2J") {
            assert!(self.read(deadline).await, "nothing was drawn at {rows} by {columns}");
        }
    }

    pub(super) fn text(&self) -> String {
        self.parser.screen().contents()
    }

    pub(super) async fn shows(&mut self, text: &str) {
        self.until(text, |screen| screen.contents().contains(text)).await;
    }

    pub(super) async fn hides(&mut self, text: &str) {
        self.until(&format!("no {text}"), |screen| !screen.contents().contains(text)).await;
    }

    /// Waits for the end of a turn that says this.
    pub(super) async fn finishes(&mut self, text: &str) {
        self.shows(text).await;
        self.hides("Esc interrupts").await;
    }

    pub(super) async fn until(&mut self, what: &str, check: impl Fn(&vt100::Screen) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !check(self.parser.screen()) {
            assert!(self.read(deadline).await, "waited for {what:?}, and the screen is:\n{}", self.text());
        }
    }

    async fn read(&mut self, deadline: Instant) -> bool {
        let Ok(Some(bytes)) = tokio::time::timeout_at(deadline, self.output.recv()).await else { return false };
        self.parser.process(&bytes);
        self.bytes.extend(bytes);
        true
    }

    pub(super) fn signal(&self, signal: Signal) {
        let pid = rustix::process::Pid::from_raw(self.child.process_id().unwrap().cast_signed()).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
    }

    /// Waits for the program's end, checks that it left the terminal as it found it, and returns its exit code.
    pub(super) async fn exited(&mut self) -> u32 {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline).await {}
        assert!(Instant::now() < deadline, "it still runs, and the screen is:\n{}", self.text());
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.pty.get_termios().unwrap()), self.settings);
        self.child.wait().unwrap().exit_code()
    }
}

fn size(rows: u16, cols: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn side(cells: u16) -> NonZeroU16 {
    cells.try_into().unwrap()
}
