//! A running cell's outputs: what is kept of a flood, and what clients have not seen yet. It does no I/O.

use std::mem::take;

use jucode_config::redact;
use jucode_kernels::Step;
use jucode_protocol::{
    CellOutput, Event,
    text::{head, tail},
};
use serde_json::{Map, Value};

/// Printed text past this is dropped, but for its end.
const PRINTED_BYTES: usize = 1 << 20;
const END_BYTES: usize = 16 << 10;
/// Plots, tables and values past this are dropped. With the text, it stays under what a client may be behind.
const RICH_BYTES: usize = 10 << 20;
/// So are outputs past this many. The error that ends a cell always gets in.
const MAX_OUTPUTS: usize = 1000;
const ERROR_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Outputs {
    kept: Vec<CellOutput>,
    /// The outputs that may be redrawn, by their name and place.
    displays: Vec<(String, usize)>,
    printed_bytes: usize,
    rich_bytes: usize,
    dropped: Dropped,
    clears_at_next: bool,
    news: News,
}

#[derive(Default)]
struct Dropped {
    printed_bytes: usize,
    /// The end of that text, and perhaps as much again.
    end: String,
    outputs: usize,
    last_error: Option<CellOutput>,
}

/// What clients lack.
enum News {
    More(Vec<CellOutput>),
    Everything,
}

impl Default for News {
    fn default() -> Self {
        Self::More(Vec::new())
    }
}

/// Words of our own among a cell's outputs.
pub(crate) fn note(text: &str) -> CellOutput {
    CellOutput::Stream { name: "stderr".to_owned(), text: format!("[{text}]\n") }
}

/// About the bytes of its JSON.
pub(crate) fn size(output: &CellOutput) -> usize {
    let of_map = |map: &Map<String, Value>| -> usize {
        map.iter()
            .map(|(key, value)| key.len() + value.as_str().map_or_else(|| value.to_string().len(), str::len))
            .sum()
    };
    match output {
        CellOutput::Stream { text, .. } => text.len(),
        CellOutput::DisplayData { data, metadata } | CellOutput::ExecuteResult { data, metadata, .. } => {
            of_map(data) + of_map(metadata)
        }
        CellOutput::Error { ename, evalue, traceback } => {
            traceback.iter().chain([ename, evalue]).map(String::len).sum()
        }
    }
}

impl Outputs {
    pub(crate) fn all(&self) -> &[CellOutput] {
        &self.kept
    }

    pub(crate) fn bytes(&self) -> usize {
        self.printed_bytes + self.rich_bytes
    }

    pub(crate) fn apply(&mut self, step: Step) {
        match step {
            Step::Output { output, display } => {
                if self.clears_at_next {
                    self.clear();
                }
                self.add(cleaned(output), display);
            }
            Step::Redraw { display, output } => self.redraw(&display, &cleaned(output)),
            Step::Clear { wait: true } => self.clears_at_next = true,
            Step::Clear { wait: false } => self.clear(),
            Step::Finished(_) => {}
        }
    }

    /// Adds an output that no limit applies to.
    pub(crate) fn push(&mut self, output: CellOutput) {
        if let News::More(more) = &mut self.news {
            append(more, output.clone());
        }
        append(&mut self.kept, output);
    }

    /// Says what was dropped, and adds the end of it.
    pub(crate) fn close(&mut self) {
        let Dropped { printed_bytes, end, outputs, last_error } = take(&mut self.dropped);
        let end = tail(&end, END_BYTES);
        if printed_bytes > end.len() {
            self.push(note(&format!("{} bytes of printed text are left out here.", printed_bytes - end.len())));
        }
        if !end.is_empty() {
            self.push(CellOutput::Stream { name: "stdout".to_owned(), text: end.to_owned() });
        }
        if outputs > 0 {
            let limit = RICH_BYTES >> 20;
            self.push(note(&format!("Outputs left out: {outputs}. A cell keeps {MAX_OUTPUTS}, or {limit} MiB.")));
        }
        last_error.into_iter().for_each(|error| self.push(error));
    }

    /// The events that bring clients up to date, and their size.
    pub(crate) fn take_news(&mut self, cell: &str) -> (Vec<Event>, usize) {
        match take(&mut self.news) {
            News::Everything => {
                (vec![Event::CellOutputs { cell: cell.to_owned(), outputs: self.kept.clone() }], self.bytes())
            }
            News::More(more) => {
                let bytes = more.iter().map(size).sum();
                (more.into_iter().map(|output| Event::CellOutput { cell: cell.to_owned(), output }).collect(), bytes)
            }
        }
    }

    fn add(&mut self, output: CellOutput, display: Option<String>) {
        let (has_room, bytes) = (self.kept.len() < MAX_OUTPUTS, size(&output));
        match output {
            CellOutput::Stream { name, text } => self.print(name, &text, has_room),
            output if has_room && self.rich_bytes + bytes <= RICH_BYTES => {
                self.rich_bytes += bytes;
                self.displays.extend(display.map(|name| (name, self.kept.len())));
                self.push(output);
            }
            error @ CellOutput::Error { .. } => self.dropped.last_error = Some(error),
            _ => self.dropped.outputs += 1,
        }
    }

    fn print(&mut self, name: String, text: &str, has_room: bool) {
        let room = if has_room && self.dropped.printed_bytes == 0 { PRINTED_BYTES - self.printed_bytes } else { 0 };
        let (kept, rest) = text.split_at(head(text, room).len());
        if !kept.is_empty() {
            self.printed_bytes += kept.len();
            self.push(CellOutput::Stream { name, text: kept.to_owned() });
        }
        let Dropped { printed_bytes, end, .. } = &mut self.dropped;
        *printed_bytes += rest.len();
        end.push_str(tail(rest, END_BYTES));
        if end.len() > 2 * END_BYTES {
            *end = tail(end, END_BYTES).to_owned();
        }
    }

    fn redraw(&mut self, display: &str, output: &CellOutput) {
        for &(_, at) in self.displays.iter().filter(|(name, _)| name == display) {
            let rich_bytes = self.rich_bytes - size(&self.kept[at]) + size(output);
            if rich_bytes <= RICH_BYTES {
                (self.kept[at], self.rich_bytes, self.news) = (output.clone(), rich_bytes, News::Everything);
            }
        }
    }

    fn clear(&mut self) {
        *self = Self { news: News::Everything, ..Self::default() };
    }
}

fn append(outputs: &mut Vec<CellOutput>, output: CellOutput) {
    match (outputs.last_mut(), output) {
        (Some(CellOutput::Stream { name, text }), CellOutput::Stream { name: same, text: more }) if *name == same => {
            text.push_str(&more);
        }
        (_, output) => outputs.push(output),
    }
}

/// Without keys, and in a shape that nbformat allows.
fn cleaned(mut output: CellOutput) -> CellOutput {
    let clean = |text: &mut String| {
        if let std::borrow::Cow::Owned(redacted) = redact(text) {
            *text = redacted;
        }
    };
    match &mut output {
        CellOutput::Stream { text, .. } => clean(text),
        CellOutput::DisplayData { data, .. } | CellOutput::ExecuteResult { data, .. } => {
            for (mime, value) in data.iter_mut().filter(|(mime, _)| !mime.ends_with("json")) {
                let mut text = match value.take() {
                    Value::String(text) => text,
                    Value::Array(lines) if lines.iter().all(Value::is_string) => {
                        lines.iter().filter_map(Value::as_str).collect()
                    }
                    other => other.to_string(),
                };
                if mime.starts_with("text/") {
                    clean(&mut text);
                }
                *value = text.into();
            }
        }
        CellOutput::Error { ename, evalue, traceback } => {
            // The last frames say the most.
            let mut room = ERROR_BYTES;
            for text in [ename, evalue].into_iter().chain(traceback.iter_mut().rev()) {
                clean(text);
                text.truncate(head(text, room.min(ERROR_BYTES / 4)).len());
                room -= text.len();
            }
            traceback.retain(|line| !line.is_empty());
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn printed(text: &str) -> CellOutput {
        CellOutput::Stream { name: "stdout".into(), text: text.into() }
    }

    fn shown(text: &str) -> CellOutput {
        let data = Map::from_iter([("text/plain".into(), json!(text))]);
        CellOutput::DisplayData { data, metadata: Map::new() }
    }

    fn step(output: CellOutput) -> Step {
        Step::Output { output, display: None }
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end_and_splits_no_character() {
        let (mut outputs, line) = (Outputs::default(), "好".repeat(1000));
        (0..1000).for_each(|_| outputs.apply(step(printed(&line))));
        outputs.apply(step(printed("last")));
        outputs.close();
        let [start, notice, end] = outputs.all() else { panic!("{}", outputs.all().len()) };
        assert_eq!(size(start), PRINTED_BYTES - 1);
        let left_out = 3_000_004 - size(start) - size(end);
        assert_eq!(*notice, note(&format!("{left_out} bytes of printed text are left out here.")));
        assert!(matches!(end, CellOutput::Stream { text, .. } if text.ends_with("好last")));
    }

    #[test]
    fn the_error_gets_in_after_too_many_outputs() {
        let mut outputs = Outputs::default();
        (0..1200).for_each(|_| outputs.apply(step(shown("x"))));
        let error = CellOutput::Error { ename: "E".into(), evalue: "v".into(), traceback: vec!["t".into()] };
        outputs.apply(step(error.clone()));
        outputs.close();
        assert_eq!(outputs.all()[MAX_OUTPUTS..], [note("Outputs left out: 200. A cell keeps 1000, or 10 MiB."), error]);
    }

    #[test]
    fn news_is_the_new_text_until_something_is_redrawn() {
        let mut outputs = Outputs::default();
        outputs.apply(Step::Output { output: shown("0%"), display: Some("bar".into()) });
        outputs.apply(step(printed("a")));
        outputs.take_news("c");
        ["b", "c"].into_iter().for_each(|text| outputs.apply(step(printed(text))));
        assert_eq!(outputs.take_news("c").0, [Event::CellOutput { cell: "c".into(), output: printed("bc") }]);
        outputs.apply(Step::Redraw { display: "bar".into(), output: shown("100%") });
        let all = Event::CellOutputs { cell: "c".into(), outputs: vec![shown("100%"), printed("abc")] };
        assert_eq!(outputs.take_news("c").0, [all]);
        outputs.apply(Step::Clear { wait: true });
        assert_eq!(outputs.all().len(), 2);
        outputs.apply(step(printed("d")));
        assert_eq!(outputs.all(), [printed("d")]);
    }
}
