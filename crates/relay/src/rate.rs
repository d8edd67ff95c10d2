//! So many a minute, for each of many senders.

use std::{
    collections::{HashMap, VecDeque, hash_map::Entry},
    hash::Hash,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

const MINUTE: Duration = Duration::from_secs(60);
/// Attempts that are remembered. With more in a minute, the oldest are forgotten early.
const REMEMBERED: usize = 1 << 18;

pub(crate) struct PerMinute<K> {
    /// 0 for no limit.
    limit: u32,
    recent: Mutex<Recent<K>>,
}

struct Recent<K> {
    in_order: VecDeque<(Instant, K)>,
    counts: HashMap<K, u32>,
}

impl<K: Copy + Eq + Hash> PerMinute<K> {
    pub(crate) fn new(limit: u32) -> Self {
        Self { limit, recent: Mutex::new(Recent { in_order: VecDeque::new(), counts: HashMap::new() }) }
    }

    /// A refusal is not counted, so a sender that keeps trying gets in again.
    pub(crate) fn admits(&self, sender: K, now: Instant) -> bool {
        if self.limit == 0 {
            return true;
        }
        let Recent { in_order, counts } = &mut *self.recent.lock();
        while let Some(&(at, old)) = in_order.front()
            && (now.duration_since(at) >= MINUTE || in_order.len() >= REMEMBERED)
        {
            in_order.pop_front();
            if let Entry::Occupied(count) = counts.entry(old).and_modify(|count| *count -= 1)
                && *count.get() == 0
            {
                count.remove();
            }
        }
        let count = counts.entry(sender).or_default();
        if *count == self.limit {
            return false;
        }
        *count += 1;
        in_order.push_back((now, sender));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_minute_holds_more_than_the_limit() {
        let (rate, start) = (PerMinute::new(2), Instant::now());
        let admits = |sender, second| rate.admits(sender, start + Duration::from_secs(second));
        assert_eq!([0, 50, 59, 60, 61, 110].map(|second| admits('a', second)), [true, true, false, true, false, true]);
        assert!(admits('b', 110));
        assert!(admits('c', 200));
        assert_eq!(rate.recent.lock().counts, HashMap::from([('c', 1)]));
    }
}
