//! The remote page's files, built into the binary. Without npm at build time, one page that says how to get them.

/// One file of the page.
#[derive(Debug)]
pub struct File {
    /// Its path in the page's folder.
    pub path: &'static str,
    /// Its media type.
    pub mime: &'static str,
    /// Differs whenever its content does.
    pub etag: &'static str,
    /// Its content.
    pub bytes: &'static [u8],
    /// Its content in gzip, where that is worth it.
    pub gzip: Option<&'static [u8]>,
}

static FILES: &[File] = &include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The file with this path.
pub fn find(path: &str) -> Option<&'static File> {
    FILES.iter().find(|file| file.path == path)
}
