//! The screen: the conversation, and below it what is going on, the draft and the status.

use std::path::Path;

use jucode_protocol::{ApprovalMode, PlanStep};
use ratatui_core::terminal::Frame;

use super::{
    chat::{Chat, Session},
    theme::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW},
    wrap::{self, Row},
};
use crate::display::text;

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const DRAFT_ROWS: usize = 10;
const PLAN_ROWS: usize = 5;
const QUEUE_ROWS: usize = 3;
/// The prompt's mark, and a column for the cursor at the end of a full row.
const DRAFT_MARGINS: usize = 3;

pub(super) fn draw(chat: &mut Chat, frame: &mut Frame) {
    let (columns, height) = (usize::from(frame.area().width), usize::from(frame.area().height));
    let (panel, cursor) = panel(chat, columns, height);
    // On a small screen the panel loses its first rows, which matter least.
    let hidden = panel.len().saturating_sub(height);
    let room = height.saturating_sub(panel.len());
    let (mut rows, below) = chat.session.conversation.view(columns, room);
    if chat.session.conversation.is_empty() {
        rows = welcome(columns);
    }
    rows.resize(room, Row::default());
    rows.extend(panel.into_iter().skip(hidden));
    if let Some(gap) = rows.get_mut(room).filter(|_| below > 0 && hidden == 0) {
        *gap = wrap::fitted(&[(YELLOW, &format!("  ↓ {below} more rows"))], columns);
    }
    for (y, row) in (0..frame.area().height).zip(&rows) {
        let width = frame.area().width;
        frame.buffer_mut().set_line(0, y, row, width);
    }
    if let Some((x, y)) =
        cursor.and_then(|(x, y)| Some((u16::try_from(x).ok()?, u16::try_from((room + y).checked_sub(hidden)?).ok()?)))
    {
        frame.set_cursor_position((x, y));
    }
}

/// The rows below the conversation, and the cursor's place among them.
fn panel(chat: &mut Chat, columns: usize, height: usize) -> (Vec<Row>, Option<(usize, usize)>) {
    let rule = || wrap::fitted(&[(DIM, &"─".repeat(columns))], columns);
    let mut rows = vec![Row::default()];
    rows.extend(plan(&chat.session.plan, columns));
    rows.extend(activity(&chat.session, columns));
    rows.extend(queue(&chat.session.queue, columns));
    if let Some(picker) = &chat.picker {
        rows.push(rule());
        rows.extend(picker.rows(columns, height / 2, true));
        rows.extend([
            rule(),
            wrap::fitted(&[(DIM, "  ↑↓ choose · Enter takes it · type to filter · Esc closes")], columns),
        ]);
        return (rows, None);
    }
    let has_focus = chat.question_has_focus();
    for (at, question) in chat.session.questions.iter_mut().enumerate() {
        question.is_seen = at == 0 && has_focus;
    }
    rows.extend(
        chat.session.questions.first().into_iter().flat_map(|first| first.rows(columns, height / 3, has_focus)),
    );
    rows.push(rule());
    rows.extend(chat.images.iter().map(|path| wrap::fitted(&[(DIM, "  image: "), (DIM, path)], columns)));

    let (ranges, row, column) = chat.editor.lay_out(columns.saturating_sub(DRAFT_MARGINS));
    let shown = DRAFT_ROWS.min(height / 3).max(1);
    let first = (row + 1).saturating_sub(shown);
    let cursor = (!has_focus).then_some((column + 2, rows.len() + row - first));
    for (number, range) in ranges.into_iter().enumerate().skip(first).take(shown) {
        let mark = if number == 0 { "› " } else { "  " };
        rows.push(wrap::fitted(&[(CYAN, mark), (PLAIN, &chat.editor.text()[range])], columns));
    }
    rows.push(rule());
    match &chat.suggestions {
        Some(suggestions) => rows.extend(suggestions.rows(columns, height / 3, true)),
        None => rows.push(status(chat, columns)),
    }
    (rows, cursor)
}

fn welcome(columns: usize) -> Vec<Row> {
    let name = [(BOLD, "JuCode "), (DIM, env!("CARGO_PKG_VERSION"))];
    let advice = [(DIM, "Say what you want done. Type / for the commands, and /keys for the keys.")];
    let margin = (PLAIN, "  ");
    [vec![Row::default()], wrap::wrap(&name, columns, margin, margin), wrap::wrap(&advice, columns, margin, margin)]
        .concat()
}

/// The steps round the first that is not done. A plan that is all done is not shown.
fn plan(steps: &[PlanStep], columns: usize) -> Vec<Row> {
    let Some(next) = steps.iter().position(|step| step.status != "completed") else { return Vec::new() };
    let first = next.saturating_sub(1).min(steps.len().saturating_sub(PLAN_ROWS));
    let row = |PlanStep { step, status }: &PlanStep| {
        let (mark, style) = match status.as_str() {
            "completed" => ((GREEN, "  ✓ "), DIM),
            "in_progress" => ((CYAN, "  ▸ "), BOLD),
            _ => ((DIM, "  · "), PLAIN),
        };
        wrap::fitted(&[mark, (style, step)], columns)
    };
    steps.iter().skip(first).take(PLAN_ROWS).map(row).collect()
}

fn activity(session: &Session, columns: usize) -> Option<Row> {
    let (doing, since) = session.activity.filter(|_| !session.questions.iter().any(|question| question.holds_turn))?;
    let spinner = SPINNER[(since.elapsed().as_millis() / 120) as usize % SPINNER.len()];
    let seconds = since.elapsed().as_secs();
    let time = if seconds < 60 { format!("{seconds}s") } else { format!("{}m {}s", seconds / 60, seconds % 60) };
    Some(wrap::fitted(
        &[(CYAN, spinner), (PLAIN, " "), (PLAIN, doing), (DIM, &format!(" · {time} · Esc interrupts"))],
        columns,
    ))
}

fn queue(messages: &[String], columns: usize) -> Vec<Row> {
    let row = |message: &String| wrap::fitted(&[(YELLOW, "  queued: "), (DIM, message)], columns);
    let more = messages.len().saturating_sub(QUEUE_ROWS);
    let more = (more > 0).then(|| wrap::fitted(&[(DIM, &format!("  and {more} more"))], columns));
    messages.iter().take(QUEUE_ROWS).map(row).chain(more).collect()
}

fn status(chat: &Chat, columns: usize) -> Row {
    let session = &chat.session;
    let advice = match () {
        () if chat.hint.is_some() => chat.hint,
        () if chat.question_has_focus() => Some("↑↓ choose · Enter answers"),
        () if !session.questions.is_empty() => Some("Send or clear the draft to answer the question"),
        () if !session.queue.is_empty() && chat.is_working() => Some("Ctrl+S steers · ↑ takes back"),
        () => None,
    };
    let mode_style = match session.mode {
        ApprovalMode::Manual => DIM,
        ApprovalMode::Plan => CYAN,
        ApprovalMode::AutoEdit | ApprovalMode::Auto => YELLOW,
        ApprovalMode::FullAccess => RED,
    };
    let (mode, facts) = (session.mode.to_string(), facts(session));
    let room = columns.saturating_sub(wrap::width(&mode) + wrap::width(&facts) + 5);
    let place = Path::new(&session.cwd)
        .strip_prefix(&chat.home)
        .map_or(session.cwd.clone(), |it| format!("~/{}", it.display()));
    let place = text::fit_end(&text::one_line(&place), room);
    let rest = match advice {
        Some(advice) => [(DIM, " · "), (PLAIN, advice), (PLAIN, "")],
        None => [(DIM, facts.as_str()), (DIM, " · "), (DIM, place.as_str())],
    };
    wrap::fitted(&[&[(PLAIN, "  "), (mode_style, mode.as_str())], &rest[..]].concat(), columns)
}

fn facts(Session { model, context_tokens, cost_usd, .. }: &Session) -> String {
    let mut facts = format!(" · {}", model.model);
    if !model.reasoning_efforts.is_empty() {
        facts += &format!(" {}", model.reasoning_effort);
    }
    if let Some(percent) = (context_tokens * 100).checked_div(model.context_window).filter(|percent| *percent > 0) {
        facts += &format!(" · {percent}% of context");
    }
    if *cost_usd > 0.0 {
        facts += &format!(" · ${cost_usd:.2}");
    }
    facts
}
