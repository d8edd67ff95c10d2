use std::{fs, io::Write, os::unix::fs::symlink, path::Path};

use super::*;

/// Runs a test with the system's watcher, and again with the walk.
fn both_ways(test: impl Fn(&Path, &mut Changes)) {
    for may_watch in [true, false] {
        let around = tempfile::tempdir().unwrap();
        let root = around.path().join("root");
        write(&root, &["old.txt", "data/old.csv"]);
        test(&root, &mut Changes { may_watch, ..Changes::new(root.clone()) });
    }
}

fn write(root: &Path, paths: &[&str]) {
    for path in paths.iter().map(|path| root.join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "x").unwrap();
    }
}

/// The files that are found after `work`, of those that exist.
fn cell(changes: &mut Changes, work: impl FnOnce()) -> Vec<String> {
    changes.begin();
    work();
    let mut written = changes.finish();
    written.retain(|path| changes.root.join(path).symlink_metadata().is_ok_and(|found| found.is_file()));
    written.iter().map(|path| path.display().to_string()).collect()
}

#[test]
fn only_what_is_written_during_a_cell_is_found() {
    both_ways(|root, changes| {
        assert_eq!(cell(changes, || write(root, &["a/b/new", "data/old.csv"])), ["a/b/new", "data/old.csv"]);
        write(root, &["between", "later/between"]);
        assert_eq!(cell(changes, || drop(fs::read(root.join("old.txt")))), [""; 0]);
        assert_eq!(cell(changes, || write(root, &["a/b/more", "later/more"])), ["a/b/more", "later/more"]);
        assert_eq!(cell(changes, || fs::rename(root.join("old.txt"), root.join("moved")).unwrap()), ["moved"]);
    });
}

#[test]
fn a_file_that_stays_open_is_found_by_each_cell_that_writes_to_it() {
    both_ways(|root, changes| {
        let mut log = fs::File::create(root.join("log")).unwrap();
        for _ in 0..2 {
            assert_eq!(cell(changes, || log.write_all(b"line\n").unwrap()), ["log"]);
        }
    });
}

#[test]
fn hidden_files_caches_and_what_lies_behind_links_are_not_found() {
    both_ways(|root, changes| {
        write(root, &["../outside/old"]);
        symlink("../outside", root.join("old-link")).unwrap();
        let work = || {
            symlink("../outside", root.join("new-link")).unwrap();
            write(root, &["old-link/a", "new-link/b", ".env", ".git/x", "data/__pycache__/x", "kept"]);
            write(root, &["env/pyvenv.cfg", "env/lib/x", "target/CACHEDIR.TAG"]);
        };
        assert_eq!(cell(changes, work), ["kept"]);
    });
}

#[test]
fn folders_are_followed_when_they_move_or_are_made_anew() {
    both_ways(|root, changes| {
        cell(changes, || fs::rename(root.join("data"), root.join("renamed")).unwrap());
        assert_eq!(cell(changes, || write(root, &["renamed/new"])), ["renamed/new"]);
        cell(changes, || fs::rename(root.join("renamed"), root.join("../away")).unwrap());
        write(root, &["renamed/new"]);
        assert_eq!(cell(changes, || write(root, &["../away/new"])), [""; 0]);

        fs::remove_dir_all(root).unwrap();
        assert_eq!(cell(changes, || write(root, &["first"])), ["first"]);
        assert_eq!(cell(changes, || write(root, &["second"])), ["second"]);
    });
}

#[test]
fn more_writes_than_the_system_queues_lose_no_file() {
    both_ways(|root, changes| {
        let work = || {
            let mut files = ["a", "b"].map(|name| fs::File::create(root.join(name)).unwrap());
            (0..20_000).for_each(|turn| files[turn % 2].write_all(b"x").unwrap());
            write(root, &["z/last"]);
        };
        let mut found = cell(changes, work);
        // These were written within the last tick of the clock before the cell.
        found.retain(|path| !path.contains("old"));
        assert_eq!(found, ["a", "b", "z/last"]);
        assert_eq!(cell(changes, || write(root, &["z/next"])), ["z/next"]);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_directory_past_the_limit_says_so_once_and_then_needs_no_disk_work() {
    let root = tempfile::tempdir().unwrap();
    (0..8_001).for_each(|number| fs::create_dir(root.path().join(number.to_string())).unwrap());
    let mut changes = Changes::new(root.path().to_owned());
    assert_eq!(cell(&mut changes, || write(root.path(), &["top", "new/plot"])), ["new/plot", "top"]);
    assert!(!changes.is_quiet() && changes.take_notice().is_some());
    assert!(changes.begin_if_quiet() && changes.is_quiet() && changes.take_notice().is_none());
}
