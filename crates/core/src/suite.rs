/// Every suite, in the order in which an episode's items are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, PartialOrd, Ord, Hash)]
pub enum Suite {
    #[default]
    Paraphrase,
    Order,
    Progress,
    Cycle,
    Rewind,
    Stall,
    SyntheticRecovery,
    Truncated,
    Relabel,
    CrossTask,
    Counterfactual,
    Outcome,
    Failure,
    Recovery,
    Memory,
    Subtask,
    Solution,
    /// The one-shot examples, which no metric reads.
    Reference,
}

use Suite::*;

impl Suite {
    pub const ALL: [Self; 18] = [
        Paraphrase,
        Order,
        Progress,
        Cycle,
        Rewind,
        Stall,
        SyntheticRecovery,
        Truncated,
        Relabel,
        CrossTask,
        Counterfactual,
        Outcome,
        Failure,
        Recovery,
        Memory,
        Subtask,
        Solution,
        Reference,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Paraphrase => "paraphrase",
            Order => "order",
            Progress => "progress",
            Cycle => "cycle",
            Rewind => "rewind",
            Stall => "stall",
            SyntheticRecovery => "synthetic_recovery",
            Truncated => "truncated",
            Relabel => "relabel",
            CrossTask => "cross_task",
            Counterfactual => "counterfactual",
            Outcome => "outcome",
            Failure => "failure",
            Recovery => "recovery",
            Memory => "memory",
            Subtask => "subtask",
            Solution => "solution",
            Reference => "reference",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|suite| suite.name() == name)
    }

    /// Its place in a set of suites.
    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}
