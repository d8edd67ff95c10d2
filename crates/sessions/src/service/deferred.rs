//! The ops on deferred actions that need no session's actor.

use jucode_protocol::{Actions, ItemClose, ItemClosed, ItemReopen, ItemReopened, Result};

use super::{SessionService, check_label};

impl SessionService {
    /// Handles `actions_list`.
    pub fn actions_list(&self) -> Actions {
        self.0.actions.list()
    }

    /// Handles `item_close` for an action.
    pub async fn close_action(&self, op: ItemClose) -> Result<ItemClosed> {
        let reason = op.reason.unwrap_or_default();
        check_label("reason", &reason)?;
        self.0.actions.close(op.item.clone(), reason).await?;
        self.0.actions.find_closed(&op.item).iter().for_each(|action| self.0.policy.glance_again(&action.session_id));
        Ok(ItemClosed { item: op.item })
    }

    /// Handles `item_reopen` for an action.
    pub async fn reopen_action(&self, op: ItemReopen) -> Result<ItemReopened> {
        let session = self.0.actions.find_closed(&op.item)?.session_id;
        self.hosted(&session)?;
        self.unarchive(&session).await?;
        self.0.actions.reopen(op.item.clone()).await?;
        self.0.policy.glance_again(&session);
        Ok(ItemReopened { item: op.item })
    }
}
