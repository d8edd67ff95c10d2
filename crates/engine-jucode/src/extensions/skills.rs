//! A session's skills and commands, which are looked for afresh whenever they matter, and the question of trust.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use jucode_config::Home;
use jucode_engine::{Host, Setup};
use jucode_protocol::text::head;
use jucode_protocol::{CommandInfo, Error, Event, Result};
use jucode_skills::{Kind, Library, Project, Skill, Trust};
use jucode_store::blocking;
use parking_lot::Mutex;

use super::first_word;
use crate::slash;

/// The session or a front answers these before the engine sees them.
const TAKEN_EARLIER: [&str; 5] = ["/ack", "/quit", "/exit", "/new", "/resume"];
const LISTED_DESCRIPTION_BYTES: usize = 200;
const UNTRUSTED: &str = "This project's own skills and commands are not loaded; `/trust yes` loads them.";

pub(super) struct Skills {
    home: Home,
    /// A chat has none.
    project: Option<Project>,
    shown: Mutex<Shown>,
}

/// What clients were last told, with digests in place of lists.
struct Shown {
    commands: u64,
    skipped: u64,
    trust: Option<Trust>,
}

impl Skills {
    /// Gives `command_list` and, if it is due, `trust_prompt` (blocking).
    pub(super) fn open(setup: &Setup) -> (Self, Vec<Event>) {
        let project = (!setup.chat).then(|| Project::at(&setup.cwd));
        let library = Library::find(&setup.home, project.as_ref());
        let shown = Shown { commands: digest(&library.skills), skipped: digest::<String>(&[]), trust: library.trust };
        let skills = Self { home: setup.home.clone(), project, shown: shown.into() };
        let question = skills.trust_event(library.trust).filter(|_| library.trust == Some(Trust::Undecided));
        (skills, [command_list(&library)].into_iter().chain(question).collect())
    }

    /// Skipped files are named here, since nobody may have been watching when the session opened.
    pub(super) async fn prompt(&self, host: &Host) -> String {
        let library = self.look(host).await;
        let skipped = digest(&library.skipped);
        if std::mem::replace(&mut self.shown.lock().skipped, skipped) != skipped && !library.skipped.is_empty() {
            host.emit(Event::info(library.skipped.join("\n"))).await;
        }
        library.prompt()
    }

    /// Answers `/skills`.
    pub(super) async fn command(&self, host: &Host, arguments: &str) -> Result<()> {
        let (name, rest) = first_word(arguments);
        if !name.is_empty() {
            let unknown = || Error::not_found(format!("there is no skill `{}`; /skills lists them", head(name, 64)));
            return self.invoke(host, name, rest).await.ok_or_else(unknown)?;
        }
        let (library, mut text) = (self.look(host).await, String::new());
        for Skill { name, description, path, .. } in &library.skills {
            let _ = writeln!(text, "/{name}: {}\n  {}", head(description, LISTED_DESCRIPTION_BYTES), path.display());
        }
        if text.is_empty() {
            text = "There are no skills. Each is a folder with a SKILL.md, in ~/.jucode/skills.\n".to_owned();
        }
        let untrusted = library.trust.is_some_and(|trust| trust != Trust::Trusted).then_some(UNTRUSTED);
        text.extend(library.skipped.iter().map(String::as_str).chain(untrusted).flat_map(|line| [line, "\n"]));
        host.emit(Event::info(text.trim_end())).await;
        Ok(())
    }

    /// Queues the message that a skill or command stands for; `None` if there is none with this name.
    pub(super) async fn invoke(&self, host: &Host, name: &str, arguments: &str) -> Option<Result<()>> {
        let (skill, home, arguments) =
            (self.look(host).await.get(name)?.clone(), self.home.clone(), arguments.to_owned());
        Some(match blocking(move || skill.message(&home, &arguments)).await {
            Ok(message) => {
                host.queue_message(message).await;
                Ok(())
            }
            Err(cause) => Err(Error::bad_request(cause)),
        })
    }

    /// Answers `/trust`.
    pub(super) async fn trust(&self, host: &Host, answer: &str) -> Result<()> {
        let project = self.project.clone().ok_or_else(|| Error::bad_request("a chat has no project to trust"))?;
        let (home, answer) = (self.home.clone(), answer.to_lowercase());
        let (trust, place) = blocking(move || {
            match (answer.as_str(), &project.repository) {
                ("", _) => {}
                ("yes" | "no", _) => project.decide(&home, answer == "yes")?,
                ("repo", Some(top)) => Project::at(top).decide(&home, true)?,
                ("repo", None) => {
                    return Err(Error::bad_request("this folder is in no git repository; use /trust yes"));
                }
                _ => return Err(Error::bad_request("use /trust yes, /trust no or /trust repo")),
            }
            Ok((project.trust(&home), project.repository.filter(|_| answer == "repo").unwrap_or(project.cwd)))
        })
        .await?;
        self.look(host).await;
        let verdict = match trust {
            Trust::Trusted => "is trusted: its skills and commands are loaded",
            Trust::Refused => "is not trusted: its skills and commands are not loaded",
            Trust::Undecided => "is not trusted yet; answer with /trust yes, /trust no or /trust repo",
        };
        host.emit(Event::info(format!("{} {verdict}.", place.display()))).await;
        Ok(())
    }

    /// Finds what there is now, and tells clients what has changed.
    async fn look(&self, host: &Host) -> Library {
        let (home, project) = (self.home.clone(), self.project.clone());
        let library = blocking(move || Library::find(&home, project.as_ref())).await;
        let mut news = Vec::new();
        {
            let (mut shown, commands) = (self.shown.lock(), digest(&library.skills));
            if std::mem::replace(&mut shown.commands, commands) != commands {
                news.push(command_list(&library));
            }
            if std::mem::replace(&mut shown.trust, library.trust) != library.trust {
                news.extend(self.trust_event(library.trust));
            }
        }
        for event in news {
            host.emit(event).await;
        }
        library
    }

    fn trust_event(&self, trust: Option<Trust>) -> Option<Event> {
        let Project { cwd, repository } = self.project.as_ref()?;
        Some(match trust {
            Some(Trust::Undecided) => Event::TrustPrompt {
                cwd: cwd.display().to_string(),
                repo_root: repository.as_ref().map(|top| top.display().to_string()),
            },
            decided => Event::TrustDecided { trusted: decided == Some(Trust::Trusted) },
        })
    }
}

/// A skill can't take a built-in command's name. `/skills NAME` still reaches it.
fn command_list(library: &Library) -> Event {
    let mut commands = slash::commands();
    for skill in &library.skills {
        let command = format!("/{}", skill.name);
        if !TAKEN_EARLIER.contains(&command.as_str()) && commands.iter().all(|known| known.command != command) {
            commands.push(CommandInfo {
                command,
                marker: Some(if skill.kind == Kind::Skill { "skill" } else { "command" }.to_owned()),
                args: skill.hint.clone(),
                description: head(&skill.description, LISTED_DESCRIPTION_BYTES).to_owned(),
            });
        }
    }
    Event::CommandList { commands }
}

fn digest<T: Hash>(items: &[T]) -> u64 {
    let mut hasher = DefaultHasher::new();
    items.hash(&mut hasher);
    hasher.finish()
}
