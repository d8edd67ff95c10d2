use base64::prelude::*;

use super::*;
use crate::support::{PNG, assert_has};

impl Board {
    async fn upload(&mut self, data: &str) -> String {
        let uploaded = self.client.call("upload", json!({"name": "shot.png", "data": data, "last": true})).await;
        uploaded["path"].as_str().unwrap().to_owned()
    }

    pub(super) async fn add_project(&mut self) -> Value {
        let added = self.client.call("project_add", json!({"path": self.daemon.project})).await;
        added["workspaces"][0]["projects"][0]["id"].clone()
    }
}

#[tokio::test]
async fn a_requirement_is_noted_changed_linked_and_deleted_and_its_id_is_never_used_again() {
    let mut it = Board::open().await;
    let (project, mut other) = (it.add_project().await, it.daemon.connect().await);
    other.take(json!({"type": "requirements", "requirements": [{"id": "R-1", "status": "idea"}]})).await;
    let noted = it.call("requirement_create", json!({"text": " Second "})).await;
    let expected = json!({"id": "R-2", "text": "Second", "title": "Second", "project": project, "source": "session"});
    assert_has(&noted["requirement"], expected);
    other.take(json!({"type": "requirements", "requirements": [{"id": "R-2"}, {"id": "R-1"}]})).await;

    it.refused("requirement_create", json!({"text": " "}), "`text` is empty").await;
    it.refused("requirement_update", json!({"text": "Lost", "project": "p-none"}), "no project `p-none`").await;
    it.refused("requirement_link", json!({"session": "nobody"}), "no such session").await;
    it.refused("requirement_delete", json!({"requirement": "R-9"}), "no requirement `R-9`").await;
    it.refused("requirement_confirm", json!({}), "no gate").await;
    let saved = it.call("requirement_update", json!({"requirement": "R-2", "project": null, "state": "open"})).await;
    assert_has(&saved["requirement"], json!({"text": "Second", "project": null, "state": "open"}));

    it.call("requirement_link", json!({"requirement": "R-2"})).await;
    it.call("requirement_link", json!({})).await;
    until(&mut it.client, "R-2", json!({"status": "open", "sessions": []})).await;
    let turn = it.client.start(&it.session, &[gate("work").then(fail_saying(400, "no such model"))]).await;
    it.until(json!({"text": "Add a health check", "status": "running", "session_states": {&it.session: "running"}}))
        .await;
    it.daemon.model.open("work");
    it.client.finish(&turn, "failed").await;
    assert!(it.until(json!({"status": "failed"})).await["last_reply"].as_str().unwrap().contains("no such model"));
    it.call("requirement_reply", json!({"text": script("again", &[say("It is done.")])})).await;
    it.until(json!({"status": "review", "last_reply": "It is done."})).await;

    it.call("requirement_delete", json!({"requirement": "R-2"})).await;
    it.daemon.crash().await;
    it.restart().await;
    it.client.take(json!({"type": "requirements", "requirements": [{"last_reply": "It is done."}]})).await;
    assert_has(&it.stored(), json!({"next": 3, "requirements": [{"id": "R-1", "status": null, "last_reply": null}]}));
    it.call("session_delete", json!({})).await;
    it.until(json!({"status": "open", "sessions": []})).await;
}

#[tokio::test]
async fn images_move_only_if_all_are_uploads_and_reach_the_model() {
    let mut it = Board::open().await;
    let (shot, text) = (it.upload(PNG).await, it.upload("aGVsbG8=").await);
    let (outside, link) = (it.daemon.project.join("own.png"), PathBuf::from(&shot).with_file_name("link.png"));
    fs::write(&outside, BASE64_STANDARD.decode(PNG).unwrap()).unwrap();
    std::os::unix::fs::symlink(&outside, &link).unwrap();
    for (bad, words) in
        [(json!(outside), "not a finished upload"), (json!(link), "not a finished"), (json!(text), "not a PNG")]
    {
        it.refused("requirement_create", json!({"text": "Look", "images": [shot, bad]}), words).await;
    }
    it.refused("requirement_create", json!({"text": "Look", "images": vec![&shot; 5]}), "at most 4").await;

    let noted = it.call("requirement_create", json!({"text": "Look", "images": [shot]})).await;
    let kept = it.daemon.home.join(".jucode/uploads/requirements/R-2/1.png");
    assert_has(&noted["requirement"], json!({"id": "R-2", "images": [kept]}));
    assert!(!PathBuf::from(shot).exists());
    it.refused("requirement_create", json!({"text": "Take", "images": [kept]}), "not a finished upload").await;
    let image = it.call("requirement_image", json!({"requirement": "R-2", "index": 0})).await;
    assert_eq!(image["data"], format!("data:image/png;base64,{PNG}"));
    it.refused("requirement_image", json!({"requirement": "R-2", "index": 1}), "no image 1").await;

    it.call("requirement_begin", json!({"requirement": "R-2"})).await;
    it.client.take(json!({"type": "user_message", "images": [kept]})).await;
    it.call("requirement_delete", json!({"requirement": "R-2"})).await;
    assert!(!kept.parent().unwrap().exists() && outside.exists());
}

#[tokio::test]
async fn paths_become_a_project_once_there_are_projects_and_unknown_keys_stay() {
    let mut it = Board::open().await;
    let old = |id, path: &PathBuf| {
        json!({"id": id, "text": "Old", "title": null, "progress": {"note": null}, "projects": [path, "/other"],
               "updated_at": 7, "colour": "red"})
    };
    let rows = [old("R-2", &it.daemon.home), old("R-1", &it.daemon.project)];
    it.daemon.crash().await;
    fs::write(it.file(), json!({"next": 3, "requirements": rows}).to_string()).unwrap();
    it.restart().await;
    it.call("requirement_update", json!({"state": "parked"})).await;
    assert!(it.stored()["requirements"][1]["projects"].is_array());

    let project = it.add_project().await;
    it.client.take(json!({"type": "requirements", "requirements": [{"project": null}, {"project": project}]})).await;
    let rows = json!([{"projects": null, "updated_at": 7}, {"projects": null, "colour": "red"}]);
    assert_has(&it.stored()["requirements"], rows);
}

#[tokio::test]
async fn a_damaged_file_is_never_overwritten_and_its_gates_still_hold() {
    let mut it = Board::open().await;
    it.begin(false).await;
    it.daemon.crash().await;
    let whole = fs::read_to_string(it.file()).unwrap();
    fs::write(it.file(), &whole[..whole.len() / 2]).unwrap();
    it.restart().await;
    assert!(it.client.hello["warnings"].to_string().contains("requirements.json"));
    it.refused("requirement_create", json!({"text": "More"}), "requirements.json can't be read").await;
    it.call("set_approval_mode", json!({"mode": "full-access"})).await;
    it.turn(&[write("early")]).await;
    assert!(!it.made("early"));
    assert_eq!(fs::read_to_string(it.file()).unwrap(), whole[..whole.len() / 2]);

    fs::write(it.file(), whole).unwrap();
    it.call("requirement_confirm", json!({"text": script("", &[write("built")])})).await;
    it.until(json!({"status": "review"})).await;
    assert!(it.made("built"));
}
