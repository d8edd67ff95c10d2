//! What keeps an agent that nobody watches from running away. None of it holds what a person has asked for.

use jucode_protocol::{Agent, Spending};

/// So many failed runs in a row pause a scheduled task.
pub(crate) const FAILED_RUNS: u32 = 3;

/// Why an agent's messages wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Brake {
    Tokens(u64),
    Cost(f64),
    Wakeups(u32),
}

impl Brake {
    /// The setting that releases it.
    pub(crate) fn setting(self) -> &'static str {
        match self {
            Self::Tokens(_) => "daily_token_budget",
            Self::Cost(_) => "daily_cost_budget_usd",
            Self::Wakeups(_) => "max_wakeups_per_hour",
        }
    }

    pub(crate) fn reason(self) -> String {
        match self {
            Self::Tokens(budget) => format!("The daily budget of {budget} tokens is used up"),
            Self::Cost(budget) => format!("The daily budget of ${budget} is used up"),
            Self::Wakeups(most) => format!("The limit of {most} wake-ups an hour is reached"),
        }
    }
}

pub(crate) fn has_budget(agent: &Agent) -> bool {
    agent.daily_token_budget.is_some() || agent.daily_cost_budget_usd.is_some()
}

pub(crate) fn over_budget(agent: &Agent, spent: Spending) -> Option<Brake> {
    let tokens = agent.daily_token_budget.filter(|&budget| spent.tokens >= budget).map(Brake::Tokens);
    tokens.or(agent.daily_cost_budget_usd.filter(|&budget| spent.cost_usd >= budget).map(Brake::Cost))
}

pub(crate) fn holding(agent: &Agent, spent_today: Spending, wakeups_this_hour: usize) -> Option<Brake> {
    let most = agent.max_wakeups_per_hour;
    over_budget(agent, spent_today).or((wakeups_this_hour >= most as usize).then_some(Brake::Wakeups(most)))
}

/// The limit that a message between two agents has passed, if any. The stricter of the two counts.
pub(crate) fn hop_limit_passed(hops: u32, sender: Option<&Agent>, recipient: &Agent) -> Option<u32> {
    let most = sender.map_or(u32::MAX, |sender| sender.max_hops).min(recipient.max_hops);
    (hops > most).then_some(most)
}
