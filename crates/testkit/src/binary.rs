//! Finds the `jucode` binary under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// `$JUCODE`, or else the binary of this test's own profile, brought up to date.
pub(crate) static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(given) = env::var_os("JUCODE") {
        return std::path::absolute(given).unwrap();
    }
    let test = env::current_exe().unwrap();
    let profile = test.ancestors().nth(2).expect("the test runs from a target folder");
    if let Some(cargo) = env::var_os("CARGO") {
        build(Command::new(cargo), profile);
    }
    profile.join("jucode")
});

fn build(mut cargo: Command, profile: &Path) {
    cargo.args(["build", "--quiet", "--package", "jucode"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    if !profile.ends_with("debug") {
        cargo.arg("--profile").arg(profile.file_name().unwrap());
    }
    // Build scripts watch what cargo set for this test, and would all run again.
    let is_for_test =
        |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.starts_with(start));
    for (name, _) in env::vars_os().filter(|(name, _)| is_for_test(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "jucode does not build:\n{}", String::from_utf8_lossy(&output.stderr));
}
