//! The tools `python` and `r`, which run a cell in the session's notebook.

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_engine::{CellArguments, Folder, Host, Image, Plot, ToolStatus};
use jucode_protocol::{CellStatus, Language};
use jucode_store::blocking;

use super::{Checked, Output, Run, Task};

pub(super) async fn check(host: &Host, language: Language, cell: CellArguments) -> Result<Checked, String> {
    let effect = host.cell_effect(language).await.map_err(|error| error.message)?;
    Ok(Checked { summary: cell.code.clone(), effect, task: Task::Cell(language, cell) })
}

pub(super) async fn run(language: Language, cell: CellArguments, run: &Run<'_>) -> Result<Output, String> {
    let ran = run.host.run_cell(language, cell, run.cancel.cancelled()).await.map_err(|error| error.message)?;
    let note = match ran.status {
        CellStatus::Ok if ran.submitted.is_some() => Some("The result was submitted."),
        CellStatus::Ok => ran.text.is_empty().then_some("The cell ran, and put out nothing."),
        CellStatus::Error => Some("The cell failed."),
        _ => Some("The cell did not run to its end."),
    };
    let mut output = Output::new(ran.card(), ran.text).noting(note);
    output.status = if ran.status == CellStatus::Ok { ToolStatus::Ok } else { ToolStatus::Error };
    if !ran.plots.is_empty() {
        let folder = run.host.folder().clone();
        output.images = blocking(move || ran.plots.iter().filter_map(|plot| keep(&folder, plot)).collect()).await;
    }
    Ok(output)
}

/// What a call's card says was given to `host.submit_output`.
pub(crate) fn submitted(tool: &str, card: &str) -> Option<String> {
    jucode_engine::cell_language(tool)?;
    Some(serde_json::from_str::<serde_json::Value>(card).ok()?["submitted"].as_str()?.to_owned())
}

/// The notebook has the plot whether or not the model gets to see it.
fn keep(folder: &Folder, plot: &Plot) -> Option<Image> {
    folder.keep_image("a plot", plot.mime, &BASE64_STANDARD.decode(&plot.base64).ok()?).ok()
}
