//! Fuzzing of what a kernel says about a cell. `zmtp` has that of the transport.

use jucode_testkit::Fuzzer;
use serde_json::Value;

use crate::execution::{Channel, Execution, Step};
use crate::message::Message;

const CELL: &str = r#"{"kind":"status","content":{"execution_state":"busy"}}
{"kind":"stream","content":{"name":"stdout","text":"项目\n"}}
{"kind":"display_data","content":{"data":{"text/plain":["a","b"],"image/png":"AAAA"},"metadata":[],"transient":{"display_id":"d"}}}
{"kind":"update_display_data","content":{"data":{"text/html":"<b>1</b>"},"metadata":{},"transient":{"display_id":"d"}}}
{"kind":"clear_output","content":{"wait":true}}
{"kind":"execute_result","content":{"data":{"text/plain":"2"},"metadata":{},"execution_count":1}}
{"kind":"error","content":{"ename":"ValueError","evalue":"no","traceback":["\u001b[31mValueError"]}}
{"kind":"execute_reply","content":{"status":"error","execution_count":1}}
{"kind":"status","content":{"execution_state":"idle"}}
"#;

/// Whether the cell came to its end.
fn hear(input: &[u8]) -> bool {
    let mut execution = Execution::new("cell".into());
    let mut lines = input.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    lines.any(|line| {
        let kind = line["kind"].as_str().unwrap_or_default().to_owned();
        let channel = if kind.ends_with("_reply") { Channel::Shell } else { Channel::Iopub };
        let message = Message { kind, parent: "cell".into(), content: Ok(line["content"].clone()) };
        matches!(execution.hear(channel, message), Some(Step::Finished(_)))
    })
}

#[test]
fn fuzz_a_cell_s_messages() {
    let ending = CELL.lines().skip(7).collect::<Vec<_>>().join("\n");
    Fuzzer::new("a kernel's messages", [CELL], 1000).check(|input| {
        assert!(hear(&[input, b"\n", ending.as_bytes()].concat()), "a cell outlasts its reply and the kernel's rest");
    });
}
