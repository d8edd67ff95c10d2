//! The folder of uploads: what its files are called and how long they stay.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use jiff::{Timestamp, tz::Offset};
use jucode_protocol::text;

/// Ends the name of a file that is still arriving.
pub(crate) const PART: &str = ".part";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Leaves room for the id and [`PART`] in the 255 bytes of a file name.
const NAME_BYTES: usize = 160;
const EXTENSION_BYTES: usize = 16;

/// The name of the folder that today's uploads go to.
pub(crate) fn today() -> String {
    Offset::UTC.to_datetime(Timestamp::now()).date().to_string()
}

/// A name that stays in its folder, and that needs no quotes in a message or a shell.
pub(crate) fn safe_name(typed: &str) -> String {
    let last = typed.rsplit(['/', '\\']).find(|part| !part.trim().is_empty()).unwrap_or_default().trim();
    let is_accent = |character| matches!(character, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}');
    let is_plain = |character: char| character.is_alphanumeric() || is_accent(character) || ".-_+".contains(character);
    let plain: String = last.chars().map(|character| if is_plain(character) { character } else { '_' }).collect();
    let plain = plain.trim_end_matches('.');
    let dot = plain.rfind('.').filter(|dot| plain.len() - dot <= EXTENSION_BYTES);
    let (stem, extension) = plain.split_at(dot.unwrap_or(plain.len()));
    let name = format!("{}{extension}", text::head(stem, NAME_BYTES - extension.len()));
    match name.as_str() {
        "" => "file".into(),
        // The sweep would take it for an unfinished upload.
        _ if name.ends_with(PART) => name + "_",
        _ => name,
    }
}

/// Removes the files that are old, and the parts that are not `in_use` (blocking).
pub(crate) fn sweep(root: &Path, in_use: impl Fn(&Path) -> bool) {
    let (today, now) = (today(), SystemTime::now());
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let days = entries(root).filter(|day| day.file_type().is_ok_and(|kind| kind.is_dir()));
    for day in days.filter(|day| day.file_name() != "requirements") {
        for file in entries(&day.path()) {
            let age = file.metadata().and_then(|file| file.modified()).map(|written| now.duration_since(written));
            let is_old = matches!(age, Ok(Ok(age)) if age > KEPT_FOR);
            let is_left_over = file.file_name().to_string_lossy().ends_with(PART) && !in_use(&file.path());
            if (is_old || is_left_over)
                && let Err(cause) = fs::remove_file(file.path())
            {
                tracing::debug!(path = ?file.path(), %cause, "an old upload stays");
            }
        }
        // Only an empty folder goes, and never one that an upload may be about to use.
        if day.file_name() < *today.as_str() {
            let _ = fs::remove_dir(day.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn names_are_made_safe() {
        let names = ["../../a.txt", r"C:\fakepath\照片 1.jpg", "$(x)\n;.sh", "..", "", "a.part", ".env"];
        assert_eq!(names.map(safe_name), ["a.txt", "照片_1.jpg", "__x___.sh", "file", "file", "a.part_", ".env"]);
        assert_eq!(safe_name(&format!("{}.png", "图".repeat(200))), format!("{}.png", "图".repeat(52)));
    }

    #[test]
    fn the_sweep_takes_old_files_and_left_over_parts_only() {
        let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(outside.path(), root.path().join("link")).unwrap();
        let files = [
            ("2020-01-01/old", 31, false),
            ("2020-01-02/recent", 29, true),
            ("2020-01-02/left.part", 0, false),
            ("2020-01-02/arriving.part", 0, true),
            ("requirements/old", 400, true),
            ("requirements/R-1/old", 400, true),
            ("link/old", 400, true),
        ];
        for (name, days, _) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            File::create(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
        }
        sweep(root.path(), |part| part.ends_with("arriving.part"));
        assert_eq!(files.map(|(name, days, _)| (name, days, root.path().join(name).exists())), files);
        assert!(!root.path().join("2020-01-01").exists());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_name_becomes_one_short_file_name(typed in r"(.|/|\.|\.part|\x00){0,200}") {
            let name = safe_name(&typed);
            prop_assert!((1..=NAME_BYTES + 1).contains(&name.len()) && !name.contains(['/', '\0', ' ']));
            prop_assert!(!name.ends_with(PART) && !name.ends_with('.'));
        }
    }
}
