//! Every route that the OpenAPI document describes. `scripts/test-api` goes much further, in a sandbox.

use jucode_testkit::*;
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Map, Value, json};

use super::{Api, expect};

const REQUESTS_A_ROUTE: usize = 8;
/// These stop the daemon, start a program that the request names, or need another server.
const ONLY_IN_THE_SANDBOX: &[&str] = &[
    "restart_when_idle",
    "mcp_set",
    "doctor",
    "relay_set",
    "pair_link",
    "push_key",
    "skills_catalog",
    "skill_install",
    "gateway_catalog",
];

/// Each operation, with its method and its path.
fn operations(document: &Value) -> Vec<(String, &str, &Value)> {
    let paths = document["paths"].as_object().unwrap().iter();
    let all = paths.flat_map(|(path, methods)| methods.as_object().unwrap().iter().map(move |method| (path, method)));
    all.map(|(path, (method, operation))| (method.to_uppercase(), path.as_str(), operation)).collect()
}

#[tokio::test]
async fn only_two_routes_answer_without_a_token() {
    let daemon = Daemon::started().await;
    let (document, mut open) = (Api::of(&daemon).get("openapi.json").await.json(), Vec::new());
    for (method, path, operation) in operations(&document) {
        let request = format!("{method} {}", path.replace(['{', '}'], ""));
        for headers in [&[][..], &["Authorization: Bearer wrong"]] {
            let status = daemon.http(&request, headers, "").await.status;
            assert_eq!(status, if operation["security"] == json!([]) { 200 } else { 401 }, "{request}");
            open.extend((status == 200 && headers.is_empty()).then_some(path));
        }
    }
    assert_eq!(open, ["/health", "/api/v1/auth/status"]);
}

#[tokio::test]
async fn the_document_comes_compressed_on_request() {
    let daemon = Daemon::started().await;
    let plain = Api::of(&daemon).get("openapi.json").await;
    let packed = Api::of(&daemon).send("GET", "openapi.json", &["Accept-Encoding: br, gzip"], "").await;
    assert_eq!((plain.header("content-encoding"), packed.header("content-encoding")), (None, Some("gzip")));
    assert!(packed.body.len() < plain.body.len() / 2);
    let paths = json!({"/api/v1/ops/ping": {"post": {"operationId": "ping"}}, "/api/v1/ops/watch": null});
    expect(plain, 200, json!({"openapi": "3.1.0", "paths": paths}));
}

#[tokio::test]
async fn no_route_fails_on_made_up_requests() {
    let mut daemon = Daemon::new().await;
    // No other engine is to be found.
    daemon.env("PATH", "/usr/bin:/bin").start().await;
    let api = Api::of(&daemon);
    let document = api.get("openapi.json").await.json();
    let random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut maker = Maker { schemas: &document["components"]["schemas"], known: Value::Null, random };
    let mut succeeded = 0;
    for (method, path, operation) in operations(&document) {
        let Some(route) = path.strip_prefix("/api/v1/") else { continue };
        if ONLY_IN_THE_SANDBOX.iter().any(|name| operation["operationId"] == *name) {
            continue;
        }
        if maker.known.is_null() || ["ops/session_meta", "ops/agent_memory_read"].contains(&route) {
            maker.known = things_to_name(api).await;
        }
        for _ in 0..REQUESTS_A_ROUTE {
            let (route, body) = maker.request(route, operation);
            let response = api.send(&method, &route, &[], &body).await;
            assert!(response.status < 500, "{method} {route} {body}: {response:?}");
            assert!(response.status < 400 || response.json()["request_id"].is_string(), "{route}: {response:?}");
            succeeded += usize::from(response.status < 400);
        }
    }
    assert!(succeeded > 200, "only {succeeded} requests got past the first checks");
    assert!(!daemon.log().contains("panicked"));
}

/// By the names of the fields that take them. They are made again after the ops that delete them.
async fn things_to_name(api: Api<'_>) -> Value {
    let (session, cwd) = (api.session().await, &api.daemon.project);
    let agent = format!("a{}", &session[..8]);
    api.call("agent_create", json!({"agent": agent, "cwd": cwd, "role": "On call."})).await;
    let requirement = api.call("requirement_create", json!({"text": "Be quick."})).await["requirement"]["id"].take();
    json!({"session": session, "agent": agent, "requirement": requirement, "cwd": cwd, "path": cwd, "parent": cwd})
}

/// Makes requests that mostly fit their schema. None of its texts names a host, a program, or a file outside the home.
struct Maker<'a> {
    schemas: &'a Value,
    known: Value,
    random: TestRng,
}

impl Maker<'_> {
    fn request(&mut self, route: &str, operation: &Value) -> (String, String) {
        let mut route = format!("{route}?");
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            let name = parameter["name"].as_str().unwrap();
            let value = self.value(name, &parameter["schema"]);
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let escaped: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
            match parameter["in"].as_str() {
                Some("path") => route = route.replace(&format!("{{{name}}}"), &escaped),
                Some("query") if self.random.random_bool(0.3) => route += &format!("{name}={escaped}&"),
                _ => {}
            }
        }
        let content = operation["requestBody"]["content"].as_object().and_then(|types| types.values().next());
        (route, content.map(|body| self.value("", &body["schema"]).to_string()).unwrap_or_default())
    }

    fn value(&mut self, name: &str, schema: &Value) -> Value {
        if self.random.random_bool(0.05) {
            return self.pick(&json!([null, -1, 1.5, u64::MAX, "", true, [], {}, [[null]]]));
        } else if !self.known[name].is_null() && self.random.random_bool(0.8) {
            return self.known[name].clone();
        } else if let Some(named) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            return self.value(name, &self.schemas[named]);
        } else if let Some(choices) = schema.get("anyOf").or(schema.get("oneOf")) {
            let choice = self.pick(choices);
            return self.value(name, &choice);
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            _ if schema.get("const").is_some() => schema["const"].clone(),
            _ if schema.get("enum").is_some() => self.pick(&schema["enum"]),
            Some("object") => self.object(schema),
            Some("array") => (0..self.random.random_range(0..3)).map(|_| self.value(name, &schema["items"])).collect(),
            Some("integer" | "number") => self.pick(&json!([0, 1, u32::MAX, i64::MAX, u64::MAX])),
            Some("boolean") => self.random.random_bool(0.5).into(),
            _ => self.pick(&json!(["", " ", "\u{0}", "no-such", "a/../b", "-x", "'\"%\\\n", "项".repeat(400)])),
        }
    }

    fn object(&mut self, schema: &Value) -> Value {
        let mut fields = Map::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            // `options` may name a program.
            if name != "options" && (is_required || self.random.random_bool(0.4)) {
                fields.insert(name.clone(), self.value(name, field));
            }
        }
        fields.into()
    }

    fn pick(&mut self, choices: &Value) -> Value {
        choices[self.random.random_range(0..choices.as_array().unwrap().len())].clone()
    }
}
