//! Tells how a file's bytes spell text, and spells edited text the same way.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// While a damaged UTF-8 file is edited, each stray byte stands in as this private-use character plus its value.
const STRAY_BYTE_BASE: u32 = 0x10_FE00;
/// How much of a file the guess of a legacy encoding looks at.
const GUESS_BYTES: usize = 64 * 1024;

/// A text file's encoding, and whether it starts with a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spelling {
    pub(crate) encoding: &'static Encoding,
    bom: bool,
}

impl Spelling {
    pub(crate) fn utf8() -> Self {
        Self { encoding: UTF_8, bom: false }
    }

    /// Judges a file by its first bytes; `None` means binary.
    pub(crate) fn detect(start: &[u8]) -> Option<Self> {
        if let Some((encoding, _)) = Encoding::for_bom(start) {
            return Some(Self { encoding, bom: true });
        }
        if start.contains(&0) {
            return unmarked_utf16(start).map(|encoding| Self { encoding, bom: false });
        }
        Some(Self { encoding: if is_mostly_utf8(start) { UTF_8 } else { guess_legacy(start) }, bom: false })
    }

    /// The text for reading, with anything undecodable mended.
    pub(crate) fn decode(self, bytes: &[u8]) -> String {
        self.encoding.decode_with_bom_removal(bytes).0.into_owned()
    }

    /// The text for editing, with a spelling that gives back exactly these bytes.
    pub(crate) fn decode_exactly(bytes: &[u8]) -> Option<(Self, String)> {
        let exact = |spelling: Self| {
            let text = if spelling.encoding == UTF_8 {
                keep_stray_bytes(bytes.get(if spelling.bom { 3 } else { 0 }..)?)
            } else {
                spelling.decode(bytes)
            };
            (spelling.encode(&text)? == bytes).then_some((spelling, text))
        };
        let detected = Self::detect(bytes)?;
        let is_legacy = detected.encoding.is_ascii_compatible() && detected.encoding != UTF_8;
        // Windows-1252 gives every byte a character, so it keeps whatever a wrong guess would not.
        exact(detected).or_else(|| is_legacy.then(|| exact(Self { encoding: WINDOWS_1252, bom: false }))?)
    }

    /// `None` if the text has a character that the encoding lacks.
    pub(crate) fn encode(self, text: &str) -> Option<Vec<u8>> {
        let characters = self.bom.then_some('\u{feff}').into_iter().chain(text.chars());
        if self.encoding == UTF_8 {
            let mut bytes = Vec::with_capacity(text.len() + 3);
            for character in characters {
                match stray_byte(character) {
                    Some(byte) => bytes.push(byte),
                    None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
                }
            }
            return Some(bytes);
        }
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(characters.collect::<String>().encode_utf16().flat_map(order).collect());
        }
        let (bytes, _, unmappable) = self.encoding.encode(text);
        (!unmappable).then(|| bytes.into_owned())
    }
}

/// UTF-16 without a mark shows as a zero in the high byte of most characters, and never in the low one.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let pairs = start.len() / 2;
    let mostly_ascii = |low: usize| {
        let is_ascii =
            |pair: &&[u8]| pair[1 - low] == 0 && (pair[low].is_ascii_graphic() || pair[low].is_ascii_whitespace());
        pairs >= 4 && start.chunks_exact(2).filter(is_ascii).count() * 10 >= pairs * 9
    };
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find_map(|(low, encoding)| mostly_ascii(low).then_some(encoding))
}

fn is_mostly_utf8(start: &[u8]) -> bool {
    match std::str::from_utf8(start) {
        Ok(_) => true,
        // The sample may end inside a character; a lone last byte of a short file is no such case.
        Err(error) if error.error_len().is_none() && start.len() >= GUESS_BYTES => true,
        Err(_) => {
            let wide = |text: &str| text.chars().filter(|character| !character.is_ascii()).count();
            let (good, bad) = start
                .utf8_chunks()
                .fold((0, 0), |(good, bad), chunk| (good + wide(chunk.valid()), bad + chunk.invalid().len()));
            good >= bad
        }
    }
}

fn guess_legacy(start: &[u8]) -> &'static Encoding {
    let first_wide = Encoding::ascii_valid_up_to(start).saturating_sub(64);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&start[first_wide..start.len().min(first_wide + GUESS_BYTES)], false);
    detector.guess(None, Utf8Detection::Deny)
}

fn keep_stray_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY_BYTE_BASE + u32::from(*byte))));
    }
    text
}

fn stray_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STRAY_BYTE_BASE)?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(bytes: &[u8]) -> Option<(&'static str, String)> {
        Spelling::detect(bytes).map(|spelling| (spelling.encoding.name(), spelling.decode(bytes)))
    }

    #[test]
    fn common_encodings_are_told_apart() {
        let chinese = "// 这是一个用来测试编码的中文注释，请不要修改。\n";
        assert_eq!(read(&encoding_rs::GBK.encode(chinese).0), Some(("GBK", chinese.to_owned())));
        assert_eq!(read(b"un caf\xe9 tr\xe8s chaud\n"), Some(("windows-1252", "un café très chaud\n".to_owned())));
        assert_eq!(read(b"\xef\xbb\xbfhi"), Some(("UTF-8", "hi".to_owned())));
        assert_eq!(read(b"\xfe\xff\0h\0i"), Some(("UTF-16BE", "hi".to_owned())));
        assert_eq!(read(b"t\0e\0x\0t\0"), Some(("UTF-16LE", "text".to_owned())));
        assert_eq!(read(b"\xc3\xa9\xc3\xa8 \xff"), Some(("UTF-8", "éè \u{fffd}".to_owned())));
        assert_eq!(read(b"\x7fELF\x02\x01\x01\0\0\0"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_file_can_be_edited_without_changing_its_other_bytes(tail in prop::collection::vec(1..=255u8, 0..40)) {
            let (spelling, text) = Spelling::decode_exactly(&[b"old\n", &tail[..]].concat()).unwrap();
            prop_assert_eq!(spelling.encode(&text.replacen("old", "new", 1)).unwrap(), [b"new\n", &tail[..]].concat());
        }
    }
}
