//! Who met whom, and which of the policies the results can place on one scale.

use std::collections::BTreeMap;

/// The results of policy `a` against policy `b` within one session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meeting {
    pub session: usize,
    pub a: usize,
    pub b: usize,
    pub wins: u64,
    pub losses: u64,
    pub ties: u64,
}

impl Meeting {
    /// The same results, seen from `b`.
    pub fn turned(self) -> Self {
        Self { a: self.b, b: self.a, wins: self.losses, losses: self.wins, ..self }
    }
}

/// Meetings among policies that are numbered from 0.
#[derive(Clone, Debug, Default)]
pub struct Contest {
    pub policies: usize,
    pub meetings: Vec<Meeting>,
}

impl Contest {
    /// One meeting for each pair of policies, over all sessions.
    pub fn totals(&self) -> Vec<Meeting> {
        let mut totals = BTreeMap::new();
        for meeting in self.meetings.iter().map(|met| if met.a < met.b { *met } else { met.turned() }) {
            let Meeting { a, b, .. } = meeting;
            let total = totals.entry((a, b)).or_insert(Meeting { a, b, ..Meeting::default() });
            total.wins += meeting.wins;
            total.losses += meeting.losses;
            total.ties += meeting.ties;
        }
        totals.into_values().collect()
    }

    /// Each of the [totals](Self::totals), as each of its two policies sees it.
    pub fn both_ways(&self) -> impl Iterator<Item = Meeting> {
        self.totals().into_iter().flat_map(|met| [met, met.turned()])
    }

    /// The sets in which each policy reaches every other by a chain of wins and ties. Only within one is a
    /// difference in strength finite. A set comes before every set that it beat.
    pub fn tiers(&self) -> Vec<Vec<usize>> {
        self.sets(|met| met.wins + met.ties > 0)
    }

    /// The sets that no comparison links, whatever its result.
    pub fn islands(&self) -> Vec<Vec<usize>> {
        self.sets(|_| true)
    }

    fn sets(&self, leads: impl Fn(&Meeting) -> bool) -> Vec<Vec<usize>> {
        let all = 0..self.policies;
        let mut reach: Vec<Vec<bool>> = all.clone().map(|a| all.clone().map(|b| a == b).collect()).collect();
        for met in self.both_ways().filter(leads) {
            reach[met.a][met.b] = true;
        }
        for via in all.clone() {
            let onward = reach[via].clone();
            for row in reach.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&onward).for_each(|(reached, onward)| *reached |= onward);
            }
        }
        let set_of = |a: usize| all.clone().filter(|b| reach[a][*b] && reach[*b][a]).collect::<Vec<_>>();
        let mut sets: Vec<Vec<usize>> =
            all.clone().map(set_of).enumerate().filter(|(a, set)| set[0] == *a).map(|(_, set)| set).collect();
        sets.sort_by_key(|set| reach[set[0]].iter().filter(|reached| !**reached).count());
        sets
    }

    /// The meetings among `members`, who are numbered by their place in it.
    pub fn among(&self, members: &[usize]) -> Self {
        let place = |policy: usize| members.binary_search(&policy).ok();
        let inside = |met: &Meeting| Some(Meeting { a: place(met.a)?, b: place(met.b)?, ..*met });
        Self { policies: members.len(), meetings: self.meetings.iter().filter_map(inside).collect() }
    }

    /// Whether some cycle of results holds more wins than ties. If none does, the strengths and the tie parameter
    /// can grow together for ever, as when one policy has only wins and ties against the other.
    pub(super) fn has_upset(&self) -> bool {
        let results: Vec<Meeting> = self.both_ways().collect();
        // Bellman-Ford: a win puts the loser a level lower, and a tie keeps two policies within one level.
        let mut levels = vec![0i64; self.policies];
        (0..=self.policies).all(|_| {
            let before = levels.clone();
            for met in results.iter().filter(|met| met.wins + met.ties > 0) {
                levels[met.b] = levels[met.b].min(levels[met.a] + if met.wins > 0 { -1 } else { 1 });
            }
            levels != before
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unbeaten_policy_stands_above_its_tier_and_strangers_apart() {
        let met = |a, b, wins, losses| Meeting { a, b, wins, losses, ..Meeting::default() };
        let contest = Contest { policies: 5, meetings: vec![met(0, 1, 2, 1), met(2, 0, 3, 0), met(3, 4, 1, 1)] };
        assert_eq!(contest.tiers(), [vec![2], vec![0, 1], vec![3, 4]]);
        assert_eq!(contest.islands(), [vec![0, 1, 2], vec![3, 4]]);
    }
}
