//! A session's notebook, with the real ipykernel and IRkernel.

mod agent;
mod cells;
mod crashes;
mod limits;
mod recovery;

use std::{fs, process::Command};

use jucode_testkit::{Client, Daemon, Step, tool};
use serde_json::{Value, json};

use crate::support::{assert_error, assert_has, says};

const SALES: &str = "month,amount\n1,10\n2,30\n3,20\n";
const ENDLESS: &str = "import time\nprint('running', flush=True)\ntime.sleep(1000)";

/// A watched session in full access.
struct Bench {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Bench {
    async fn open() -> Self {
        Self::on(Daemon::new().await).await
    }

    async fn sandboxed() -> Self {
        let mut daemon = Daemon::new().await;
        daemon.configure(json!({"sandbox": "workspace-write"}));
        Self::on(daemon).await
    }

    async fn on(mut daemon: Daemon) -> Self {
        fs::write(daemon.project.join("sales.csv"), SALES).unwrap();
        daemon.start().await;
        let mut client = daemon.connect().await;
        let session = client.session(&daemon.project).await;
        Self { daemon, client, session }
    }

    fn about(&self, mut fields: Value) -> Value {
        fields["session"] = json!(self.session);
        fields
    }

    async fn call(&mut self, op: &str, fields: Value) -> Value {
        self.client.call(op, self.about(fields)).await
    }

    async fn refused(&mut self, op: &str, fields: Value, code: &str, words: &str) {
        assert_error(&self.client.refusal(op, self.about(fields)).await, code, words);
    }

    /// Returns the cell's id.
    async fn queue(&mut self, language: &str, code: &str) -> Value {
        self.call("cell_run", json!({"language": language, "code": code})).await["cell"].clone()
    }

    /// Queues Python that prints something and goes on, and waits for that.
    async fn begin(&mut self, code: &str) -> Value {
        let cell = self.queue("python", code).await;
        self.client.take(json!({"type": "cell_output", "cell": cell})).await;
        cell
    }

    /// Waits for a cell to end so, and returns its outputs as text.
    async fn ended(&mut self, cell: &Value, status: &str) -> String {
        let finished = self.client.take(json!({"type": "cell_finished", "cell": cell})).await;
        let text = text_of(&self.cell(cell).await);
        assert_eq!(finished["status"], status, "{text:.2000}");
        text
    }

    async fn run(&mut self, language: &str, code: &str, status: &str) -> String {
        let cell = self.queue(language, code).await;
        self.ended(&cell, status).await
    }

    async fn python(&mut self, code: &str) -> String {
        self.run("python", code, "ok").await
    }

    async fn notebook(&mut self) -> Value {
        self.call("notebook_get", json!({})).await
    }

    async fn cell(&mut self, id: &Value) -> Value {
        self.notebook().await["cells"].as_array().unwrap().iter().find(|cell| cell["cell"] == *id).unwrap().clone()
    }

    async fn crash(&mut self) {
        self.daemon.crash().await;
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
        self.client.transcript(&self.session).await;
    }

    fn kernels(&self) -> usize {
        let is_kernel = |argument: &String| argument.ends_with("/connection.json");
        self.daemon.processes().iter().filter(|process| process.command.iter().any(is_kernel)).count()
    }

    /// The export, once nbformat has found it valid.
    async fn export(&mut self) -> Value {
        let ipynb = self.call("notebook_export", json!({})).await["ipynb"].as_str().unwrap().to_owned();
        let path = self.daemon.home.join("export.ipynb");
        fs::write(&path, &ipynb).unwrap();
        let check = "import json, sys, nbformat; nbformat.validate(json.load(open(sys.argv[1], encoding='utf-8')))";
        // Debian's packages are for its own Python, which need not be the first on the PATH.
        let runs = ["/usr/bin/python3", "python3"].into_iter();
        let mut runs = runs.filter_map(|python| Command::new(python).args(["-c", check]).arg(&path).output().ok());
        let mut complaints = String::new();
        let is_valid = runs.any(|run| {
            complaints += &String::from_utf8_lossy(&run.stderr);
            run.status.success()
        });
        assert!(is_valid, "{complaints:.3000}");
        serde_json::from_str(&ipynb).unwrap()
    }
}

fn text_of(cell: &Value) -> String {
    let part = |output: &Value| match output["output_type"].as_str().unwrap() {
        "stream" => output["text"].as_str().unwrap().to_owned(),
        "error" => format!("{}: {}", output["ename"].as_str().unwrap(), output["evalue"].as_str().unwrap()),
        _ => output["data"]["text/plain"].as_str().unwrap_or_default().to_owned(),
    };
    cell["outputs"].as_array().unwrap().iter().map(part).collect::<String>().trim().to_owned()
}

fn python(code: &str) -> Step {
    tool("python", json!({"code": code}))
}
