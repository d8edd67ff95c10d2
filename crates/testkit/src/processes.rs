//! Finds the processes of one test by their working folder, orphans included.

use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

/// A live process.
#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    /// Its program and arguments.
    pub command: Vec<String>,
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    // It may have ended by itself in the meantime.
    let _ = kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal);
}

#[cfg(target_os = "linux")]
pub(crate) fn working_in(folder: &Path) -> Vec<Process> {
    use std::fs;

    let process = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        fs::read_link(entry.path().join("cwd")).ok().filter(|cwd| cwd.starts_with(folder))?;
        let command = fs::read(entry.path().join("cmdline")).ok()?;
        let command = String::from_utf8_lossy(&command).split_terminator('\0').map(str::to_owned).collect();
        Some(Process { pid, command })
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn working_in(folder: &Path) -> Vec<Process> {
    let run = |program: &str, arguments: &[&str]| {
        let output = std::process::Command::new(program).args(arguments).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let process = |pid: &str| {
        let command = run("ps", &["-o", "args=", "-p", pid]).split_whitespace().map(str::to_owned).collect();
        Some(Process { pid: pid.parse().ok()?, command })
    };
    run("lsof", &["-t", "-a", "-d", "cwd", "+D", folder.to_str().unwrap()]).lines().filter_map(process).collect()
}
