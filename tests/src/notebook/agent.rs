//! The built-in engine's cells.

use jucode_testkit::{echo, say, script};

use super::*;

async fn plots_and_shares(language: &str, by_agent: &str, by_person: &str, kernel: &str) {
    let mut bench = Bench::sandboxed().await;
    let turn = bench.client.start(&bench.session, &[tool(language, json!({"code": by_agent})), say("Done.")]).await;
    let cell = bench.client.take(json!({"type": "cell_queued", "author": "agent", "execution_id": turn})).await;
    bench.client.take(json!({"type": "kernel_status", "state": "busy"})).await;
    bench.ended(&cell["cell"], "ok").await;
    let frames = bench.client.finish(&turn, "completed").await;
    let card = frames.iter().find(|frame| frame["type"] == "tool_output").unwrap()["output"].as_str().unwrap();
    assert_has(&serde_json::from_str(card).unwrap(), json!({"cell": cell["cell"], "status": "ok"}));
    let request = bench.daemon.model.turn_requests().pop().unwrap();
    says(&request.tool_results()[0], "amount");
    says(&request.body, "data:image/png;base64,iVBOR");

    assert_eq!(bench.run(language, by_person, "ok").await, "60");
    let file = bench.export().await;
    assert_has(&file, json!({"metadata": {"kernelspec": {"name": kernel}}, "cells": [{"source": by_agent}, {}]}));
    assert!(file["cells"][0]["outputs"].as_array().unwrap().iter().any(|it| it["data"]["image/png"].is_string()));
}

#[tokio::test]
async fn the_agent_plots_a_csv_in_python_and_the_person_has_its_variables() {
    let code = "import pandas as pd\nsales = pd.read_csv('sales.csv')\nsales.plot(x='month', y='amount')\nsales";
    plots_and_shares("python", code, "print(sales.amount.sum())", "python3").await;
}

#[tokio::test]
async fn the_agent_plots_a_csv_in_r_and_the_person_has_its_variables() {
    let code = "sales <- read.csv('sales.csv')\nplot(sales$month, sales$amount)\nsales";
    plots_and_shares("r", code, "cat(sum(sales$amount))", "ir").await;
}

#[tokio::test]
async fn only_a_submission_from_a_cell_that_ends_well_completes_the_task() {
    let mut bench = Bench::open().await;
    let steps = [
        python("answer = 42\nhost.submit_output('too soon')\n1 / 0"),
        python("host.submit_output({'answer': answer})"),
        say("never asked for"),
    ];
    let frames = bench.client.turn(&bench.session, &steps).await;
    assert_eq!(jucode_testkit::text_of(&frames), r#"{"answer": 42}"#);
    let requests = bench.daemon.model.turn_requests();
    assert_eq!(requests.len(), 2);
    let failure = &requests[1].tool_results()[0];
    assert!(failure.contains("ZeroDivisionError") && !failure.contains('\x1b'), "{failure}");

    assert_eq!(frames.iter().filter(|frame| frame["type"] == "cell_queued").count(), 1);
    assert_has(&bench.notebook().await["cells"], json!([{"status": "error"}]));
    assert_has(&bench.export().await["cells"], json!([{}, {"source": "host.submit_output({'answer': answer})"}]));
    bench.client.turn(&bench.session, &[say("The conversation goes on.")]).await;

    let task = script("", &[python("host.submit_output('From a cell.')")]);
    let run = bench.daemon.configure(json!({"approval_mode": "full-access"})).cli(&["run", &task]).await;
    assert_eq!(String::from_utf8_lossy(&run.stdout).trim(), "From a cell.", "{run:?}");
}

#[tokio::test]
async fn a_turns_interrupt_spares_the_persons_cell_and_a_timeout_ends_the_agents() {
    let mut bench = Bench::open().await;
    let persons = bench.begin(ENDLESS).await;
    let turn = bench.client.start(&bench.session, &[python("open('ran', 'w')")]).await;
    bench.client.take(json!({"type": "cell_queued", "author": "agent"})).await;
    bench.call("interrupt", json!({})).await;
    bench.client.finish(&turn, "interrupted").await;
    assert_has(&bench.notebook().await["cells"], json!([{"status": "running"}, {"status": "interrupted"}]));
    bench.call("cell_interrupt", json!({"cell": persons})).await;
    bench.ended(&persons, "interrupted").await;

    let slow = tool("python", json!({"code": ENDLESS, "timeout": 0.5}));
    says(jucode_testkit::text_of(&bench.client.turn(&bench.session, &[slow, echo()]).await), "timed out after 0.5 s");
    bench.call("kernel_restart", json!({"language": "python"})).await;
    says(jucode_testkit::text_of(&bench.client.turn(&bench.session, &[python("1"), echo()]).await), "new kernel");
    assert!(!bench.daemon.project.join("ran").exists());
}
