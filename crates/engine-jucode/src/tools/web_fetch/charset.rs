//! A body's text, in the encoding that its mark, its header or its own start declares, or else in the likeliest.

use encoding_rs::Encoding;

/// How far into a page its own declaration is looked for.
const DECLARED_WITHIN: usize = 4096;

/// `None` if the body is not text.
pub(super) fn decode(body: &[u8], content_type: &str, is_markup: bool, cut: bool) -> Option<String> {
    let start = String::from_utf8_lossy(&body[..body.len().min(DECLARED_WITHIN)]).to_lowercase();
    let in_tags = || {
        let tags = start.split('<').filter_map(|tag| tag.split('>').next());
        let mut declarations = tags.filter(|tag| is_markup && (tag.starts_with("meta") || tag.starts_with("?xml")));
        // A page that could be read this far as ASCII is not UTF-16, whatever it says.
        declarations.find_map(|tag| named(tag, "charset").or(named(tag, "encoding"))).map(Encoding::output_encoding)
    };
    match named(content_type, "charset").or_else(in_tags) {
        // This heeds a byte order mark first.
        Some(encoding) => Some(encoding.decode(body).0.into_owned()).filter(|text| !text.contains('\0') || is_markup),
        None => jucode_store::encoding::decode(body, cut),
    }
}

fn named(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', '"', '\'', ';', '/']).next()?.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_beats_the_header_which_beats_the_page() {
        let page = |start: &str| [start.as_bytes(), b"\xd6\xd0\xce\xc4"].concat();
        let text = |body: &[u8], content_type| decode(body, content_type, true, false).unwrap();
        assert!(text(&page("<meta charset=latin1>"), "text/html; charset=\"gbk\"").ends_with("中文"));
        assert!(text(&page("<META http-equiv=x content='text/html; Charset=GB2312'/>"), "text/html").ends_with("中文"));
        assert!(text(&page("<?xml version='1.0' encoding='gbk'?>"), "text/xml; charset=nonsense").ends_with("中文"));
        assert_eq!(text("\u{feff}é".as_bytes(), "text/html; charset=gbk"), "é");
        assert!(text("<meta charset=utf-16>é".as_bytes(), "text/html").ends_with('é'));
        assert_eq!(decode(b"\0\x01\x02\0\xff", "application/zip", false, false), None);
    }
}
