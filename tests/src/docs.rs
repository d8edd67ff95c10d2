//! The docs name only what exists.

use std::{fs, path::Path};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[test]
fn the_map_names_every_crate_and_only_real_paths() {
    let map = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let quoted: Vec<_> = map.split('`').skip(1).step_by(2).filter_map(|code| code.split(' ').next()).collect();
    for path in quoted.iter().filter(|code| code.contains('/')) {
        assert!(Path::new(ROOT).join(path).exists(), "the map names {path}");
    }
    for member in fs::read_dir(Path::new(ROOT).join("crates")).unwrap() {
        let path = format!("crates/{}", member.unwrap().file_name().display());
        assert!(quoted.contains(&path.as_str()), "the map lacks {path}");
    }
}

#[test]
fn every_link_leads_to_a_file() {
    let pages = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|path| path.is_file()).chain([Path::new(ROOT).join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{page:?} links to {target}");
        }
    }
}
