use rewardsmith_core::Tally;
use rewardsmith_core::rows::Reject;

/// What planning kept and dropped, rebalancing included. Each drop of a tally is a reject of the same stage.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub tallies: Vec<Tally>,
    pub rejects: Vec<Reject>,
    /// Requests to the vision model that got no answer. The suites are incomplete until a rerun settles them.
    pub unanswered: u64,
}

impl Account {
    fn tally(&mut self, stage: &str) -> &mut Tally {
        let position = self.tallies.iter().position(|tally| tally.stage == stage).unwrap_or_else(|| {
            self.tallies.push(Tally::new(stage));
            self.tallies.len() - 1
        });
        &mut self.tallies[position]
    }

    pub(crate) fn keep(&mut self, stage: &str) {
        self.tally(stage).keep(1);
    }

    pub(crate) fn lose(&mut self, stage: &str, id: &str, reason: &str, detail: impl Into<String>) {
        self.tally(stage).lose(reason);
        self.rejects.push(Reject::new(stage, id, reason, detail));
    }
}
