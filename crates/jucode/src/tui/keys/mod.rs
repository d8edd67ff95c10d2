//! What keys, pastes and the wheel do.

mod commands;

use std::path::Path;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use jucode_protocol::{ApprovalMode, Interrupt, Request, SetApprovalMode, Steer, Unqueue};

use super::{
    chat::{Chat, Order},
    editor::Reach,
    menu::Pick,
};

const WHEEL_ROWS: isize = 3;
const IMAGE_ENDINGS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const QUIT_HINT: &str = "Press Ctrl+C again to quit";

impl Chat {
    pub(super) fn input(&mut self, event: Event) {
        let draft = self.editor.text().len();
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Paste(text) => self.paste(&text),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => self.scroll(-WHEEL_ROWS),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => self.scroll(WHEEL_ROWS),
            _ => {}
        }
        if self.editor.text().len() != draft || self.editor.is_browsing() {
            self.suggest();
        }
    }

    /// A question takes keys only from an empty draft, and never a letter: what is being typed can't answer it.
    pub(super) fn question_has_focus(&self) -> bool {
        !self.session.questions.is_empty() && self.editor.is_empty() && self.picker.is_none()
    }

    fn key(&mut self, key: KeyEvent) {
        let may_quit = self.hint.take() == Some(QUIT_HINT);
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('c') if control => self.cancel(may_quit),
            KeyCode::Char('d') if control && self.editor.is_empty() => self.order(Order::Quit),
            KeyCode::Char('z') if control => self.order(Order::Suspend),
            KeyCode::Char('l') if control => self.order(Order::Redraw),
            KeyCode::Char('o') if control => self.session.conversation.toggle_extent(),
            KeyCode::PageUp => self.scroll(-self.session.conversation.page_rows()),
            KeyCode::PageDown => self.scroll(self.session.conversation.page_rows()),
            KeyCode::End if control => self.session.conversation.follow(),
            _ if self.picker.is_some() => self.picker_key(key),
            _ if self.question_has_focus() && self.question_key(key) => {}
            _ if self.suggestion_key(key) => {}
            _ => self.draft_key(key),
        }
    }

    fn picker_key(&mut self, key: KeyEvent) {
        let Some(picker) = &mut self.picker else { return };
        match key.code {
            KeyCode::Esc => self.picker = None,
            KeyCode::Up | KeyCode::BackTab => picker.step(-1),
            KeyCode::Down | KeyCode::Tab => picker.step(1),
            KeyCode::Backspace => {
                picker.filter(|filter| filter.truncate(filter.floor_char_boundary(filter.len().saturating_sub(1))))
            }
            KeyCode::Char(letter) if is_text(key) => picker.filter(|filter| filter.push(letter)),
            KeyCode::Enter => {
                let Some(pick) = picker.pick() else { return };
                self.picker = None;
                self.act(pick);
            }
            _ => {}
        }
    }

    fn question_key(&mut self, key: KeyEvent) -> bool {
        let Some(question) = self.session.questions.first_mut() else { return false };
        match key.code {
            KeyCode::Up => question.step(-1),
            KeyCode::Down | KeyCode::Tab => question.step(1),
            // A key that was pressed before the question showed is no answer to it.
            KeyCode::Enter if key.modifiers.is_empty() && question.is_seen => {
                let (topic, Some(pick)) = (question.topic.clone(), question.pick()) else { return true };
                if !question.holds_turn && !matches!(pick, Pick::Draft(_)) {
                    self.session.withdraw(&topic);
                }
                self.act(pick);
            }
            _ => return false,
        }
        true
    }

    fn suggestion_key(&mut self, key: KeyEvent) -> bool {
        let Some(suggestions) = &mut self.suggestions else { return false };
        let Some(Pick::Command(command)) = suggestions.selection().map(|choice| choice.pick.clone()) else {
            return false;
        };
        match key.code {
            KeyCode::Esc => self.suggestions = None,
            KeyCode::Up => suggestions.step(-1),
            KeyCode::Down => suggestions.step(1),
            KeyCode::Tab => self.editor.set(command + " "),
            KeyCode::Enter if key.modifiers.is_empty() => {
                self.editor.set(command);
                self.submit(false);
            }
            _ => return false,
        }
        true
    }

    fn draft_key(&mut self, key: KeyEvent) {
        let session = self.session.id.clone();
        let (control, alt) = (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT));
        let editor = &mut self.editor;
        match key.code {
            KeyCode::Char(letter) if is_text(key) => editor.insert(letter.encode_utf8(&mut [0; 4])),
            KeyCode::Enter if !key.modifiers.is_empty() => editor.insert("\n"),
            KeyCode::Enter if editor.continue_line() => {}
            KeyCode::Enter => self.submit(false),
            KeyCode::Esc => self.op(Request::Interrupt(Interrupt { session })),
            KeyCode::BackTab => {
                self.op(Request::SetApprovalMode(SetApprovalMode { session, mode: after(self.session.mode) }))
            }
            KeyCode::Up if editor.is_empty() && !self.session.queue.is_empty() => {
                self.op(Request::Unqueue(Unqueue { session, index: Some(-1), execution_id: None }));
            }
            KeyCode::Up => editor.up(),
            KeyCode::Down => editor.down(),
            KeyCode::Left => editor.go(if control || alt { Reach::WordLeft } else { Reach::Left }),
            KeyCode::Right => editor.go(if control || alt { Reach::WordRight } else { Reach::Right }),
            KeyCode::Home => editor.go(Reach::LineStart),
            KeyCode::End => editor.go(Reach::LineEnd),
            KeyCode::Backspace if editor.is_empty() => drop(self.images.pop()),
            KeyCode::Backspace => editor.erase(if control || alt { Reach::WordLeft } else { Reach::Left }),
            KeyCode::Delete => editor.erase(Reach::Right),
            KeyCode::Char('b') if alt => editor.go(Reach::WordLeft),
            KeyCode::Char('f') if alt => editor.go(Reach::WordRight),
            KeyCode::Char('d') if alt => editor.erase(Reach::WordRight),
            KeyCode::Char(letter) if control => self.control_key(letter),
            _ => {}
        }
    }

    fn control_key(&mut self, letter: char) {
        let editor = &mut self.editor;
        match letter {
            's' if editor.is_empty() => {
                self.steer(Steer { session: self.session.id.clone(), index: None, execution_id: None })
            }
            's' => self.submit(true),
            'j' => editor.insert("\n"),
            'a' => editor.go(Reach::LineStart),
            'e' => editor.go(Reach::LineEnd),
            'b' => editor.go(Reach::Left),
            'f' => editor.go(Reach::Right),
            'p' => editor.up(),
            'n' => editor.down(),
            'h' => editor.erase(Reach::Left),
            'd' => editor.erase(Reach::Right),
            'w' => editor.erase(Reach::WordLeft),
            'u' => editor.erase(Reach::LineStart),
            'k' => editor.erase(Reach::LineEnd),
            'y' => editor.yank(),
            _ => {}
        }
    }

    /// Ctrl+C gives up the smallest thing that there is to give up.
    fn cancel(&mut self, may_quit: bool) {
        if self.picker.take().is_some() {
        } else if !self.editor.is_empty() {
            self.editor.take();
        } else if may_quit {
            self.order(Order::Quit);
        } else {
            self.op(Request::Interrupt(Interrupt { session: self.session.id.clone() }));
            self.hint = Some(QUIT_HINT);
        }
    }

    fn paste(&mut self, text: &str) {
        if let Some(picker) = &mut self.picker {
            return picker.filter(|filter| filter.push_str(text.trim()));
        }
        // A file that is dropped on a terminal arrives as its whole path, quoted for a shell.
        let dropped = self.image_at(text).filter(|_| text.trim_start_matches(['\'', '"']).starts_with('/'));
        match dropped.filter(|_| !self.editor.text().starts_with("/image")) {
            Some(path) => self.images.push(path),
            None => self.editor.insert(text),
        }
    }

    fn image_at(&self, typed: &str) -> Option<String> {
        let unquoted = shlex::split(typed).filter(|words| words.len() == 1).and_then(|mut words| words.pop());
        let image = |name: &str| {
            let path = name
                .strip_prefix("~/")
                .map_or_else(|| Path::new(&self.session.cwd).join(name), |it| self.home.join(it));
            let is_image =
                IMAGE_ENDINGS.iter().any(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)));
            (is_image && path.is_file()).then(|| path.to_string_lossy().into_owned())
        };
        image(typed.trim()).or_else(|| image(&unquoted?))
    }

    fn act(&mut self, pick: Pick) {
        match pick {
            Pick::Op(request) => self.order(Order::Op(request)),
            Pick::Command(input) => self.run_command(&input),
            Pick::Draft(start) => self.editor.set(start.to_owned()),
            Pick::Open(menu) => self.picker = Some(*menu),
            Pick::Hunk { .. } | Pick::ApplyHunks(_) | Pick::Later => {}
        }
    }

    fn scroll(&mut self, rows: isize) {
        if let Some(before) = self.session.conversation.scroll(rows) {
            self.order(Order::ReadOlder(before));
        }
    }
}

/// AltGr arrives as Control and Alt together. A terminal passes on the Command shortcuts that it has no use for.
fn is_text(key: KeyEvent) -> bool {
    let held = key.modifiers - KeyModifiers::SHIFT;
    held.is_empty() || held == KeyModifiers::CONTROL | KeyModifiers::ALT
}

/// Shift+Tab never reaches full access: that takes `/mode`.
fn after(mode: ApprovalMode) -> ApprovalMode {
    match mode {
        ApprovalMode::Manual => ApprovalMode::AutoEdit,
        ApprovalMode::AutoEdit => ApprovalMode::Plan,
        ApprovalMode::Plan | ApprovalMode::Auto | ApprovalMode::FullAccess => ApprovalMode::Manual,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::front::Heard;

    #[test]
    fn a_suggestion_does_not_replace_a_message_that_came_back() {
        let mut chat = Chat::new("s".parse().unwrap(), Path::new("/"));
        chat.input(Event::Paste("/ke".to_owned()));
        let back = jucode_protocol::Event::Unqueued { content: "dear words".to_owned(), images: Vec::new() };
        chat.hear(Heard::Event(None, Box::new(back)));
        chat.input(Event::Key(KeyCode::Enter.into()));
        assert!(matches!(chat.next_order(), Some(Order::Send { content, .. }) if content == "dear words\n/ke"));
    }
}
