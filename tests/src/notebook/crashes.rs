//! Kernels and daemons that die, and files that are damaged.

use jucode_testkit::{Signal, eventually};

use super::*;

#[tokio::test]
async fn a_dead_kernel_fails_its_cell_and_the_next_gets_a_new_one() {
    let mut bench = Bench::open().await;
    let dying = bench.queue("python", "x = 1\nimport os\nos._exit(7)").await;
    let next = bench.queue("python", "'x' in globals()").await;
    says(bench.ended(&dying, "error").await, "KernelDied: the kernel ended (exit status: 7)");
    assert_eq!(bench.ended(&next, "ok").await, "False");

    bench.client.forget_frames();
    let when_told = "import os, threading, time\ndef die():\n  while not os.path.exists('die'): time.sleep(0.01)\n  \
                     os._exit(1)\nthreading.Thread(target=die).start()";
    bench.python(when_told).await;
    fs::write(bench.daemon.project.join("die"), "").unwrap();
    bench.client.take(json!({"type": "kernel_status", "state": "off", "recoverable": true})).await;

    let running = bench.begin(ENDLESS).await;
    bench.call("kernel_restart", json!({"language": "python"})).await;
    says(bench.ended(&running, "interrupted").await, "restarted");
    assert_eq!(bench.kernels(), 0);
    bench.export().await;
}

#[tokio::test]
async fn a_kernel_that_cannot_start_says_why() {
    let mut daemon = Daemon::new().await;
    let data = daemon.home.join("jupyter");
    fs::create_dir_all(data.join("kernels/python3")).unwrap();
    let spec = json!({"argv": ["/bin/sh", "-c", "echo No module named ipykernel >&2; exit 1"], "language": "python"});
    fs::write(data.join("kernels/python3/kernel.json"), spec.to_string()).unwrap();
    daemon.env("JUCODE_KERNEL_PATH", data);
    let mut bench = Bench::on(daemon).await;
    says(bench.run("python", "1", "error").await, "No module named ipykernel");
    assert_has(&bench.notebook().await["kernels"][0], json!({"state": "off", "recoverable": false}));
}

#[tokio::test]
async fn after_a_crash_nothing_runs_and_the_output_so_far_is_kept() {
    let mut bench = Bench::open().await;
    let running = bench.begin(ENDLESS).await;
    bench.queue("python", "open('ran', 'w')").await;
    let log = bench.daemon.journal(&bench.session).with_file_name("cells.jsonl");
    let saved = log.with_file_name(format!("cells/{}.json", running.as_str().unwrap()));
    eventually("the output is saved", || saved.exists()).await;
    let whole = fs::read_to_string(&log).unwrap();
    fs::write(&log, format!("damaged\n{whole}{{\"kind\":\"fini")).unwrap();
    bench.crash().await;

    assert_eq!(bench.kernels(), 0);
    assert_eq!(fs::read_dir(bench.daemon.home.join(".jucode/run/kernels")).unwrap().count(), 0);
    assert_has(&bench.notebook().await["cells"], json!([{"status": "interrupted"}, {"status": "interrupted"}]));
    assert_eq!(text_of(&bench.cell(&running).await), "running\n[The session stopped before this cell ended.]");
    assert_eq!(bench.python("import os; os.path.exists('ran')").await, "False");

    bench.begin(ENDLESS).await;
    assert!(bench.daemon.signal(Signal::TERM).await.success());
    assert_eq!(bench.kernels(), 0);
}

#[tokio::test]
async fn an_agents_cell_that_a_crash_cut_off_is_uncertain_and_not_run_again() {
    let mut bench = Bench::open().await;
    bench.client.start(&bench.session, &[python(&format!("open('runs', 'a').write('x')\n{ENDLESS}"))]).await;
    bench.client.take(json!({"type": "cell_output"})).await;
    bench.crash().await;
    bench.client.take(json!({"type": "tool_uncertain", "name": "python"})).await;
    assert_has(&bench.notebook().await["cells"], json!([{"author": "agent", "status": "interrupted"}]));
    assert_eq!((bench.kernels(), fs::read(bench.daemon.project.join("runs")).unwrap()), (0, b"x".into()));
}

#[tokio::test]
async fn a_cell_that_cannot_be_recorded_does_not_run() {
    let mut bench = Bench::open().await;
    let log = bench.daemon.journal(&bench.session).with_file_name("cells.jsonl");
    std::os::unix::fs::symlink("missing/cells.jsonl", &log).unwrap();
    let op = json!({"language": "python", "code": "1", "dedupe_key": "k"});
    bench.refused("cell_run", op.clone(), "unavailable", "cells.jsonl").await;
    assert_eq!(bench.kernels(), 0);
    fs::remove_file(log).unwrap();
    assert_has(&bench.call("cell_run", op).await, json!({"duplicate": false}));
}
