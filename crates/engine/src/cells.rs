//! The tools with which a model runs cells in its session's notebook. They are the same for every engine.

use std::{pin::pin, time::Duration};

use jucode_protocol::{CellStatus, Error, Language, Result};
use jucode_store::random_hex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Effect, Host, LentTool, Report};

const USUAL_SECONDS: f64 = 600.0;
const MAX_SECONDS: f64 = 86_400.0;
const PYTHON: &str = "Runs a cell in the session's Jupyter kernel for Python, in the working directory. Use it for data \
    work. Variables last between cells, and the user shares them and sees each cell's tables and plots. Files that a \
    cell writes are kept as versions. `host.submit_output(result)` in a cell completes the task with that result.";
const R: &str = "Runs a cell in the session's Jupyter kernel for R, in the working directory. Variables last between \
    cells, and the user shares them and sees each cell's tables and plots. Files that a cell writes are kept as versions.";

/// The arguments of either tool.
#[derive(Debug, Clone, Deserialize)]
pub struct CellArguments {
    /// What to run.
    pub code: String,
    /// Seconds, with the wait in the queue, after which the cell is interrupted.
    pub timeout: Option<f64>,
}

/// A cell that a model asks for.
#[derive(Debug)]
pub struct CellCall {
    /// A new id.
    pub cell: String,
    pub language: Language,
    pub code: String,
}

/// What came of a model's cell.
#[derive(Debug)]
pub struct Ran {
    /// `None` for one that the notebook does not show.
    pub cell: Option<String>,
    /// `Ok`, `Error` or `Interrupted`.
    pub status: CellStatus,
    /// Its outputs, as plain text of a bounded size.
    pub text: String,
    pub plots: Vec<Plot>,
    /// What it gave to `host.submit_output`, if it then ended well.
    pub submitted: Option<String>,
}

/// An image among a cell's outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    pub mime: &'static str,
    pub base64: String,
}

/// The tool that runs a language's cells.
pub fn cell_tool(language: Language) -> LentTool {
    let (name, description) = if language == Language::Python { ("python", PYTHON) } else { ("r", R) };
    let timeout = format!("Seconds after which the cell is interrupted; {USUAL_SECONDS} by default.");
    let properties = json!({"code": {"type": "string"}, "timeout": {"type": "number", "description": timeout}});
    let parameters = json!({"type": "object", "properties": properties, "required": ["code"]});
    LentTool { name: name.to_owned(), description: description.to_owned(), parameters }
}

/// The language of a tool, if it runs cells.
pub fn cell_language(tool: &str) -> Option<Language> {
    match tool {
        "python" => Some(Language::Python),
        "r" => Some(Language::R),
        _ => None,
    }
}

/// An id for a cell.
pub fn new_cell_id() -> String {
    format!("c-{}", random_hex(8))
}

impl Ran {
    /// What clients show of the call.
    pub fn card(&self) -> Value {
        let mut card = json!({"status": self.status, "output": self.text});
        for (name, value) in [("cell", &self.cell), ("submitted", &self.submitted)] {
            value.iter().for_each(|value| card[name] = value.as_str().into());
        }
        card
    }
}

impl Host {
    /// What a cell could do, or why none can run. It starts nothing.
    pub async fn cell_effect(&self, language: Language) -> Result<Effect> {
        self.ask(|answer| Report::CellEffect(language, answer)).await?
    }

    /// Runs a cell that is allowed, behind those that wait. `cancelled` interrupts it, and it returns when that is done.
    pub async fn run_cell(
        &self,
        language: Language,
        CellArguments { code, timeout }: CellArguments,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Ran> {
        let seconds = timeout.unwrap_or(USUAL_SECONDS);
        if !(seconds > 0.0 && seconds <= MAX_SECONDS) {
            return Err(Error::bad_request(format!("`timeout` is in seconds, above 0 and at most {MAX_SECONDS}")));
        }
        let (cell, (done, ran)) = (new_cell_id(), tokio::sync::oneshot::channel());
        self.report(Report::Cell(Box::new(CellCall { cell: cell.clone(), language, code }), done)).await;
        let mut ran = pin!(async { ran.await.unwrap_or_else(|_| Err(Error::unavailable("the notebook has closed"))) });
        let why = tokio::select! {
            ran = &mut ran => return ran,
            () = cancelled => "The cell was interrupted.".to_owned(),
            () = tokio::time::sleep(Duration::from_secs_f64(seconds)) => format!("The cell timed out after {seconds} s."),
        };
        self.report(Report::InterruptCell(cell)).await;
        let mut ran = ran.await?;
        if ran.status == CellStatus::Interrupted {
            ran.text = format!("{}\n[{why}]", ran.text).trim_start().to_owned();
        }
        Ok(ran)
    }
}
