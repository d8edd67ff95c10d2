//! Finds the installed kernel for a language. All of it blocks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jucode_config::Home;
use jucode_protocol::Language;
use jucode_sandbox::find_program;
use serde::Deserialize;

/// When set, the only Jupyter data folders that are searched.
const ONLY_THESE: &str = "JUCODE_KERNEL_PATH";

/// An installed kernel.
#[derive(Debug, Clone)]
pub struct Spec {
    pub(crate) language: Language,
    folder: PathBuf,
    program: PathBuf,
    file: KernelJson,
}

#[derive(Debug, Clone, Deserialize)]
struct KernelJson {
    argv: Vec<String>,
    language: String,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

/// The command that installs the kernel for a language.
pub fn install_command(language: Language) -> &'static str {
    // Debian's Python refuses pip, and its R would compile for minutes.
    match (language, Path::new("/etc/debian_version").exists()) {
        (Language::Python, true) => "sudo apt-get install python3-ipykernel",
        (Language::Python, false) => "python3 -m pip install ipykernel && python3 -m ipykernel install --user",
        (Language::R, true) => "sudo apt-get install r-cran-irkernel",
        (Language::R, false) => {
            r#"Rscript -e 'install.packages("IRkernel", repos = "https://cloud.r-project.org"); IRkernel::installspec()'"#
        }
    }
}

impl Spec {
    /// The kernel that a session in `cwd` would use: the project's own comes before the user's and the system's.
    pub fn find(language: Language, home: &Home, cwd: &Path) -> Option<Self> {
        data_folders(home, cwd).iter().find_map(|data| Self::find_in(data, language))
    }

    /// The folder of its `kernel.json`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program
    }

    /// Adds the arguments and variables that the kernel asks for.
    pub(crate) fn configure(&self, command: &mut Command, connection_file: &Path) {
        let (connection, resources) = (connection_file.to_string_lossy(), self.folder.to_string_lossy());
        let arguments = self.file.argv.iter().skip(1);
        command.args(
            arguments.map(|it| it.replace("{connection_file}", &connection).replace("{resource_dir}", &resources)),
        );
        if self.file.argv.iter().any(|argument| argument.starts_with("ipykernel")) {
            // The notebook is the history.
            command.arg("--HistoryManager.enabled=False");
            // So that a set has the same order in a cell that is run again.
            command.env("PYTHONHASHSEED", env::var_os("PYTHONHASHSEED").unwrap_or_else(|| "0".into()));
        }
        // So that `!pip` in a cell is the kernel's own.
        let path: Vec<PathBuf> = env::var_os("PATH").map(|path| env::split_paths(&path).collect()).unwrap_or_default();
        if let Some(own) = self.program.parent().filter(|own| !path.iter().any(|folder| folder == own))
            && let Ok(path) = env::join_paths([own.to_owned()].into_iter().chain(path))
        {
            command.env("PATH", path);
        }
        command.envs(self.file.env.iter().map(|(name, value)| (name, with_variables(value))));
    }

    fn find_in(data: &Path, language: Language) -> Option<Self> {
        let usual = match language {
            Language::Python => "python3",
            Language::R => "ir",
        };
        let mut folders: Vec<_> = fs::read_dir(data.join("kernels")).ok()?.flatten().map(|it| it.path()).collect();
        folders.sort_by_cached_key(|folder| (!folder.ends_with(usual), folder.clone()));
        folders.into_iter().find_map(|folder| Self::read(data, folder, language))
    }

    /// A spec that has outlived its program, as when an environment was deleted, is passed over.
    fn read(data: &Path, folder: PathBuf, language: Language) -> Option<Self> {
        let file: KernelJson = serde_json::from_slice(&fs::read(folder.join("kernel.json")).ok()?).ok()?;
        let wanted = if language == Language::Python { "python" } else { "r" };
        let name = file.argv.first().filter(|_| file.language.eq_ignore_ascii_case(wanted))?;
        // A bare name means the program of the environment that holds the spec. Joining keeps an absolute path as it is.
        let beside = data.ancestors().nth(2).unwrap_or(data).join("bin").join(name);
        let program = if beside.is_file() { beside } else { find_program(name)? };
        Some(Self { language, folder, program, file })
    }
}

fn data_folders(home: &Home, cwd: &Path) -> Vec<PathBuf> {
    let listed = |name| {
        let folders = env::var_os(name).unwrap_or_default();
        env::split_paths(&folders).filter(|folder| folder.is_absolute()).collect::<Vec<_>>()
    };
    if env::var_os(ONLY_THESE).is_some() {
        return listed(ONLY_THESE);
    }
    let under = |prefix: PathBuf| prefix.join("share/jupyter");
    let active = [cwd.join(".venv")].into_iter().chain(listed("VIRTUAL_ENV")).chain(listed("CONDA_PREFIX"));
    let on_path = listed("PATH").into_iter().filter_map(|bin| Some(bin.parent()?.to_owned()));
    let mut folders = listed("JUPYTER_PATH");
    folders.extend(active.map(under).chain(listed("JUPYTER_DATA_DIR")));
    folders.extend(listed("XDG_DATA_HOME").into_iter().map(|data| data.join("jupyter")));
    folders.extend([".local/share/jupyter", "Library/Jupyter"].map(|own| home.user().join(own)));
    folders.extend(on_path.chain(["/usr/local", "/usr"].map(PathBuf::from)).map(under));
    folders
}

/// Fills in each `${NAME}` that is set, as Jupyter does.
fn with_variables(template: &str) -> String {
    let mut parts = template.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |filled, part| {
        let known = part.split_once('}').and_then(|(name, rest)| Some(env::var(name).ok()? + rest));
        filled + &known.unwrap_or_else(|| format!("${{{part}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_usual_name_wins_and_a_spec_without_its_program_is_passed_over() {
        let prefix = tempfile::tempdir().unwrap();
        let data = prefix.path().join("share/jupyter");
        let install = |name: &str, program: &str, language: &str| {
            fs::create_dir_all(data.join("kernels").join(name)).unwrap();
            let spec = json!({"argv": [program], "language": language}).to_string();
            fs::write(data.join("kernels").join(name).join("kernel.json"), spec).unwrap();
        };
        let found = |language| Spec::find_in(&data, language).map(|spec| spec.program);
        install("deleted", "/nowhere/python", "python");
        assert_eq!(found(Language::Python), None);
        install("other", "/bin/sh", "python");
        assert_eq!(found(Language::Python), Some("/bin/sh".into()));
        install("python3", "python", "Python");
        fs::create_dir(prefix.path().join("bin")).unwrap();
        fs::write(prefix.path().join("bin/python"), "").unwrap();
        assert_eq!(found(Language::Python), Some(prefix.path().join("bin/python")));
        assert_eq!(found(Language::R), None);
    }

    #[test]
    fn only_variables_that_are_set_are_filled_in() {
        let path = env::var("PATH").unwrap();
        assert_eq!(with_variables("/x:${PATH}:${NOT_SET_HERE}:${"), format!("/x:{path}:${{NOT_SET_HERE}}:${{"));
    }
}
