//! The dispatcher's tools, which are all that it has.

use std::{path::Path, sync::LazyLock};

use jucode_config::redact;
use jucode_engine::{BoxFuture, Lent, LentCall, LentTool, Preview};
use jucode_protocol::{
    DispatchStatus, Error, Result, SessionId, SessionRow, TaskStatus, TranscriptPage,
    limits::{LABEL_BYTES, check_size, check_text},
    text,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    DispatchService, NOTE_BYTES, TEXT_BYTES,
    entry::{Draft, SUMMARY_BYTES},
};

const DEFAULT_ENGINE: &str = "jucode";
const LISTED_SESSIONS: usize = 30;
const READ_ITEMS: usize = 40;
const READ_MESSAGES: usize = 6;
const MESSAGE_BYTES: usize = 2000;

static TOOLS: LazyLock<Vec<LentTool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("tools.json")).unwrap_or_default());

pub(super) struct DispatchTools(pub(super) DispatchService);

impl Lent for DispatchTools {
    fn tools(&self) -> &[LentTool] {
        &TOOLS
    }

    fn are_the_only_tools(&self) -> bool {
        true
    }

    fn prompt(&self) -> BoxFuture<String> {
        Box::pin(async { include_str!("prompt.md").to_owned() })
    }

    fn preview(&self, LentCall { tool, arguments, .. }: &LentCall) -> Preview {
        let said = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let titles = || arguments["tasks"].as_array().into_iter().flatten().map(|task| said(&task["title"]));
        let (summary, side_effects) = match tool.as_str() {
            "plan_tasks" => (titles().collect::<Vec<_>>().join("; "), true),
            "send_task" => (format!("task {}", arguments["task"]), true),
            "finish" => (said(&arguments["summary"]), true),
            _ => (said(&arguments["project"]) + &said(&arguments["session"]), false),
        };
        Preview { summary: text::head(&summary, 200).to_owned(), side_effects }
    }

    fn call(&self, call: LentCall) -> BoxFuture<Result<Value, String>> {
        let service = self.0.clone();
        Box::pin(async move { service.use_tool(call).await.map_err(|error| error.message) })
    }
}

#[derive(Deserialize)]
struct ListSessions {
    project: String,
}

#[derive(Deserialize)]
struct ReadSession {
    session: SessionId,
}

#[derive(Deserialize)]
struct PlanTasks {
    tasks: Vec<PlannedTask>,
}

#[derive(Deserialize)]
struct PlannedTask {
    title: String,
    project: String,
    prompt: String,
    session: Option<String>,
    engine: Option<String>,
}

#[derive(Deserialize)]
struct SendTask {
    task: u32,
    context: Option<String>,
    new_session: Option<bool>,
}

#[derive(Deserialize)]
struct Finish {
    summary: String,
}

fn typed<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| Error::bad_request(error.to_string()))
}

impl DispatchService {
    async fn use_tool(&self, LentCall { session: dispatch, tool, arguments }: LentCall) -> Result<Value> {
        match tool.as_str() {
            "list_projects" => self.list_projects(&dispatch).await,
            "list_sessions" => self.list_sessions(typed(&arguments)?).await,
            "read_session" => self.read_session(typed(&arguments)?).await,
            "plan_tasks" => self.plan_tasks(&dispatch, typed(&arguments)?).await,
            "send_task" => self.send_task(&dispatch, typed(&arguments)?).await,
            "finish" => self.finish(&dispatch, typed(&arguments)?).await,
            other => Err(Error::not_found(format!("there is no tool `{other}`"))),
        }
    }

    async fn list_projects(&self, dispatch: &SessionId) -> Result<Value> {
        let engines = self.started().await.engines(self.0.board.get(dispatch)?.role()).await;
        let projects = self.projects().await.into_iter();
        let projects = projects.map(|it| json!({"id": it.id, "name": it.name, "path": it.path.to_string_lossy()}));
        Ok(json!({"projects": projects.collect::<Vec<_>>(), "engines": engines}))
    }

    async fn list_sessions(&self, call: ListSessions) -> Result<Value> {
        let started = self.started().await;
        let rows = started.sessions_in(&self.project_dir(&call.project).await?).await?;
        let dispatches = self.0.board.entries();
        let show = |SessionRow { session, title, engine, state, .. }| {
            let mut shown = json!({"session": session, "title": title, "engine": engine, "state": state});
            if let Err(why) = started.check_free(&session, &dispatches) {
                shown["unavailable"] = why.message.into();
            }
            shown
        };
        Ok(json!({"sessions": rows.into_iter().take(LISTED_SESSIONS).map(show).collect::<Vec<_>>()}))
    }

    async fn read_session(&self, ReadSession { session }: ReadSession) -> Result<Value> {
        let (started, projects) = (self.started().await, self.projects().await);
        started.session_in(&session, projects.iter().map(|project| project.path.as_path()))?;
        let page = started.sessions.transcript_page(TranscriptPage { session, before: None, limit: Some(READ_ITEMS) });
        let message = |item: Value| {
            let role = item["role"].as_str().filter(|role| ["user", "assistant"].contains(role))?;
            Some(json!({"role": role, "content": text::tail(item["content"].as_str()?, MESSAGE_BYTES)}))
        };
        let messages: Vec<_> = page.await?.items.iter().filter_map(|item| message(json!(item))).collect();
        Ok(json!({"messages": messages[messages.len().saturating_sub(READ_MESSAGES)..]}))
    }

    async fn plan_tasks(&self, dispatch: &SessionId, call: PlanTasks) -> Result<Value> {
        let engines = self.started().await.engines(self.0.board.get(dispatch)?.role()).await;
        let mut drafts = Vec::new();
        for (index, task) in call.tasks.into_iter().enumerate() {
            let located = |error: Error| Error { message: format!("tasks[{index}]: {error}"), ..error };
            drafts.push(self.draft(task, &engines).await.map_err(located)?);
        }
        let row = self.change(dispatch, |entry, _| entry.plan(drafts).map(|()| entry.row.clone())).await?;
        let planned = row.tasks.iter().filter(|task| task.status == TaskStatus::Planned);
        let tasks: Vec<_> = planned.map(|task| json!({"id": task.id, "title": task.title})).collect();
        let next = match row.status {
            DispatchStatus::Awaiting => "The plan waits for the user. End your turn.",
            _ => "Start each task with `send_task`.",
        };
        Ok(json!({"tasks": tasks, "next": next}))
    }

    async fn draft(&self, task: PlannedTask, engines: &[String]) -> Result<Draft> {
        check_text("title", &task.title, LABEL_BYTES)?;
        check_text("prompt", &task.prompt, TEXT_BYTES)?;
        let project = self.project_dir(&task.project).await?;
        // Some models fill in every field, and leave the ones that they don't mean empty.
        let given = |field: Option<String>| field.filter(|text| !text.is_empty());
        let session: Option<SessionId> = given(task.session).map(|id| id.parse()).transpose()?;
        let engine = match (&session, given(task.engine)) {
            (Some(session), _) => self.started().await.session_in(session, [Path::new(&project)].into_iter())?.engine,
            (None, None) => DEFAULT_ENGINE.to_owned(),
            (None, Some(engine)) if engines.contains(&engine) => engine,
            (None, Some(engine)) => {
                let (engine, ready) = (text::head(&engine, 64), engines.join(", "));
                return Err(Error::bad_request(format!("no session can start on `{engine}`; use one of {ready}")));
            }
        };
        let (title, prompt) = (redact(task.title.trim()).into_owned(), redact(&task.prompt).into_owned());
        Ok(Draft { title, project, prompt, session, engine })
    }

    async fn send_task(&self, dispatch: &SessionId, call: SendTask) -> Result<Value> {
        let context = redact(call.context.as_deref().unwrap_or_default().trim()).into_owned();
        check_size("context", &context, 2 * NOTE_BYTES)?;
        self.started().await;
        let service = self.clone();
        // Checked within the change, so that two dispatchers can't both take one session.
        let sent = self.change(dispatch, move |entry, all| {
            let session = entry.send(call.task, &context, call.new_session == Some(true))?;
            let Some((session, started)) = session.zip(service.0.started.get()) else { return Ok(()) };
            let advise = |why| Error::conflict(format!("{why}: send the task with `new_session`, or after the other"));
            started.check_free(&session, all).map_err(advise)
        });
        sent.await.map(|()| json!({"task": call.task, "status": TaskStatus::Sent}))
    }

    async fn finish(&self, dispatch: &SessionId, Finish { summary }: Finish) -> Result<Value> {
        check_text("summary", &summary, SUMMARY_BYTES)?;
        self.change(dispatch, move |entry, _| entry.finish(&redact(&summary))).await?;
        Ok(json!({"status": DispatchStatus::Done}))
    }
}
