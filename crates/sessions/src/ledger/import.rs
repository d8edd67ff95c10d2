//! The days that JuCode Desktop counted before there was a ledger.

use std::{collections::HashMap, sync::LazyLock};

use jiff::civil::Date;
use jucode_config::{Home, Settings};
use jucode_protocol::{Error, LegacyDay, Result, Tokens, UsageImportLegacy, UsageImported, text};
use jucode_store::{Durability, Log, blocking};
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Ledger;
use crate::SessionService;

#[derive(Serialize, Deserialize)]
pub(super) struct ImportedDay {
    legacy: bool,
    day: String,
    #[serde(default)]
    input_tokens: u64,
    #[serde(default)]
    output_tokens: u64,
    pub(super) prov: Option<Value>,
    pub(super) models: Option<Value>,
    pub(super) agents: Option<Value>,
}

impl ImportedDay {
    fn new((day, counted): (String, LegacyDay)) -> Result<Self> {
        if !day.parse::<Date>().is_ok_and(|date| date.to_string() == day) {
            let day = text::head(&day, 40);
            return Err(Error::bad_request(format!("usage_import_legacy: `{day}` is not a day, as YYYY-MM-DD")));
        }
        let LegacyDay { input, output, prov, models, agents } = counted;
        let (input_tokens, output_tokens) = (input.unwrap_or(0), output.unwrap_or(0));
        Ok(Self { legacy: true, day, input_tokens, output_tokens, prov, models, agents })
    }

    pub(super) fn tokens(&self) -> Tokens {
        Tokens { input_tokens: self.input_tokens, output_tokens: self.output_tokens, ..Tokens::default() }
    }
}

/// The entries of `{name: {in, out}}`.
pub(super) fn parts(by_name: &Option<Value>) -> impl Iterator<Item = (String, Tokens)> {
    by_name.iter().filter_map(Value::as_object).flatten().map(|(name, counted)| {
        let [input_tokens, output_tokens] = ["in", "out"].map(|key| counted[key].as_u64().unwrap_or(0));
        (name.clone(), Tokens { input_tokens, output_tokens, ..Tokens::default() })
    })
}

pub(super) fn is_imported(line: &[u8]) -> bool {
    static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""legacy":"#));
    KEY.find(line).is_some()
}

impl SessionService {
    /// Handles `usage_import_legacy`.
    pub async fn usage_import_legacy(&self, op: UsageImportLegacy) -> Result<UsageImported> {
        let days = op.days.into_iter().map(ImportedDay::new).collect::<Result<Vec<_>>>()?;
        let shared = self.0.clone();
        blocking(move || shared.ledger.import(&shared.home, &days)).await.map(|imported| UsageImported { imported })
    }
}

impl Ledger {
    /// An import that a crash cut off is made again, so of two rows for one day the later holds. It blocks.
    pub(super) fn imported_days(&self) -> jucode_store::Result<HashMap<String, ImportedDay>> {
        let mut days = HashMap::new();
        Log::new(self.path.clone()).read_where(is_imported, |line: jucode_store::Result<ImportedDay>| {
            days.extend(line.map(|counted| (counted.day.clone(), counted)));
        })?;
        Ok(days)
    }

    fn import(&self, home: &Home, days: &[ImportedDay]) -> Result<bool> {
        let Some(mut writer) = self.writer.as_ref().map(|writer| writer.lock()) else { return Ok(false) };
        let unusable = |error: jucode_config::Error| Error::unavailable(error.to_string());
        if Settings::load(home).map_err(unusable)?.usage_legacy_imported {
            return Ok(false);
        }
        if let Some((last, earlier)) = days.split_last() {
            earlier.iter().try_for_each(|day| writer.log.append(day, Durability::Written))?;
            writer.log.append(last, Durability::Synced)?;
        }
        Settings::save_usage_legacy_imported(home).map_err(unusable)?;
        Ok(true)
    }
}
