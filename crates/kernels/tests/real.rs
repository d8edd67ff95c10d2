//! Against the installed ipykernel and IRkernel.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use jucode_config::Home;
use jucode_kernels::{Kernel, Launch, Outcome, Spec, Step, install_command};
use jucode_process::Supervisor;
use jucode_protocol::{CellOutput, CellStatus, Language};
use jucode_sandbox::{Sandbox, Site};
use serde_json::json;
use tempfile::TempDir;

/// In the strictest sandbox, and in a home whose path is too long for a socket.
async fn start(language: Language) -> (Kernel, Home, TempDir) {
    let root = tempfile::tempdir().unwrap();
    let (home, cwd) = (Home::at(root.path().join("h".repeat(90))), root.path().join("work"));
    std::fs::create_dir_all(home.user()).unwrap();
    std::fs::create_dir(&cwd).unwrap();
    let spec = Spec::find(language, &home, &cwd).unwrap_or_else(|| panic!("{}", install_command(language)));
    let site = Site { home: home.clone(), cwd, extra_dirs: Vec::new(), artifacts: None };
    let confinement = json!({"sandbox": "read-only", "network": false, "directories": [], "command_rules": []});
    let confinement = serde_json::from_value(confinement).unwrap();
    let sandbox = Some((Sandbox::find(|| site.policy(&confinement)).unwrap(), confinement));
    let launch = Launch { spec, site, sandbox, hidden_variables: Vec::new() };
    (Kernel::start(launch, &Supervisor::new(&home).scope()).await.unwrap(), home, root)
}

async fn finish(kernel: &mut Kernel) -> (String, Outcome) {
    let mut printed = String::new();
    loop {
        match kernel.next().await.unwrap() {
            Step::Output { output: CellOutput::Stream { text, .. }, .. } => printed += &text,
            Step::Finished(outcome) => return (printed, outcome),
            _ => {}
        }
    }
}

async fn run(kernel: &mut Kernel, code: &str) -> (String, Outcome) {
    kernel.begin(code);
    finish(kernel).await
}

async fn keeps_its_variables_through_an_interrupt(kernel: &mut Kernel, endless: &str, print: &str) {
    assert_eq!(run(kernel, "x = '好'").await.1.execution_count, Some(1));
    kernel.begin(endless);
    kernel.interrupt();
    assert_eq!(finish(kernel).await.1.status, CellStatus::Interrupted);
    assert_eq!(run(kernel, "no_such_name").await.1.status, CellStatus::Error);
    kernel.interrupt();
    let (printed, outcome) = run(kernel, print).await;
    assert_eq!((printed.trim(), outcome.status), ("好", CellStatus::Ok));
}

#[tokio::test]
async fn python_runs_is_interrupted_submits_and_dies() {
    let (mut kernel, home, _root) = start(Language::Python).await;
    keeps_its_variables_through_an_interrupt(&mut kernel, "while True: pass", "print(x)").await;
    assert_eq!(run(&mut kernel, "host.submit_output({'x': x})").await.1.submitted.unwrap(), r#"{"x": "好"}"#);
    assert!(run(&mut kernel, "print('x' * (20 << 20))").await.0.contains("20 MiB was dropped"));
    assert_eq!(run(&mut kernel, r"print('a\udc80')").await.0, "a\u{fffd}\n");
    assert_eq!(run(&mut kernel, "open('file', 'w')").await.1.status, CellStatus::Error);

    jucode_kernels::sweep(&home);
    let folders = || std::fs::read_dir(home.root().join("run/kernels")).unwrap().count();
    assert_eq!(folders(), 1);
    kernel.begin("import os; os._exit(7)");
    let died = kernel.next().await.unwrap_err().to_string();
    assert!(died.contains("exit status: 7"), "{died}");
    kernel.end().await;
    assert_eq!(folders(), 0);
}

#[tokio::test]
async fn r_runs_is_interrupted_and_plots() {
    let (mut kernel, _home, _root) = start(Language::R).await;
    keeps_its_variables_through_an_interrupt(&mut kernel, "Sys.sleep(1000)", "cat(x)").await;
    kernel.begin("plot(1:3)");
    let step = kernel.next().await.unwrap();
    let is_plot = |output: &_| matches!(output, CellOutput::DisplayData { data, .. } if data.contains_key("image/png"));
    assert!(matches!(&step, Step::Output { output, .. } if is_plot(output)), "{step:?}");
    kernel.end().await;
}
