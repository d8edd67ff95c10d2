//! `jucode relay`.

use std::io::{self, Write};

use anyhow::Result;
use jucode_config::Home;
use jucode_relay::{Options, Relay};

pub(crate) fn run(options: Options, home: &Home) -> Result<()> {
    crate::logging::start(None)?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let stop = crate::daemon::stop_signal()?;
        let relay = Relay::start(home, options).await?;
        // Nobody need be reading.
        let _ = writeln!(io::stdout(), "Listening on ws://{}/relay/v1", relay.address());
        Ok(tokio::spawn(relay.run(stop)).await?)
    });
    runtime.shutdown_background();
    served
}
