//! Bringing variables back.

use super::*;

async fn recover(bench: &mut Bench, fields: Value) -> Value {
    let accepted = bench.call("notebook_recover", fields).await;
    bench.client.take(json!({"type": "notebook_recovered", "execution_id": accepted["execution_id"]})).await
}

#[tokio::test]
async fn only_safe_cells_run_again_and_only_on_request() {
    let mut bench = Bench::open().await;
    let mut cells = Vec::new();
    for (code, status) in [
        ("import random\nprices = [1, 2, 3]", "ok"),
        ("open('runs', 'a').write('x')", "ok"),
        ("luck = random.random()", "ok"),
        ("twice = luck * 2", "ok"),
        ("total = sum(prices)", "ok"),
        ("1 / 0", "error"),
        ("mine = 'old'", "ok"),
    ] {
        cells.push(bench.queue("python", code).await);
        bench.ended(cells.last().unwrap(), status).await;
    }
    bench.crash().await;
    assert_has(&bench.notebook().await["kernels"], json!([{"recoverable": true}, {"recoverable": false}]));
    assert_eq!(bench.python("mine = 'new'\n'total' in dir()").await, "False");

    let recovery = recover(&mut bench, json!({})).await;
    let skipped = [
        (1, "it wrote files"),
        (2, "it uses `random`, which is not safe to repeat"),
        (3, "it needs `luck`, which was not brought back"),
        (5, "it failed"),
        (6, "it touches `mine`, which a newer cell has set"),
    ];
    let skipped = skipped.map(|(at, reason)| json!({"cell": cells[at], "reason": reason}));
    let expected = json!({"status": "partial", "replayed": [cells[0], cells[4]], "skipped": skipped});
    assert_has(&recovery, expected.clone());
    assert_eq!(bench.python("total, mine, 'twice' in dir()").await, "(6, 'new', False)");
    assert_eq!(fs::read(bench.daemon.project.join("runs")).unwrap(), b"x");
    let notebook = bench.notebook().await;
    assert_has(&notebook, json!({"recovery": expected, "kernels": [{"recoverable": false}, {}]}));
    assert_eq!(notebook["cells"].as_array().unwrap().len(), 9);
    assert_has(&recover(&mut bench, json!({})).await, json!({"status": "complete", "replayed": []}));
}

#[tokio::test]
async fn a_set_comes_back_in_its_order_and_a_masked_key_does_not_come_back() {
    let mut bench = Bench::open().await;
    bench.python("letters = list(set('abcdefghijklmnop'))").await;
    bench.python(&format!("key = '{}'", bench.daemon.token())).await;
    let before = bench.python("letters").await;
    bench.crash().await;

    let skipped = json!([{"reason": "it held a key, which was not kept"}]);
    assert_has(&recover(&mut bench, json!({})).await, json!({"status": "partial", "skipped": skipped}));
    assert_eq!(bench.python("letters").await, before);
}

#[tokio::test]
async fn r_comes_back_whole_before_the_cell_that_waits_and_a_restart_begins_anew() {
    let mut bench = Bench::open().await;
    bench.run("r", "forgotten <- 1", "ok").await;
    bench.call("kernel_restart", json!({"language": "r"})).await;
    let loading = bench.queue("r", "sales <- read.csv('sales.csv')").await;
    bench.ended(&loading, "ok").await;
    bench.call("session_close", json!({})).await;

    bench.call("notebook_recover", json!({"language": "r"})).await;
    assert_eq!(bench.run("r", "cat(sum(sales$amount), exists('forgotten'))", "ok").await, "60 FALSE");
    bench.client.take(json!({"type": "notebook_recovered", "status": "complete", "replayed": [loading]})).await;
}

#[tokio::test]
async fn a_recovery_can_be_interrupted_and_asked_for_again() {
    let mut bench = Bench::open().await;
    fs::write(bench.daemon.project.join("n.txt"), "1").unwrap();
    bench.python("import numpy as np\nn = int(np.loadtxt('n.txt'))").await;
    bench.python("for i in range(n): pass").await;
    bench.call("kernel_restart", json!({"language": "python"})).await;
    fs::write(bench.daemon.project.join("n.txt"), "1e15").unwrap();

    bench.client.forget_frames();
    let accepted = bench.call("notebook_recover", json!({})).await;
    bench.client.take(json!({"type": "kernel_status", "state": "busy"})).await;
    bench.call("cell_interrupt", json!({"cell": accepted["execution_id"]})).await;
    let stopped = bench.client.take(json!({"type": "notebook_recovered", "status": "partial"})).await;
    assert_eq!(stopped["skipped"][0]["reason"], "the recovery was stopped");

    fs::write(bench.daemon.project.join("n.txt"), "2").unwrap();
    assert_has(&recover(&mut bench, json!({})).await, json!({"status": "complete", "skipped": []}));
    assert_eq!(bench.python("n, i").await, "(2, 1)");
}
