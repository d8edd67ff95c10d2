//! Takes the terminal over, and gives it back as it was, however the chat ends.

use std::{
    io::{self, BufWriter, Stdout, Write},
    panic::{self, PanicHookInfo},
    sync::{Arc, Mutex},
};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use ratatui_core::terminal::Frame;
use ratatui_crossterm::CrosstermBackend;
use rustix::process::{Signal, kill_current_process_group};

/// The alternate screen, bracketed paste, the wheel without reports of motion, and Shift+Enter where it is known.
const ENTER: &str = "\x1b[?1049h\x1b[2J\x1b[?2004h\x1b[?1000h\x1b[?1006h\x1b[>1u";
const LEAVE: &str = "\x1b[<u\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[0m\x1b[?1049l\x1b[?25h";
const CLEAR: &str = "\x1b[2J";
/// Room for a whole frame, which then arrives in one piece.
const FRAME_BYTES: usize = 64 << 10;

type Screen = ratatui_core::terminal::Terminal<CrosstermBackend<BufWriter<Stdout>>>;
type Hook = Box<dyn Fn(&PanicHookInfo) + Send + Sync>;

pub(super) struct Terminal {
    /// Never dropped: it would write to a terminal that may be gone, and panic over that.
    screen: std::mem::ManuallyDrop<Screen>,
    /// What a panic said. It is printed once there is a screen on which it stays.
    panicked: Arc<Mutex<Option<String>>>,
    earlier_hook: Option<Hook>,
}

impl Terminal {
    pub(super) fn take() -> io::Result<Self> {
        let screen = Screen::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?;
        let terminal = Self {
            screen: std::mem::ManuallyDrop::new(screen),
            panicked: Arc::default(),
            earlier_hook: Some(panic::take_hook()),
        };
        let panicked = terminal.panicked.clone();
        panic::set_hook(Box::new(move |panic| drop(panicked.lock().map(|mut said| said.replace(panic.to_string())))));
        enter()?;
        Ok(terminal)
    }

    pub(super) fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.screen.draw(draw).map(drop)
    }

    /// Has the next frame paint every cell.
    pub(super) fn repaint(&mut self) -> io::Result<()> {
        // Twice, to blank both buffers. `clear` would ask for the cursor's place, which not every terminal tells.
        self.screen.swap_buffers();
        self.screen.swap_buffers();
        write(CLEAR)
    }

    /// Stops the process, as Ctrl+Z does anywhere else. It returns when the shell lets it go on.
    pub(super) fn suspend(&mut self) -> io::Result<()> {
        leave()?;
        kill_current_process_group(Signal::TSTP)?;
        enter()?;
        self.repaint()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = leave();
        if let Some(said) = self.panicked.lock().ok().and_then(|mut said| said.take()) {
            let _ = writeln!(io::stderr(), "{}", crate::display::text::prose(&jucode_config::redact(&said)));
        }
        if let Some(hook) = self.earlier_hook.take().filter(|_| !std::thread::panicking()) {
            panic::set_hook(hook);
        }
    }
}

fn enter() -> io::Result<()> {
    enable_raw_mode()?;
    write(ENTER)
}

fn leave() -> io::Result<()> {
    write(LEAVE).and(disable_raw_mode())
}

fn write(codes: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(codes.as_bytes())?;
    stdout.flush()
}
