//! Turns bytes in any common encoding into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How many bytes a guess looks at.
const SAMPLE_BYTES: usize = 16 << 10;

/// A file's text, or `None` if it is binary. Where the bytes are `cut`, half a character at their end is dropped.
pub(crate) fn decode(bytes: &[u8], cut: bool) -> Option<String> {
    let encoding = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding,
        None if bytes.contains(&0) => unmarked_utf16(bytes)?,
        None => guess(bytes, cut),
    };
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
    let _ = decoder.decode_to_string(bytes, &mut text, !cut);
    // Binary data may start like a byte order mark.
    (!text.contains('\0')).then_some(text)
}

/// One file's diff, in which git's own lines are UTF-8 and the file's lines may not be.
pub(crate) fn decode_lines(bytes: &[u8]) -> String {
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    let foreign: Vec<u8> = lines().filter(|line| str::from_utf8(line).is_err()).flatten().copied().collect();
    let encoding = guess(&foreign, false);
    lines()
        .map(|line| str::from_utf8(line).map_or_else(|_| encoding.decode_without_bom_handling(line).0, Into::into))
        .collect()
}

/// UTF-8, unless more of the bytes speak against it than for it.
fn guess(bytes: &[u8], cut: bool) -> &'static Encoding {
    if str::from_utf8(bytes).err().is_none_or(|error| cut && error.error_len().is_none()) {
        return UTF_8;
    }
    let sample = &bytes[Encoding::ascii_valid_up_to(bytes).saturating_sub(32)..];
    let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
    let (mut sound, mut stray) = (0, 0);
    for chunk in sample.utf8_chunks() {
        sound += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    if sound >= stray {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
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
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const CHINESE: &str = "// 读取配置文件，并且返回其中的所有项目。\n";

    #[test]
    fn common_encodings_are_read() {
        let read = |bytes: &[u8]| decode(bytes, false);
        assert_eq!(read(&encoding_rs::GBK.encode(CHINESE).0).unwrap(), CHINESE);
        assert_eq!(read(b"d\xe9j\xe0 vu, un caf\xe9").unwrap(), "déjà vu, un café");
        assert_eq!(read(b"\xef\xbb\xbfa\r\n").unwrap(), "a\r\n");
        assert_eq!(read(b"\xff\xfey\x98\xeev").unwrap(), "项目");
        assert_eq!(read(b"\0n\0o\0t\0e").unwrap(), "note");
        assert_eq!(read(b"\xe9\xa1\xb9\xff\xe7\x9b\xae").unwrap(), "项\u{fffd}目");
        assert_eq!((read(b"\x7fELF\x02\x01\0\0"), read(b"\xff\xfe\0\0\0\0")), (None, None));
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
    }
}
