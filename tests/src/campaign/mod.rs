//! The fault campaign: seeded kills, full disks, cut connections and stalled readers under mixed load.
//!
//! A `round` sends some `load`, and one fault meets it. The `ledger` keeps what was asked and heard, and an `audit`
//! holds that against what the daemon and the disk then show. `scripts/campaign` runs it for longer.

mod audit;
mod disk;
mod findings;
mod leaks;
mod ledger;
mod load;
mod round;
mod sabotage;
mod site;

use std::{collections::BTreeMap, time::Instant};

use jucode_testkit::{PATIENCE, measure::size};
use proptest::test_runner::{RngAlgorithm, TestRng};

use self::{disk::Disk, load::Season, site::Site};

const KILLS: usize = 20;
/// Then comes an audit, and new sessions, so that a round costs no more late in a campaign than early.
const KILLS_A_SEASON: usize = 50;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nothing_is_lost_repeated_stuck_or_leaked() {
    let (kills, seed) = (size("CAMPAIGN_KILLS", KILLS), size("CAMPAIGN_SEED", 1));
    let Some(disk) = Disk::or_run_with_one((24 << 20) + kills as u64 * (128 << 10)).await else { return };
    let (began, mut campaign, mut seasons) = (Instant::now(), Campaign::start(Some(disk), seed).await, Vec::new());
    while campaign.kills < kills {
        let mut season = Season::open(&campaign.site, seasons.len(), &load::ENGINES).await;
        let last = kills.min(campaign.kills + KILLS_A_SEASON);
        while campaign.kills < last {
            campaign.round_with_kill(&mut season, last).await;
        }
        campaign.rounds_without_kill(&mut season).await;
        campaign.must_pass(&mut season).await;
        println!("{last} kills in {:.0} s", began.elapsed().as_secs_f32());
        seasons.push(season);
    }

    // What an audit saw must also have outlasted all the later crashes.
    campaign.site.daemon.crash().await;
    campaign.site.daemon.start().await;
    for season in &mut seasons {
        campaign.must_pass(season).await;
        season.ledger.add_to(&mut campaign.counts);
    }
    println!("\nSeed {seed}, {:.0} s, no finding.", began.elapsed().as_secs_f32());
    campaign.counts.0.iter().for_each(|(what, count)| println!("{count:>8}  {what}"));
    for needed in ledger::NEEDED {
        assert!(campaign.counts.0.contains_key(needed), "the campaign proves nothing without {needed}");
    }
}

struct Campaign {
    site: Site,
    seed: usize,
    random: TestRng,
    kills: usize,
    rounds: usize,
    counts: Counts,
}

impl Campaign {
    async fn start(disk: Option<Disk>, seed: usize) -> Self {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &(seed as u64).to_le_bytes().repeat(4));
        Self { site: Site::build(disk).await, seed, random, kills: 0, rounds: 0, counts: Counts::default() }
    }

    async fn must_pass(&mut self, season: &mut Season) {
        let findings = audit::audit(&self.site, season, PATIENCE * 2).await;
        if !findings.is_empty() {
            let (kept, findings) = (self.site.keep_a_copy(), findings.join("\n"));
            std::fs::write(kept.join("findings"), &findings).unwrap();
            panic!("seed {}, after {} kills; the state is in {}\n{findings}", self.seed, self.kills, kept.display());
        }
    }
}

/// How often each thing happened, for the summary.
#[derive(Default)]
struct Counts(BTreeMap<String, usize>);

impl Counts {
    fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}
