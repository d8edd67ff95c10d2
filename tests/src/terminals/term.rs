//! Types into a terminal and reads it.

use std::num::NonZeroU16;

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::{Client, Daemon, eventually};
use serde_json::{Value, json};

/// A terminal as one client sees it.
pub(crate) struct Term {
    pub(crate) id: String,
    output: Vec<u8>,
    searched: usize,
}

impl Term {
    pub(crate) async fn open(client: &mut Client, fields: Value) -> Self {
        Self::of(&client.call("term_open", fields).await)
    }

    pub(crate) async fn attach(&self, client: &mut Client) -> Self {
        Self::of(&client.call("term_attach", self.named()).await)
    }

    pub(crate) fn of(opened: &Value) -> Self {
        Self { id: opened["term"].as_str().unwrap().to_owned(), output: Vec::new(), searched: 0 }
    }

    pub(crate) fn named(&self) -> Value {
        json!({"term": self.id})
    }

    pub(crate) async fn press(&self, client: &mut Client, keys: &str) {
        client.send("term_input", json!({"term": self.id, "data": BASE64_STANDARD.encode(keys)})).await;
    }

    /// Reads until `wanted` appears after whatever was last waited for.
    pub(crate) async fn expect(&mut self, client: &mut Client, wanted: &str) {
        loop {
            if let Some(at) = self.output[self.searched..].windows(wanted.len()).position(|at| at == wanted.as_bytes())
            {
                return self.searched += at + wanted.len();
            }
            self.searched = self.searched.max(self.output.len().saturating_sub(wanted.len()));
            self.read(client).await;
        }
    }

    async fn read(&mut self, client: &mut Client) {
        self.output.extend(data(&client.take(json!({"type": "term_output", "term": self.id})).await));
    }

    pub(crate) async fn run(&mut self, client: &mut Client, line: &str, wanted: &str) {
        self.press(client, &format!("{line}\n")).await;
        self.expect(client, wanted).await;
    }

    /// Starts `yes <word>` once the pty stays full, and gives the bytes that it took until then: 64 MB if it never fills.
    pub(crate) async fn flood(&self, client: &mut Client, daemon: &Daemon, word: &str) -> usize {
        let fill = "perl -MFcntl -e 'sysopen T, q(/dev/tty), O_WRONLY | O_NONBLOCK; vec($t, fileno T, 1) = 1; \
            $n += syswrite T, q(y) x 4096 while $n < 64e6 and select undef, $w = $t, undef, 0.25; print $n' >n; mv n written";
        self.press(client, &format!("{fill}; yes {word}\n")).await;
        eventually("the flood is held up", || daemon.running(word) == 1).await;
        std::fs::read_to_string(daemon.home.join("written")).unwrap().parse().unwrap()
    }

    pub(crate) async fn exit_code(&self, client: &mut Client) -> Value {
        client.take(json!({"type": "term_exit", "term": self.id})).await["code"].clone()
    }

    /// What an emulator of the default size shows.
    pub(crate) fn screen(&self) -> vt100::Screen {
        let mut parser = vt100::Parser::new(NonZeroU16::new(24).unwrap(), NonZeroU16::new(80).unwrap(), 0);
        parser.process(&self.output);
        parser.screen().clone()
    }

    pub(crate) async fn until_shown(&mut self, client: &mut Client, text: &str) {
        while !self.screen().contents().contains(text) {
            self.read(client).await;
        }
    }
}

pub(crate) fn data(frame: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(frame["data"].as_str().unwrap()).unwrap()
}
