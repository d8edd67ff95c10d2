//! One word of a command, as the program would receive it.

use std::str::Chars;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Word {
    Known(String),
    /// It depends on variables, files or other commands, and may become any number of words. This is how it is
    /// written, less its quotes.
    Unknown(String),
}

impl Word {
    /// Takes off quotes and backslashes.
    pub(super) fn read(written: &str) -> Self {
        let (mut text, mut known, mut rest) = (String::new(), true, written.chars());
        // Braces expand only around a comma or a range, so those of `HEAD@{1}` are text.
        let has_list = written.contains(',') || written.contains("..");
        while let Some(next) = rest.next() {
            match next {
                '\'' => text.extend(rest.by_ref().take_while(|it| *it != '\'')),
                '"' => known &= read_quoted(&mut rest, &mut text),
                '\\' => text.extend(rest.next().filter(|it| *it != '\n')),
                '$' if rest.as_str().starts_with(['\'', '"']) => known = false,
                _ => {
                    known &= !"$`*?[(<>".contains(next) && (next != '{' || !has_list);
                    text.push(next);
                }
            }
        }
        if known { Self::Known(text) } else { Self::Unknown(text) }
    }

    pub(super) fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Unknown(_) => None,
        }
    }

    pub(super) fn text(&self) -> &str {
        let (Self::Known(text) | Self::Unknown(text)) = self;
        text
    }
}

/// Reads to the closing double quote, and says whether nothing on the way is expanded.
fn read_quoted(rest: &mut Chars, text: &mut String) -> bool {
    let mut known = true;
    while let Some(next) = rest.next().filter(|it| *it != '"') {
        if next == '\\' && rest.as_str().starts_with(['$', '`', '"', '\\', '\n']) {
            text.extend(rest.next().filter(|it| *it != '\n'));
        } else {
            known &= next != '`' && (next != '$' || rest.as_str().starts_with(['"', ' ']));
            text.push(next);
        }
    }
    known
}
