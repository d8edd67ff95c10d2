//! Fuzzing of the parsers that can be reached from outside their crates. `scripts/fuzz` runs it for longer.

#![cfg(test)]

mod archives;
mod commands;
mod frames;
mod logs;
mod relay;
mod translators;

/// A file of samples, which blank lines divide.
fn samples(file: &str) -> Vec<String> {
    file.split("\n\n").map(|sample| format!("{}\n", sample.trim_end())).collect()
}

/// The lines of an input, as text.
fn lines(input: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(input).lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
