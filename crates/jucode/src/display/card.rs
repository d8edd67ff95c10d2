//! A tool call in a few lines: what it would do, or what it did.

use anstyle::Style;
use jucode_protocol::ApprovalRequest;
use serde_json::Value;

use super::{
    screen::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, Stream, YELLOW},
    text,
};

const OUTPUT_LINES: usize = 8;
const DIFF_LINES: usize = 40;
/// Where a line is cut if no terminal sets a width.
const LONGEST_LINE: usize = 240;
/// The fields of an output that can say what the call acted on.
const HEADINGS: [&str; 4] = ["command", "path", "url", "query"];
const MARGIN: &str = "  │ ";

type Lines = Vec<(Style, String)>;

/// How much of a long output or diff a card has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Brief,
    Whole,
}

/// A heading, and the lines under it.
pub(crate) struct Card {
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) lines: Lines,
    /// The call has not run, and a person is to judge it, so nothing of it is cut.
    is_proposal: bool,
}

impl Card {
    /// A call that has begun.
    pub(crate) fn started(name: &str, summary: &str) -> Self {
        Self { name: name.to_owned(), summary: heading(summary), lines: Vec::new(), is_proposal: false }
    }

    /// A call that has ended. Output that is no JSON object is shown as it is.
    pub(crate) fn finished(name: &str, output: &str, is_error: bool) -> Self {
        Self::ended(name, output, is_error, Extent::Brief)
    }

    /// As [`Card::finished`], to a chosen extent.
    pub(crate) fn ended(name: &str, output: &str, is_error: bool, extent: Extent) -> Self {
        let fields: Value = serde_json::from_str(output).unwrap_or_default();
        let summary = HEADINGS.iter().find_map(|name| fields[name].as_str()).unwrap_or_default();
        let lines =
            outcome(&fields, extent).unwrap_or_else(|| ending(output, if is_error { RED } else { DIM }, extent));
        // A search names itself as a command, for clients that draw it as one.
        let summary = summary.strip_prefix("rg ").filter(|_| name == "ripgrep").unwrap_or(summary);
        Self { lines, ..Self::started(name, summary) }
    }

    /// A call that needs approval.
    pub(crate) fn proposal(name: &str, summary: &str, arguments: &str) -> Self {
        let fields: Value = serde_json::from_str(arguments).unwrap_or_default();
        let mut card = Self { is_proposal: true, ..Self::started(name, summary) };
        if let Some(command) = fields["command"].as_str() {
            card.summary.clear();
            card.lines = marked(PLAIN, "", command);
            card.lines.extend(marked(DIM, "# ", fields["justification"].as_str().unwrap_or_default()));
        } else if let Some(content) = fields["content"].as_str() {
            card.lines = marked(GREEN, "+", content);
        } else if let Some(edits) = fields["edits"].as_array() {
            card.lines = edits.iter().map(replacement).collect::<Vec<_>>().join(&(DIM, "⋮".to_owned()));
        } else {
            card.lines = marked(PLAIN, "", arguments);
        }
        card
    }

    /// A call that is asked about: as its diff, which shows what it overwrites. One with no hunks may have been cut.
    pub(crate) fn asked(request: &ApprovalRequest) -> Self {
        let card = Self::proposal(&request.name, &request.summary, &request.arguments);
        let diff = request.diff.as_deref().filter(|_| request.hunks.is_some());
        Self { lines: diff.map_or(card.lines, |diff| changes(diff, Extent::Whole)), ..card }
    }

    /// The card under the summary that its call began with.
    pub(crate) fn titled(self, summary: Option<&str>) -> Self {
        Self { summary: summary.map_or(self.summary, heading), ..self }
    }

    pub(crate) fn print(&self, screen: &mut Screen, stream: Stream) {
        let mark = if self.is_proposal { (YELLOW, "? ") } else { (CYAN, "● ") };
        let gap = if self.summary.is_empty() { "" } else { " " };
        let name = text::one_line(&self.name);
        let room = if self.is_proposal { usize::MAX } else { width(screen).saturating_sub(name.len() + 3) };
        screen.line(stream, &[mark, (BOLD, &name), (PLAIN, gap), (PLAIN, &text::fit(&self.summary, room))]);
        self.print_lines(screen, stream);
    }

    /// Prints what goes under a heading that is on the screen already.
    pub(crate) fn print_lines(&self, screen: &mut Screen, stream: Stream) {
        let room = width(screen).saturating_sub(MARGIN.chars().count());
        for (style, line) in &self.lines {
            let line = text::literal(line).replace('\t', "    ");
            let line = if self.is_proposal || *style == RED { line } else { text::fit(&line, room) };
            screen.line(stream, &[(DIM, MARGIN), (*style, &line)]);
        }
    }
}

/// The last line that a running tool has printed.
pub(crate) fn progress(output: &str) -> String {
    let fields: Value = serde_json::from_str(output).unwrap_or_default();
    let printed = if fields.is_object() { printed(&fields) } else { output.to_owned() };
    ending(&printed, DIM, Extent::Brief).pop().map(|(_, line)| line).unwrap_or_default()
}

fn width(screen: &Screen) -> usize {
    screen.columns().min(LONGEST_LINE)
}

/// A summary on one line, in which two commands don't read as one.
fn heading(summary: &str) -> String {
    text::one_line(&summary.trim().replace('\n', " ↵ "))
}

fn outcome(fields: &Value, extent: Extent) -> Option<Lines> {
    let mut lines = if let Some(diff) = fields["diff"].as_str() {
        changes(diff, extent)
    } else if fields["stdout"].is_string() {
        let mut lines = ending(&printed(fields), DIM, extent);
        lines.extend(command_end(fields));
        lines
    } else if fields["deferred"] == true {
        vec![(YELLOW, "not run: it was put off for your decision".to_owned())]
    } else if fields["plan"].is_array() || fields["title"].is_string() && fields.as_object()?.len() == 1 {
        // The heading says enough of a plan, which is shown apart.
        Vec::new()
    } else if let Some(count) = fields["lines_read"].as_u64() {
        vec![(DIM, counted(usize::try_from(count).ok()?, "line", "lines"))]
    } else if let Some(entries) = fields["entries"].as_array() {
        vec![(DIM, counted(entries.len(), "entry", "entries"))]
    } else if let (Some(kind), Some(bytes)) = (fields["kind"].as_str(), fields["bytes"].as_u64()) {
        vec![(DIM, format!("{kind}, {bytes} bytes"))]
    } else if let Some(text) = fields["text"].as_str() {
        ending(text, DIM, extent)
    } else if fields["error"].is_string() {
        Vec::new()
    } else {
        ending(&outline(fields.is_object().then_some(fields)?, ""), DIM, extent)
    };
    lines.extend(ending(fields["error"].as_str().unwrap_or_default(), RED, extent));
    Some(lines)
}

/// Each value that is there, on a line of its own, under the nearest field's name.
fn outline(value: &Value, name: &str) -> String {
    match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| outline(value, name)).collect(),
        Value::Array(items) => items.iter().map(|item| outline(item, name)).collect(),
        Value::Null => String::new(),
        Value::String(text) => format!("{name}: {text}\n"),
        other => format!("{name}: {other}\n"),
    }
}

fn printed(fields: &Value) -> String {
    let streams = ["stdout", "stderr"].map(|name| fields[name].as_str().unwrap_or_default().trim_end());
    streams.join("\n")
}

fn command_end(fields: &Value) -> Option<(Style, String)> {
    match fields["exit_code"].as_i64() {
        _ if fields["running"] == true => Some((YELLOW, "still running".to_owned())),
        _ if fields["timed_out"] == true => Some((RED, "timed out".to_owned())),
        // Only a search has a path.
        Some(1) if fields["path"].is_string() => Some((DIM, "no matches".to_owned())),
        Some(code @ 1..) => Some((RED, format!("exit {code}"))),
        _ => None,
    }
}

/// The last lines of an output, without its colour codes and without the text that progress bars wrote over.
fn ending(output: &str, style: Style, extent: Extent) -> Lines {
    let output = anstream::adapter::strip_str(output).to_string();
    let lines: Vec<_> = output.trim_end().trim_start_matches('\n').lines().collect();
    let skipped =
        if extent == Extent::Brief && lines.len() > OUTPUT_LINES + 1 { lines.len() - OUTPUT_LINES } else { 0 };
    let notice = (skipped > 0).then(|| (DIM, format!("… {skipped} earlier lines")));
    let last_written = |line: &&str| (style, line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or("").to_owned());
    notice.into_iter().chain(lines[skipped..].iter().map(last_written)).collect()
}

/// The start of a unified diff, without the file names that the heading has.
fn changes(diff: &str, extent: Extent) -> Lines {
    let coloured = |line: &str| match line.chars().next() {
        Some('+') => (GREEN, line.to_owned()),
        Some('-') => (RED, line.to_owned()),
        _ => (DIM, line.to_owned()),
    };
    let mut hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
    let mut lines: Lines =
        hunks.by_ref().take(if extent == Extent::Brief { DIFF_LINES } else { usize::MAX }).map(coloured).collect();
    let more = hunks.count();
    lines.extend((more > 0).then(|| (DIM, format!("… {}", counted(more, "more line", "more lines")))));
    lines
}

fn replacement(edit: &Value) -> Lines {
    let side = |style, mark, name: &str| marked(style, mark, edit[name].as_str().unwrap_or_default());
    [side(RED, "-", "oldText"), side(GREEN, "+", "newText")].concat()
}

fn marked(style: Style, mark: &str, text: &str) -> Lines {
    text.lines().map(|line| (style, format!("{mark}{line}"))).collect()
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(card: Card) -> Vec<String> {
        card.lines.into_iter().map(|(_, line)| line).collect()
    }

    #[test]
    fn a_command_shows_the_end_of_its_output_and_how_it_failed() {
        let stdout: String = (1..=20).map(|n| format!("{n}\n")).collect();
        let output = json!({"stdout": stdout, "stderr": "10%\r\x1b[31mfailed\x1b[0m\n", "exit_code": 3});
        let shown = lines(Card::finished("bash", &output.to_string(), true));
        assert_eq!(shown, ["… 13 earlier lines", "14", "15", "16", "17", "18", "19", "20", "failed", "exit 3"]);
    }

    #[test]
    fn other_shapes_have_their_own_lines() {
        let shown = |output: &str| lines(Card::finished("tool", output, false));
        assert_eq!(shown(r#"{"diff":"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"}"#), ["@@ -1 +1 @@", "-a", "+b"]);
        assert_eq!(shown(r#"{"kind":"text","lines_read":1}"#), ["1 line"]);
        assert_eq!(shown(r#"{"error":"no such file"}"#), ["no such file"]);
        assert_eq!(shown(r#"{"deferred":true,"message":"…"}"#), ["not run: it was put off for your decision"]);
        assert_eq!(shown("plain text"), ["plain text"]);
        assert_eq!(shown(r#"{"query":"q","text":"found"}"#), ["found"]);
        assert_eq!(shown(r#"{"agents":[{"id":"a1","tokens":2,"error":null}]}"#), ["id: a1", "tokens: 2"]);
    }

    #[test]
    fn a_proposal_shows_the_whole_command() {
        let arguments = json!({"command": "echo\n".repeat(100) + "rm x"}).to_string();
        let shown = lines(Card::proposal("bash", "echo …", &arguments));
        assert_eq!((shown.len(), shown[100].as_str()), (101, "rm x"));
    }
}
