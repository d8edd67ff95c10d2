//! Compresses the OpenAPI document for the crate to embed.

use std::{env, fs::File, io, path::Path};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};

const DOCUMENT: &str = "../protocol/generated/openapi.json";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={DOCUMENT}");
    let mut document = File::open(DOCUMENT).context("the OpenAPI document is missing: run scripts/generate")?;
    let packed = File::create(Path::new(&env::var("OUT_DIR")?).join("openapi.json.gz"))?;
    let mut encoder = GzEncoder::new(packed, Compression::best());
    io::copy(&mut document, &mut encoder)?;
    Ok(encoder.try_finish()?)
}
