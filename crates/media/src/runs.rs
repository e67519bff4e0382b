/// Ascending timestamps as arithmetic runs. A constant-rate video takes one run, so every episode can keep its index.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Runs {
    runs: Vec<Run>,
    count: usize,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
struct Run {
    position: usize,
    start: i64,
    step: i64,
}

impl Runs {
    pub fn new(values: &[i64]) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            match runs.last_mut() {
                Some(run) if position == run.position + 1 => run.step = value.wrapping_sub(run.start),
                Some(run) if run.at(position) == value => {}
                _ => runs.push(Run { position, start: value, step: 0 }),
            }
        }
        runs.shrink_to_fit();
        Self { runs, count: values.len() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn get(&self, position: usize) -> Option<i64> {
        let run = self.runs.partition_point(|run| run.position <= position).checked_sub(1)?;
        (position < self.count).then(|| self.runs[run].at(position))
    }

    /// The position of the last value that is at most `value`.
    pub fn floor(&self, value: i64) -> Option<usize> {
        let index = self.runs.partition_point(|run| run.start <= value).checked_sub(1)?;
        let (run, end) = (self.runs[index], self.runs.get(index + 1).map_or(self.count, |next| next.position));
        let steps = value.saturating_sub(run.start).checked_div(run.step).unwrap_or(0) as usize;
        Some(run.position.saturating_add(steps).min(end - 1))
    }
}

impl Run {
    fn at(&self, position: usize) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul((position - self.position) as i64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn runs_act_as_the_list_does(values in prop::collection::btree_set(-20i64..60, 0..50), probe in -25i64..65) {
            let values: Vec<i64> = values.into_iter().collect();
            let runs = Runs::new(&values);
            prop_assert_eq!((0..=values.len()).map_while(|at| runs.get(at)).collect::<Vec<_>>(), values.clone());
            prop_assert_eq!(runs.floor(probe), values.iter().rposition(|value| *value <= probe));
        }
    }
}
