//! Counts, samples and words the orders in which a task's steps can be done.

use std::collections::HashMap;

use crate::dice::Dice;
use crate::graph::{Graph, Tie};
use crate::phrase::Mention;
use crate::reading::Reading;
use crate::{Order, Orders};

/// The most steps whose orders are counted. Counting takes up to 2^steps states.
const MAX_STEPS: usize = 20;

struct Counter {
    /// For each step, the set of steps before it.
    needs: Vec<u32>,
    known: HashMap<u32, u128>,
}

impl Counter {
    fn ready(&self, done: u32) -> Vec<usize> {
        (0..self.needs.len()).filter(|&step| done & (1 << step) == 0 && self.needs[step] & !done == 0).collect()
    }

    /// The number of ways to finish once the steps in `done` are done.
    fn count(&mut self, done: u32) -> u128 {
        let (ready, left) = (self.ready(done), self.needs.len() - done.count_ones() as usize);
        if ready.len() == left {
            return (1..=left as u128).product();
        }
        if let Some(&count) = self.known.get(&done) {
            return count;
        }
        let count = ready.into_iter().map(|step| self.count(done | 1 << step)).sum();
        self.known.insert(done, count);
        count
    }

    /// The valid order at `rank` in dictionary order. Rank 0 is the written one.
    fn order(&mut self, mut rank: u128) -> Vec<usize> {
        let (mut order, mut done) = (Vec::new(), 0);
        for _ in 0..self.needs.len() {
            for step in self.ready(done) {
                let count = self.count(done | 1 << step);
                if rank < count {
                    order.push(step);
                    done |= 1 << step;
                    break;
                }
                rank -= count;
            }
        }
        order
    }
}

pub(crate) fn orders(reading: &Reading, written: &str, limit: usize, dice: &mut Dice) -> Result<Orders, String> {
    let graph = reading.graph()?;
    let size = graph.nodes.len();
    if size > MAX_STEPS {
        return Err(format!("it has {size} steps, and orders are counted for up to {MAX_STEPS}"));
    }
    let needs =
        |later| (0..later).filter(|&earlier| graph.tie(earlier, later) > Tie::Free).map(|earlier| 1 << earlier).sum();
    let mut counter = Counter { needs: (0..size).map(needs).collect(), known: HashMap::new() };
    let count = counter.count(0);
    let wordable = reading.can_reword(&graph);
    if count > 1 && !wordable {
        return Err("its steps cannot be worded apart from each other".into());
    }
    if count > 1 && may_share_a_noun(reading) {
        return Err("words joined by \"and\" may name one thing or two".into());
    }
    let steps: Vec<String> = graph.nodes.iter().map(|node| reading.step_text(node)).collect();
    let mut valid = vec![Order { steps: (0..size).collect(), text: written.to_owned() }];
    for rank in dice.distinct(count - 1, limit.saturating_sub(1)) {
        let order = counter.order(rank + 1);
        let text = reading.styled(&in_order(&graph, &steps, &order));
        valid.push(Order { steps: order, text });
    }
    let mut broken = if wordable { broken(reading, &graph) } else { Vec::new() };
    dice.shuffle(&mut broken);
    broken.truncate(limit);
    Ok(Orders { steps, count, valid, broken })
}

/// "The nut and bolt organiser" may be one thing. "The nut and the bolt organiser" and "the nut and bolt" are two.
fn may_share_a_noun(reading: &Reading) -> bool {
    let tokens = &reading.tokens;
    reading.mentions.iter().any(|second| {
        let start = second.core.start;
        let is_bare = second.names.first() == Some(&start);
        let follows = |first: &Mention| {
            first.core.end + 1 == start
                && !first.plural
                && first.names.len() == 1
                && tokens[first.core.end].word == "and"
        };
        is_bare && (second.names.len() > 1 || tokens[start].word.contains(' ')) && reading.mentions.iter().any(follows)
    })
}

/// Joins steps with "and", and with "then" only where everything before must precede everything after.
pub(crate) fn in_order(graph: &Graph, steps: &[String], order: &[usize]) -> String {
    let mut stages: Vec<Vec<&str>> = Vec::new();
    for (at, &step) in order.iter().enumerate() {
        let (before, after) = order.split_at(at);
        let ties = || before.iter().flat_map(|&earlier| after.iter().map(move |&later| graph.tie(earlier, later)));
        match stages.last_mut() {
            Some(stage)
                if !(ties().any(|tie| tie == Tie::Said)
                    && (ties().all(|tie| tie > Tie::Free) || graph.tie(order[at - 1], step) == Tie::Said)) =>
            {
                stage.push(&steps[step])
            }
            _ => stages.push(vec![&steps[step]]),
        }
    }
    stages.iter().map(|stage| list(stage)).collect::<Vec<_>>().join(", then ")
}

pub(crate) fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match &items[..] {
        [first, second] if !first.contains(" and ") && !second.contains(" and ") => format!("{first} and {second}"),
        [most @ .., last] if !most.is_empty() => format!("{}, and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// For each required order of two steps, a wording that asks for the reverse.
pub(crate) fn broken(reading: &Reading, graph: &Graph) -> Vec<Order> {
    let steps: Vec<String> = graph.nodes.iter().map(|node| reading.step_text(node)).collect();
    let mut orders: Vec<Order> = Vec::new();
    for later in 0..steps.len() {
        for earlier in
            (0..later).filter(|&earlier| graph.tie(earlier, later) >= Tie::Physical && steps[earlier] != steps[later])
        {
            // "Close it, put the cup in, open it" could be read as three other steps of a longer, valid task.
            let mut order: Vec<usize> = (0..steps.len()).filter(|&step| step != later).collect();
            order.insert(earlier, later);
            let text = order.iter().map(|&step| steps[step].as_str()).collect::<Vec<_>>().join(", then ");
            orders.push(Order { steps: order, text: reading.styled(&text) });
        }
    }
    orders
}
