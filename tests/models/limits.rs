//! Budgets, rate limits and concurrency.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::dialects::{DIALECTS, Dialect::OpenAi};
use super::{asking, with_prompts};

#[test]
fn a_budget_in_calls_is_exact_and_the_run_resumes() {
    for dialect in DIALECTS {
        let (sandbox, (mock, model)) = (with_prompts(25), dialect.serve(move |_, _| dialect.says("ok")));
        for calls in [10, 20] {
            sandbox.run(&asking(&model, "--max-calls 10")).fails(1, &["budget of 10 calls", "run the command again"]);
            assert_eq!(mock.calls(), calls);
        }
        assert_eq!(sandbox.json(&asking(&model, "--max-calls 5"))["usage"]["recorded"], 20);
    }
}

#[test]
fn a_budget_in_money_holds_when_every_reply_fills_its_cap() {
    for dialect in DIALECTS {
        let (sandbox, (mock, model)) = (with_prompts(100), dialect.serve(move |_, _| dialect.says("ok")));
        // A reply costs 20 cents, and far more than five could be in flight.
        let line = asking(&model, "--price 0,10000 --max-tokens 20 --max-usd 1.1 --concurrency 64");
        sandbox.run(&line).fails(1, &["budget of $1.1"]);
        assert_eq!(mock.calls(), 5);
        assert_eq!(sandbox.json("cache")["replies"], 5);
    }
}

#[test]
fn a_budget_in_money_needs_a_price() {
    let (mock, model) = OpenAi.serve(|_, _| OpenAi.says("ok"));
    with_prompts(1).run(&asking(&model, "--max-usd 5")).fails(2, &["has no price"]);
    assert_eq!(mock.calls(), 0);
}

#[test]
fn a_plan_counts_what_is_not_recorded_and_sends_nothing() {
    let (sandbox, (mock, model)) = (with_prompts(10), OpenAi.serve(|_, _| OpenAi.says("ok")));
    sandbox.run(&asking(&model, "--max-calls 4")).fails(1, &[]);
    let plan = sandbox.json(&asking(&model, "--plan --price 0,1000 --max-tokens 1000"));
    assert_eq!([&plan["recorded"], &plan["due"]["calls"][1]], [4, 6]);
    assert_eq!(plan["usd"][1], 6.0);
    assert!(sandbox.run(&asking(&model, "--plan")).ok().stdout.contains("price unknown"));
    sandbox.run(&asking(&model, "--offline")).fails(1, &["6 requests", "no recorded reply"]);
    assert_eq!(mock.calls(), 4);
}

#[test]
fn rate_limits_space_the_requests() {
    // Either limit lets a second's worth through at once, and these prompts are over two seconds' worth.
    for flags in ["--requests-per-minute 600", "--tokens-per-minute 18000 --max-tokens 10"] {
        let (started, (_mock, model)) = (Instant::now(), OpenAi.serve(|_, _| OpenAi.says("ok")));
        with_prompts(22).json(&asking(&model, flags));
        assert!(started.elapsed() > Duration::from_secs(1), "{flags}");
    }
}

#[test]
fn concurrency_falls_to_what_the_server_takes() {
    let in_flight = Arc::new(AtomicUsize::new(0));
    let (mock, model) = OpenAi.serve(move |_, _| {
        let is_full = in_flight.fetch_add(1, SeqCst) >= 4;
        if !is_full {
            std::thread::sleep(Duration::from_millis(20));
        }
        in_flight.fetch_sub(1, SeqCst);
        if is_full { OpenAi.error(429, "rate_limit", "busy").header("retry-after-ms", 1) } else { OpenAi.says("ok") }
    });
    with_prompts(200).json(&asking(&model, "--concurrency 64"));
    assert!(mock.calls() < 450, "{} calls", mock.calls());
}

#[test]
fn a_server_that_refuses_everything_ends_the_run_early() {
    let (mock, model) =
        OpenAi.serve(|_, _| OpenAi.error(400, "invalid_request_error", "`temperature` is not supported"));
    with_prompts(500).run(&asking(&model, "")).fails(1, &["in a row", "`temperature` is not supported"]);
    assert!(mock.calls() < 40);
}

#[test]
fn requests_that_are_always_refused_do_not_keep_later_ones_from_being_sent() {
    let (_mock, model) = OpenAi.serve(|prompt, _| match prompt[1..].parse().unwrap() {
        20..60 => OpenAi.error(400, "context_length_exceeded", "too long"),
        _ => OpenAi.says("ok"),
    });
    let sandbox = with_prompts(100);
    for _ in 0..2 {
        sandbox.run(&asking(&model, "--concurrency 2")).fails(1, &["40 of 100 rows"]);
    }
}
