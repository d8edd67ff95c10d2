//! A person's cells: their order, interrupts, outputs and pages.

use super::*;

#[tokio::test]
async fn a_cell_is_answered_first_then_told_in_order_and_runs_once_for_a_key() {
    let mut bench = Bench::open().await;
    let op = json!({"language": "python", "code": "n = globals().get('n', 0) + 1\nprint('好')\nn", "dedupe_key": "k"});
    let first = bench.call("cell_run", op.clone()).await;
    let again = json!({"cell": first["cell"], "execution_id": first["execution_id"], "duplicate": true});
    assert_has(&bench.call("cell_run", op.clone()).await, again.clone());
    assert_eq!(bench.ended(&first["cell"], "ok").await, "好\n1");

    let own = bench.client.frames.iter().filter(|frame| frame["cell"] == first["cell"] && frame["duplicate"] != true);
    let mut kinds: Vec<_> = own.map(|frame| frame["type"].as_str().unwrap()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["cell_accepted", "cell_queued", "cell_started", "cell_output", "cell_finished"]);
    let states = bench.client.frames.iter().filter(|frame| frame["type"] == "kernel_status");
    assert_eq!(states.map(|frame| &frame["state"]).collect::<Vec<_>>(), ["starting", "busy", "idle"]);
    let before = bench.notebook().await;
    assert_has(
        &before,
        json!({"cells": [{"author": "user", "execution_count": 1}], "kernels": [{}, {"state": "off"}]}),
    );

    bench.crash().await;
    assert_has(&bench.call("cell_run", op).await, again);
    assert_eq!(bench.notebook().await["cells"], before["cells"]);
    assert_eq!(bench.kernels(), 0);
}

#[tokio::test]
async fn an_interrupt_reaches_only_the_cell_that_it_names() {
    let mut bench = Bench::open().await;
    let over = bench.queue("python", "x = 6").await;
    let running = bench.begin(ENDLESS).await;
    let (withdrawn, last) = (bench.queue("python", "x = 0").await, bench.queue("python", "x * 7").await);
    for cell in [&over, &withdrawn] {
        bench.call("cell_interrupt", json!({"cell": cell})).await;
    }
    assert_eq!(bench.ended(&withdrawn, "interrupted").await, "");
    let statuses = ["ok", "running", "interrupted", "queued"].map(|status| json!({"status": status}));
    assert_has(&bench.notebook().await["cells"], json!(statuses));
    bench.refused("cell_interrupt", json!({"cell": "c-none"}), "not_found", "no cell").await;

    bench.call("cell_interrupt", json!({"cell": running})).await;
    says(bench.ended(&running, "interrupted").await, "KeyboardInterrupt");
    assert_eq!(bench.ended(&last, "ok").await, "42");

    let running = bench.begin(ENDLESS).await;
    bench.call("interrupt", json!({})).await;
    bench.ended(&running, "interrupted").await;
    assert_eq!(bench.python("x").await, "6");
}

#[tokio::test]
async fn a_cell_that_ignores_interrupts_loses_its_kernel_and_the_other_stays() {
    let mut bench = Bench::open().await;
    bench.run("r", "y <- 5", "ok").await;
    let deaf = bench.begin(&format!("import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n{ENDLESS}")).await;
    let next = bench.queue("r", "cat(y)").await;
    bench.call("cell_interrupt", json!({"cell": deaf})).await;
    says(bench.ended(&deaf, "interrupted").await, "did not stop");
    assert_eq!(bench.ended(&next, "ok").await, "5");
    assert_has(&bench.notebook().await["kernels"], json!([{"state": "off", "recoverable": true}, {"state": "idle"}]));

    bench.call("kernel_restart", json!({"language": "r"})).await;
    bench.client.take(json!({"type": "kernel_status", "language": "r", "state": "off"})).await;
    assert_eq!(bench.kernels(), 0);
    let file = bench.export().await;
    assert_has(
        &file,
        json!({"metadata": {"kernelspec": {"name": "python3"}}, "cells": [{"source": "%%R\ny <- 5"}, {}, {}]}),
    );
}

#[tokio::test]
async fn floods_are_bounded_and_a_redrawn_output_is_kept_once() {
    let mut bench = Bench::open().await;
    let text = bench.python("for i in range(30): print('x' * 100_000, flush=True)\nprint('the end')").await;
    assert!(text.len() < 1100 << 10 && text.ends_with("the end"), "{}", text.len());
    says(&text, "bytes of printed text are left out");
    let sent = bench.client.frames.iter().filter(|frame| frame["type"] == "cell_output");
    assert_eq!(text_of(&json!({"outputs": sent.map(|frame| &frame["output"]).collect::<Vec<_>>()})), text);

    let redrawn = "from IPython.display import clear_output\nprint('gone')\nclear_output()\n\
                   bar = display(0, display_id=True)\nfor i in range(50): bar.update(i)";
    assert_eq!(bench.python(redrawn).await, "49");
    let last = bench.client.frames.iter().rfind(|frame| frame["type"] == "cell_outputs").unwrap();
    assert_eq!(text_of(last), "49");
    says(bench.run("python", "input()", "error").await, "StdinNotImplementedError");
    assert_eq!(bench.python("print('sk-' + 'x')\nimport os; os.environ.get('SCRIPTED_KEY')").await, "sk-x");

    let page = bench.call("notebook_get", json!({"limit": 2})).await;
    assert_has(&page["cells"], json!([{"code": "input()"}, {"status": "ok"}]));
    let earlier = bench.call("notebook_get", json!({"before": page["before"]})).await;
    assert_has(&earlier, json!({"cells": [{"execution_count": 1}, {"code": redrawn}], "before": null}));
    bench.refused("notebook_get", json!({"before": "c-none"}), "bad_request", "cursor").await;
    bench.export().await;
}

#[tokio::test]
async fn what_cannot_run_is_refused_before_anything_starts() {
    let mut daemon = Daemon::new().await;
    daemon.env("JUCODE_KERNEL_PATH", "");
    let mut bench = Bench::on(daemon).await;
    bench.refused("cell_run", json!({"language": "python", "code": " \n"}), "bad_request", "empty").await;
    let huge = json!({"language": "python", "code": "1".repeat((1 << 20) + 1)});
    bench.refused("cell_run", huge, "too_large", "1 MiB").await;
    let frames = bench.client.turn(&bench.session, &[python("1"), jucode_testkit::echo()]).await;
    says(jucode_testkit::text_of(&frames), "ipykernel");
    assert!(!bench.daemon.model.turn_requests()[0].body["tools"].to_string().contains("Jupyter"));

    bench.call("session_close", json!({})).await;
    bench.refused("cell_run", json!({"language": "python", "code": "1"}), "unavailable", "ipykernel").await;
    bench.refused("cell_run", json!({"language": "r", "code": "1"}), "unavailable", "install").await;
    let notebook = bench.notebook().await;
    assert_has(&notebook, json!({"cells": [], "kernels": [{"state": "missing"}, {"state": "missing"}]}));
    says(notebook["kernels"][1]["install"].as_str().unwrap().to_lowercase(), "irkernel");
    assert_has(&bench.client.row(&bench.session).await, json!({"open": false}));
    assert!(!bench.daemon.journal(&bench.session).with_file_name("cells.jsonl").exists());
    assert_eq!(bench.export().await["cells"], json!([]));
}

#[tokio::test]
async fn closing_ends_every_cell_and_deleting_erases_them() {
    let mut bench = Bench::open().await;
    bench.client.turn(&bench.session, &[]).await;
    assert!(bench.kernels() == 0 && !bench.daemon.home.join(".jucode/run/kernels").exists());
    let running = bench.begin(&format!("print('y' * 5000)\n{ENDLESS}")).await;
    let mut waiting = Vec::new();
    for _ in 0..100 {
        waiting.push(bench.queue("python", "open('ran', 'w')").await);
    }
    bench.refused("cell_run", json!({"language": "python", "code": "1"}), "rate_limited", "100").await;
    bench.refused("session_delete", json!({}), "conflict", "running").await;

    bench.call("session_close", json!({})).await;
    bench.client.take(json!({"type": "cell_finished", "cell": running, "status": "interrupted"})).await;
    assert_eq!(bench.ended(&waiting[99], "interrupted").await, "");
    assert!(bench.kernels() == 0 && !bench.daemon.project.join("ran").exists());
    assert_eq!(bench.python("1 + 1").await, "2");

    bench.call("session_delete", json!({})).await;
    assert!(bench.kernels() == 0 && !bench.daemon.journal(&bench.session).parent().unwrap().exists());
    bench.refused("notebook_get", json!({}), "not_found", "no such session").await;
}
