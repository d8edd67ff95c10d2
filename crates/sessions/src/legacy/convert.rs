//! Turns one branch of old entries into records from which any provider can go on: each call has one result.

use std::collections::{HashMap, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use jucode_config::Home;
use jucode_engine::{Compaction, Folder, Image, Input, Record, Reply, ToolResult, ToolStatus};
use jucode_models::Block;
use jucode_protocol::{Result, image_mime};
use serde_json::Value;

use super::tree::{Entry, Kind};
use crate::images;

const NO_RESULT: &str = "No result was saved for this call, so its outcome is unknown.";
/// The arguments that say what a call acts on.
const TARGETS: [&str; 6] = ["command", "cmd", "pattern", "query", "url", "path"];

pub(super) struct Converter<'a> {
    home: &'a Home,
    folder: &'a Folder,
    cwd: &'a str,
    /// By entry, so that branches share their copies.
    images: HashMap<u64, Vec<Image>>,
}

/// A branch, as far as it has been converted.
#[derive(Default)]
struct Branch {
    records: Vec<Record>,
    /// The items of one reply are saved one by one.
    blocks: Vec<Block>,
    reasoning: String,
    /// The calls that wait for a result, under their old ids.
    open_calls: Vec<(String, ToolResult)>,
    call_ids: HashSet<String>,
}

impl<'a> Converter<'a> {
    pub(super) fn new(home: &'a Home, folder: &'a Folder, cwd: &'a str) -> Self {
        Self { home, folder, cwd, images: HashMap::new() }
    }

    pub(super) fn convert(&mut self, entries: &[&Entry]) -> Result<Vec<Record>> {
        let mut branch = Branch::default();
        for Entry { id, kind, .. } in entries {
            match kind {
                Kind::User { content } => branch.user(content.clone(), Vec::new()),
                Kind::UserImage { paths } => branch.user(String::new(), self.attach(*id, paths)?),
                Kind::ResponseItem { item } if item["role"] == "user" => {
                    branch.user(words(&item["content"]), Vec::new())
                }
                Kind::ResponseItem { item } if item["type"].as_str().is_some_and(|it| it.ends_with("call_output")) => {
                    branch.result(self.result(*id, text(item, "call_id"), "", words(&item["output"]))?);
                }
                Kind::ResponseItem { item } => branch.item(item),
                Kind::ToolOutput { call_id, name, output } => {
                    branch.result(self.result(*id, call_id, name, output.clone())?)
                }
                Kind::Branch { label } => {
                    branch.mark(Record::Branch { from: 0, label: label.clone().unwrap_or_default() })
                }
                Kind::Compaction { summary, .. } => branch.mark(shown_summary(summary)),
                Kind::PinnedSkill { .. } | Kind::GoalContext { .. } | Kind::Other => {}
            }
        }
        branch.end_reply();
        branch.give_up_calls();
        Ok(branch.records)
    }

    /// An image that can no longer be read keeps its place, so that the model is told that there was one.
    fn attach(&mut self, entry: u64, paths: &[String]) -> Result<Vec<Image>> {
        if !self.images.contains_key(&entry) {
            let copy = |path: &String| {
                let kept = images::attach(self.home, self.folder, self.cwd, std::slice::from_ref(path))?.0.pop();
                Ok(kept.unwrap_or_else(|| Image {
                    path: path.clone(),
                    artifact: "missing".into(),
                    mime: String::new(),
                }))
            };
            self.images.insert(entry, paths.iter().map(copy).collect::<Result<_>>()?);
        }
        Ok(self.images[&entry].clone())
    }

    fn result(&mut self, entry: u64, call_id: &str, tool: &str, output: String) -> Result<ToolResult> {
        let mut card: Value = serde_json::from_str(&output).unwrap_or_default();
        let status = if card["error"].is_null() { ToolStatus::Ok } else { ToolStatus::Error };
        let exit_code = card["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        let picture = card.as_object_mut().and_then(|fields| fields.shift_remove("base64"));
        let bytes = picture.as_ref().and_then(|it| BASE64_STANDARD.decode(it.as_str()?).ok()).unwrap_or_default();
        if let Some(mime) = image_mime(&bytes).filter(|_| !self.images.contains_key(&entry)) {
            self.images.insert(entry, vec![self.folder.keep_image(text(&card, "path"), mime, &bytes)?]);
        }
        Ok(ToolResult {
            call_id: call_id.to_owned(),
            tool: tool.to_owned(),
            status,
            exit_code,
            for_model: picture.map(|_| card.to_string()),
            images: self.images.get(&entry).cloned().unwrap_or_default(),
            text: output,
            ..ToolResult::default()
        })
    }
}

impl Branch {
    /// A message and its images are two entries, in either order.
    fn user(&mut self, text: String, images: Vec<Image>) {
        self.end_reply();
        self.give_up_calls();
        match self.records.last_mut() {
            Some(Record::User(last)) if text.is_empty() || last.text.is_empty() => {
                last.text.push_str(&text);
                last.images.extend(images);
            }
            _ if text.is_empty() && images.is_empty() => {}
            _ => self.records.push(Record::User(Input { images, ..Input::imported(text) })),
        }
    }

    /// Reasoning is only shown: its encrypted form is of no use without knowing which provider and model made it.
    fn item(&mut self, item: &Value) {
        if self.blocks.is_empty() && self.reasoning.is_empty() {
            self.give_up_calls();
        }
        match item["type"].as_str().unwrap_or("message") {
            "message" if matches!(text(item, "role"), "assistant" | "") => {
                self.blocks.extend(Some(words(&item["content"])).filter(|it| !it.trim().is_empty()).map(Block::text));
            }
            "reasoning" => self.reasoning.extend([words(&item["summary"]), words(&item["content"])]),
            "function_call" => match &item["arguments"] {
                Value::String(arguments) => self.call(item, arguments.clone()),
                Value::Null => self.call(item, "{}".to_owned()),
                arguments => self.call(item, arguments.to_string()),
            },
            "custom_tool_call" => self.call(item, serde_json::json!({"input": item["input"]}).to_string()),
            _ => {}
        }
    }

    fn call(&mut self, item: &Value, arguments: String) {
        let old_id = item["call_id"].as_str().or(item["id"].as_str()).unwrap_or("call").to_owned();
        // Some providers number each reply's calls from zero, and others refuse an id that comes twice.
        let mut id = old_id.clone();
        while !self.call_ids.insert(id.clone()) {
            id = format!("{id}_{}", self.call_ids.len());
        }
        let name = text(item, "name").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let given: Value = serde_json::from_str(&arguments).unwrap_or_default();
        let target = TARGETS.iter().find_map(|key| given[key].as_str()).unwrap_or_default().to_owned();
        self.open_calls.push((old_id, ToolResult { target, ..ToolResult::failure(&id, &name, NO_RESULT) }));
        self.blocks.push(Block::ToolCall { id, name, arguments });
    }

    fn result(&mut self, mut result: ToolResult) {
        self.end_reply();
        match self.open_calls.iter().position(|(old_id, _)| *old_id == result.call_id) {
            Some(at) => {
                let (_, ToolResult { call_id, tool, target, .. }) = self.open_calls.remove(at);
                result = ToolResult { call_id, tool, target, ..result };
            }
            // The same result, saved once more as an item.
            None if result.tool.is_empty() => return,
            None => {}
        }
        self.records.push(Record::ToolFinished(result));
    }

    fn mark(&mut self, record: Record) {
        self.end_reply();
        self.records.push(record);
    }

    fn end_reply(&mut self) {
        let (blocks, reasoning) = (std::mem::take(&mut self.blocks), std::mem::take(&mut self.reasoning));
        let said = |block: &'_ Block| if let Block::Text { text, .. } = block { Some(text.clone()) } else { None };
        let texts: Vec<String> = blocks.iter().filter_map(said).collect();
        if !blocks.is_empty() || !reasoning.is_empty() {
            let blocks = (texts.len() < blocks.len()).then(|| serde_json::to_value(blocks).ok()).flatten();
            self.records.push(Record::Reply(Reply { text: texts.join("\n\n"), reasoning, blocks, ..Reply::default() }));
        }
    }

    fn give_up_calls(&mut self) {
        self.records.extend(self.open_calls.drain(..).map(|(_, unanswered)| Record::ToolFinished(unanswered)));
    }
}

/// For the transcript alone. The messages that it stood for are imported too, and compacted by our own rules.
fn shown_summary(summary: &str) -> Record {
    Record::Compaction(Compaction {
        audience: "imported".to_owned(),
        through: 0,
        checkpoint: String::new(),
        method: "imported".to_owned(),
        summary: summary.to_owned(),
    })
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

/// A text, or the texts of a list of parts.
fn words(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten();
    parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).chain(content.as_str()).collect()
}
