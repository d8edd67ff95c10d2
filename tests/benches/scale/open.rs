//! Many open sessions, a tenth of which stream, each to every client.

use std::{
    net::SocketAddr,
    thread,
    time::{Duration, Instant},
};

use futures_util::{SinkExt, StreamExt, future::join_all};
use jucode_testkit::measure::{cpu_seconds, median, megabytes, quantile};
use jucode_testkit::{Daemon, gate, repeat, trickle};
use serde_json::json;
use tokio::{net::TcpStream, time::interval};
use tokio_tungstenite::{WebSocketStream, client_async};

const CLIENTS: usize = 20;
const DELTAS: usize = 800;
const DELTA_PAUSE: Duration = Duration::from_millis(25);
/// One in each delta, so that they can be counted however they are joined.
const MARK: char = '~';
const PING_PAUSE: Duration = Duration::from_millis(100);
const TARGET_MEGABYTES: f64 = 250.0;
const TARGET_PING_MS: f64 = 10.0;

/// Prints the figures, and says whether they meet the targets.
pub(crate) async fn measure(open: usize) -> bool {
    let daemon = Daemon::started().await;
    let mut driver = daemon.connect_with("events=watched&sessions=changes").await;
    let mut sessions = Vec::new();
    for _ in 0..open {
        let session = driver.session(&daemon.project).await;
        driver.turn(&session, &[repeat("A reply of some length. ", 50)]).await;
        driver.call("unwatch", json!({"session": session})).await;
        driver.forget_frames();
        sessions.push(session);
    }
    daemon.model.forget_requests();
    let streaming = &sessions[..open / 10];
    for session in streaming {
        driver.start(session, &[gate("go").then(trickle(&format!("word {MARK}"), DELTAS, DELTA_PAUSE))]).await;
    }
    drop(driver);
    let at_rest = megabytes(daemon.pid());

    // On a thread of their own, so that the model's work is not counted as the daemon's delay.
    let (address, token, watched) = (daemon.address(), daemon.token(), streaming.to_vec());
    let (ready, readiness) = tokio::sync::oneshot::channel();
    let clients = thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let sockets = join_all((0..CLIENTS).map(|_| watch(address, &token, &watched))).await;
            ready.send(()).unwrap();
            let readers = sockets.into_iter().map(|socket| tokio::spawn(read_and_ping(socket, watched.len())));
            join_all(readers).await.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>()
        })
    });
    readiness.await.unwrap();
    let (began, cpu_before, mut peak) = (Instant::now(), cpu_seconds(daemon.pid()), at_rest);
    daemon.model.open("go");
    while !clients.is_finished() {
        tokio::time::sleep(Duration::from_secs(1)).await;
        peak = peak.max(megabytes(daemon.pid()));
    }
    let cpu_percent = (cpu_seconds(daemon.pid()) - cpu_before) / began.elapsed().as_secs_f64() * 100.0;
    let pings = clients.join().unwrap();
    let slow_ping = quantile(pings.clone(), 0.99);

    println!("{open} open sessions; {} stream a delta every {DELTA_PAUSE:?} to {CLIENTS} clients", streaming.len());
    println!("memory: {at_rest:.0} MB before they stream, at most {peak:.0} MB; target: {TARGET_MEGABYTES} MB");
    println!("CPU: {cpu_percent:.0}% of a core");
    let count = pings.len();
    println!("{count} pings: median {:.2} ms, p99 {slow_ping:.2} ms; target: {TARGET_PING_MS} ms", median(pings));
    peak <= TARGET_MEGABYTES && slow_ping < TARGET_PING_MS
}

/// A bare socket, since a client that parses and keeps every frame would be what is measured.
async fn watch(address: SocketAddr, token: &str, sessions: &[String]) -> WebSocketStream<TcpStream> {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let url = format!("ws://{address}/?token={token}&events=watched&sessions=changes");
    let (mut socket, _) = client_async(url, stream).await.unwrap();
    for session in sessions {
        socket.send(json!({"op": "watch", "session": session}).to_string().into()).await.unwrap();
        while !socket.next().await.unwrap().unwrap().to_text().unwrap().starts_with(r#"{"type":"transcript""#) {}
    }
    socket
}

/// Reads until so many turns have ended, and returns the milliseconds that each ping took.
async fn read_and_ping(mut socket: WebSocketStream<TcpStream>, turns: usize) -> Vec<f64> {
    let (mut ended, mut marks, mut pings) = (0, 0, Vec::new());
    let (mut ticks, mut sent) = (interval(PING_PAUSE), None);
    while ended < turns {
        tokio::select! {
            _ = ticks.tick(), if sent.is_none() => {
                sent = Some(Instant::now());
                socket.send(r#"{"op":"ping"}"#.into()).await.unwrap();
            }
            frame = socket.next() => {
                let frame = frame.unwrap().unwrap();
                let text = frame.to_text().unwrap();
                match text.split('"').nth(3) {
                    Some("assistant_delta") => marks += text.matches(MARK).count(),
                    Some("turn_ended") => ended += 1,
                    Some("pong") => pings.push(sent.take().unwrap().elapsed().as_secs_f64() * 1e3),
                    _ => {}
                }
            }
        }
    }
    assert_eq!(marks, turns * DELTAS, "every delta reaches every client once");
    pings
}
