//! Tells how a file's bytes spell text, and spells edited text the same way.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Where damaged UTF-8 must find its way back, each stray byte stands in as this private-use character plus its value.
const STRAY_BYTE_BASE: u32 = 0x10_FE00;
/// How many bytes a guess looks at.
const SAMPLE_BYTES: usize = 16 << 10;

/// A text file's encoding, and whether it starts with a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelling {
    /// The encoding.
    pub encoding: &'static Encoding,
    bom: bool,
}

impl Spelling {
    /// That of a new file.
    pub fn utf8() -> Self {
        Self { encoding: UTF_8, bom: false }
    }

    /// Judges a file by its first bytes, which are `cut` unless they are all of it. `None` means binary.
    pub fn detect(start: &[u8], cut: bool) -> Option<Self> {
        Some(match Encoding::for_bom(start) {
            Some((encoding, _)) => Self { encoding, bom: true },
            None if start.contains(&0) => Self { encoding: unmarked_utf16(start)?, bom: false },
            None => Self { encoding: guess(start, cut), bom: false },
        })
    }

    /// The text for editing, with a spelling that gives back exactly these bytes.
    pub fn decode_exactly(bytes: &[u8]) -> Option<(Self, String)> {
        let exact = |spelling: Self| {
            let text = if spelling.encoding == UTF_8 {
                keep_stray_bytes(bytes.get(if spelling.bom { 3 } else { 0 }..)?)
            } else {
                spelling.encoding.decode_with_bom_removal(bytes).0.into_owned()
            };
            (spelling.encode(&text)? == bytes).then_some((spelling, text))
        };
        let detected = Self::detect(bytes, false)?;
        let is_legacy = detected.encoding.is_ascii_compatible() && detected.encoding != UTF_8;
        // Windows-1252 gives every byte a character, so it keeps whatever a wrong guess would not.
        exact(detected).or_else(|| is_legacy.then(|| exact(Self { encoding: WINDOWS_1252, bom: false }))?)
    }

    /// `None` if the text has a character that the encoding lacks.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let text = [if self.bom { "\u{feff}" } else { "" }, text].concat();
        if self.encoding == UTF_8 {
            return Some(restore_stray_bytes(&text));
        }
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(order).collect());
        }
        let (bytes, _, unmappable) = self.encoding.encode(&text);
        (!unmappable).then(|| bytes.into_owned())
    }
}

/// A file's text, mended, or `None` if it is binary. Where the bytes are `cut`, half a character at their end is dropped.
pub fn decode(bytes: &[u8], cut: bool) -> Option<String> {
    let mut decoder = Spelling::detect(bytes, cut)?.encoding.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
    let _ = decoder.decode_to_string(bytes, &mut text, !cut);
    // Binary data may start like a byte order mark.
    (!text.contains('\0')).then_some(text)
}

/// Text in which some lines are UTF-8 and the others are not, as in one file's diff.
pub fn decode_lines(bytes: &[u8]) -> String {
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    let foreign: Vec<u8> = lines().filter(|line| str::from_utf8(line).is_err()).flatten().copied().collect();
    let encoding = guess(&foreign, false);
    lines()
        .map(|line| str::from_utf8(line).map_or_else(|_| encoding.decode_without_bom_handling(line).0, Into::into))
        .collect()
}

/// Any bytes as text, from which [`restore_stray_bytes`] gives them back. Ordinary UTF-8 stays as it is.
pub fn keep_stray_bytes(bytes: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(STRAY_BYTE_BASE + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stray_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

/// Undoes [`keep_stray_bytes`].
pub fn restore_stray_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match stray_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn stray_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STRAY_BYTE_BASE)?).ok().filter(|byte| !byte.is_ascii())
}

/// UTF-8, unless more of the bytes speak against it than for it.
fn guess(bytes: &[u8], cut: bool) -> &'static Encoding {
    if str::from_utf8(bytes).err().is_none_or(|error| cut && error.error_len().is_none()) {
        return UTF_8;
    }
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    if sound >= stray {
        return UTF_8;
    }
    let sample = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(32)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(SAMPLE_BYTES)], false);
    detector.guess(None, Utf8Detection::Deny)
}

/// Knows UTF-16 without a mark by its many printable ASCII characters, and by having no control characters.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = bytes[..bytes.len().min(SAMPLE_BYTES)].as_chunks::<2>();
    let is_text = |unit: fn([u8; 2]) -> u16| {
        let ascii: Vec<u8> =
            pairs.iter().filter_map(|pair| u8::try_from(unit(*pair)).ok()).filter(u8::is_ascii).collect();
        let printable = ascii.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        printable && ascii.len() >= 4 && ascii.len() * 2 >= pairs.len()
    };
    is_text(u16::from_le_bytes).then_some(UTF_16LE).or_else(|| is_text(u16::from_be_bytes).then_some(UTF_16BE))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const CHINESE: &str = "// 读取配置文件，并且返回其中的所有项目。\n";

    #[test]
    fn common_encodings_are_told_apart() {
        let check = |bytes: &[u8], name, text| {
            assert_eq!(Spelling::detect(bytes, false).unwrap().encoding.name(), name);
            assert_eq!(decode(bytes, false).unwrap(), text);
        };
        check(&encoding_rs::GBK.encode(CHINESE).0, "GBK", CHINESE);
        check(b"d\xe9j\xe0 vu, un caf\xe9", "windows-1252", "déjà vu, un café");
        check(b"\xef\xbb\xbfa\r\n", "UTF-8", "a\r\n");
        check(b"\xff\xfey\x98\xeev", "UTF-16LE", "项目");
        check(b"\xfe\xff\0h\0i", "UTF-16BE", "hi");
        check(b"t\0e\0x\0t\0", "UTF-16LE", "text");
        check(b"\0n\0o\0t\0e", "UTF-16BE", "note");
        check(b"\xe9\xa1\xb9\xff\xe7\x9b\xae", "UTF-8", "项\u{fffd}目");
        assert_eq!((decode(b"\x7fELF\x02\x01\0\0", false), decode(b"\xff\xfe\0\0\0\0", false)), (None, None));
    }

    #[test]
    fn a_diff_keeps_its_header_beside_lines_in_another_encoding() {
        let diff = ["+++ b/项目\n+".as_bytes(), &encoding_rs::GBK.encode(CHINESE).0].concat();
        assert_eq!(decode_lines(&diff), format!("+++ b/项目\n+{CHINESE}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_cut_never_shows_half_a_character(text in "[a项é😀]{1,12}", cut in 2..50_usize) {
            let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.as_bytes(), &utf16] {
                prop_assert!(text.starts_with(&decode(&bytes[..cut.min(bytes.len())], true).unwrap()));
            }
        }

        #[test]
        fn any_text_file_can_be_edited_without_changing_its_other_bytes(tail in vec(1..=255u8, 0..40)) {
            let (spelling, text) = Spelling::decode_exactly(&[b"old\n", &tail[..]].concat()).unwrap();
            prop_assert_eq!(spelling.encode(&text.replacen("old", "new", 1)).unwrap(), [b"new\n", &tail[..]].concat());
        }

        #[test]
        fn any_bytes_come_back_from_their_text(start in vec(any::<u8>(), 0..9), end in "[a项\u{10fe2f}\u{10fee9}]{0,4}") {
            let bytes = [&start, end.as_bytes()].concat();
            prop_assert_eq!(restore_stray_bytes(&keep_stray_bytes(&bytes)), bytes);
        }
    }
}
