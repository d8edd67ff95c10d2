//! Everything that is printed goes through here: it is made harmless, coloured at a terminal, and kept in order.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::text;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

const ERASE_LINE: &str = "\r\x1b[2K";

/// A part of a line.
pub(crate) type Span<'a> = (Style, &'a str);

/// Where text goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// What the cursor's line holds, on a terminal that shows both streams.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Empty,
    Reply,
    Status,
    Question,
}

/// Standard output and standard error. Text waits here until it is flushed.
pub(crate) struct Screen {
    waiting: Vec<(Stream, String)>,
    out_is_coloured: bool,
    err_is_coloured: bool,
    /// Both streams are terminals, and so most likely one.
    is_shared: bool,
    can_erase: bool,
    line: Line,
    /// The reply on standard output does not end with a line feed.
    reply_is_mid_line: bool,
}

impl Screen {
    pub(crate) fn new() -> Self {
        let is_shared = io::stdout().is_terminal() && io::stderr().is_terminal();
        Self {
            waiting: Vec::new(),
            out_is_coloured: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            err_is_coloured: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            is_shared,
            can_erase: is_shared && std::env::var_os("TERM").is_some_and(|term| term != "dumb"),
            line: Line::Empty,
            reply_is_mid_line: false,
        }
    }

    /// The width of the terminal on standard output. A file or a pipe has no limit.
    pub(crate) fn columns(&self) -> usize {
        let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0);
        size.map_or(usize::MAX, |size| size.ws_col.into())
    }

    /// Whether one terminal shows both streams.
    pub(crate) fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// A plain line on standard output.
    pub(crate) fn print(&mut self, line: &str) {
        self.show(&[(PLAIN, line)]);
    }

    /// A styled line on standard output.
    pub(crate) fn show(&mut self, spans: &[Span]) {
        self.line(Stream::Out, spans);
    }

    /// A plain line on standard error.
    pub(crate) fn note(&mut self, line: &str) {
        self.line(Stream::Err, &[(PLAIN, line)]);
    }

    /// A line of JSON on standard output.
    pub(crate) fn json(&mut self, json: &str) {
        self.push(Stream::Out, &(text::json(json) + "\n"));
    }

    /// A whole line.
    pub(crate) fn line(&mut self, stream: Stream, spans: &[Span]) {
        self.begin_line(stream, spans);
        self.push(stream, "\n");
    }

    /// A question, whose line is ended by whoever types the answer.
    pub(crate) fn ask(&mut self, spans: &[Span]) {
        self.begin_line(Stream::Err, spans);
        self.line = Line::Question;
    }

    /// Whether the cursor still stands behind a question.
    pub(crate) fn is_asking(&self) -> bool {
        self.line == Line::Question
    }

    /// Takes note that the terminal has echoed the end of an answer.
    pub(crate) fn answered(&mut self) {
        self.line = Line::Empty;
    }

    fn begin_line(&mut self, stream: Stream, spans: &[Span]) {
        match stream {
            Stream::Out => self.end_reply(),
            // The break goes to standard error, so that the reply stays as the model wrote it.
            Stream::Err if self.line == Line::Reply && self.is_shared => self.push(Stream::Err, "\n"),
            Stream::Err => {}
        }
        self.leave_line();
        self.line = Line::Empty;
        let is_coloured = if stream == Stream::Out { self.out_is_coloured } else { self.err_is_coloured };
        for (style, span) in spans {
            let style = if is_coloured { *style } else { PLAIN };
            self.push(stream, &format!("{style}{}{style:#}", text::literal(span)));
        }
    }

    /// More of a reply, on standard output.
    pub(crate) fn reply(&mut self, more: &str) {
        let more = text::prose(more);
        if !more.is_empty() {
            self.leave_line();
            self.reply_is_mid_line = !more.ends_with('\n');
            self.line = if self.reply_is_mid_line { Line::Reply } else { Line::Empty };
            self.push(Stream::Out, &more);
        }
    }

    /// Ends the reply's last line.
    pub(crate) fn end_reply(&mut self) {
        let is_broken_already = self.is_shared && self.line != Line::Reply;
        if std::mem::take(&mut self.reply_is_mid_line) && !is_broken_already {
            self.push(Stream::Out, "\n");
            self.line = Line::Empty;
        }
    }

    /// Shows at a terminal what is going on, until anything else is printed.
    pub(crate) fn status(&mut self, status: &str) {
        if self.can_erase && matches!(self.line, Line::Empty | Line::Status) {
            // The spare columns take the `^C` that the terminal echoes.
            let status = text::fit(&text::one_line(status), self.columns().saturating_sub(6));
            self.begin_line(Stream::Err, &[(DIM, "  "), (DIM, &status)]);
            self.line = Line::Status;
        }
    }

    /// Takes note that the terminal has echoed a key, such as `^C`, onto the cursor's line.
    pub(crate) fn echoed(&mut self) {
        if self.can_erase && self.line == Line::Empty {
            self.line = Line::Status;
        }
    }

    /// Prints what waits. A reader that is slow holds the caller up, which keeps the wait short.
    pub(crate) async fn flush(&mut self) -> io::Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        if waiting.is_empty() {
            return Ok(());
        }
        // One stream that is closed does not silence the other.
        let write_all = move || waiting.iter().map(|(stream, text)| write(*stream, text)).fold(Ok(()), Result::and);
        tokio::task::spawn_blocking(write_all).await?
    }

    /// Leaves the cursor on an empty line.
    pub(crate) async fn finish(&mut self) -> io::Result<()> {
        self.leave_line();
        self.end_reply();
        self.flush().await
    }

    /// Erases a status, or steps past a question.
    fn leave_line(&mut self) {
        match self.line {
            Line::Status => self.push(Stream::Err, ERASE_LINE),
            Line::Question => self.push(Stream::Err, "\n"),
            Line::Empty | Line::Reply => return,
        }
        self.line = Line::Empty;
    }

    fn push(&mut self, stream: Stream, text: &str) {
        match self.waiting.last_mut() {
            Some((last, waiting)) if *last == stream => waiting.push_str(text),
            _ => self.waiting.push((stream, text.to_owned())),
        }
    }
}

fn write(stream: Stream, text: &str) -> io::Result<()> {
    match stream {
        Stream::Out => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
        Stream::Err => io::stderr().write_all(text.as_bytes()),
    }
}
