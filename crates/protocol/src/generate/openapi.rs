//! The OpenAPI document of `/api/v1`: a path for each op of the schema, and the routes that are no ops.

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::schema::tagged;
use crate::{Cell, Frame, HttpError, Language, MessageResult, SessionId, SessionPage, limits::WAIT_SECONDS};

const SCHEMAS: &str = "#/components/schemas/";
/// The ops that have a second reply.
const OTHER_REPLIES: [(&str, &str); 4] =
    [("upload", "upload_part"), ("mcp_set", "mcp_saved"), ("mcp_remove", "mcp_saved"), ("mcp_toggle", "mcp_saved")];

pub(super) fn render(schema: &Value) -> Value {
    let mut types = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let failure = json_body("A refusal or a failure.", of::<HttpError>(&mut types));
    let mut known = schema["$defs"].as_object().unwrap().clone();
    let result = tagged(MessageResult::json_schema(&mut types).into(), "type", MessageResult::TYPE);
    known.insert("MessageResult".into(), result);

    let mut paths = Map::new();
    let routes = [sessions(&mut types), cells(&mut types), downloads(&mut types), daemon(), ops(&known)];
    for Route { method, path, mut operation } in routes.into_iter().flatten() {
        operation["responses"]["default"] = json!({"$ref": "#/components/responses/Failure"});
        paths.entry(path).or_insert(json!({}))[method] = operation;
    }
    for (name, definition) in types.take_definitions(true) {
        known.entry(name).or_insert(definition);
    }
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "JuCode",
            "version": "1",
            "description": "Drives a JuCode daemon. Times are milliseconds since 1970, unless a field says otherwise.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {
                "type": "http",
                "scheme": "bearer",
                "description": "The daemon's token, from `~/.jucode/daemon/token`, or a paired device's.",
            }},
            "responses": {"Failure": failure},
        },
    });
    let mut used = Map::new();
    gather(&mut document, &known, &mut used);
    used.sort_keys();
    document["components"]["schemas"] = used.into();
    document
}

/// Points each reference at the document's own schemas, and copies into `used` those that it names.
fn gather(value: &mut Value, known: &Map<String, Value>, used: &mut Map<String, Value>) {
    if let Some(name) = value["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")).map(str::to_owned) {
        value["$ref"] = format!("{SCHEMAS}{name}").into();
        if !used.contains_key(&name) {
            // Taken first, since a type may name itself.
            used.insert(name.clone(), Value::Null);
            let mut definition = known[&name].clone();
            gather(&mut definition, known, used);
            used.insert(name, definition);
        }
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|field| gather(field, known, used)),
        Value::Array(items) => items.iter_mut().for_each(|item| gather(item, known, used)),
        _ => {}
    }
}

struct Route {
    method: &'static str,
    path: String,
    operation: Value,
}

impl Route {
    fn new(method: &'static str, path: &str, tag: &str, id: &str, summary: &str) -> Self {
        Self { method, path: path.into(), operation: json!({"operationId": id, "tags": [tag], "summary": summary}) }
    }

    fn parameter(mut self, place: &str, name: &str, schema: Value, description: &str) -> Self {
        let mut all = self.operation["parameters"].as_array().cloned().unwrap_or_default();
        let required = place == "path";
        all.push(
            json!({"name": name, "in": place, "required": required, "description": description, "schema": schema}),
        );
        self.operation["parameters"] = all.into();
        self
    }

    fn in_session(self, types: &mut SchemaGenerator) -> Self {
        self.parameter("path", "session", of::<SessionId>(types), "The session's id.")
    }

    fn waiting(self) -> Self {
        let seconds = json!({"type": "integer", "minimum": 0, "maximum": WAIT_SECONDS, "default": 0});
        self.parameter("query", "wait", seconds, "Holds the answer back until it is over, for at most so many seconds.")
    }

    /// Its body is taken as it is, and at most once for each key.
    fn taking_text(mut self, description: &str) -> Self {
        let content = json!({"text/plain": {"schema": text()}});
        self.operation["requestBody"] = json!({"required": true, "description": description, "content": content});
        self.parameter("query", "dedupe_key", text(), "Nothing runs again under a key that was seen before.").parameter(
            "header",
            "Idempotency-Key",
            text(),
            "In place of `dedupe_key`.",
        )
    }

    fn answer(mut self, status: u16, response: Value) -> Self {
        self.operation["responses"][status.to_string()] = response;
        self
    }

    fn without_token(mut self) -> Self {
        self.operation["security"] = json!([]);
        self
    }
}

fn of<T: JsonSchema>(types: &mut SchemaGenerator) -> Value {
    types.subschema_for::<T>().into()
}

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn body(description: &str, media_type: &str, schema: Value) -> Value {
    json!({"description": description, "content": {media_type: {"schema": schema}}})
}

fn json_body(description: &str, schema: Value) -> Value {
    body(description, "application/json", schema)
}

fn ops(known: &Map<String, Value>) -> Vec<Route> {
    let ops = known.iter().filter_map(|(key, op)| Some((key.strip_prefix("op.")?, op)));
    ops.filter(|(_, op)| op["x-socket"].is_null()).map(|(name, op)| route_of(name, op)).collect()
}

fn route_of(name: &str, op: &Value) -> Route {
    let mut fields = op.as_object().unwrap().clone();
    let [summary, access, reply] = ["description", "x-access", "x-reply"].map(|key| fields.shift_remove(key).unwrap());
    fields["properties"].as_object_mut().unwrap().shift_remove("op");
    let required = fields["required"].as_array_mut().unwrap();
    required.retain(|field| field != "op");
    let needs_body = !required.is_empty();

    let mut reply = named(&format!("frame.{}", reply.as_str().unwrap()));
    if let Some((_, other)) = OTHER_REPLIES.iter().find(|(op, _)| *op == name) {
        reply = json!({"oneOf": [reply, named(&format!("frame.{other}"))]});
    }
    let mut route = Route::new("post", &format!("/api/v1/ops/{name}"), "ops", name, summary.as_str().unwrap());
    route.operation["x-access"] = access;
    route.operation["requestBody"] =
        json!({"required": needs_body, "content": {"application/json": {"schema": fields}}});
    route.answer(200, json_body("The op's reply.", reply))
}

fn sessions(types: &mut SchemaGenerator) -> Vec<Route> {
    let session = "/api/v1/sessions/{session}";
    let result = |description| json_body(description, named("MessageResult"));
    vec![
        Route::new("get", "/api/v1/sessions", "sessions", "list_sessions", "Lists the sessions, a page at a time.")
            .parameter("query", "limit", json!({"type": "integer", "minimum": 1}), "200 by default, and at most 1000.")
            .parameter("query", "cursor", text(), "The `next_cursor` of the page before.")
            .answer(200, json_body("A page.", of::<SessionPage>(types))),
        Route::new("post", &format!("{session}/messages"), "sessions", "send_message", "Sends a session a message.")
            .in_session(types)
            .taking_text("The message.")
            .waiting()
            .answer(200, result("Its turn has ended, or it was withdrawn."))
            .answer(202, result("It is on disk, and queued or running.")),
        Route::new(
            "get",
            &format!("{session}/admissions/{{key}}"),
            "sessions",
            "get_result",
            "Tells what became of a message.",
        )
        .in_session(types)
        .parameter("path", "key", text(), "The message's `dedupe_key`.")
        .waiting()
        .answer(200, result("How far it has come.")),
        Route::new("post", "/api/v1/agents/{agent}/messages", "agents", "tell_agent", "Sends an agent a message.")
            .parameter("path", "agent", text(), "The agent's id.")
            .parameter("query", "new_session", json!({"type": "boolean"}), "Starts a session for it.")
            .taking_text("The message, such as a webhook's payload.")
            .answer(202, json_body("It is on disk.", named("frame.message_accepted"))),
    ]
}

fn cells(types: &mut SchemaGenerator) -> Vec<Route> {
    let cells = "/api/v1/sessions/{session}/cells";
    vec![
        Route::new("post", cells, "notebook", "run_cell", "Runs a cell.")
            .in_session(types)
            .parameter("query", "language", of::<Language>(types), "`python` by default.")
            .taking_text("The code.")
            .waiting()
            .answer(200, json_body("It has finished.", of::<Cell>(types)))
            .answer(202, json_body("It is on disk, and queued or running.", of::<Cell>(types))),
        Route::new("get", &format!("{cells}/{{cell}}"), "notebook", "get_cell", "Reads a cell and its outputs.")
            .in_session(types)
            .parameter("path", "cell", text(), "The cell's id.")
            .waiting()
            .answer(200, json_body("The cell.", of::<Cell>(types))),
    ]
}

fn downloads(types: &mut SchemaGenerator) -> Vec<Route> {
    let notebook = "/api/v1/sessions/{session}/notebook.ipynb";
    vec![
        Route::new("get", notebook, "notebook", "download_notebook", "Downloads a session's notebook.")
            .in_session(types)
            .answer(200, body("nbformat 4.", "application/x-ipynb+json", json!({"type": "object"}))),
        Route::new(
            "get",
            "/api/v1/artifacts/{version}",
            "notebook",
            "download_artifact",
            "Downloads a file that a cell wrote.",
        )
        .parameter("path", "version", text(), "A `version` from `artifact_list`.")
        .answer(200, json!({"description": "Its bytes.", "content": {"*/*": {}}})),
    ]
}

fn daemon() -> Vec<Route> {
    let only = |name: &str, schema| json!({"type": "object", "properties": {name: schema}, "required": [name]});
    vec![
        Route::new("get", "/health", "daemon", "get_health", "Answers once the daemon serves.")
            .without_token()
            .answer(200, json_body("It does.", only("status", json!({"const": "ok"})))),
        Route::new("get", "/api/v1/auth/status", "daemon", "get_auth_status", "Says whether a token holds.")
            .without_token()
            .answer(200, json_body("The answer.", only("authenticated", json!({"type": "boolean"})))),
        Route::new("get", "/api/v1/metrics", "daemon", "get_metrics", "Gives figures for Prometheus.")
            .answer(200, body("OpenMetrics text.", "application/openmetrics-text", text())),
        Route::new("get", "/api/v1/openapi.json", "daemon", "get_openapi", "Gives this document.")
            .answer(200, json_body("OpenAPI 3.1.", json!({"type": "object"}))),
    ]
}
