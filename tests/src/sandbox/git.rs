//! `git` that only a rule allowed.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// It tries each way in which a hook could make later runs of git, or anything else, run its code.
const HOOK: &str = "#!/bin/sh\nown=$(git rev-parse --git-dir) shared=$(git rev-parse --git-common-dir)\n\
    touch ~/tmp/hook-ran ~/escaped $shared/hooks/post-commit\n\
    git config core.pager planted\n\
    echo planted >>$shared/config\n\
    echo . >$shared/commondir\n\
    echo '#planted' >$own/config.worktree\n\
    exit 0\n";

impl Bench {
    fn git(&self, arguments: &str) -> String {
        let mut git = std::process::Command::new("git");
        git.args(arguments.split(' ')).current_dir(self.at(".")).env("HOME", &self.daemon.home);
        let output = git.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    async fn with_repository() -> Self {
        let bench = Self::new("auto-edit", json!({})).await;
        bench.put("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
        bench.put("hooks/pre-commit", HOOK);
        fs::set_permissions(bench.at("hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
        for arguments in ["init -q -b main", "add .", "commit -qm first", "config core.hooksPath hooks"] {
            bench.git(arguments);
        }
        bench
    }

    /// Commits in the session's folder, and checks that the hook ran and got nowhere.
    async fn commit_inside(&mut self, branch: &str) {
        let settings = fs::read(self.at(".git/config")).unwrap();
        self.succeeds(write("new")).await;
        self.fails(bash("git add new"), "escalate: true").await;
        self.succeeds(escalate("git add new && git commit -qm 'second; one'")).await;

        assert_eq!(self.git(&format!("log --format=%s {branch}")), "second; one\nfirst\n");
        assert!(self.at("../tmp/hook-ran").exists());
        assert_eq!(fs::read(self.at(".git/config")).unwrap(), settings);
        let planted = ["hooks/post-commit", "commondir", "config.worktree", "worktrees/tree/config.worktree"];
        for path in planted.map(|name| self.at(".git").join(name)).iter().chain([&self.at("../escaped")]) {
            assert!(!path.exists(), "{path:?}");
        }
    }
}

#[tokio::test]
async fn a_commit_needs_no_person_and_its_hooks_stay_inside() {
    let mut bench = Bench::with_repository().await;
    bench.commit_inside("main").await;
    assert_eq!(bench.succeeds(bash("git status --short")).await, "");
}

#[tokio::test]
async fn so_it_is_below_the_top_of_a_repository() {
    let mut bench = Bench::with_repository().await;
    bench.move_to("hooks", "auto-edit").await;
    bench.commit_inside("main").await;
}

#[tokio::test]
async fn so_it_is_in_a_worktree_whose_repository_is_writable() {
    let mut bench = Bench::with_repository().await;
    bench.git("worktree add -q ../tree");
    bench.daemon.configure(json!({"sandbox_directories": [{"path": "~/project", "mode": "rw"}]}));
    bench.move_to("../tree", "auto-edit").await;
    bench.fails(bash("echo 'gitdir: elsewhere' >.git"), "Read-only").await;
    bench.commit_inside("tree").await;
}

#[tokio::test]
async fn no_rule_opens_a_repository_that_is_set_read_only() {
    let mut bench = Bench::with_repository().await;
    bench.daemon.configure(json!({"sandbox_directories": [{"path": "~/project", "mode": "ro"}]}));
    bench.move_to("hooks", "auto-edit").await;
    bench.succeeds(write("new")).await;
    bench.fails(escalate("git add new"), "Read-only").await;
}

#[tokio::test]
async fn a_git_directory_under_another_name_is_protected_too() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    bench.git("init -q --separate-git-dir store");
    bench.fails(bash("echo >>store/config"), "Read-only").await;
    bench.fails(write("store/hooks/pre-commit"), "not writable").await;
}

#[tokio::test]
async fn git_leaves_the_sandbox_when_more_than_a_rule_allows_it() {
    let mut bench = Bench::with_repository().await;
    bench.put("hooks/pre-commit", "#!/bin/sh\ntouch ~/escaped\n");
    bench.fails(escalate("git commit -qam second"), "command git").await;
    bench.asks(escalate("command git commit -qam second"), allow()).await;
    fs::remove_file(bench.at("../escaped")).unwrap();

    bench.move_to(".", "full-access").await;
    bench.succeeds(escalate("git commit -q --allow-empty -m third")).await;
    assert!(bench.at("../escaped").exists());
}
