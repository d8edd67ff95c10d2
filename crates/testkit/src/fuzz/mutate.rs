//! Changes a sample's bytes, its lines, or a value in a line of JSON. The last gets past a parser's first check.

use serde_json::{Value, json};

/// What parsers trip over.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\0", "\n", "\r", "\r\n", "\t", " ", "\"", "'", "\\", "\\\n", "{", "}", "[", "]", "(", ")", "<", ">", ",", ":", ";",
    "/", ".", "-", "+", "=", "#", "&", "|", "$", "`", "*", "%", "@@", "$(", "${", "<<", "&&", "0", "-1",
    "99999999999999999999", "é", "项", "🦀", "İ", "\u{301}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{1b}[", "\\ud83d",
];
const BYTES: &[u8] = &[0, 1, 2, 4, 0x7f, 0x80, 0xc3, 0xf0, 0xff];
const LONGEST_REPEAT: usize = 40_000;

pub(super) struct Mutator {
    samples: Vec<Vec<u8>>,
    state: u64,
}

impl Mutator {
    pub(super) fn new(samples: Vec<Vec<u8>>, seed: u64) -> Self {
        Self { samples, state: seed }
    }

    /// A longer sample gets more changes.
    pub(super) fn mutation(&mut self) -> Vec<u8> {
        let sample = self.sample();
        let mut lines: Vec<_> = lines(&sample).into_iter().map(<[u8]>::to_vec).collect();
        for _ in 0..=self.below(3 + lines.len() / 8) {
            let (at, other) = (self.below(lines.len()), self.below(lines.len()));
            match self.below(12) {
                0 if lines.len() > 1 => drop(lines.remove(at)),
                1 => lines.insert(other, lines[at].clone()),
                2 => lines.swap(at, other),
                3 => lines.insert(at, self.line()),
                4 | 5 => self.change_bytes(&mut lines[at]),
                _ => match self.with_changed_json(&lines[at]) {
                    Some(line) => lines[at] = line,
                    None => self.change_bytes(&mut lines[at]),
                },
            }
        }
        lines.concat()
    }

    fn change_bytes(&mut self, bytes: &mut Vec<u8>) {
        let start = self.below(bytes.len() + 1);
        let end = bytes.len().min(start + self.below(12));
        let (range, new) = match self.below(8) {
            0 => (start..end, Vec::new()),
            1 => (start..bytes.len(), Vec::new()),
            2 => (start..bytes.len().min(start + 1), vec![self.pick(BYTES)]),
            3 => (start..bytes.len().min(start + 1), vec![self.below(256) as u8]),
            4 => (start..start, bytes[start..end].repeat(self.pick(&[1, 2, 300]))),
            5 => {
                let other = self.line();
                (start..end, other[self.below(other.len() + 1)..].to_vec())
            }
            _ => (start..start, self.pick(TOKENS).into()),
        };
        bytes.splice(range, new);
    }

    fn with_changed_json(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let (before, mut value, after) = json_in(line)?;
        let part = if self.below(4) == 0 { &mut value } else { self.part_of(&mut value) };
        match (self.below(8), &mut *part) {
            (0..4, Value::String(text)) => self.change_text(text),
            (0..2, Value::Object(_) | Value::Array(_)) => self.change_numbers(part),
            (0..6, Value::Number(_)) => *part = self.odd_number(),
            (0..6, Value::Bool(flag)) => *flag = !*flag,
            (0..6, Value::Object(fields)) if !fields.is_empty() => {
                fields.shift_remove(&fields.keys().nth(self.below(fields.len()))?.clone());
            }
            (0..6, Value::Array(items)) if !items.is_empty() => items.push(items[self.below(items.len())].clone()),
            (0..7, _) => *part = self.pick(&[json!(null), json!(""), json!([]), json!({}), json!([null]), json!(0)]),
            _ => *part = self.stolen_value()?,
        }
        Some([before, value.to_string().as_bytes(), after].concat())
    }

    fn change_text(&mut self, text: &mut String) {
        let mut bytes = std::mem::take(text).into_bytes();
        match self.below(8) {
            0 => bytes = self.pick(TOKENS).into(),
            // So that any cut at a fixed length falls inside a character.
            1 => bytes.extend("🦀".repeat(self.pick(&[20, 300, LONGEST_REPEAT / 4])).bytes()),
            2 | 3 => bytes = self.with_changed_json(&bytes).unwrap_or(bytes),
            _ => self.change_bytes(&mut bytes),
        }
        *text = String::from_utf8_lossy(&bytes).into_owned();
    }

    /// Many at once, and in ways that still read as counts, so that sums overflow.
    fn change_numbers(&mut self, value: &mut Value) {
        match value {
            Value::Number(_) if self.below(3) > 0 => {
                *value = json!(self.pick(&[u64::MAX, u64::MAX, i64::MAX as u64, 0]))
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.change_numbers(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.change_numbers(field)),
            _ => {}
        }
    }

    fn odd_number(&mut self) -> Value {
        let limits = [json!(u64::MAX), json!(i64::MAX), json!(i64::MIN), json!(u32::MAX), json!(i32::MIN)];
        self.pick(&[&limits[..], &[json!(0), json!(1), json!(-1), json!(65_536), json!(0.5), json!(1e308)]].concat())
    }

    fn stolen_value(&mut self) -> Option<Value> {
        let mut value = json_in(&self.line())?.1;
        Some(self.part_of(&mut value).take())
    }

    /// Any of its parts, each as likely as another.
    fn part_of<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let mut pointers = Vec::new();
        list_pointers(value, String::new(), &mut pointers);
        value.pointer_mut(&self.pick(&pointers)).unwrap()
    }

    fn sample(&mut self) -> Vec<u8> {
        let at = self.below(self.samples.len());
        self.samples[at].clone()
    }

    fn line(&mut self) -> Vec<u8> {
        let sample = self.sample();
        self.pick(&lines(&sample)).to_vec()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// SplitMix64, so that no library's update changes what a seed gives.
    fn below(&mut self, end: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % end as u64) as usize
    }
}

/// At least one.
fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    if bytes.is_empty() { vec![bytes] } else { bytes.split_inclusive(|&byte| byte == b'\n').collect() }
}

/// A line's JSON object, and what comes before and after it.
fn json_in(line: &[u8]) -> Option<(&[u8], Value, &[u8])> {
    let (start, end) = (line.iter().position(|&byte| byte == b'{')?, line.iter().rposition(|&byte| byte == b'}')?);
    Some((&line[..start], serde_json::from_slice(line.get(start..=end)?).ok()?, &line[end + 1..]))
}

fn list_pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    for (name, field) in value.as_object().into_iter().flatten() {
        list_pointers(field, format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), all);
    }
    for (at, item) in value.as_array().into_iter().flatten().enumerate() {
        list_pointers(item, format!("{pointer}/{at}"), all);
    }
    all.push(pointer);
}
