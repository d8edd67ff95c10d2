//! Sends the draft, or runs the command that it is. The chat has a few commands of its own.

use std::sync::LazyLock;

use jucode_protocol::{CommandInfo, Request, SetApprovalMode};

use crate::tui::{
    chat::{Chat, Order},
    dialogs,
    theme::{DIM, RED},
};

const KEYS: &str = "\
Enter            Send; during a turn, queue
Ctrl+J           New line; also Shift+Enter, Alt+Enter or \\ before Enter
Ctrl+S           Steer the draft, or the first queued message, into the running turn
Up, Down         Earlier messages; Up first takes back the last queued one
Esc              Interrupt the turn
Shift+Tab        Next approval mode
PgUp, PgDn       Scroll; so does the wheel. Hold Shift to select text
Ctrl+O           Whole outputs and reasoning, or their ends
Ctrl+C           Clear the draft, else interrupt, else quit";

static OWN_COMMANDS: LazyLock<[CommandInfo; 5]> = LazyLock::new(|| {
    let commands = [
        ("/new", "", "Start another conversation"),
        ("/resume", "[id]", "Go on with a saved conversation"),
        ("/mode", "[mode]", "Choose which tool calls ask"),
        ("/image", "path", "Attach an image to the next message"),
        ("/keys", "", "Show the keys"),
    ];
    commands.map(|(command, args, description)| CommandInfo {
        command: command.to_owned(),
        marker: None,
        args: args.to_owned(),
        description: description.to_owned(),
    })
});

impl Chat {
    pub(super) fn submit(&mut self, steer: bool) {
        if self.editor.text().trim().is_empty() && self.images.is_empty() {
            return;
        }
        let content = self.editor.take();
        self.session.conversation.follow();
        // A path such as /etc/hosts begins a message.
        if split(&content).0.strip_prefix('/').is_some_and(|name| !name.is_empty() && !name.contains('/')) {
            return self.run_command(&content);
        }
        let images = std::mem::take(&mut self.images);
        self.order(Order::Send { content, images, steer });
    }

    pub(super) fn run_command(&mut self, whole: &str) {
        let session = self.session.id.clone();
        match split(whole) {
            ("/keys", _) => self.session.conversation.notice(DIM, KEYS),
            ("/mode", "") => self.picker = Some(dialogs::modes(&session, self.session.mode)),
            ("/mode", mode) => match mode.parse() {
                Ok(mode) => self.op(Request::SetApprovalMode(SetApprovalMode { session, mode })),
                Err(error) => self.session.conversation.notice(RED, &error.message),
            },
            ("/image", path) => match self.image_at(path) {
                Some(path) => self.images.push(path),
                None => self.session.conversation.notice(RED, "/image takes the path of a PNG, JPEG, GIF or WebP file"),
            },
            ("/ack", _) => {
                self.session.withdraw(dialogs::BLOCKED);
                self.command(whole);
            }
            ("/help", _) => self.picker = Some(dialogs::commands("Commands", self.known_commands(), "/")),
            _ => self.command(whole),
        }
    }

    pub(super) fn suggest(&mut self) {
        let typed = self.editor.text();
        let is_command = typed.starts_with('/') && !typed.contains(char::is_whitespace) && !self.editor.is_browsing();
        self.suggestions =
            is_command.then(|| dialogs::commands("", self.known_commands(), typed)).filter(|menu| !menu.is_empty());
    }

    fn known_commands(&self) -> impl Iterator<Item = &CommandInfo> {
        self.session.commands.iter().chain(OWN_COMMANDS.iter())
    }
}

/// The first word, and the rest.
fn split(input: &str) -> (&str, &str) {
    input.split_once(char::is_whitespace).map_or((input, ""), |(name, rest)| (name, rest.trim()))
}
