use clap::{ArgGroup, Args, Subcommand};
use rewardsmith_core::{Error, Result, suggest, text::excerpt};
use rewardsmith_models::{ModelSpec, Recorded};
use rewardsmith_store::{cache_dir, downloads_size, trim_downloads};
use serde_json::json;

use crate::output::Output;

#[derive(Args)]
pub struct Cache {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Count what is recorded of each model (the default)
    Show {
        /// Also list the latest non-answers, with their raw text
        #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "20")]
        non_answers: Option<u32>,
    },
    /// Delete the replies that match every condition given; they must then be paid for again
    Prune(Prune),
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
struct Prune {
    /// Only this model's, by its name in `cache show`
    #[arg(long, value_name = "M", group = "what")]
    model: Option<String>,
    /// Only those recorded at least this many days ago
    #[arg(long, value_name = "DAYS", group = "what", value_parser = days)]
    older_than: Option<u32>,
    /// Only the log of non-answers, which no release depends on
    #[arg(long, group = "what")]
    non_answers: bool,
    /// Every reply
    #[arg(long, group = "what", conflicts_with_all = ["model", "older_than", "non_answers"])]
    all: bool,
    /// Every downloaded piece of a remote dataset
    #[arg(long, group = "what", conflicts_with_all = ["model", "older_than", "non_answers"])]
    downloads: bool,
}

fn days(text: &str) -> Result<u32, &'static str> {
    text.trim_end_matches('d').parse().map_err(|_| "write a whole number of days, such as `30`")
}

impl Cache {
    pub fn run(self) -> Result<Output> {
        let mut recorded = Recorded::open()?;
        match self.action.unwrap_or(Action::Show { non_answers: None }) {
            Action::Show { non_answers } => show(&recorded, non_answers.unwrap_or(0)),
            Action::Prune(prune) => prune.run(&mut recorded),
        }
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn show(recorded: &Recorded, listed: u32) -> Result<Output> {
    let (folder, models, latest) = (cache_dir()?, recorded.models()?, recorded.non_answers(listed)?);
    let (bytes, downloads) = (fs_err::metadata(recorded.path())?.len(), downloads_size()?);
    let replies: i64 = models.iter().map(|model| model.replies).sum();
    let mut lines = vec![format!(
        "{}: {replies} replies in {}, and {} of downloaded data",
        folder.display(),
        megabytes(bytes),
        megabytes(downloads)
    )];
    lines.extend(models.iter().map(|it| {
        let tokens = format!("{} tokens in, {} out", it.input_tokens, it.output_tokens);
        format!("{}: {} replies, {} non-answers, {tokens}", it.model, it.replies, it.non_answers)
    }));
    lines.extend(latest.iter().map(|(model, status, text)| format!("{status} from {model}: {}", excerpt(text, 200))));
    let latest: Vec<_> =
        latest.iter().map(|(model, status, text)| json!({"model": model, "status": status, "text": text})).collect();
    let json = json!({"folder": folder, "replies": replies, "bytes": bytes, "download_bytes": downloads,
        "models": models, "non_answers": latest});
    Output::new(json, lines.join("\n"))
}

impl Prune {
    fn run(self, recorded: &mut Recorded) -> Result<Output> {
        let model = self.model.as_deref().map(|typed| recorded_name(recorded, typed)).transpose()?;
        let (mut deleted, mut freed) = (0, 0);
        if self.all || self.non_answers || model.is_some() || self.older_than.is_some() {
            deleted = recorded.prune(model.as_deref(), self.older_than, self.non_answers)?;
        }
        if self.downloads {
            freed = downloads_size()?;
            trim_downloads(0)?;
        }
        let text = format!("deleted {deleted} replies and {} of downloaded data", megabytes(freed));
        Output::new(json!({"deleted": deleted, "download_bytes": freed}), text)
    }
}

/// A model is recorded without its URL, which the user may well have typed.
fn recorded_name(recorded: &Recorded, typed: &str) -> Result<String> {
    let known: Vec<String> = recorded.models()?.into_iter().map(|model| model.model).collect();
    let name = match typed.parse::<ModelSpec>() {
        Ok(spec) if !known.iter().any(|name| name == typed) => spec.to_string(),
        Err(error) if typed.contains("://") => return Err(error),
        _ => typed.to_owned(),
    };
    if !known.contains(&name) {
        return Err(Error::input(format!("nothing is recorded of `{name}`")).hint(suggest(&name, &known)));
    }
    Ok(name)
}
