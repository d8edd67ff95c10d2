//! Serving the page's files.

use std::{fs, os::unix::fs::symlink};

use jucode_testkit::Daemon;

#[tokio::test]
async fn a_folder_is_served_and_never_left() {
    let mut daemon = Daemon::new().await;
    let web = daemon.home.join("web");
    fs::create_dir_all(web.join("assets")).unwrap();
    for (file, content) in
        [("index.html", "the page"), ("assets/应用 1.js", "the script"), ("../private.txt", "private")]
    {
        fs::write(web.join(file), content).unwrap();
    }
    symlink("../private.txt", web.join("link.txt")).unwrap();
    symlink("..", web.join("up")).unwrap();
    daemon.flags(&["--web", web.to_str().unwrap()]).start().await;
    let get = async |path: &str| daemon.http(&format!("GET {path}"), &[], "").await;

    let root = get("/").await;
    assert_eq!((root.status, root.header("location")), (302, Some("./remote")));
    for path in ["/remote", "/remote/deep/link?pair=A.B", "/assets"] {
        let page = get(path).await;
        assert_eq!((page.body.as_str(), page.header("content-type")), ("the page", Some("text/html")), "{path}");
    }
    let script = get("/assets/%E5%BA%94%E7%94%A8%201.js").await;
    assert_eq!((script.body.as_str(), script.header("content-type")), ("the script", Some("text/javascript")));
    let absolute = format!("/{}", daemon.home.join("private.txt").display());
    for path in [
        "/../private.txt",
        "/%2e%2e/private.txt",
        "/..%2fprivate.txt",
        "/link.txt",
        "/up/private.txt",
        &absolute,
        "/a%00.js",
    ] {
        assert_eq!(get(path).await.status, 404, "{path}");
    }
    assert_eq!(daemon.http("POST /remote", &[], "").await.status, 405);
}

#[tokio::test]
async fn a_missing_folder_is_named() {
    let output =
        Daemon::new().await.cli(&["daemon", "--no-relay", "--listen", "127.0.0.1:0", "--web", "nowhere"]).await;
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("jucode: can't serve the page from nowhere"));
}

#[tokio::test]
async fn the_binary_has_the_page_in_it() {
    let daemon = Daemon::started().await;
    let page = daemon.http("GET /remote", &[], "").await;
    let script = page.body.split("src=\".").nth(1).and_then(|rest| rest.split('"').next());
    let script = format!("GET {}", script.unwrap_or_else(|| panic!("the build left the page out: {page:?}")));
    assert_eq!((page.header("cache-control"), page.header("content-encoding")), (Some("no-cache"), None));

    let packed = daemon.http(&script, &["Accept-Encoding: br, gzip"], "").await;
    assert_eq!((packed.status, packed.header("content-encoding")), (200, Some("gzip")));
    assert!(packed.header("cache-control").unwrap().contains("immutable"));
    assert_eq!(
        daemon.http(&script, &[&format!("If-None-Match: {}", packed.header("etag").unwrap())], "").await.status,
        304
    );
    assert_eq!(daemon.http("GET /assets/none.js", &[], "").await.status, 404);
}

#[tokio::test]
async fn a_deeper_address_leads_back_to_where_the_page_finds_its_files() {
    let daemon = Daemon::started().await;
    for (path, refresh) in [
        ("/remote", None),
        ("/remote/", Some("0; url=../remote")),
        ("/a/b/c?pair=X", Some("0; url=../../remote?pair=X")),
    ] {
        let page = daemon.http(&format!("GET {path}"), &[], "").await;
        assert_eq!((page.status, page.header("refresh")), (200, refresh), "{path}");
    }
}
