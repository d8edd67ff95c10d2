//! Markdown as rows of a terminal.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui_core::style::Style;

use super::{
    theme::{BOLD, CYAN, DIM, GREEN, ITALIC, PLAIN, RED, STRUCK, UNDERLINED},
    wrap::{self, Row},
};

const COLUMN_GAP: &str = "  ";
const LONGEST_RULE: usize = 40;

type Text = Vec<(Style, String)>;

/// Where a part begins that more text can still change.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Open {
    pub(super) byte: usize,
    pub(super) row: usize,
}

/// The rows of a text, each behind the margin, and the place from which they must be made again when it grows.
pub(super) fn render(text: &str, columns: usize, margin: &str) -> (Vec<Row>, Open) {
    let mut page = Page { columns, margins: vec![Margin::new(margin, margin)], ..Page::default() };
    // The last two top-level blocks: a paragraph can still turn into an item of the list before it.
    let (mut depth, mut starts) = (0_usize, [Open::default(); 2]);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        if depth == 0 {
            page.gap();
            let byte = text[..range.start].rfind('\n').map_or(0, |end| end + 1);
            starts = [starts[1], Open { byte, row: page.rows.len() }];
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        page.take(event);
    }
    (page.rows, starts[0])
}

/// What stands before the rows of a quote or an item.
struct Margin {
    first: Option<String>,
    rest: String,
}

impl Margin {
    fn new(first: &str, rest: &str) -> Self {
        Self { first: Some(first.to_owned()), rest: rest.to_owned() }
    }
}

#[derive(Default)]
struct Page {
    columns: usize,
    rows: Vec<Row>,
    /// The paragraph or the cell being read.
    text: Text,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each open link, and where its words begin in `text`.
    links: Vec<(String, usize)>,
    is_diff: bool,
    table: Vec<Vec<Text>>,
}

impl Page {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Code(code) => self.push(CYAN, &code),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.push(PLAIN, &text),
            // Models end a line where they mean it to end.
            Event::SoftBreak | Event::HardBreak => self.push(PLAIN, "\n"),
            Event::TaskListMarker(is_done) => self.push(PLAIN, if is_done { "[x] " } else { "[ ] " }),
            Event::Rule => {
                self.end_text();
                self.push(DIM, &"─".repeat(self.room().min(LONGEST_RULE)));
                self.end_text();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        match tag {
            Tag::Emphasis => self.styles.push(ITALIC),
            Tag::Strong => self.styles.push(BOLD),
            Tag::Strikethrough => self.styles.push(STRUCK),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.text.len()));
                self.styles.push(UNDERLINED);
            }
            Tag::TableCell => {}
            block => {
                self.end_text();
                self.open_block(block);
            }
        }
    }

    fn open_block(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { .. } => self.styles.push(BOLD),
            Tag::BlockQuote(_) => self.margins.push(Margin::new("│ ", "│ ")),
            Tag::CodeBlock(kind) => {
                self.is_diff = matches!(kind, CodeBlockKind::Fenced(language) if *language == *"diff");
                self.margins.push(Margin::new("  ", "  "));
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)?.saturating_add(1)));
                let mark = number.map_or("• ".to_owned(), |number| format!("{number}. "));
                self.margins.push(Margin::new(&mark, &" ".repeat(wrap::width(&mark))));
            }
            Tag::TableHead => {
                self.styles.push(BOLD);
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.text);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            TagEnd::CodeBlock => self.end_code(),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Heading(_) => {
                self.end_text();
                self.styles.pop();
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                // An empty item still shows its mark.
                if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
                    self.push(PLAIN, "");
                }
                self.end_text();
                self.margins.pop();
            }
            _ => self.end_text(),
        }
    }

    fn push(&mut self, style: Style, text: &str) {
        self.text.push((self.styles.iter().fold(style, |style, outer| style.patch(*outer)), text.to_owned()));
    }

    /// A link shows where it leads, since its words may say otherwise.
    fn end_link(&mut self) {
        self.styles.pop();
        let Some((address, start)) = self.links.pop() else { return };
        if self.text.iter().skip(start).map(|(_, text)| text.as_str()).collect::<String>() != address {
            self.push(DIM, &format!(" ({address})"));
        }
    }

    fn end_code(&mut self) {
        let code: String = self.text.drain(..).map(|(_, text)| text).collect();
        for line in code.lines() {
            let style = match line.chars().next() {
                _ if !self.is_diff => CYAN,
                Some('+') => GREEN,
                Some('-') => RED,
                _ => PLAIN,
            };
            self.push(style, line);
            self.end_text();
        }
        self.margins.pop();
    }

    /// Columns where they fit, and else each row as a paragraph of its headings and cells.
    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let Some(head) = table.first() else { return };
        let width = |cell: &Text| cell.iter().map(|(_, text)| wrap::width(text)).sum::<usize>();
        let widest = |column| table.iter().filter_map(|row| row.get(column)).map(width).max().unwrap_or(0);
        let widths: Vec<usize> = (0..head.len()).map(widest).collect();
        let fits =
            widths.iter().map(|width| width + COLUMN_GAP.len()).sum::<usize>() <= self.room() || table.len() == 1;
        for (number, row) in table.iter().enumerate().skip(usize::from(!fits)) {
            if !fits && number > 1 {
                self.gap();
            }
            for ((cell, heading), columns) in row.iter().zip(head).zip(&widths) {
                if fits {
                    self.text.extend(cell.iter().cloned());
                    self.push(PLAIN, &(" ".repeat(columns - width(cell)) + COLUMN_GAP));
                } else {
                    self.text = [&heading[..], &[(BOLD, ": ".to_owned())], &cell[..]].concat();
                    self.end_text();
                }
            }
            self.end_text();
        }
    }

    fn end_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        let mut pieces: Vec<_> = text.iter().map(|(style, text)| (*style, text.as_str())).collect();
        let Some((_, last)) = pieces.last_mut() else { return };
        *last = last.trim_end_matches('\n');
        let rest: String = self.margins.iter().map(|margin| margin.rest.as_str()).collect();
        let first: String = self.margins.iter_mut().map(|it| it.first.take().unwrap_or(it.rest.clone())).collect();
        self.rows.extend(wrap::wrap(&pieces, self.columns, (DIM, &first), (DIM, &rest)));
    }

    fn room(&self) -> usize {
        self.columns.saturating_sub(self.margins.iter().map(|margin| wrap::width(&margin.rest)).sum())
    }

    fn gap(&mut self) {
        if !self.rows.is_empty() {
            let margin = self.margins.first().map_or("", |margin| margin.rest.trim_end());
            self.rows.push(wrap::fitted(&[(DIM, margin)], self.columns));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str, columns: usize) -> Vec<String> {
        render(text, columns, "").0.iter().map(|row| row.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn marks_become_layout() {
        let text = "# Title\n1. one **two** three\n   - [x](y)\n> quoted\n```\nlet a;\n```";
        assert_eq!(
            rows(text, 12),
            ["Title", "", "1. one two", "   three", "   • x (y)", "", "│ quoted", "", "  let a;"]
        );
    }

    #[test]
    fn a_table_that_is_too_wide_becomes_paragraphs() {
        let table = "|name|size|\n|-|-|\n|项目计划|1|\n|b|2|";
        assert_eq!(rows(table, 20), ["name      size", "项目计划  1", "b         2"]);
        assert_eq!(rows(table, 15), ["name: 项目计划", "size: 1", "", "name: b", "size: 2"]);
    }
}
