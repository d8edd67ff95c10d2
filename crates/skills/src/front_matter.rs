//! The fields at the top of a Markdown file, between two lines of `---`.
//!
//! Only top-level texts are read, and forgivingly: many published skills have a colon in an unquoted description, which
//! a YAML parser refuses.

#[derive(Debug, Default)]
pub(crate) struct Document<'a> {
    header: &'a str,
    pub(crate) body: &'a str,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, &'static str> {
        let text = text.trim_start();
        let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| first.trim_end() == "---") else {
            return Ok(Self { header: "", body: text.trim_end() });
        };
        let mut end = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == "---" {
                return Ok(Self { header: &rest[..end], body: rest[end + line.len()..].trim() });
            }
            end += line.len();
        }
        Err("its front matter has no closing `---`")
    }

    /// A field's text on one line, unless it is blank.
    pub(crate) fn field(&self, name: &str) -> Option<String> {
        let mut lines = self.header.lines();
        let first = lines.find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix(':'))?.trim();
        let more = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        let is_block = first.starts_with(['|', '>']) && first[1..].chars().all(|c| "+-".contains(c) || c.is_numeric());
        let whole = (!is_block).then_some(first).into_iter().chain(more).collect::<Vec<_>>().join(" ");
        let text = if is_block { whole } else { unquote(whole.trim()) };
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }
}

fn unquote(text: &str) -> String {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    match (inside('"'), inside('\'')) {
        (Some(inner), _) => serde_json::from_str(text).unwrap_or_else(|_| inner.to_owned()),
        (_, Some(inner)) => inner.replace("''", "'"),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_in_each_form_that_people_write() {
        for (written, read) in [
            ("description: Use when: asked", Some("Use when: asked")),
            ("description: \"say \\\"hi\\\"\\nthen go\"", Some("say \"hi\" then go")),
            ("description: 'it''s'", Some("it's")),
            ("description: >-\r\n  one\r\n\r\n  two\r\nname: x", Some("one two")),
            ("description: |\n  \"one\"", Some("\"one\"")),
            ("description:\n  \"one\n  two\"", Some("one two")),
            ("description : 处理 PDF", Some("处理 PDF")),
            ("metadata:\n  description: nested\ndescriptions: other", None),
            ("description: \"\"", None),
        ] {
            let text = format!("---\n{written}\n---\nbody\n---\nmore\n");
            let document = Document::parse(&text).unwrap();
            assert_eq!(
                (document.field("description").as_deref(), document.body),
                (read, "body\n---\nmore"),
                "{written}"
            );
        }
    }

    #[test]
    fn front_matter_is_optional_but_must_end() {
        assert_eq!(Document::parse("Just text\n---\n").unwrap().body, "Just text\n---");
        assert!(Document::parse("---\nname: x\n").is_err());
    }
}
