//! `jucode serve`: one session's ops and events, a line each on standard input and standard output.

use jucode_config::Home;
use jucode_outbox::{Call, Text};
use jucode_protocol::{Done, Envelope, Error, Hello, PROTOCOL, Result, Role, SessionOptions, limits};
use jucode_sessions::Recap;

use crate::{
    daemon::stop_signal,
    front::{
        self, Front, pipes,
        seat::{Habits, Next, Seat},
    },
};

const FEATURES: [&str; 2] = ["admission", "transcript_pages"];

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// A conversation with no project, in place of one in the current directory.
    #[arg(long)]
    chat: bool,
}

pub(crate) async fn run(args: ServeArgs, home: Home) -> anyhow::Result<()> {
    let stop = stop_signal()?;
    let front = Front::start(home).await?;
    front.client.send(Text::of(&hello(&front)));
    let cwd = (!args.chat).then(front::here).transpose()?;
    let habits =
        Habits { options: SessionOptions::default(), attended: true, recap: Recap::Whole, drops_unused: false };
    let client = front.client.clone();
    let mut seat = match Seat::create(front, cwd, habits).await {
        Ok(seat) => seat,
        Err(error) => {
            Call { client: client.clone(), id: None, session: None }.refuse(&error);
            let mut frames = Vec::new();
            let _ = client.next(&mut frames).await;
            let _ = pipes::write_lines(frames.iter().map(Text::as_bytes)).await;
            return Err(error.into());
        }
    };

    let front = seat.front.clone();
    let mut writing = Box::pin(write_frames(&front));
    let (written, is_signalled) = tokio::select! {
        () = read_ops(&mut seat) => (None, false),
        written = &mut writing => (Some(written), false),
        () = stop => (None, true),
    };
    seat.leave().await;
    let written = if written.is_none() { front::farewell(writing, is_signalled).await } else { written };
    Ok(written.unwrap_or(Ok(()))?)
}

fn hello(front: &Front) -> Hello {
    Hello {
        protocol: PROTOCOL,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        epoch: front.service().epoch().to_owned(),
        features: FEATURES.map(str::to_owned).into(),
        warnings: Vec::new(),
        role: Role::Local,
        host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        home: front.home.user().display().to_string(),
    }
}

/// Ends when the front has stopped, or nobody reads any more.
async fn write_frames(front: &Front) -> Result<()> {
    loop {
        let frames = front.frames().await?;
        if frames.is_empty() || pipes::write_lines(frames.iter().map(Text::as_bytes)).await.is_err() {
            return Ok(());
        }
    }
}

async fn read_ops(seat: &mut Seat) {
    let mut lines = pipes::read_lines(limits::FRAME_BYTES);
    while let Some(line) = lines.recv().await {
        let Envelope { id, session, request } = match &line {
            Ok(line) => Envelope::read_for(line, &seat.session),
            Err(error) => Envelope { id: None, session: None, request: Err(error.clone()) },
        };
        let call = Call { client: seat.front.client.clone(), id, session };
        match request {
            Err(_) if line.as_deref().is_ok_and(is_shutdown) => return call.answer(Ok(Done {})),
            Err(error) => call.refuse(&error),
            Ok(_) if call.session.as_ref() != Some(&seat.session) => {
                call.refuse(&Error::not_found(format!("this process serves only the session {}", seat.session)));
            }
            Ok(request) => {
                if seat.handle(call.id, request).await == Next::Quit {
                    return;
                }
            }
        }
        seat.front.client.caught_up().await;
    }
}

/// The one op that only `serve` has.
fn is_shutdown(line: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(line).is_ok_and(|frame| frame["op"] == "shutdown")
}
