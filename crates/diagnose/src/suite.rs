//! What each suite asks of a model, and needs of the data.

use rewardsmith_core::Suite::{self, *};
use rewardsmith_core::rows::Op;

pub(crate) fn op(suite: Suite) -> Op {
    match suite {
        Paraphrase | Order | Truncated | Relabel | Reference => Op::Final,
        Progress | Cycle | Rewind | Stall | SyntheticRecovery | Outcome | Failure | Recovery | Memory => Op::Curve,
        CrossTask | Counterfactual | Solution => Op::Compare,
        Subtask => Op::Subtask,
    }
}

pub(crate) fn needs_success(suite: Suite) -> bool {
    !matches!(suite, Paraphrase | Order | Failure | Recovery | Subtask)
}

/// What the data must hold for the suite to have an item.
pub(crate) fn needs(suite: Suite) -> &'static str {
    match suite {
        Paraphrase => "an episode with an instruction and at least `min_wordings` accepted paraphrases",
        Order => "an instruction whose steps can be done in more than one order",
        Progress => "a success without a setback that has 3 frames on the 5 Hz grid",
        Cycle => "a success of 3 frames or more, without a setback, whose motion does not repeat",
        Rewind | SyntheticRecovery => "a success of 5 frames or more, without a setback, whose motion does not repeat",
        Stall => "a success of 5 frames or more without a setback",
        Truncated => "a success of 2 frames or more",
        Relabel => "a vision model, to write and confirm instructions that a success meets only in part",
        CrossTask => "two tasks in one split whose instructions the grammar can read and tell apart",
        Counterfactual => "a success whose instruction the grammar can change, or whose source lists counterfactuals",
        Outcome => "a success and a failure of one task, source and domain",
        Failure => "an episode annotated with the frame at which its failure began",
        Recovery => "a recovery group with all three branches (`r_plus`, `r_zero`, `r_minus`) and their stages",
        Memory => "a success annotated with 2 or more frames of a memory task",
        Subtask => "a task with 2 or more annotated subtasks; `subtasks = \"gripper\"` or `\"vision\"` proposes them",
        Solution => "successes of one task whose annotated subtasks happened in different orders",
        Reference => "an annotated task with 2 plain successes; `references = \"all\"` takes any task",
    }
}
