//! Many saved sessions: the start, and a turn in one of them beside a turn in a home with ten.

use std::{fs, time::Instant};

use jucode_testkit::measure::{cpu_ms_during, median, megabytes};
use jucode_testkit::{Client, Daemon, Signal, repeat};
use serde_json::json;

const FEW: usize = 10;
const STARTS: usize = 7;
const TURNS: usize = 200;
const TARGET_START_MS: f64 = 200.0;
/// Two daemons with the same homes differ by about this much.
const NOISE: f64 = 1.1;

/// Prints the figures, and says whether they meet the targets.
pub(crate) async fn measure(saved: usize) -> bool {
    let mut homes = [Home::with(FEW).await, Home::with(saved).await];
    // In turns, so that other load on the machine falls on both alike.
    for _ in 0..TURNS {
        for home in &mut homes {
            home.take_turn().await;
        }
    }
    println!("{:>8}{:>12}{:>12}{:>15}{:>12}", "saved", "start, ms", "turn, ms", "its CPU, ms", "memory, MB");
    let [few, many] = homes.each_ref().map(|home| {
        let (start, turn, cpu) = (home.start_ms, median(home.turn_ms.clone()), median(home.cpu_ms.clone()));
        println!("{:>8}{start:>12.1}{turn:>12.2}{cpu:>15.2}{:>12.1}", home.saved, megabytes(home.daemon.pid()));
        (start, cpu)
    });
    println!("targets: a start in {TARGET_START_MS} ms, and the same CPU for a turn");
    many.0 <= TARGET_START_MS && many.1 <= few.1 * NOISE
}

struct Home {
    saved: usize,
    daemon: Daemon,
    /// It asks for nothing special, so it is sent the whole list whenever that changes.
    client: Client,
    session: String,
    start_ms: f64,
    turn_ms: Vec<f64>,
    cpu_ms: Vec<f64>,
}

impl Home {
    async fn with(saved: usize) -> Self {
        let mut daemon = Daemon::started().await;
        let mut client = daemon.connect().await;
        let first = client.session(&daemon.project).await;
        client.turn(&first, &[repeat("A reply of some length. ", 50)]).await;
        client.call("session_meta", json!({"session": first, "title": "Find out why the tests fail"})).await;
        daemon.signal(Signal::TERM).await;
        let session = copy_session(&daemon, &first, saved - 1);

        let mut starts = Vec::new();
        for _ in 0..STARTS {
            let began = Instant::now();
            daemon.start().await;
            daemon.connect_with("sessions=changes").await.take(json!({"type": "sessions"})).await;
            starts.push(began.elapsed().as_secs_f64() * 1e3);
            daemon.signal(Signal::TERM).await;
        }
        daemon.start().await;
        let mut client = daemon.connect().await;
        assert_eq!(client.take(json!({"type": "sessions"})).await["sessions"].as_array().unwrap().len(), saved);
        client.call("session_open", json!({"session": session})).await;
        assert_eq!(client.transcript(&session).await.len(), 2);
        Self { saved, daemon, client, session, start_ms: median(starts), turn_ms: Vec::new(), cpu_ms: Vec::new() }
    }

    async fn take_turn(&mut self) {
        let turn = async {
            let began = Instant::now();
            self.client.turn(&self.session, &[]).await;
            self.turn_ms.push(began.elapsed().as_secs_f64() * 1e3);
        };
        self.cpu_ms.push(cpu_ms_during(self.daemon.pid(), turn).await);
        self.client.forget_frames();
    }
}

/// Repeats all that the daemon stored of a session under new ids, and returns the last of them.
fn copy_session(daemon: &Daemon, session: &str, copies: usize) -> String {
    let ids: Vec<_> = (0..copies).map(|number| format!("{number:032x}")).collect();
    let journal = fs::read_to_string(daemon.journal(session)).unwrap();
    for id in &ids {
        let path = daemon.journal(id);
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(path, journal.replace(session, id)).unwrap();
    }
    for log in ["sessions.jsonl", "usage.jsonl"].map(|name| daemon.state().join(name)) {
        let lines = fs::read_to_string(&log).unwrap();
        fs::write(log, ids.iter().fold(lines.clone(), |all, id| all + &lines.replace(session, id))).unwrap();
    }
    ids[copies - 1].clone()
}
