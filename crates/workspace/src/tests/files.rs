use std::fs::{self, File};

use jucode_protocol::{
    ErrorCode::{BadRequest, Conflict, Forbidden, NotFound, TooLarge},
    FileText, FsImage, FsList, FsRead, Result,
    limits::{IMAGE_BYTES, LISTED_ENTRIES, TEXT_BYTES},
};

use super::Fixture;
use crate::checked::Reach;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

async fn read(f: &Fixture, name: &str) -> Result<FileText> {
    f.workspace.fs_read(FsRead { path: f.path(name) }).await
}

async fn image(f: &Fixture, name: &str) -> Result<String> {
    Ok(f.workspace.fs_image(FsImage { path: f.path(name) }).await?.data)
}

#[tokio::test]
async fn an_answer_is_the_same_whether_or_not_something_outside_exists() {
    let f = Fixture::new().await;
    f.write("project/inside", "shared");
    f.link("project/link", "project-2/file");
    f.link("project/folder", "project-2");
    f.link("project/loop", "project/loop");
    let refused = ["project-2/file", "project/link", "project/folder/file/x", "project/../project-2", "project/loop"];
    let answers = async || {
        let mut answers = Vec::new();
        for name in refused {
            answers.push(read(&f, name).await.unwrap_err());
        }
        let listing = f.workspace.fs_list(FsList { path: f.path("project"), dirs_only: None }).await;
        (answers, listing, read(&f, "project-2/../project/inside").await)
    };
    let before = answers().await;
    f.write("project-2/file", "private");
    assert_eq!(answers().await, before);
    assert!(before.0.iter().all(|refusal| refusal.code == Forbidden));
    assert_eq!(read(&f, "project/missing").await.unwrap_err().code, NotFound);
}

#[tokio::test]
async fn secrets_stay_hidden_in_a_known_home() {
    let f = Fixture::new().await;
    f.know("");
    f.write("dotfiles/aws/credentials", PNG);
    f.link(".aws", "dotfiles/aws");
    f.link("project/key", ".ssh/id");
    for name in [".ssh/id", ".jucode/config.json", ".jucode/daemon/token", ".jucode/sessions/s/events.jsonl"] {
        f.write(name, PNG);
    }
    for name in [".ssh/id", ".SSH/id", "project/key", "dotfiles/aws/credentials", ".jucode/sessions/s/events.jsonl"] {
        assert_eq!(read(&f, name).await.unwrap_err().code, Forbidden, "{name}");
        assert_eq!(image(&f, name).await.unwrap_err().code, Forbidden, "{name}");
    }
    assert_eq!(f.names("", false).await.unwrap(), [".jucode/", "dotfiles/", "project/", ".gitconfig"]);
    assert_eq!(f.names(".jucode", false).await, Ok(Vec::new()));
    assert_eq!(f.names(".ssh", true).await.unwrap_err().code, Forbidden);
}

#[tokio::test]
async fn a_symlink_swapped_in_after_the_check_is_not_followed() {
    let f = Fixture::new().await;
    for name in ["project/folder/id", "project/file", ".ssh/id"] {
        f.write(name, "text");
    }
    let check = |name| f.workspace.0.guard().check(&f.path(name), Reach::Known).unwrap();
    let (folder, in_folder, file) = (check("project/folder"), check("project/folder/id"), check("project/file"));
    assert!(folder.open_dir().is_ok() && in_folder.open_file().is_ok() && file.open_file().is_ok());
    fs::rename(f.path("project"), f.path("before")).unwrap();
    fs::create_dir(f.path("project")).unwrap();
    f.link("project/folder", ".ssh");
    f.link("project/file", ".ssh/id");
    assert!(folder.open_dir().is_err() && in_folder.open_file().is_err());
    assert_eq!(file.open_file().unwrap_err().code, Conflict);
}

#[tokio::test]
async fn a_known_directory_may_be_reached_through_a_symlink() {
    let f = Fixture::new().await;
    f.write("real/src/a", "text");
    f.link("alias", "real");
    f.know("alias");
    assert_eq!(f.workspace.checked_dir("~/alias/src/").await.unwrap().as_path(), f.home.join("real/src"));
    for (typed, code) in [("~", Forbidden), ("~/alias/src/a", BadRequest), ("alias", BadRequest), ("/\0", BadRequest)] {
        assert_eq!(f.workspace.checked_dir(typed).await.unwrap_err().code, code, "{typed}");
    }
}

#[tokio::test]
async fn special_and_huge_files_are_answered() {
    let f = Fixture::new().await;
    f.pipe("project/pipe");
    f.write("project/long", "项".repeat(TEXT_BYTES / 2));
    f.write("project/latin", b"caf\xe9 cr\xe8me ".repeat(TEXT_BYTES / 11));
    File::create(f.path("project/huge")).unwrap().set_len(1 << 36).unwrap();
    for name in ["project/pipe", "project"] {
        assert_eq!(read(&f, name).await.unwrap_err().code, BadRequest);
    }
    let long = read(&f, "project/long").await.unwrap();
    assert!(long.truncated && long.text == Some("项".repeat(TEXT_BYTES / 3)));
    let latin = read(&f, "project/latin").await.unwrap();
    assert!(latin.truncated && latin.text.is_some_and(|text| text.starts_with("café") && text.len() <= TEXT_BYTES));
    let huge = FileText { path: f.path("project/huge"), size: 1 << 36, binary: true, text: None, truncated: false };
    assert_eq!(read(&f, "project/huge").await, Ok(huge));
}

#[tokio::test]
async fn images_are_known_by_their_bytes_and_found_in_three_places() {
    let f = Fixture::new().await;
    for name in ["project/a.txt", ".jucode/uploads/day/a.jpg", ".jucode/sessions/s/artifacts/image-1.png"] {
        f.write(name, PNG);
        assert_eq!(image(&f, name).await.unwrap(), "data:image/png;base64,iVBORw0KGgo=");
    }
    f.write(".jucode/sessions/s/artifacts/output-1", PNG);
    f.link(".jucode/sessions/s/artifacts/image-2.png", ".jucode/sessions/s/artifacts/output-1");
    f.write("project/fake.png", "<svg/>");
    File::options().write(true).open(f.path("project/a.txt")).unwrap().set_len(IMAGE_BYTES as u64 + 1).unwrap();
    for (name, code) in [
        (".jucode/sessions/s/artifacts/output-1", Forbidden),
        (".jucode/sessions/s/artifacts/image-2.png", Forbidden),
        ("project/fake.png", BadRequest),
        ("project/a.txt", TooLarge),
    ] {
        assert_eq!(image(&f, name).await.unwrap_err().code, code, "{name}");
    }
    assert_eq!(read(&f, ".jucode/sessions/s/artifacts/image-1.png").await.unwrap_err().code, Forbidden);
}

#[tokio::test]
async fn a_listing_leaves_out_what_git_ignores_but_not_what_it_tracks() {
    let f = Fixture::with_repository().await;
    f.write("project/kept.log", "");
    f.write("project/vendor/kept", "");
    f.commit("project");
    f.write("project/.gitignore", "*.log\ntarget/\nvendor/\n");
    for name in ["B.txt", ":(glob)*.log", "-new\nline.log", "target/out", "src/a.log", "src/a.rs"] {
        f.write(format!("project/{name}"), "");
    }
    f.link("project/linked", "project/src");
    let names = f.names("project", false).await.unwrap();
    assert_eq!(names, ["linked/", "src/", "vendor/", ".gitignore", "a.txt", "B.txt", "kept.log"]);
    assert_eq!(f.names("project/src", false).await.unwrap(), ["a.rs"]);
    assert_eq!(f.names("project/target", false).await.unwrap(), ["out"]);
}

#[tokio::test]
async fn ignored_entries_take_no_room_in_a_huge_folder() {
    let f = Fixture::with_repository().await;
    f.write("project/.git/info/exclude", "*.o");
    for index in 0..2 * LISTED_ENTRIES + 1 {
        f.write(format!("project/a{index}.o"), "");
    }
    for index in 1..LISTED_ENTRIES {
        f.write(format!("project/b{index}.c"), "");
    }
    let list = async || {
        let listing = f.workspace.fs_list(FsList { path: f.path("project"), dirs_only: None }).await.unwrap();
        (listing.entries.len(), listing.entries[0].size, listing.entries[1].name.clone(), listing.truncated)
    };
    assert_eq!(list().await, (LISTED_ENTRIES, 4, "b1.c".into(), false));
    f.write("project/c.c", "");
    assert_eq!(list().await, (LISTED_ENTRIES, 4, "b1.c".into(), true));
}

#[tokio::test]
async fn folders_can_be_browsed_under_the_home_only() {
    let f = Fixture::new().await;
    f.commit("");
    f.write(".gitignore", "*");
    f.write("code/app/main.rs", "");
    f.link("code/up", "..");
    assert_eq!(f.names("", true).await.unwrap(), ["code/", "project/"]);
    assert_eq!(f.names("code", true).await.unwrap(), ["app/"]);
    for (dir, dirs_only) in [("code", false), ("..", true), ("code/up", true)] {
        assert_eq!(f.names(dir, dirs_only).await.unwrap_err().code, Forbidden);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_that_is_not_utf8_opens_as_it_is_listed() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let f = Fixture::with_repository().await;
    f.write(OsStr::from_bytes(b"project/caf\xe8/\xff"), "other\n");
    f.write(OsStr::from_bytes(b"project/caf\xe9"), "text\n");
    let (folder, file, inner) = ("caf\u{10fee8}/", "caf\u{10fee9}", "\u{10feff}");
    assert_eq!(f.names("project", false).await.unwrap(), [folder, "a.txt", file]);
    assert_eq!(f.names(&format!("project/{folder}"), false).await.unwrap(), [inner]);
    assert_eq!(f.status("project").await, ["main".to_owned(), format!("?? {folder}{inner}"), format!("?? {file}")]);
    let opened = read(&f, &format!("project/{file}")).await.unwrap();
    assert_eq!((opened.path, opened.text), (f.path(format!("project/{file}")), Some("text\n".into())));
    let diff = f.diff("project", Some(file)).await.unwrap();
    assert!(diff.ends_with("+++ \"b/caf\\351\"\n@@ -0,0 +1 @@\n+text\n") && !diff.contains("other"), "{diff}");
}

#[tokio::test]
async fn a_hard_link_to_a_secret_is_a_secret() {
    let f = Fixture::with_repository().await;
    let kept_image = ".jucode/sessions/s/artifacts/image-1.png";
    f.write(".ssh/keys/id", "private\n");
    f.write("plain", "shared\n");
    f.write(kept_image, PNG);
    fs::remove_file(f.path("project/a.txt")).unwrap();
    for (original, link) in [
        (".ssh/keys/id", "project/a.txt"),
        (".ssh/keys/id", "project/new"),
        ("plain", "project/b"),
        (kept_image, "copy"),
    ] {
        fs::hard_link(f.path(original), f.path(link)).unwrap();
    }
    assert_eq!(read(&f, "project/new").await.unwrap_err().code, Forbidden);
    assert!(read(&f, "project/b").await.is_ok() && image(&f, kept_image).await.is_ok());
    let diff = f.diff("project", None).await.unwrap();
    assert!(diff.contains("+shared") && !diff.contains("private"), "{diff}");
    assert_eq!(f.diff("project", Some("a.txt")).await.unwrap(), "");
}
