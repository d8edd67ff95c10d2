//! Puts the service in place, and takes it away.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use jucode_config::{Config, Home};
use jucode_protocol::{SessionList, SessionState};

use super::{Manager, Running, definition::Definition, log_file, saved::Saved, status::LogMark};
use crate::{
    daemon::Serving,
    display::screen::{Screen, Stream, YELLOW},
};

const START_DEADLINE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(crate) struct InstallArgs {
    /// Give the service this shell's provider keys, in a file that only you can read.
    #[arg(long)]
    with_keys: bool,
    /// Restart the service even though that interrupts running turns.
    #[arg(long)]
    force: bool,
    /// Only print the service file.
    #[arg(long, conflicts_with_all = ["with_keys", "force"])]
    print: bool,
    #[command(flatten)]
    serving: Serving,
}

pub(super) async fn install(args: InstallArgs, home: &Home, screen: &mut Screen) -> Result<()> {
    let (manager, before) = (Manager::find(), Saved::load(home)?);
    let mut saved = before.clone();
    let flags = args.serving.to_flags()?;
    let keeps_flags = flags.is_empty() && !saved.flags.is_empty();
    if !keeps_flags {
        saved.flags = flags;
    }
    let definition = Definition::of_this_shell(home, &saved.flags)?;
    let (file, text) = (manager.file(home), manager.render(&definition));
    if args.print {
        text.lines().for_each(|line| screen.print(line));
        return Ok(());
    }
    manager.check(&definition)?;
    let config = Config::load(home)?;
    let keys = args.with_keys.then(|| saved.take_keys_of_shell(&config));

    let mut running = Running::find(home).await.ok().flatten();
    let is_same = saved == before && fs::read_to_string(&file).is_ok_and(|old| old == text);
    let must_restart = !is_same || !running.as_ref().is_some_and(Running::is_current_service);
    if let Some(service) = running.as_mut().filter(|it| it.is_supervised() && must_restart && !args.force) {
        refuse_if_busy(service).await?;
    }
    saved.save(home)?;
    write(&file, &text)?;
    let log = LogMark::now(home);
    manager.start(&file, must_restart)?;
    screen.print(&format!("Installed {}.", file.display()));
    if keeps_flags {
        screen.print(&format!("It keeps the flags of the last install: {}", saved.flags.join(" ")));
    }
    report_keys(keys, &saved.lacks(home, &config), home, screen);
    screen.flush().await?;

    match running {
        Some(other) if !other.is_supervised() => {
            screen.print(&format!(
                "Another daemon is {}. The service takes over once you stop that one.",
                other.describe()
            ));
        }
        old => {
            let started = await_start(home, old.filter(|_| must_restart), &log).await?;
            screen.print(&format!("The daemon is {}. `jucode open` opens its page.", started.describe()));
        }
    }
    manager.logout_advice().into_iter().for_each(|advice| screen.print(advice));
    Ok(())
}

async fn refuse_if_busy(service: &mut Running) -> Result<()> {
    let sessions = service.client.call(&SessionList::default()).await?.sessions;
    let busy = sessions.iter().filter(|row| matches!(row.state, SessionState::Running | SessionState::Waiting)).count();
    let turns = if busy == 1 { "a turn".to_owned() } else { format!("{busy} turns") };
    ensure!(busy == 0, "restarting the service would interrupt {turns}: try again later, or pass --force");
    Ok(())
}

fn write(file: &Path, text: &str) -> Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).with_context(|| format!("can't create {}", folder.display()))?;
    }
    Ok(jucode_store::write_atomic(file, text.as_bytes())?)
}

fn report_keys(saved: Option<Vec<String>>, lacking: &[String], home: &Home, screen: &mut Screen) {
    match saved.as_deref() {
        None => {}
        Some([]) => screen.print("This shell has no provider key, so the service is given none."),
        Some(names) => screen.print(&format!("Saved {} in {}.", names.join(", "), Saved::path(home).display())),
    }
    if !lacking.is_empty() {
        let warning = format!("The service won't have what is set only in this shell: {}.", lacking.join(", "));
        screen.line(Stream::Err, &[(YELLOW, &warning)]);
        screen.note("To give it that, run `jucode daemon install --with-keys`.");
    }
}

/// A manager reports success once it has started a process, whatever becomes of that.
async fn await_start(home: &Home, old: Option<Running>, log: &LogMark) -> Result<Running> {
    let (old_epoch, began) = (old.map(|old| old.client.hello().epoch.clone()), Instant::now());
    loop {
        let found = Running::find(home).await.ok().flatten();
        if let Some(new) = found.filter(|new| Some(&new.client.hello().epoch) != old_epoch.as_ref()) {
            return Ok(new);
        }
        if let Some(cause) = log.failed_start() {
            bail!("the service keeps trying, but the daemon can't start: {cause}");
        }
        let log = log_file(home);
        ensure!(began.elapsed() < START_DEADLINE, "the daemon has not answered yet: see {}", log.display());
        tokio::time::sleep(POLL).await;
    }
}

pub(super) fn uninstall(home: &Home, screen: &mut Screen) -> Result<()> {
    let manager = Manager::find();
    let file = manager.file(home);
    let is_installed = file.symlink_metadata().is_ok();
    if is_installed {
        // Without its manager the file is still in the way: it would start at the next login.
        if let Err(error) = manager.stop() {
            screen.note(&format!("The service may still be running: {error}"));
        }
        remove(&file)?;
        manager.forget();
    }
    remove(&Saved::path(home))?;
    screen.print(&match is_installed {
        true => format!("Removed {}. Your sessions and settings stay in {}.", file.display(), home.root().display()),
        false => "The login service is not installed.".to_owned(),
    });
    Ok(())
}

fn remove(file: &Path) -> Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("can't remove {}", file.display())),
    }
}
