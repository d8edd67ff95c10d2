//! Asks a program one short question.

use std::{env, io, path::Path, process::Stdio, time::Duration};

use jucode_process::Scope;
use jucode_protocol::text::head;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

const PATIENCE: Duration = Duration::from_secs(20);
/// The rest of an output is not read.
const MAX_OUTPUT_BYTES: u64 = 64 << 10;
const MAX_LINE_BYTES: usize = 300;

pub(crate) struct Answer {
    pub(crate) succeeded: bool,
    pub(crate) out: String,
    pub(crate) err: String,
}

/// Its answer, or why there is none.
pub(crate) async fn ask(scope: &Scope, program: &Path, arguments: &[&str]) -> Result<Answer, String> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir("/").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // As for a session: a script's interpreter is often installed beside it.
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    if let Ok(path) = env::join_paths(env::split_paths(&path).chain(program.parent().map(Path::to_owned))) {
        command.env("PATH", path);
    }
    let answer = async {
        let mut tree = scope.spawn(command).await?;
        let (out, err, status) = tokio::join!(read(tree.stdout.take()), read(tree.stderr.take()), async {
            let status = tree.wait().await;
            // What it left running would keep the pipes open.
            tree.end().await;
            status
        });
        io::Result::Ok(Answer { succeeded: status?.success(), out, err })
    };
    match tokio::time::timeout(PATIENCE, answer).await {
        Ok(answer) => answer.map_err(|error| error.to_string()),
        Err(_) => Err(format!("it did not answer within {} seconds", PATIENCE.as_secs())),
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The last line that says anything. Warnings come before it.
pub(crate) fn last_line(output: &str) -> &str {
    head(output.trim().lines().next_back().unwrap_or("it said nothing").trim(), MAX_LINE_BYTES)
}
