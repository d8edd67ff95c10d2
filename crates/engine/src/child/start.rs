//! A conversation's first process, which runs before its session does.

use std::sync::Arc;

use jucode_config::Home;
use jucode_protocol::{Error, Event, ModelStatus, Result, SessionId, Startup};
use jucode_store::{blocking, random_hex};
use tokio::sync::mpsc;

use super::{
    Output, Pool, Program,
    driver::Driver,
    process::{Launched, Process},
};
use crate::{BoxFuture, Channel, Command, Conversation, Folder, Host, Setup, Started};

pub(super) async fn start(program: Arc<dyn Program>, pool: Pool, mut setup: Setup) -> Result<Started> {
    // A client whose picker is blank has chosen nothing.
    for choice in [&mut setup.options.model, &mut setup.options.effort] {
        choice.take_if(|name| name.is_empty());
    }
    let mut launched = Process::launch(program.clone(), pool.clone(), setup.clone()).await?;
    let session = match setup.session.clone() {
        Some(session) => session,
        None => {
            let (home, wanted) = (setup.home.clone(), launched.ready.engine_session.clone());
            blocking(move || free_id(&home, wanted)).await?
        }
    };
    let gateway = setup.proxy.as_ref().map(|_| Channel { channel_kind: "jucode".into(), channel: "jucode".into() });
    let (mode, channel) = (launched.ready.mode, gateway.unwrap_or_else(|| launched.ready.channel.clone()));
    setup.session = Some(session.clone());
    setup.engine_session.get_or_insert_with(|| session.clone());
    setup.options.approval_mode = Some(mode);
    let state = take_state(&mut launched.outputs, &setup, &session);
    let conversation = Box::new(Begun { program, pool, setup, launched });
    Ok(Started { session, mode, channel, state, conversation })
}

/// The engine's id, unless a session has it: a program may count from 1 in each of its processes.
fn free_id(home: &Home, mut id: SessionId) -> Result<SessionId, Error> {
    while !Folder::of(home, &id).claim()? {
        id = random_hex(16).parse()?;
    }
    Ok(id)
}

/// The events with which a session starts, in their order, from what the handshake gave.
fn take_state(outputs: &mut Vec<Output>, setup: &Setup, session: &SessionId) -> Vec<Event> {
    let (mut model, mut commands, mut servers) = (ModelStatus::default(), Vec::new(), Vec::new());
    for output in std::mem::take(outputs) {
        match output {
            Output::Event(Event::ModelStatus(status)) => model = status,
            Output::Event(Event::CommandList { commands: list }) => commands = list,
            Output::Event(Event::McpServers { servers: list }) => servers = list,
            other => outputs.push(other),
        }
    }
    let startup = Startup {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        session_id: session.clone(),
        profile_dir: setup.home.root().display().to_string(),
        config_path: setup.home.config().display().to_string(),
        cwd: setup.cwd.display().to_string(),
        model: model.model.clone(),
        context_window: model.context_window,
    };
    vec![
        Event::Startup(startup),
        Event::ModelStatus(model),
        Event::CommandList { commands },
        Event::McpServers { servers },
    ]
}

struct Begun {
    program: Arc<dyn Program>,
    pool: Pool,
    setup: Setup,
    launched: Launched,
}

impl Conversation for Begun {
    fn run(self: Box<Self>, host: Host, commands: mpsc::Receiver<Command>) -> BoxFuture<()> {
        let Self { program, pool, setup, launched } = *self;
        Box::pin(Driver::new(program, pool, setup, host).run(launched, commands))
    }
}
