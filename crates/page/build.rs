//! Builds `web/` with npm, in a copy under Cargo's output folder, and lists the result for the crate to embed.

use std::{
    env,
    fmt::Write as _,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write as _,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};

/// What the page's build reads, from the repository's root.
const SOURCES: &[&str] = &[
    "crates/protocol/generated",
    "web/index.html",
    "web/package.json",
    "web/package-lock.json",
    "web/public",
    "web/src",
    "web/svelte.config.js",
    "web/tsconfig.json",
    "web/vite.config.js",
];

fn main() -> Result<()> {
    let (own, out) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    let built = out.join("page");
    println!("cargo::rerun-if-env-changed=JUCODE_SKIP_PAGE");
    let skipped = env::var_os("JUCODE_SKIP_PAGE").is_some_and(|value| !value.is_empty());
    let outcome = if skipped { Ok(()) } else { build(&own.join("../.."), &out.join("source"), &built) };
    if let Err(error) = &outcome {
        println!("cargo::warning=The page is left out: it needs Node.js 20.19 or later, with npm.");
        format!("{error:#}").lines().for_each(|line| println!("cargo::warning={line}"));
        // A file that never exists, so that the next build tries again.
        println!("cargo::rerun-if-changed={}", out.join("retry").display());
    }
    if skipped || outcome.is_err() {
        replace(&own.join("missing.html"), &built.join("index.html"), &built)?;
    }
    let mut table = String::new();
    list(&built, &built, &out, &mut table)?;
    Ok(fs::write(out.join("files.rs"), format!("[{table}]"))?)
}

fn build(root: &Path, copy: &Path, built: &Path) -> Result<()> {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
        replace(&root.join(source), &copy.join(source), &copy.join(source))?;
    }
    let web = copy.join("web");
    let (lock, installed) = (fs::read(web.join("package-lock.json"))?, web.join("node_modules/installed-lock.json"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(&web, &["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    npm(&web, &["run", "build", "--", "--outDir", &built.to_string_lossy()])
}

fn npm(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output = Command::new("npm").args(arguments).current_dir(folder).output().context("can't run npm")?;
    ensure!(output.status.success(), "npm {} failed:\n{}", arguments[0], String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Copies a file or a folder, after removing what an earlier build left at `stale`.
fn replace(from: &Path, to: &Path, stale: &Path) -> Result<()> {
    if stale.is_dir() {
        fs::remove_dir_all(stale)?;
    }
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            replace(&from.join(&name), &to.join(&name), &to.join(&name))?;
        }
    } else {
        fs::create_dir_all(to.parent().context("a file has a folder")?)?;
        fs::copy(from, to).with_context(|| format!("can't copy {}", from.display()))?;
    }
    Ok(())
}

/// Adds a `File { … }` for each file in `folder`, and writes its gzip form to `out`.
fn list(built: &Path, folder: &Path, out: &Path, table: &mut String) -> Result<()> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    for file in files {
        if file.is_dir() {
            list(built, &file, out, table)?;
            continue;
        }
        let (bytes, mut hasher) = (fs::read(&file)?, DefaultHasher::new());
        bytes.hash(&mut hasher);
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&bytes)?;
        let (packed, packed_file) = (encoder.finish()?, out.join(format!("{}.gz", table.len())));
        fs::write(&packed_file, &packed)?;
        let worth_it = packed.len() < bytes.len() * 9 / 10;
        let gzip = if worth_it { format!("Some(include_bytes!({packed_file:?}))") } else { "None".to_owned() };
        let (path, etag) = (file.strip_prefix(built)?, format!("W/\"{:x}\"", hasher.finish()));
        let mime = mime_guess::from_path(&file).first_or_octet_stream().to_string();
        writeln!(
            table,
            "File {{ path: {path:?}, mime: {mime:?}, etag: {etag:?}, bytes: include_bytes!({file:?}), gzip: {gzip} }},"
        )?;
    }
    Ok(())
}
