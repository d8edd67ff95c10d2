//! What dispatches need of the daemon.

use jucode_planning::{DispatchAlert, DispatchEvent};

use crate::push::{Kind, Notice, Notifier};

pub(crate) fn alerts_to(notifier: Notifier) -> impl Fn(DispatchAlert) {
    move |DispatchAlert { event, title, detail, session }| {
        let kind = match event {
            DispatchEvent::PlanWaits | DispatchEvent::TaskWaits => Kind::Waiting,
            DispatchEvent::TaskCutOff => Kind::Blocked,
            DispatchEvent::Done => Kind::Finished,
            DispatchEvent::Failed => Kind::Failed,
        };
        notifier.notify(Notice { kind, title, detail, session: Some(session), item: None });
    }
}
