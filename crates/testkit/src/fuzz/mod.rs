//! Feeds a parser seeded mutations of real samples.
//!
//! `FUZZ_SEED` picks other inputs, `FUZZ_SECONDS` runs each target for that long, and `FUZZ_INPUT` replays a saved one.

mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{env, fs};

use self::mutate::Mutator;
use crate::measure::size;

/// The inputs of one target: its samples as they are, then mutations. A panic meanwhile saves the input at fault.
pub struct Fuzzer {
    name: String,
    mutator: Mutator,
    /// To be given before any mutation.
    fixed: Vec<Vec<u8>>,
    mutations: usize,
    deadline: Option<Instant>,
    current: Vec<u8>,
    given: usize,
}

impl Fuzzer {
    /// One that makes this many mutations in the ordinary tests.
    pub fn new(name: &str, samples: impl IntoIterator<Item = impl AsRef<[u8]>>, mutations: usize) -> Self {
        let samples: Vec<_> = samples.into_iter().map(|sample| sample.as_ref().to_vec()).collect();
        assert!(!samples.is_empty(), "{name} has no samples");
        let mutator = Mutator::new(samples.clone(), size("FUZZ_SEED", 1) as u64);
        let (fixed, mutations, deadline) = match (env::var_os("FUZZ_INPUT"), size("FUZZ_SECONDS", 0)) {
            (Some(saved), _) => (vec![fs::read(saved).unwrap()], 0, None),
            (None, 0) => (samples, mutations, None),
            (None, seconds) => (samples, usize::MAX, Some(Instant::now() + Duration::from_secs(seconds as u64))),
        };
        Self { name: name.to_owned(), mutator, fixed, mutations, deadline, current: Vec::new(), given: 0 }
    }

    /// Runs `check` on every input. One on which it panics is first cut down to what it takes.
    pub fn check(mut self, check: impl Fn(&[u8])) {
        let fails = |input: &[u8]| catch_unwind(AssertUnwindSafe(|| check(input))).is_err();
        if let Some(input) = self.find(|input| fails(input)) {
            self.current = shrink(input, fails);
            check(&self.current);
            panic!("{} failed once, and not again on the same input", self.name);
        }
    }
}

impl Iterator for Fuzzer {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        self.current = match self.fixed.pop() {
            Some(sample) => sample,
            None if self.deadline.is_some_and(|deadline| Instant::now() > deadline) => return None,
            None => {
                self.mutations = self.mutations.checked_sub(1)?;
                self.mutator.mutation()
            }
        };
        self.given += 1;
        Some(self.current.clone())
    }
}

impl Drop for Fuzzer {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return println!("{:>10} inputs  {}", self.given, self.name);
        }
        let saved = env::temp_dir().join(format!("jucode-fuzz-{}", self.name.replace(' ', "-")));
        fs::write(&saved, &self.current).unwrap();
        let start = String::from_utf8_lossy(&self.current);
        eprintln!("{} failed on input {}, saved as {}:\n{start:.2000}", self.name, self.given, saved.display());
    }
}

/// Drops ever smaller runs of lines, for as long as the input still fails.
fn shrink(input: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let mut lines: Vec<_> = input.split_inclusive(|&byte| byte == b'\n').collect();
    let mut run = lines.len() / 2;
    while run > 0 {
        for start in (0..lines.len()).step_by(run).rev() {
            let rest = [&lines[..start], &lines[lines.len().min(start + run)..]].concat();
            if fails(&rest.concat()) {
                lines = rest;
            }
        }
        run /= 2;
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_deep_in_a_value_is_found_and_cut_down() {
        let sample = "{\"a\":1}\ndata: {\"b\":{\"tokens\":[5]}}\n{\"c\":2}\n";
        let overflows = |input: &[u8]| String::from_utf8_lossy(input).contains("\"tokens\":[18446744073709551615]}}");
        let found = Fuzzer::new("a planted fault", [sample], 20_000).find(|input| overflows(input)).unwrap();
        assert_eq!(shrink(found, overflows).split_inclusive(|&byte| byte == b'\n').count(), 1);
    }

    #[test]
    fn a_seed_gives_the_same_inputs_again() {
        let inputs = |seed| {
            let mut mutator = Mutator::new(vec![b"{\"a\":[1,\"b\"]}\n".into()], seed);
            (0..50).map(|_| mutator.mutation()).collect::<Vec<_>>()
        };
        assert!(inputs(1) == inputs(1) && inputs(1) != inputs(2));
    }
}
