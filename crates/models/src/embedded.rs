use rewardsmith_core::Result;
use rewardsmith_core::progress::Progress;

use crate::{Reply, Request};

/// A model that runs in this process.
pub trait Embedded: Send + Sync {
    /// Answers every request, in any order. `done` takes each batch of (position, reply) as soon as it is ready.
    fn answer(&self, requests: &[&Request], done: &mut dyn FnMut(Vec<(usize, Reply)>) -> Result<()>) -> Result<()>;
}

/// How an embedded model may get files that are not on this machine.
#[derive(Clone, Copy)]
pub struct Downloads<'a> {
    pub allowed: bool,
    pub progress: &'a dyn Progress,
}

pub type Loader = Box<dyn Fn() -> Result<Box<dyn Embedded>> + Send + Sync>;
pub type Fetcher = Box<dyn Fn(Downloads) -> Result<Box<dyn Embedded>> + Send + Sync>;
