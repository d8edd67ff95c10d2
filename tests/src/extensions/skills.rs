//! Skills, prompt commands and project trust.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{Bench, infos, put};
use crate::support::{assert_has, says};

fn skill(folder: &Path, name: &str, description: &str) {
    let text = format!("---\nname: {name}\ndescription: {description}\n---\nBODY of {description}\n");
    put(&folder.join(".jucode/skills").join(name).join("SKILL.md"), text);
}

impl Bench {
    /// What the model gets in a new turn.
    async fn prompt(&mut self) -> String {
        self.client.turn(&self.session, &[say("hello")]).await;
        self.last_request().to_string()
    }

    /// Sends a slash command, and gives the message that the model gets for it.
    async fn expand(&mut self, input: &str) -> String {
        let before = self.daemon.model.turn_requests().len();
        self.op("command", json!({"input": input})).await;
        eventually("the model is asked", || self.daemon.model.turn_requests().len() > before).await;
        self.daemon.model.turn_requests()[before].user_messages().pop().unwrap()
    }

    /// Whether a new watcher is asked for trust, and the commands that it is given.
    async fn snapshot(&self) -> (bool, Value) {
        let mut client = self.daemon.connect().await;
        client.transcript(&self.session).await;
        let asks = client.frames.iter().any(|frame| frame["type"] == "trust_prompt");
        (asks, client.take(json!({"type": "command_list", "seq": null})).await["commands"].take())
    }

    async fn asks_for_trust(&self) -> bool {
        self.snapshot().await.0
    }

    async fn added_commands(&self) -> Vec<String> {
        let commands = self.snapshot().await.1;
        let added = commands.as_array().unwrap().iter().filter(|command| command["marker"].is_string());
        added.map(|command| command["command"].as_str().unwrap().to_owned()).collect()
    }

    async fn move_to(&mut self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        self.session = self.client.session(folder).await;
    }
}

#[tokio::test]
async fn a_skill_is_listed_by_its_description_and_loaded_on_demand() {
    let daemon = Daemon::new().await;
    let (home, skills) = (daemon.home.clone(), daemon.home.join(".jucode/skills"));
    skill(&home, "pdf", "Fills in forms");
    skill(&home, "help", "Has a taken name");
    put(&skills.join("manual/SKILL.md"), "---\ndescription: Only by hand\ndisable-model-invocation: true\n---\nGo");
    put(&home.join(".jucode/commands/fix.md"), "---\nargument-hint: <issue>\n---\n# Fix it\nFix $ARGUMENTS now");
    put(&skills.join("bare/SKILL.md"), "No front matter");
    put(&skills.join("open/SKILL.md"), "---\ndescription: Never closed");
    put(&skills.join("notes/README.md"), "No skill at all");
    put(&home.join(".ssh/key"), "---\ndescription: PRIVATE\n---\n");
    fs::create_dir(skills.join("link")).unwrap();
    symlink(home.join(".ssh/key"), skills.join("link/SKILL.md")).unwrap();
    let mut bench = Bench::start(daemon, "manual").await;
    assert_eq!(bench.added_commands().await, ["/fix", "/manual", "/pdf"]);
    assert!(!bench.asks_for_trust().await);

    let told = infos(&bench.client.turn(&bench.session, &[say("hello")]).await);
    ["bare/SKILL.md was skipped: it needs a `description:`", "no closing", "a secret"]
        .into_iter()
        .for_each(|it| says(told.as_str(), it));
    assert_eq!(told.lines().count(), 3);
    let (prompt, file) = (bench.prompt().await, skills.join("pdf/SKILL.md"));
    says(prompt.as_str(), &format!("- pdf: Fills in forms ({})", file.display()));
    assert_eq!(["BODY", "Only by hand", "Fix it", "PRIVATE"].map(|unwanted| prompt.contains(unwanted)), [false; 4]);
    says(bench.call("read", json!({"path": file})).await["for_model"].take(), "BODY of Fills in forms");

    says(bench.command("/skills", "info").await, "/pdf: Fills in forms");
    says(bench.command("/skills nope", "error").await, "no skill `nope`");
    says(bench.command("/nope", "error").await, "unknown command");
    let message = bench.expand("/pdf the tax\nform").await;
    assert!(message.starts_with("/pdf the tax\nform\n") && message.contains("BODY of Fills in forms"), "{message}");
    assert_eq!(bench.expand("/fix 12").await, "# Fix it\nFix 12 now");
    says(bench.expand("/skills help").await, "BODY of Has a taken name");

    skill(&home, "new-skill", "Just installed");
    says(bench.prompt().await, "- new-skill: Just installed");
    assert_eq!(bench.added_commands().await, ["/fix", "/manual", "/new-skill", "/pdf"]);
}

#[tokio::test]
async fn a_projects_skills_and_commands_wait_for_trust() {
    let daemon = Daemon::new().await;
    let project = daemon.project.clone();
    skill(&daemon.home, "deploy", "The user's way");
    skill(&project, "deploy", "PROJECT way");
    put(&project.join(".jucode/commands/ship.md"), "PROJECT command");
    put(&project.join(".jucode/skills/broken/SKILL.md"), "");
    let mut bench = Bench::start(daemon, "full-access").await;
    assert_has(&bench.client.take(json!({"type": "trust_prompt"})).await, json!({"cwd": project, "repo_root": null}));
    assert!(bench.asks_for_trust().await && !bench.prompt().await.contains("PROJECT"));
    says(bench.command("/ship", "error").await, "unknown command");
    says(bench.command("/skills", "info").await, "`/trust yes`");
    says(bench.command("/trust maybe", "error").await, "use /trust yes");
    says(bench.command("/trust repo", "error").await, "no git repository");
    let frames = json!(bench.client.frames).to_string();
    assert!(!frames.contains("PROJECT") && !frames.contains("broken"));

    says(bench.command("/trust yes", "info").await, "is trusted");
    bench.client.take(json!({"type": "trust_decided", "trusted": true})).await;
    assert_eq!(
        (bench.asks_for_trust().await, bench.added_commands().await),
        (false, vec!["/deploy".into(), "/ship".into()])
    );
    let prompt = bench.prompt().await;
    assert!(prompt.contains("PROJECT way") && !prompt.contains("The user's way"));
    assert_eq!(bench.expand("/ship it").await, "PROJECT command\n\nit");

    let record = bench.daemon.state().join("trust.jsonl");
    let before = fs::read(&record).unwrap();
    assert_has(&bench.call("write", json!({"path": record, "content": ""})).await, json!({"is_error": true}));
    assert_eq!(fs::read(&record).unwrap(), before);

    bench.daemon.crash().await;
    bench.daemon.start().await;
    bench.client = bench.daemon.connect().await;
    bench.move_to(&project).await;
    assert_eq!(bench.added_commands().await, ["/deploy", "/ship"]);
    says(bench.command("/trust no", "info").await, "is not trusted");
    assert_eq!((bench.asks_for_trust().await, bench.added_commands().await), (false, vec!["/deploy".into()]));
}

#[tokio::test]
async fn trust_reaches_as_far_as_it_was_given_and_a_chat_has_no_project() {
    let daemon = Daemon::new().await;
    let (home, top) = (daemon.home.clone(), daemon.project.clone());
    for repository in [top.clone(), top.join("vendor")] {
        fs::create_dir_all(repository.join(".git")).unwrap();
        skill(&repository, "own", "PROJECT");
    }
    skill(&home, "mine", "USER");
    skill(&home.join(".jucode/chats"), "planted", "PROJECT");
    let mut bench = Bench::start(daemon, "manual").await;

    bench.move_to(&top.join("a")).await;
    bench.client.take(json!({"type": "trust_prompt", "cwd": top.join("a"), "repo_root": top})).await;
    bench.command("/trust yes", "info").await;
    bench.move_to(&top.join("b")).await;
    assert!(bench.asks_for_trust().await);
    bench.command("/trust no", "info").await;
    bench.command("/trust repo", "info").await;
    for (folder, asks, commands) in
        [(top.join("b"), false, 2), (top.join("c"), false, 2), (top.join("vendor"), true, 1), (home, false, 1)]
    {
        bench.move_to(&folder).await;
        assert_eq!((bench.asks_for_trust().await, bench.added_commands().await.len()), (asks, commands), "{folder:?}");
    }

    bench.session =
        bench.client.call("session_create", json!({"chat": true})).await["session"].as_str().unwrap().into();
    says(bench.command("/trust yes", "error").await, "a chat has no project");
    let prompt = bench.prompt().await;
    assert!(!bench.asks_for_trust().await && prompt.contains("USER") && !prompt.contains("PROJECT"));
}

#[tokio::test]
async fn a_sandboxed_command_can_not_answer_for_the_user() {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"sandbox": "workspace-write"}));
    skill(&daemon.project, "own", "PROJECT");
    let (home, project) = (daemon.home.clone(), daemon.project.clone());
    let mut bench = Bench::start(daemon, "auto-edit").await;
    // Even where the whole home folder is its workspace.
    bench.session = bench.client.session_in_mode(&home, "auto-edit").await;
    let yes = json!({"path": project, "trusted": true});
    let command = format!("echo '{yes}' | tee proof .jucode/daemon/trust.jsonl");
    bench.call("bash", json!({"command": command})).await;
    bench.move_to(&project).await;
    assert!(home.join("proof").exists() && bench.asks_for_trust().await);
}
