//! The ops, frames, events, routes and flags only ever grow.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use jucode_testkit::Daemon;
use serde_json::{Value, json};

use super::{is_recording, records};

/// For each place, such as `op.watch.after`, what holds there: its types, `=values`, `!required`, and `notes:`.
type Interface = BTreeMap<String, BTreeSet<String>>;

const REQUIRED: &str = "!required";
const ANY: &str = "any";

#[tokio::test]
async fn all_that_was_released_is_still_offered() {
    let mut now = of_schema(&generated("schema.json"));
    for (path, methods) in generated("openapi.json")["paths"].as_object().unwrap() {
        now.insert(format!("route.{path}"), methods.as_object().unwrap().keys().map(|it| format!("={it}")).collect());
    }
    add_commands(&Daemon::new().await, &mut now).await;

    let file = records().join("interface.txt");
    let breaks = breaks(&parse(&fs::read_to_string(&file).unwrap()), &now);
    assert!(breaks.is_empty(), "programs that were written for a release would break:\n{}", breaks.join("\n"));
    if is_recording() {
        let line = |(place, facts): (String, BTreeSet<_>)| format!("{place} {}\n", Vec::from_iter(facts).join(" "));
        fs::write(file, now.into_iter().map(line).collect::<String>()).unwrap();
    }
}

#[test]
fn a_break_is_told_from_growth() {
    let fields = |properties: Value, required: &[&str]| json!({"properties": properties, "required": required});
    let (text, maybe_text) = (json!({"type": "string"}), json!({"type": ["string", "null"]}));
    let old = fields(json!({"a": text, "b": maybe_text, "c": {"enum": ["x", "y"]}}), &["a"]);
    let with = |name: &str, field: &Value, required: &[&str]| {
        let mut properties = old["properties"].clone();
        properties[name] = field.clone();
        fields(properties, required)
    };
    for (new, breaks_op, breaks_frame) in [
        (with("new", &text, &["a"]), false, false),
        (with("new", &text, &["a", "new"]), true, false),
        (with("a", &maybe_text, &["a"]), false, true),
        (with("a", &text, &[]), false, true),
        (with("a", &json!({"type": "integer"}), &["a"]), true, true),
        (with("a", &json!({"type": "string", "enum": ["x"]}), &["a"]), true, false),
        (with("b", &text, &["a"]), true, false),
        (with("b", &maybe_text, &["a", "b"]), true, false),
        (with("c", &json!({"enum": ["x", "y", "z"]}), &["a"]), false, false),
        (with("c", &json!({"enum": ["x"]}), &["a"]), true, true),
        (fields(json!({"a": text}), &["a"]), true, true),
    ] {
        for (name, is_break) in [("op.it", breaks_op), ("frame.it", breaks_frame)] {
            let [old, new] = [&old, &new].map(|it| of_schema(&json!({"$defs": {name: it}})));
            assert_eq!(!breaks(&old, &new).is_empty(), is_break, "{name}: {new:?}");
        }
    }
}

/// An op may take more and ask for less than it did; what the daemon sends may only get more fields and values.
fn breaks(old: &Interface, new: &Interface) -> Vec<String> {
    let is_type = |fact: &&String| fact.chars().all(|it| it.is_ascii_lowercase());
    let has_values = |facts: &BTreeSet<String>| facts.iter().any(|fact| fact.starts_with('='));
    let mut breaks = Vec::new();
    for (place, was) in old {
        let Some(is) = new.get(place) else {
            breaks.push(format!("{place} is gone"));
            continue;
        };
        let (lost, gained): (Vec<_>, Vec<_>) = (was.difference(is).collect(), is.difference(was).collect());
        let is_broken = if place.starts_with("op.") {
            let is_widened = |fact: &&String| {
                is_type(fact) && is.contains(ANY) || *fact == "access:local" && is.contains("access:any")
            };
            lost.iter().any(|fact| *fact != REQUIRED && !is_widened(fact))
                || gained.iter().any(|fact| *fact == REQUIRED)
                || has_values(is) && !has_values(was)
        } else {
            !lost.iter().all(is_type) || gained.iter().any(is_type) && !was.contains(ANY)
        };
        breaks.extend(is_broken.then(|| format!("{place} was {was:?}, and is {is:?}")));
    }
    for (place, is) in new.iter().filter(|(place, _)| place.starts_with("op.") && !old.contains_key(*place)) {
        let is_in_old_object = place.rsplit_once('.').is_some_and(|(parent, _)| old.contains_key(parent));
        breaks.extend((is_in_old_object && is.contains(REQUIRED)).then(|| format!("{place} is new, and required")));
    }
    breaks
}

fn generated(name: &str) -> Value {
    serde_json::from_slice(&fs::read(records().join("../../crates/protocol/generated").join(name)).unwrap()).unwrap()
}

fn parse(text: &str) -> Interface {
    let entry = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        (words.next().unwrap(), words.collect())
    };
    text.lines().map(entry).collect()
}

fn of_schema(schema: &Value) -> Interface {
    let mut walk = Walk { definitions: &schema["$defs"], within: Vec::new(), found: Interface::new() };
    for (name, definition) in schema["$defs"].as_object().unwrap() {
        if name.contains('.') || name == "event" {
            walk.add(name, definition);
        }
    }
    walk.found
}

/// Follows references, so that the names of types are free to change.
struct Walk<'a> {
    definitions: &'a Value,
    within: Vec<&'a str>,
    found: Interface,
}

impl<'a> Walk<'a> {
    fn add(&mut self, place: &str, schema: &'a Value) {
        let list = |key: &str| schema[key].as_array().into_iter().flatten();
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let facts = self.found.entry(place.to_owned()).or_default();
        facts.extend(list("type").chain([&schema["type"]]).filter_map(Value::as_str).map(str::to_owned));
        facts.extend(list("enum").chain(schema.get("const")).map(|value| format!("={}", plain(value))));
        facts.extend(
            ["access", "reply"]
                .iter()
                .filter_map(|key| Some(format!("{key}:{}", plain(schema.get(format!("x-{key}"))?)))),
        );
        if schema.as_object().is_none_or(|keys| keys.keys().all(|key| key == "description" || key == "default")) {
            facts.insert(ANY.to_owned());
        }

        let reference = schema["$ref"].as_str().and_then(|target| target.rsplit('/').next());
        if let Some(name) = reference.filter(|name| !self.within.contains(name)) {
            self.within.push(name);
            self.add(place, &self.definitions[name]);
            self.within.pop();
        }
        for variant in list("oneOf").chain(list("anyOf")) {
            let tag = fields(variant).find_map(|(_, field)| field.get("const"));
            self.add(&tag.map_or(place.to_owned(), |tag| format!("{place}<{}>", plain(tag))), variant);
        }
        for (name, field) in fields(schema) {
            let place = format!("{place}.{name}");
            self.add(&place, field);
            let is_required = list("required").any(|required| required == name);
            self.found.entry(place).or_default().extend(is_required.then(|| REQUIRED.to_owned()));
        }
        for inner in ["items", "additionalProperties"].iter().filter_map(|key| schema.get(key)) {
            self.add(&format!("{place}[]"), inner);
        }
        list("prefixItems").enumerate().for_each(|(at, item)| self.add(&format!("{place}[{at}]"), item));
    }
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// Each command with the flags that its `-h` lists.
async fn add_commands(daemon: &Daemon, interface: &mut Interface) {
    let mut commands = vec![Vec::<String>::new()];
    while let Some(command) = commands.pop() {
        let arguments: Vec<_> = command.iter().map(String::as_str).chain(["-h"]).collect();
        let help = String::from_utf8(daemon.cli(&arguments).await.stdout).unwrap();
        let mut flags = BTreeSet::new();
        for section in help.split("\n\n") {
            let (title, rows) = section.split_once('\n').unwrap_or_default();
            for row in rows.lines().filter(|row| !row.starts_with("       ")) {
                let words = row.split_whitespace().map(|word| word.trim_end_matches(','));
                match words.clone().next() {
                    Some(name) if title == "Commands:" && name != "help" => {
                        commands.push([&command[..], &[name.to_owned()]].concat())
                    }
                    _ => flags.extend(words.take_while(|word| word.starts_with('-')).map(|flag| format!("={flag}"))),
                }
            }
        }
        assert!(flags.contains("=--help"), "{help}");
        interface.insert([&["jucode".to_owned()], &command[..]].concat().join("."), flags);
    }
}
