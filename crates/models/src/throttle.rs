//! How fast one model is asked: the user's rate limits, and a concurrency that adapts to the server's.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::Notify;

use crate::Settings;

pub(crate) struct Throttle {
    requests: Option<Limiter>,
    tokens: Option<Limiter>,
    pub most: usize,
    window: Mutex<Window>,
    freed: Notify,
}

struct Window {
    limit: f64,
    in_flight: usize,
    shrunk: Instant,
}

struct Limiter {
    cells: DefaultDirectRateLimiter,
    burst: NonZeroU32,
}

impl Limiter {
    /// Providers enforce a minute's limit over shorter periods, so a burst is one second's worth.
    fn per_minute(limit: u32) -> Option<Self> {
        let burst = NonZeroU32::new((limit / 60).max(1))?;
        Some(Self {
            cells: RateLimiter::direct(
                Quota::with_period(Duration::from_secs(60).checked_div(limit)?)?.allow_burst(burst),
            ),
            burst,
        })
    }

    async fn take(&self, mut count: u64) {
        while let Some(part) = NonZeroU32::new(count.min(self.burst.get().into()) as u32) {
            // Cannot fail: a part never exceeds the burst.
            self.cells.until_n_ready(part).await.ok();
            count -= u64::from(part.get());
        }
    }
}

/// A place among the requests in flight.
pub(crate) struct Slot<'a>(&'a Throttle);

impl Throttle {
    pub fn new(settings: &Settings) -> Self {
        let most = settings.concurrency.unwrap_or(16) as usize;
        Self {
            requests: settings.requests_per_minute.and_then(Limiter::per_minute),
            tokens: settings.tokens_per_minute.and_then(Limiter::per_minute),
            most,
            window: Mutex::new(Window { limit: most as f64, in_flight: 0, shrunk: Instant::now() }),
            freed: Notify::new(),
        }
    }

    fn window(&self) -> MutexGuard<'_, Window> {
        self.window.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a free place, then for the rate limits.
    pub async fn admit(&self, tokens: u64) -> Slot<'_> {
        let slot = loop {
            let freed = self.freed.notified();
            {
                let mut window = self.window();
                if window.in_flight < window.limit as usize {
                    window.in_flight += 1;
                    break Slot(self);
                }
            }
            freed.await;
        };
        for (limiter, count) in [(&self.tokens, tokens), (&self.requests, 1)] {
            if let Some(limiter) = limiter {
                limiter.take(count).await;
            }
        }
        slot
    }

    /// Grows by one place for each round of successes.
    pub fn succeeded(&self) {
        let mut window = self.window();
        window.limit = (window.limit + 1.0 / window.limit).min(self.most as f64);
        self.freed.notify_one();
    }

    /// Halves the places, once for all the requests that were sent under the old limit.
    pub fn throttled(&self, sent: Instant) {
        let mut window = self.window();
        if sent >= window.shrunk {
            (window.limit, window.shrunk) = ((window.limit / 2.0).max(1.0), Instant::now());
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.window().in_flight -= 1;
        self.0.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_burst_of_throttling_halves_once_and_successes_recover() {
        let throttle = Throttle::new(&Settings::default());
        let sent = Instant::now();
        std::thread::sleep(Duration::from_millis(1));
        (0..10).for_each(|_| throttle.throttled(sent));
        assert_eq!(throttle.window().limit, 8.0);
        (0..200).for_each(|_| throttle.succeeded());
        assert_eq!(throttle.window().limit, 16.0);
    }
}
