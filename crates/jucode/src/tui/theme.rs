//! The chat's styles: the terminal's own colours, so that they suit its background.

use ratatui_core::style::{Color, Modifier, Style};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub(super) const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub(super) const ITALIC: Style = Style::new().add_modifier(Modifier::ITALIC);
pub(super) const STRUCK: Style = Style::new().add_modifier(Modifier::CROSSED_OUT);
pub(super) const UNDERLINED: Style = Style::new().add_modifier(Modifier::UNDERLINED);
pub(super) const RED: Style = Style::new().fg(Color::Red);
pub(super) const GREEN: Style = Style::new().fg(Color::Green);
pub(super) const YELLOW: Style = Style::new().fg(Color::Yellow);
pub(super) const CYAN: Style = Style::new().fg(Color::Cyan);
