//! The readable text of a page, as light Markdown. It reads tags in one pass, so no nesting can make it slow or deep.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

const UNREAD: [&str; 11] =
    ["script", "noscript", "style", "template", "svg", "iframe", "noembed", "noframes", "select", "nav", "dialog"];
/// Those that a browser also ends with the element around them, so that a page may leave them open.
const ENDED_BY_PARENT: [&str; 2] = ["nav", "dialog"];
const PARAGRAPHS: [&str; 13] = [
    "p",
    "section",
    "article",
    "main",
    "header",
    "footer",
    "aside",
    "blockquote",
    "table",
    "figure",
    "form",
    "dl",
    "hr",
];
const LINES: [&str; 9] = ["div", "br", "tr", "dt", "dd", "summary", "caption", "figcaption", "address"];
const MAX_INDENT: usize = 8;
const MAX_LINK_BYTES: usize = 500;
/// Past this, links lose their targets: resolved, relative ones could make a text many times the size of its page.
const MAX_TEXT_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Writer {
    text: String,
    title: Option<String>,
    in_title: bool,
    /// The element whose content is skipped, and how many of its kind are open.
    unread: Option<(String, usize)>,
    /// Set once skipping one of [`ENDED_BY_PARENT`] has been seen to lose the rest of the page.
    reads_menus: bool,
    preformatted: bool,
    /// For each open list, its next number if it is numbered.
    lists: Vec<Option<u32>>,
    /// Whether the open row of a table has a cell yet, and the length of the text at its start.
    row: (bool, usize),
    /// Whether the open link has text yet, and where it leads.
    link: Option<(bool, Url)>,
    /// What is owed before the next word: line ends or a space, then a marker.
    breaks: usize,
    space: bool,
    marker: String,
}

/// The page's title and text.
pub(super) fn readable(html: &str, url: &Url) -> (Option<String>, String) {
    let mut writer = read(html, url, Writer::default());
    if writer.unread.as_ref().is_some_and(|(name, _)| ENDED_BY_PARENT.contains(&name.as_str())) {
        writer = read(html, url, Writer { reads_menus: true, ..Writer::default() });
    }
    (writer.title.filter(|title| !title.is_empty()), writer.text)
}

fn read(html: &str, url: &Url, mut writer: Writer) -> Writer {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut base = url.clone();
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => writer.open(&tag, &mut base),
            Token::EndTag(tag) => writer.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => writer.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    writer.end_link();
    writer
}

impl Writer {
    fn open(&mut self, tag: &StartTag<()>, base: &mut Url) {
        let name = &*String::from_utf8_lossy(&tag.name);
        let attribute = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value));
        if let Some((unread, depth)) = &mut self.unread {
            *depth += usize::from(unread == name && !tag.self_closing);
            return;
        }
        match name {
            _ if self.reads_menus && ENDED_BY_PARENT.contains(&name) => self.block(2),
            _ if UNREAD.contains(&name) => {
                self.unread = (name != "svg" || !tag.self_closing).then(|| (name.to_owned(), 1));
            }
            "title" => self.in_title = true,
            "base" => *base = attribute("href").and_then(|href| base.join(&href).ok()).unwrap_or(base.clone()),
            "br" if self.preformatted => self.text.push('\n'),
            _ if self.preformatted => {}
            "pre" => {
                self.block(2);
                self.word("```\n");
                self.preformatted = true;
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.block(2);
                self.marker = "#".repeat(name[1..].parse().unwrap_or(1)) + " ";
            }
            "ul" | "ol" => {
                self.block(if self.lists.is_empty() { 2 } else { 1 });
                let first = attribute("start").and_then(|start| start.trim().parse().ok());
                self.lists.push((name == "ol").then(|| first.unwrap_or(1)));
            }
            "li" => self.item(),
            "tr" => {
                self.block(1);
                self.row = (false, self.text.len());
            }
            "td" | "th" => self.cell(),
            "code" => self.word("`"),
            "a" => {
                self.end_link();
                let href = attribute("href").filter(|href| !href.starts_with('#'));
                let is_useful = |url: &Url| url.has_host() && url.as_str().len() <= MAX_LINK_BYTES;
                let has_room = self.text.len() < MAX_TEXT_BYTES;
                let target = href.filter(|_| has_room).and_then(|href| base.join(&href).ok());
                self.link = target.filter(is_useful).map(|url| (false, url));
            }
            "img" => self.write(&attribute("alt").map(|alt| format!(" {alt} ")).unwrap_or_default()),
            _ => self.block_of(name),
        }
    }

    fn close(&mut self, name: &str) {
        if let Some((unread, depth)) = &mut self.unread {
            *depth -= usize::from(unread == name);
            self.unread.take_if(|(_, depth)| *depth == 0);
            return;
        }
        match name {
            "title" => self.in_title = false,
            "pre" if self.preformatted => {
                self.preformatted = false;
                self.text.push_str(if self.text.ends_with('\n') { "```" } else { "\n```" });
                self.block(2);
            }
            "div" | "p" if self.preformatted && !self.text.ends_with('\n') => self.text.push('\n'),
            _ if self.preformatted => {}
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "li" => {
                self.marker.clear();
                self.block(if name == "li" { 1 } else { 2 });
            }
            "ul" | "ol" => {
                self.lists.pop();
                self.block(if self.lists.is_empty() { 2 } else { 1 });
            }
            "code" => self.text.push('`'),
            "a" => self.end_link(),
            _ => self.block_of(name),
        }
    }

    fn write(&mut self, text: &str) {
        if self.unread.is_some() {
        } else if self.in_title {
            self.title.get_or_insert_with(|| text.split_whitespace().collect::<Vec<_>>().join(" "));
        } else if self.preformatted {
            self.text.push_str(if self.text.ends_with("```\n") { text.trim_start_matches('\n') } else { text });
        } else {
            for (index, word) in text.split(char::is_whitespace).enumerate() {
                self.space |= index > 0;
                if !word.is_empty() {
                    self.word(word);
                }
            }
        }
    }

    fn word(&mut self, word: &str) {
        match (std::mem::take(&mut self.breaks), std::mem::take(&mut self.space)) {
            _ if self.text.is_empty() => {}
            (0, space) => self.text.extend(space.then_some(' ')),
            (breaks, _) => self.text.push_str(&"\n".repeat(breaks)),
        }
        self.text.push_str(&std::mem::take(&mut self.marker));
        if let Some((begun @ false, _)) = &mut self.link {
            *begun = true;
            self.text.push('[');
        }
        self.text.push_str(word);
    }

    fn item(&mut self) {
        self.block(1);
        let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(MAX_INDENT));
        self.marker = match self.lists.last_mut() {
            Some(Some(number)) => {
                format!("{indent}{}. ", std::mem::replace(number, number.saturating_add(1)))
            }
            _ => format!("{indent}- "),
        };
    }

    /// An empty cell keeps its column, or the headings after it would stand over the wrong ones.
    fn cell(&mut self) {
        let is_later = std::mem::replace(&mut self.row.0, true);
        if is_later && (self.breaks == 0 || self.text.len() == self.row.1) {
            self.space = true;
            self.word("|");
            self.space = true;
        }
    }

    fn end_link(&mut self) {
        if let Some((true, url)) = self.link.take() {
            self.text.extend(["](", url.as_str(), ")"]);
        }
    }

    fn block_of(&mut self, name: &str) {
        if PARAGRAPHS.contains(&name) {
            self.block(2);
        } else if LINES.contains(&name) {
            self.block(1);
        }
    }

    fn block(&mut self, breaks: usize) {
        self.breaks = self.breaks.max(breaks);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(html: &str) -> String {
        readable(html, &"https://docs.invalid/a/b".parse().unwrap()).1
    }

    #[test]
    fn structure_stays_and_the_rest_goes() {
        let html = "<nav><nav>x</nav>menu</nav><script>if (a<b) '</div>'</script><svg/><h2> Hello <b>wor</b>ld</h2>\
            <p>Fish &amp;\n chips&#33; <a href='../c?d'> see <code>c</code></a>, <a href=#top>top</a><a href=/e></a>\
            <ol><li>one<ul><li>inner</ul><li>two</ol><pre>\n  a &lt; b\n<span>c</span></pre>\
            <table><tr><th>k<th>v<tr><td>1<td><img alt=chart></table><!-- hidden -->";
        let expected = "## Hello world\n\nFish & chips! [see `c`](https://docs.invalid/c?d), top\n\n\
            1. one\n  - inner\n2. two\n\n```\n  a < b\nc\n```\n\nk | v\n1 | chart";
        assert_eq!(text(html), expected);
    }

    #[test]
    fn fuzz_pages() {
        let page = "<title>项目</title>\n<base href=/b/>\n<nav>\n</nav>\n<h2>Hello <b>wor</b>ld</h2>\n<a href='../c?d'>\n\
            see <code>c</code>\n</a>\n<ol start=7>\n<li>one\n<ul>\n<li>é\n</ul>\n</ol>\n<pre>\n  a &lt; b\n</pre>\n\
            <table>\n<tr><th>k<td><img alt=chart>\n</table>\n<blockquote>\n<br>\n</blockquote>\n";
        jucode_testkit::Fuzzer::new("web pages", [page], 2000)
            .check(|input| drop(text(&String::from_utf8_lossy(input))));
    }

    #[test]
    fn a_menu_that_is_left_open_does_not_take_the_page_with_it() {
        assert_eq!(text("<div><nav>menu</div><p>news<script>x()</script>"), "menu\n\nnews");
    }

    #[test]
    fn columns_and_numbers_keep_their_places() {
        assert_eq!(text("<table><tr><th><th>a<th>b<tr><td>x<td><td>2</table>"), "| a | b\nx | | 2");
        assert_eq!(text("<ol start=7><li>a<li>b</ol>"), "7. a\n8. b");
    }

    #[test]
    fn nesting_costs_nothing() {
        assert_eq!(text(&("<div><ul>".repeat(20_000) + "<li>deep")), format!("{}- deep", "  ".repeat(MAX_INDENT)));
    }
}
