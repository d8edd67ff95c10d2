//! What the tests of several features share.

use jucode_testkit::{contains, text_of};
use serde::Serialize;
use serde_json::{Value, json};

/// One pixel, in base64.
pub(crate) const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[track_caller]
pub(crate) fn assert_has(value: &Value, pattern: Value) {
    assert!(contains(value, &pattern), "{:.5000}\nlacks\n{pattern}", value.to_string());
}

/// Looks for the words in a text, or in the JSON of anything else.
#[track_caller]
pub(crate) fn says(said: impl Serialize, words: &str) {
    let said = json!(said);
    let said = said.as_str().map_or_else(|| said.to_string(), str::to_owned);
    assert!(said.contains(words), "{said:.5000}\ndoes not say {words:?}");
}

#[track_caller]
pub(crate) fn assert_error(error: &Value, code: &str, words: &str) {
    assert!(error["code"] == code && text(&error["message"]).contains(words), "{error}\nis no {code} with {words:?}");
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn of_type<'a>(frames: &'a [Value], kind: &str) -> Vec<&'a Value> {
    frames.iter().filter(|frame| frame["type"] == kind).collect()
}

/// The messages of the frames of one type, run together.
pub(crate) fn messages(frames: &[Value], kind: &str) -> String {
    of_type(frames, kind).iter().filter_map(|frame| frame["message"].as_str()).collect()
}

/// The cards of the tool calls that these frames end.
pub(crate) fn cards(frames: &[Value]) -> Vec<Value> {
    of_type(frames, "tool_output").iter().map(|frame| serde_json::from_str(&text(&frame["output"])).unwrap()).collect()
}

/// The card of a turn's first call, with `is_error` and the turn's reply, as `for_model`, added.
pub(crate) fn echoed_card(frames: &[Value]) -> Value {
    let output = of_type(frames, "tool_output")[0];
    let mut card: Value = serde_json::from_str(&text(&output["output"])).unwrap();
    (card["is_error"], card["for_model"]) = (output["is_error"].clone(), text_of(frames).into());
    card
}
