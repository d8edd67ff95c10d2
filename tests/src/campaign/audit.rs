//! Holds a ledger against what the daemon and the disk show. Each finding starts with its kind.

use std::{
    collections::{HashMap, HashSet},
    fs,
    mem::take,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::Client;
use serde_json::{Value, json};

use super::{
    leaks,
    ledger::{Ledger, NO_ROOM, Request},
    load::{SENT_ON, Season, list},
    site::Site,
};

const PAUSE: Duration = Duration::from_millis(50);

/// Lets the season's work end, checks it, closes its sessions, and looks for leaks. What may yet mend by itself is a
/// finding only if it lasts through `patience`.
pub(super) async fn audit(site: &Site, season: &mut Season, patience: Duration) -> Vec<String> {
    let mut client = site.daemon.connect().await;
    let mut findings = lasting(patience, async || {
        season.carry_on(&mut client).await;
        let shown = Shown::read(site, season, &mut client).await;
        season.ledger.hear(take(&mut client.frames));
        client.forget_frames();
        season.ledger.outcomes = shown.messages.values().flatten().map(|message| message.state.clone()).collect();
        shown.findings(&season.ledger)
    })
    .await;
    for (session, _) in &season.sessions {
        findings.extend(usage_findings(site, session, &mut client).await);
    }
    for row in list(&mut client.call("session_list", json!({})).await, "sessions") {
        if row["open"] == true {
            client.call("session_close", json!({"session": row["session"]})).await;
        }
    }
    findings.extend(lasting(patience, async || leaks::findings(site)).await);
    let logs = site.daemon.log() + &site.relay.log();
    findings.extend(logs.lines().filter(|line| line.contains("panicked")).map(|line| format!("panic: {line}")));
    findings.extend(take(&mut season.ledger.findings));
    findings
}

async fn lasting(patience: Duration, mut look: impl AsyncFnMut() -> Vec<String>) -> Vec<String> {
    let deadline = Instant::now() + patience;
    loop {
        let findings = look().await;
        if findings.is_empty() || Instant::now() > deadline {
            return findings;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// A message in a transcript.
struct Message {
    execution: String,
    /// Its admission's.
    state: String,
    is_built_in: bool,
}

#[derive(Default)]
struct Shown {
    rows: Vec<Value>,
    /// Sessions at work, actions, timers and agents' messages that wait.
    unsettled: Vec<Value>,
    /// By key.
    messages: HashMap<String, Vec<Message>>,
    /// The tool calls of each message, by its key.
    calls: HashMap<String, Vec<Value>>,
    replies: HashSet<String>,
    effects: Vec<String>,
}

impl Shown {
    async fn read(site: &Site, season: &Season, client: &mut Client) -> Self {
        let mut ask = async |op, fields, name| list(&mut client.call(op, fields).await, name);
        let mut unsettled = ask("timer_list", json!({}), "timers").await;
        for agent in &season.agents {
            let mail = ask("message_list", json!({"agent": agent, "limit": 1000}), "messages").await;
            unsettled.extend(mail.into_iter().filter(|row| row["status"] != "delivered"));
        }
        unsettled.extend(ask("actions_list", json!({}), "actions").await);
        let rows = ask("session_list", json!({}), "sessions").await;
        let is_at_work = |row: &&Value| matches!(row["state"].as_str(), Some("running" | "waiting" | "blocked"));
        unsettled.extend(rows.iter().filter(is_at_work).cloned());

        let mut shown = Self { unsettled, ..Self::default() };
        for row in &rows {
            if season.sessions.iter().any(|(id, _)| row["session"] == *id)
                || season.agents.iter().any(|it| row["agent"] == *it)
            {
                shown.read_session(row, site).await;
            }
        }
        Self { rows, effects: site.effects(), ..shown }
    }

    /// By pages, since watching a session would turn its deferred actions into cards.
    async fn read_session(&mut self, row: &Value, site: &Site) {
        let mut client = site.daemon.connect_with("events=watched&sessions=changes").await;
        let (session, mut items, mut before) = (&row["session"], Vec::new(), Value::Null);
        loop {
            let mut page = client.call("transcript_page", json!({"session": session, "before": before})).await;
            items.splice(..0, list(&mut page, "items"));
            before = page["before"].take();
            if before.is_null() {
                break;
            }
        }
        let (admissions, mut last_key) = (records(site, text(session), "admitted"), String::new());
        for item in items {
            let (content, summary) = (text(&item["content"]), text(&item["summary"]));
            match (text(&item["role"]), content.split_once(" SCRIPT[")) {
                ("user", Some((start, _))) => {
                    last_key = start.rsplit('\n').next().unwrap().to_owned();
                    // An agent's message is admitted under its id.
                    let admitted = admissions.iter().find(|it| it["execution_id"] == item["execution_id"]);
                    let fields =
                        json!({"session": session, "dedupe_key": admitted.map_or("", |it| text(&it["dedupe_key"]))});
                    let state = text(&client.call("admission_get", fields).await["state"]).to_owned();
                    let (execution, is_built_in) = (text(&item["execution_id"]).into(), row["engine"] == "jucode");
                    self.messages.entry(last_key.clone()).or_default().push(Message { execution, state, is_built_in });
                }
                ("assistant", _) if item["cut_off"] != true => drop(self.replies.insert(content.to_owned())),
                ("tool", _) => {
                    // A deferred action may run long after its message.
                    let named = summary.strip_suffix(" >> ran").and_then(|start| start.rsplit(' ').next());
                    self.calls.entry(named.unwrap_or(&last_key).to_owned()).or_default().push(item.clone());
                }
                _ => {}
            }
        }
    }

    fn findings(&self, ledger: &Ledger) -> Vec<String> {
        let mut findings: Vec<_> = self.unsettled.iter().map(|row| format!("stuck: {row}")).collect();
        for request in &ledger.requests {
            let (key, acknowledgement) = (&request.key, request.acknowledgements.first());
            let is_kept = match (request.op, acknowledgement) {
                ("user_message" | "message_send", _) => {
                    findings.extend(self.message_findings(request));
                    true
                }
                ("upload", Some(reply)) if request.fields["last"] == true => {
                    fs::read(text(&reply["path"])).ok() == BASE64_STANDARD.decode(text(&request.fields["data"])).ok()
                }
                ("session_create", Some(reply)) => self.row(&reply["session"]).is_some(),
                ("session_meta", Some(_)) => {
                    let title = self.row(&request.fields["session"]).map_or("", |row| text(&row["title"]));
                    ledger.requests.iter().skip_while(|it| it.key != *key).any(|later| later.key == title)
                }
                _ => true,
            };
            findings.extend(
                (!is_kept).then(|| format!("lost: {} {key}, answered by {}", request.op, json!(acknowledgement))),
            );
        }
        findings.extend(self.messages.keys().flat_map(|key| self.turn_findings(key, ledger)));
        findings
    }

    fn row(&self, session: &Value) -> Option<&Value> {
        self.rows.iter().find(|row| row["session"] == *session)
    }

    fn message_findings(&self, Request { key, acknowledgements, .. }: &Request) -> Vec<String> {
        let (mut findings, answers) = (Vec::new(), json!(acknowledgements));
        let mut executions = acknowledgements.iter().filter_map(|reply| reply["execution_id"].as_str());
        match self.messages.get(key) {
            _ if acknowledgements.is_empty() => findings.push(format!("stuck: {key} is never acknowledged")),
            None => findings.push(format!("lost: {key} is in no transcript, after {answers}")),
            Some(shown) if executions.any(|execution| execution != shown[0].execution) => {
                findings.push(format!("lost: {key} ran as {}, after {answers}", shown[0].execution));
            }
            Some(_) => {}
        }
        if acknowledgements.iter().filter(|reply| reply["duplicate"] == false).count() > 1 {
            findings.push(format!("twice: {key} was taken as new, by {answers}"));
        }
        findings
    }

    fn turn_findings(&self, key: &str, ledger: &Ledger) -> Vec<String> {
        let (shown, calls) = (&self.messages[key], self.calls.get(key).map_or(&[][..], Vec::as_slice));
        let Message { execution, state, is_built_in } = &shown[0];
        let (starts, heard) = ledger.turns.get(execution).map_or((0, &[][..]), |turn| (turn.starts, &turn.outcomes));
        let ran = self.effects.iter().filter(|ran| *ran == key).count();
        let effects = ran + self.messages.get(&format!("{key}{SENT_ON}")).map_or(0, Vec::len);
        let outputs = || calls.iter().map(|call| (text(&call["output"]), call["is_error"] == true));
        let is_done = outputs().any(|(output, is_error)| !is_error && !output.contains(r#""deferred""#));
        // Another engine runs its tools without waiting for our journal.
        let may_be_done = !is_built_in || outputs().any(|(output, _)| output.contains(r#""uncertain":true"#));
        let was_refused = outputs().any(|(output, _)| output.contains(NO_ROOM));
        let is_whole = state == "completed" || state == "needs_input";
        let has_reply = self.replies.iter().any(|reply| reply.ends_with(&format!("done {key}")));

        let checks = [
            (shown.len() > 1, "twice: it is in transcripts more than once"),
            (starts > 1 || heard.len() > 1, "twice: its turn started or ended more than once"),
            (effects > 1, "twice: its call took effect more than once"),
            (!is_whole && state != "interrupted" && state != "failed", "stuck: its turn has no outcome"),
            (heard.iter().any(|outcome| outcome != state), "lost: the outcome that was heard"),
            (state == "completed" && !has_reply, "lost: its reply"),
            (effects == 0 && is_done, "lost: the effect of a call that is shown as done"),
            (effects == 0 && is_whole && !may_be_done && !was_refused, "lost: its call never ran"),
            (effects > 0 && !is_done && !may_be_done, "lost: the record of a call that took effect"),
        ];
        let facts = || {
            format!(
                "{key} ({execution}) is {state}, heard {heard:?}, {effects} effects of {:?}",
                Vec::from_iter(outputs())
            )
        };
        checks.into_iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, what)| format!("{what}: {}", facts())).collect()
    }
}

/// Each turn in a session's journal counts in its usage, and has no second row in the usage ledger.
async fn usage_findings(site: &Site, session: &str, client: &mut Client) -> Vec<String> {
    let counted = client.call("session_usage", json!({"session": session})).await["turns"].to_string();
    let rows = fs::read_to_string(site.daemon.state().join("usage.jsonl")).unwrap_or_default();
    let finding = |start: Value| {
        let turn = start["turn_id"].to_string();
        match rows.matches(&turn).count() {
            _ if !counted.contains(&turn) => Some(format!("lost: the usage of {start}")),
            2.. => Some(format!("twice: the usage of {start}")),
            _ => None,
        }
    };
    records(site, session, "turn_started").into_iter().filter_map(finding).collect()
}

/// The data of a journal's records of one kind.
fn records(site: &Site, session: &str, kind: &str) -> Vec<Value> {
    let journal = fs::read(site.daemon.journal(session)).unwrap();
    let records = journal.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    records.filter(|record| record["kind"] == kind).map(|mut record| record["data"].take()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
