//! What capture adds to a cell in a large directory. Fails if a cell that writes nothing pays more than the target.

use std::{error::Error, fs, process::ExitCode, time::Instant};

use jucode_artifacts::Capture;
use jucode_config::Home;

const FOLDERS: usize = 5_000;
const FILES_EACH: usize = 10;
const TARGET_MS: f64 = 0.1;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let around = tempfile::tempdir()?;
    let user = around.path().canonicalize()?;
    let (home, project) = (Home::at(&user), user.join("project"));
    fs::create_dir_all(home.sessions().join("s"))?;
    for number in 0..FOLDERS {
        let folder = project.join(format!("{}/{number}", number % 100));
        fs::create_dir_all(&folder)?;
        (0..FILES_EACH).try_for_each(|file| fs::write(folder.join(file.to_string()), ""))?;
    }

    let capture = Capture::new(&home, &"s".parse()?, &project);
    let first = median_ms(&capture, 1, |_| Ok(0)).await?;
    let quiet = median_ms(&capture, 1001, |_| Ok(0)).await?;
    let write = |turn: usize| fs::write(project.join("plot"), vec![turn as u8; 100 << 10]).map(|()| 1);
    let writing = median_ms(&capture, 51, write).await?;
    println!("in a directory of {} files in {FOLDERS} folders, capture adds:", FOLDERS * FILES_EACH);
    println!("{first:8.3} ms to the first cell\n{writing:8.3} ms to one that writes 100 KiB");
    println!("{quiet:8.3} ms to one that writes nothing; target: {TARGET_MS} ms");
    Ok(if quiet <= TARGET_MS { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `cell` returns how many files it wrote. Its own time does not count.
async fn median_ms(
    capture: &Capture,
    runs: usize,
    cell: impl Fn(usize) -> std::io::Result<usize>,
) -> std::io::Result<f64> {
    let mut times = Vec::new();
    for turn in 0..runs {
        let began = Instant::now();
        capture.begin().await;
        let before = began.elapsed();
        let written = cell(turn)?;
        let ended = Instant::now();
        assert_eq!(capture.finish("c", "e").await.versions.len(), written);
        times.push(before + ended.elapsed());
    }
    times.sort();
    Ok(times[runs / 2].as_secs_f64() * 1e3)
}
