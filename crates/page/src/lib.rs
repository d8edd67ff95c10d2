//! The remote page: its files, built into the binary, and their serving.
//!
//! Without npm at build time, it is one file that says how to get the others.

mod serve;

pub use serve::Page;

struct File {
    path: &'static str,
    mime: &'static str,
    /// Differs whenever its content does.
    etag: &'static str,
    bytes: &'static [u8],
    /// Only where that is worth it.
    gzip: Option<&'static [u8]>,
}

static FILES: &[File] = &include!(concat!(env!("OUT_DIR"), "/files.rs"));
