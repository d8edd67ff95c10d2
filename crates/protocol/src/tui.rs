//! A conversation in its engine's own terminal interface.

use macro_rules_attribute::apply;

use crate::SessionId;

#[apply(request!)]
pub struct SessionTui {
    pub session: SessionId,
    /// 80 by default, and kept within 2–1000.
    pub cols: Option<i64>,
    /// 24 by default, and kept within 2–1000.
    pub rows: Option<i64>,
    /// Stops the running turn, which would otherwise refuse the op.
    pub force: Option<bool>,
}

/// Where a conversation goes on.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    /// In the daemon, for every client.
    Gui,
    /// In a terminal that one client holds.
    Tui,
}
