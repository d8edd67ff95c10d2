//! One round: three clients send work, a fault meets it, and at a chosen moment the daemon is killed.

use std::{collections::HashSet, mem::take, time::Duration};

use jucode_testkit::{Client, FaultProxy};
use proptest::prelude::RngExt;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    Campaign,
    load::{QUICK_ENGINES, Season},
};
use crate::terminals::term::Term;

/// A kill comes shortly after one of these events of one message, or after its turn if that lacks the event.
const MOMENTS: [&str; 7] =
    ["admitted", "turn_started", "assistant_delta", "usage", "tool_start", "tool_output", "turn_ended"];
/// Claude Code and Codex are slow to start, so each has a message in one of so many rounds.
const ROUNDS_A_SLOW_ENGINE: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    /// The proxied client loses its connection, and resumes from its cursor.
    Cut,
    /// The proxied client stops reading while its terminal floods it.
    Stall,
    /// The disk fills, and has room again before the round ends.
    FullForAWhile,
    /// The disk fills, and stays full through the kill and the next start.
    Full,
}

/// Each run of so many rounds has each of these.
const FAULTS: [Fault; 9] = {
    use Fault::*;
    [None, Cut, FullForAWhile, None, Stall, None, Cut, Full, None]
};

struct Clients {
    local: Client,
    phone: Client,
    /// It hears only the session that it watches.
    proxied: Client,
    proxy: FaultProxy,
    /// What `proxied` read before it was cut off.
    earlier: Vec<Value>,
}

impl Campaign {
    /// Ends with a daemon that has just started, and with at most `last` kills in all.
    pub(super) async fn round_with_kill(&mut self, season: &mut Season, last: usize) {
        let (fault, moment) = (FAULTS[self.rounds % FAULTS.len()], MOMENTS[self.random.random_range(0..MOMENTS.len())]);
        let mut clients = self.work(season, fault, moment).await;
        // It waits for nothing: it moves the kill in between two events.
        std::thread::sleep(Duration::from_micros(self.random.random_range(0..3000)));
        self.site.daemon.crash().await;
        self.count_kill(if fault == Fault::Full { "on a full disk".to_owned() } else { format!("after {moment}") });
        clients.proxy.cut();
        for client in [&mut clients.local, &mut clients.phone, &mut clients.proxied] {
            client.closed().await;
        }
        clients.hand_in(season);
        season.ledger.note_crash();
        self.site.daemon.model.forget_requests();

        if self.kills < last && self.random.random_ratio(1, 8) {
            self.kill_a_start().await;
        }
        let orphans: HashSet<_> = self.site.daemon.processes().iter().map(|process| process.pid).collect();
        orphans.iter().for_each(|_| self.counts.add("processes orphaned by a kill"));
        self.site.daemon.start().await;
        let left = self.site.daemon.processes().into_iter().filter(|process| orphans.contains(&process.pid));
        season.ledger.findings.extend(left.map(|process| format!("leaked process: {process:?} outlived a start")));
        if fault == Fault::Full {
            season.ledger.disk_was_full = true;
            self.site.disk.as_ref().unwrap().free();
        }
    }

    /// The other faults, in one daemon, which must get over them by itself and let go of all that they leave.
    pub(super) async fn rounds_without_kill(&mut self, season: &mut Season) {
        for fault in [Fault::Cut, Fault::Stall, Fault::FullForAWhile] {
            let mut clients = self.work(season, fault, "turn_ended").await;
            clients.hand_in(season);
        }
    }

    fn count_kill(&mut self, when: String) {
        self.kills += 1;
        self.counts.add("kills");
        self.counts.add(format!("kills {when}"));
    }

    /// Kills a daemon somewhere in its recovery.
    async fn kill_a_start(&mut self) {
        let arguments = ["daemon", "--listen", "127.0.0.1:0", "--relay", &self.site.relay.url()];
        let mut starting = self.site.daemon.command(&arguments).spawn().unwrap();
        sleep(Duration::from_micros(self.random.random_range(0..60_000))).await;
        starting.start_kill().unwrap();
        let ended = starting.wait_with_output().await.unwrap();
        assert_eq!(ended.status.code(), None, "a start gave up: {}", String::from_utf8_lossy(&ended.stderr));
        self.count_kill("in a start".to_owned());
    }

    async fn work(&mut self, season: &mut Season, fault: Fault, moment: &str) -> Clients {
        let mut clients = self.connect(season).await;
        let is_full = matches!(fault, Fault::Full | Fault::FullForAWhile);
        season.carry_on(&mut clients.local).await;
        match fault {
            Fault::Stall => {
                let flood = Term::open(&mut clients.proxied, json!({})).await;
                flood.press(&mut clients.proxied, "yes\n").await;
                clients.proxied.take(json!({"type": "term_output"})).await;
                clients.proxy.stall();
            }
            _ => Term::open(&mut clients.phone, json!({})).await.press(&mut clients.phone, "sleep 86.5\n").await,
        }
        let mut key = self.send_load(season, &mut clients).await;
        self.counts.add(format!("rounds with the fault {fault:?}"));
        self.rounds += 1;

        if fault == Fault::Cut {
            self.cut(season, &mut clients).await;
        }
        if is_full {
            self.site.disk.as_ref().unwrap().fill();
            season.ledger.disk_was_full = true;
            self.send_load(season, &mut clients).await;
            let refused = season.create(&self.site);
            refused.send(&mut clients.local).await;
            clients.local.take(json!({"id": refused.key})).await;
            sleep(Duration::from_millis(self.random.random_range(0..100))).await;
            if fault == Fault::Full {
                return clients;
            }
            self.site.disk.as_ref().unwrap().free();
            let message = season.message(self.random.random_range(0..QUICK_ENGINES));
            message.send(&mut clients.local).await;
            key = message.key.clone();
        }
        until(&mut clients.local, &key, moment).await;
        clients
    }

    async fn connect(&mut self, season: &Season) -> Clients {
        let (mut local, proxy) =
            (self.site.daemon.connect().await, FaultProxy::start(self.site.daemon.address()).await);
        let mut proxied = self.site.daemon.connect_through(&proxy, "events=watched").await;
        proxied.call("watch", json!({"session": season.sessions[0].0, "tail": 1})).await;
        Clients { phone: self.site.call_phone(&mut local).await, local, proxied, proxy, earlier: Vec::new() }
    }

    /// Waits for no answer. Returns the key of the message that times the kill.
    async fn send_load(&mut self, season: &mut Season, Clients { local, phone, proxied, .. }: &mut Clients) -> String {
        let random = &mut self.random;
        let slow = (QUICK_ENGINES..season.sessions.len())
            .find(|slow| self.rounds % ROUNDS_A_SLOW_ENGINE == (slow - QUICK_ENGINES) * ROUNDS_A_SLOW_ENGINE / 2 + 1);
        let chosen = slow.unwrap_or(random.random_range(0..QUICK_ENGINES));
        let timing = season.message(chosen);
        let key = timing.key.clone();
        timing.send(local).await;
        season.rename().send(local).await;
        if random.random_ratio(1, 4) {
            season.create(&self.site).send(phone).await;
        }

        let mut clients = [local, phone, proxied];
        for to in (0..QUICK_ENGINES).filter(|to| *to != chosen) {
            // An ACP session is for local clients.
            let from = if season.sessions[to].1 == "acp" { 0 } else { random.random_range(0..3) };
            if random.random_ratio(2, 3) {
                season.message(to).send(clients[from]).await;
            }
        }
        season.mail(random).send(clients[random.random_range(0..3)]).await;
        season.upload(random).send(clients[random.random_range(0..3)]).await;
        // As a client does that missed the answer.
        let sent: Vec<_> = season.ledger.requests.iter().filter(|request| request.may_be_repeated()).collect();
        sent[random.random_range(0..sent.len())].send(clients.first_mut().unwrap()).await;
        key
    }

    async fn cut(&mut self, season: &Season, clients: &mut Clients) {
        sleep(Duration::from_micros(self.random.random_range(0..20_000))).await;
        clients.proxy.cut();
        clients.proxied.closed().await;
        clients.earlier = take(&mut clients.proxied.frames);
        let after = clients.earlier.iter().filter_map(|frame| frame["seq"].as_u64()).max();
        let cursor = json!({"session": season.sessions[0].0, "after": after, "epoch": clients.local.hello["epoch"]});
        clients.proxied = self.site.daemon.connect_through(&clients.proxy, "events=watched").await;
        clients.proxied.call("watch", cursor).await;
    }
}

impl Clients {
    fn hand_in(&mut self, season: &mut Season) {
        self.earlier.append(&mut self.proxied.frames);
        for frames in [&mut self.local.frames, &mut self.phone.frames, &mut self.earlier] {
            season.ledger.hear(take(frames));
        }
    }
}

/// Reads until the message with this key has come to the moment.
async fn until(client: &mut Client, key: &str, moment: &str) {
    let admitted = client.take(json!({"id": key})).await;
    assert_eq!(admitted["type"], "admitted", "{admitted}");
    if moment == "admitted" {
        return;
    }
    let mut has_started = false;
    loop {
        let event = client.take(json!({"session": admitted["session"]})).await;
        // Its recovery was late.
        if event["type"] == "tool_uncertain" {
            client.send("ack_interrupted", json!({"session": admitted["session"]})).await;
        }
        has_started |= event["type"] == "turn_started" && event["execution_id"] == admitted["execution_id"];
        if has_started && (event["type"] == moment || event["type"] == "turn_ended") {
            return;
        }
    }
}
