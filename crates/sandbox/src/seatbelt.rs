//! A policy as a Seatbelt profile, for macOS. The last rule that matches decides.

use std::path::Path;

use crate::policy::{Access, PROTECTED_NAMES, Policy};

const BASE: &str = include_str!("seatbelt.sb");
const NETWORK: &str = include_str!("seatbelt-network.sb");

/// The profile's text. A path that is not UTF-8 can't exist on the disks of macOS.
pub(crate) fn profile(policy: &Policy) -> String {
    let mut rules = Vec::new();
    for (path, access) in &policy.places {
        let below = format!("(subpath {})", quote(path));
        match access {
            Access::Workspace | Access::Scratch => {
                rules.push(format!("(allow file-read* file-write* {below})"));
                // Programs talk to their own workers through sockets in temporary folders.
                rules.push(format!("(allow network-bind network-inbound (local unix-socket {below}))"));
                rules.push(format!("(allow network-outbound (remote unix-socket {below}))"));
            }
            Access::ReadOnly => {
                rules.push(format!("(allow file-read* {below})"));
                rules.push(format!("(deny file-write* {below})"));
            }
            Access::Hidden => {
                rules.push(format!("(deny file-read-data file-read-xattr file-write* file-link {below})"));
                rules.push(format!("(deny network-outbound (remote unix-socket {below}))"));
            }
        }
        if *access == Access::Workspace {
            rules.push(format!("(deny file-write* (regex {}))", protected_names_below(path)));
        }
    }
    let kept = policy.links.keys().chain(&policy.absent);
    rules.extend(kept.map(|path| format!("(deny file-write* (literal {}))", quote(path))));
    rules.extend(policy.pinned().into_iter().map(|it| format!("(deny file-write-unlink (literal {}))", quote(it))));
    [BASE, if policy.network { NETWORK } else { "" }, &rules.join("\n"), "\n"].concat()
}

/// Matches the protected names at the top of a folder in any case, whether or not they exist.
fn protected_names_below(folder: &Path) -> String {
    let plain = |c: char| if "\\^$.|?*+()[]{}".contains(c) { format!("\\{c}") } else { c.to_string() };
    let any_case = |c: char| if c.is_ascii_lowercase() { format!("[{c}{}]", c.to_ascii_uppercase()) } else { plain(c) };
    let names = PROTECTED_NAMES.map(|name| name.chars().map(any_case).collect::<String>()).join("|");
    let folder: String = folder.to_string_lossy().trim_end_matches('/').chars().map(plain).collect();
    quote(Path::new(&format!("^{folder}/({names})(/|$)")))
}

fn quote(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(places: &[(&str, Access)]) -> Policy {
        Policy { places: places.iter().map(|(path, it)| (path.into(), *it)).collect(), ..Policy::default() }
    }

    #[test]
    fn deeper_places_come_later_and_their_folders_keep_their_names() {
        let mut policy =
            policy(&[("/u/.ssh", Access::Hidden), ("/u/p/lib/.git", Access::ReadOnly), ("/u/p", Access::Workspace)]);
        policy.links.insert("/u/p/.claude".into(), "shared".into());
        let names = concat!(
            r"\\.[gG][iI][tT]|\\.[jJ][uU][cC][oO][dD][eE]|\\.[aA][gG][eE][nN][tT][sS]|\\.[cC][lL][aA][uU][dD][eE]|",
            r"\\.[cC][oO][dD][eE][xX]|\\.[mM][cC][pP]\\.[jJ][sS][oO][nN]"
        );
        let expected = [
            r#"(deny file-read-data file-read-xattr file-write* file-link (subpath "/u/.ssh"))"#,
            r#"(deny network-outbound (remote unix-socket (subpath "/u/.ssh")))"#,
            r#"(allow file-read* file-write* (subpath "/u/p"))"#,
            r#"(allow network-bind network-inbound (local unix-socket (subpath "/u/p")))"#,
            r#"(allow network-outbound (remote unix-socket (subpath "/u/p")))"#,
            &format!(r#"(deny file-write* (regex "^/u/p/({names})(/|$)"))"#),
            r#"(allow file-read* (subpath "/u/p/lib/.git"))"#,
            r#"(deny file-write* (subpath "/u/p/lib/.git"))"#,
            r#"(deny file-write* (literal "/u/p/.claude"))"#,
            r#"(deny file-write-unlink (literal "/u/p/lib"))"#,
        ];
        assert_eq!(profile(&policy).strip_prefix(BASE).unwrap().lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_network_is_open_only_if_the_policy_says_so() {
        let opens = |network| profile(&Policy { network, ..Policy::default() }).contains("(remote ip");
        assert!(BASE.contains("(deny default)") && opens(true) && !opens(false));
    }

    #[test]
    fn a_path_stays_text() {
        let text = profile(&policy(&[(r#"/a"))(allow default)(("\"#, Access::Workspace)]));
        assert!(text.contains(r#"(subpath "/a\"))(allow default)((\"\\"))"#), "{text}");
        assert!(text.contains(r#"(regex "^/a\"\\)\\)\\(allow default\\)\\(\\(\"\\\\/("#), "{text}");
    }
}
