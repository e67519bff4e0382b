use rewardsmith_core::Result;

use crate::{Reply, Request};

/// A model that runs in this process.
pub trait Embedded: Send + Sync {
    /// Answers every request, in any order. `done` takes each batch of (position, reply) as soon as it is ready.
    fn answer(&self, requests: &[&Request], done: &mut dyn FnMut(Vec<(usize, Reply)>) -> Result<()>) -> Result<()>;
}

pub type Loader = Box<dyn Fn() -> Result<Box<dyn Embedded>> + Send + Sync>;
