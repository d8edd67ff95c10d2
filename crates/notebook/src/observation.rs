//! What a model is told of its cell.

use anstream::adapter::strip_str;
use jucode_engine::Plot;
use jucode_protocol::{
    CellOutput,
    text::{head, tail},
};
use serde_json::{Map, Value};

/// Of longer text the model gets both ends.
const TEXT_BYTES: usize = 16 << 10;
const MAX_PLOTS: usize = 4;
/// In base64, which is what providers count.
const PLOT_BYTES: usize = 3 << 20;

/// The outputs as plain text, and the first plots among them.
pub(crate) fn observe(outputs: &[CellOutput]) -> (String, Vec<Plot>) {
    let (mut all, mut plots) = (String::new(), Vec::new());
    for output in outputs {
        all += &match output {
            CellOutput::Stream { text, .. } => text.clone(),
            CellOutput::DisplayData { data, .. } | CellOutput::ExecuteResult { data, .. } => describe(data, &mut plots),
            CellOutput::Error { ename, evalue, traceback } => {
                let trace = traceback.join("\n");
                if trace.contains(evalue) { trace } else { format!("{trace}\n{ename}: {evalue}") }
            }
        };
        if !all.ends_with('\n') {
            all.push('\n');
        }
    }
    let all = strip_str(all.trim_end()).to_string();
    if all.len() <= TEXT_BYTES {
        return (all, plots);
    }
    let (start, end) = (head(&all, TEXT_BYTES / 2), tail(&all, TEXT_BYTES / 2));
    (format!("{start}\n[{} bytes are left out here.]\n{end}", all.len() - start.len() - end.len()), plots)
}

fn describe(data: &Map<String, Value>, plots: &mut Vec<Plot>) -> String {
    let text = |mime: &str| data.get(mime).and_then(Value::as_str);
    let Some((mime, encoded)) = ["image/png", "image/jpeg"].into_iter().find_map(|mime| Some((mime, text(mime)?)))
    else {
        let kinds = || format!("[An output of the type {}.]", Vec::from_iter(data.keys().cloned()).join(", "));
        return text("text/plain").or(text("text/markdown")).map_or_else(kinds, str::to_owned);
    };
    if plots.len() == MAX_PLOTS || encoded.len() > PLOT_BYTES {
        return "[An image, which only the user sees.]".to_owned();
    }
    plots.push(Plot { mime, base64: encoded.split_whitespace().collect() });
    "[An image, which the user sees too.]".to_owned()
}
