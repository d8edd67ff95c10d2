//! A notebook as an `.ipynb` file, in nbformat 4.5.

use jucode_config::Home;
use jucode_protocol::{Cell, Error, Language, NotebookFile, Result, SessionId};
use serde_json::{Value, json};

use crate::{book::Files, outputs::size};

/// The file is made in memory, so a larger one is refused.
const MAX_BYTES: usize = 256 << 20;

/// Answers `notebook_export` for a session that has no [`crate::Notebook`] (blocking).
pub fn export(home: &Home, session: SessionId) -> Result<NotebookFile> {
    export_with(home, session, Vec::new())
}

/// Every cell, the hidden ones too. The file's kernel is R's only if no cell is Python.
pub(crate) fn export_with(home: &Home, session: SessionId, mut open: Vec<Cell>) -> Result<NotebookFile> {
    let files = Files::of(home, &session);
    let entries = files.read()?.entries;
    let is_r = !entries.is_empty() && entries.values().all(|entry| entry.source.language == Language::R);
    let (mut cells, mut bytes) = (Vec::new(), 0);
    for cell in entries.into_values().map(|entry| files.cell(entry, &mut open)) {
        bytes += cell.code.len() + cell.outputs.iter().map(size).sum::<usize>();
        if bytes > MAX_BYTES {
            return Err(Error::too_large(format!("a notebook is exported only up to {} MiB", MAX_BYTES >> 20)));
        }
        cells.push(code_cell(cell, is_r));
    }
    let (name, shown, language) = if is_r { ("ir", "R", "R") } else { ("python3", "Python 3", "python") };
    let metadata = json!({
        "kernelspec": {"name": name, "display_name": shown, "language": language},
        "language_info": {"name": language},
        "jucode": {"session": session},
    });
    let mut file = json!({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata});
    file["cells"] = cells.into();
    Ok(NotebookFile { session, ipynb: format!("{file:#}\n") })
}

fn code_cell(cell: Cell, file_is_r: bool) -> Value {
    let Cell { cell, execution_id, language, code, author, status, outputs, execution_count, artifacts, .. } = cell;
    // A file has one kernel. This is how IPython runs R, once rpy2 is loaded.
    let source = if language == Language::R && !file_is_r { format!("%%R\n{code}") } else { code };
    let about = json!({
        "language": language, "author": author, "status": status, "execution_id": execution_id, "artifacts": artifacts,
    });
    json!({
        "cell_type": "code", "id": cell, "metadata": {"jucode": about}, "source": source,
        "execution_count": execution_count, "outputs": outputs,
    })
}
