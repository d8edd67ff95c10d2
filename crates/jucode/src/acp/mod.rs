//! `jucode acp`: the built-in engine as an agent of the Agent Client Protocol, version 1, for editors.

mod agent;
mod methods;
mod prompt;
mod session;
mod settings;
mod tools;

use futures_util::StreamExt;
use jucode_config::Home;

use self::agent::Agent;
use crate::{
    daemon::stop_signal,
    front::{Front, pipes},
};

/// A prompt carries its images, in base64.
const LINE_BYTES: usize = 64 << 20;

pub(crate) async fn run(home: Home) -> anyhow::Result<()> {
    let stop = stop_signal()?;
    let front = Front::start(home).await?;
    let served = tokio::select! {
        served = serve(Agent::new(front.clone())) => served,
        () = stop => Ok(()),
    };
    front.stop().await;
    served
}

/// Ends when the client does.
async fn serve(mut agent: Agent) -> anyhow::Result<()> {
    let mut lines = pipes::read_lines(LINE_BYTES);
    loop {
        tokio::select! {
            line = lines.recv() => match line {
                Some(line) => agent.read(line).await,
                None => return Ok(()),
            },
            frames = agent.front.frames() => agent.hear(frames?),
            Some(check) = agent.checks.next() => agent.conclude(check),
        }
        let out = std::mem::take(&mut agent.out);
        if !out.is_empty() && pipes::write_lines(out.iter().map(String::as_bytes)).await.is_err() {
            return Ok(());
        }
    }
}
