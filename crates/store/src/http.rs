//! The process's HTTP plumbing: one TLS set-up, and one runtime for callers that block.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{ClientBuilder, Response, StatusCode};
use rewardsmith_core::{Error, Result};
use tokio::runtime::Runtime;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in a fraction of aws-lc's time")]
pub(crate) fn install_tls() {
    // Fails only if a provider is installed already.
    rustls::crypto::ring::default_provider().install_default().ok();
}

/// A client that trusts the system's roots.
pub fn client_builder() -> ClientBuilder {
    install_tls();
    reqwest::Client::builder()
        .user_agent(concat!("rewardsmith/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
}

pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    static RUNTIME: LazyLock<Result<Runtime>> =
        LazyLock::new(|| Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?));
    RUNTIME.as_ref().map_err(Error::clone)?.block_on(future)
}

/// An error with its causes, which HTTP libraries nest several deep.
pub fn causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |error| error.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// The Hugging Face Hub, or the mirror that `HF_ENDPOINT` names.
pub fn hub_endpoint() -> String {
    std::env::var("HF_ENDPOINT")
        .unwrap_or_else(|_| "https://huggingface.co".to_owned())
        .trim_end_matches('/')
        .to_owned()
}

pub(crate) fn hub_token() -> Option<String> {
    std::env::var("HF_TOKEN").ok().filter(|token| !token.is_empty())
}

/// Asks the Hub for `url`, with `HF_TOKEN` if set, retrying passing faults. `None` means that there is no such file.
pub async fn ask_hub(method: reqwest::Method, url: &str) -> Result<Option<Response>> {
    // A redirect to another host would lose the headers that a HEAD request is for.
    fn same_host(attempt: reqwest::redirect::Attempt) -> reqwest::redirect::Action {
        let stays = attempt.previous().len() < 5
            && attempt.previous().first().is_some_and(|first| first.host() == attempt.url().host());
        if stays { attempt.follow() } else { attempt.stop() }
    }
    static CLIENTS: LazyLock<Result<[reqwest::Client; 2]>> = LazyLock::new(|| {
        let build =
            |builder: ClientBuilder| builder.read_timeout(Duration::from_secs(300)).build().map_err(Error::failed);
        Ok([build(client_builder())?, build(client_builder().redirect(reqwest::redirect::Policy::custom(same_host)))?])
    });
    let client = &CLIENTS.as_ref().map_err(Error::clone)?[usize::from(method == reqwest::Method::HEAD)];
    let mut cause = String::new();
    for attempt in 0..5 {
        tokio::time::sleep(Duration::from_millis(250) * ((1 << attempt) - 1)).await;
        let request =
            hub_token().iter().fold(client.request(method.clone(), url), |request, token| request.bearer_auth(token));
        match request.send().await {
            Ok(reply) if reply.status().is_success() || reply.status().is_redirection() => return Ok(Some(reply)),
            Ok(reply) if reply.status() == StatusCode::NOT_FOUND => return Ok(None),
            Ok(reply) if reply.status().is_client_error() && reply.status() != StatusCode::TOO_MANY_REQUESTS => {
                let hint = "check the name; a private or gated repository needs `HF_TOKEN`";
                return Err(Error::input(format!("{url} answered {}", reply.status())).hint(hint));
            }
            Ok(reply) => cause = reply.status().to_string(),
            Err(error) => cause = causes(&error.without_url()),
        }
    }
    Err(Error::failed(format!("{url} failed 5 times: {cause}")).hint("check the connection and run the command again"))
}
