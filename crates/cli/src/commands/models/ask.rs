use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rewardsmith_core::{Error, Result};
use rewardsmith_models::{Answer, Outcome, Preamble, Request, Settings, Usage, schema_reply};
use rewardsmith_store::Location;
use rewardsmith_tables::TableWriter;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prompts::{self, Prompt};
use crate::model_flags::ModelFlags;
use crate::output::Output;
use crate::terminal::Terminal;

/// Requests that are held in memory at once, without and with images.
const BATCH: (usize, usize) = (8192, 1024);

#[derive(Args)]
pub struct Ask {
    /// One prompt a line, or a table with `prompt` and optionally `image` and `opening`
    prompts: String,
    /// The table of replies
    #[arg(short, long, value_name = "TABLE", required_unless_present = "plan")]
    output: Option<PathBuf>,
    /// `provider:name[@url]`
    #[arg(long, value_name = "M", default_value = rewardsmith_local::DEFAULT_CHAT)]
    model: String,
    /// The system turn of every request
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// A JSON Schema that every reply must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<String>,
    /// Replies to each prompt
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    samples: u32,
    /// Sent only when given
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Count the calls and their cost, and send nothing
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    flags: ModelFlags,
}

#[derive(Serialize, Deserialize)]
struct ReplyRow {
    prompt: String,
    image: Option<String>,
    sample: u32,
    /// Null unless `status` is `answered`.
    reply: Option<String>,
    status: String,
    /// The text of a non-answer, or why the request failed.
    detail: Option<String>,
}

impl ReplyRow {
    fn new(prompt: &Prompt, sample: u32, answer: Answer<String>) -> Self {
        let (reply, status, detail) = match answer.outcome {
            Outcome::Answered(reply) => (Some(reply), "answered", None),
            Outcome::NonAnswer(status) => (None, status.name(), Some(answer.text)),
            Outcome::Failed(cause) => (None, "failed", Some(cause)),
            Outcome::Unsent => (None, "unsent", None),
        };
        Self {
            prompt: prompt.text.clone(),
            image: prompt.image.clone(),
            sample,
            reply,
            status: status.to_owned(),
            detail,
        }
    }
}

impl Ask {
    pub fn run(self, terminal: &Terminal) -> Result<Output> {
        let here = Path::new("");
        let file = Location::parse(&self.prompts, here)?;
        let (prompts, schema) = (prompts::read(&file)?, self.schema.as_deref().map(read_schema).transpose()?);
        let mut table = self.output.as_deref().filter(|_| !self.plan).map(|path| create(path, &file)).transpose()?;
        let mut caller = self.flags.caller(self.plan, terminal);
        let settings = Settings { seed: self.seed.map(u64::from), ..self.flags.settings() };
        let model =
            rewardsmith_local::open(self.model.parse()?, settings, here, caller.downloads().allowed || self.plan)?;
        let preamble = Preamble::new(self.system, Vec::new(), schema);
        let parse = |text: &str| match &preamble.schema {
            Some(schema) => schema_reply(text, schema).map(|value| value.to_string()),
            None => Ok(text.to_owned()),
        };
        let batch = if prompts.iter().any(|prompt| prompt.image.is_some()) { BATCH.1 } else { BATCH.0 };
        let mut missing = 0;
        for prompts in prompts.chunks(batch / self.samples as usize) {
            let answers = caller.ask("ask", &model, &requests(prompts, &file, &preamble, self.samples)?, parse)?;
            let asked = prompts.iter().flat_map(|prompt| (0..self.samples).map(move |sample| (prompt, sample)));
            let rows: Vec<ReplyRow> =
                asked.zip(answers).map(|((prompt, sample), answer)| ReplyRow::new(prompt, sample, answer)).collect();
            missing += rows.iter().filter(|row| row.reply.is_none()).count();
            table.as_mut().map_or(Ok(()), |table| table.write(&rows))?;
        }
        let usage = caller.usage().first().cloned().unwrap_or_default();
        let Some(table) = table else { return plan(&usage) };
        table.finish()?;
        let rows = prompts.len() * self.samples as usize;
        let remedy = if model.is_embedded() {
            "a cut-off reply needs a higher `--max-tokens`"
        } else {
            "run the command again to retry them"
        };
        let failure = (missing > 0).then(|| {
            Error::failed(format!("{missing} of {rows} rows have no reply"))
                .hint(format!("see `status` and `detail`; {remedy}"))
        });
        let json = json!({"table": self.output, "rows": rows, "answered": rows - missing, "usage": usage});
        Ok(Output::new(json, &usage)?.failing(failure))
    }
}

fn create(table: &Path, prompts: &Location) -> Result<TableWriter> {
    let real = |path: &Path| path.canonicalize().ok();
    if real(table).is_some() && real(table) == prompts.as_path().and_then(real) {
        return Err(
            Error::input(format!("{} holds the prompts", table.display())).hint("write the replies to another file")
        );
    }
    TableWriter::create::<ReplyRow>(table)
}

fn requests(prompts: &[Prompt], file: &Location, preamble: &Arc<Preamble>, samples: u32) -> Result<Vec<Request>> {
    let mut requests = Vec::with_capacity(prompts.len() * samples as usize);
    for prompt in prompts {
        let copies = std::iter::repeat_n(prompt.parts(file)?, samples as usize).zip(0..);
        requests.extend(copies.map(|(parts, sample)| Request {
            preamble: preamble.clone(),
            parts,
            opening: prompt.opening.clone(),
            sample,
        }));
    }
    Ok(requests)
}

fn read_schema(path: &str) -> Result<Value> {
    let schema = serde_json::from_str(&Location::parse(path, Path::new(""))?.read_text()?);
    schema.map(Value::Object).map_err(|error| Error::input(error).hint("write a JSON Schema, as one object").at(path))
}

fn plan(usage: &Usage) -> Result<Output> {
    let (due, usd) = (usage.still_due, usage.still_due.usd(usage.price));
    let cost = usd.map_or("price unknown".to_owned(), |[least, most]| format!("${least:.2} to ${most:.2}"));
    let ([least_in, most_in], [least_out, most_out]) = (due.input_tokens, due.output_tokens);
    let text = format!(
        "{}: {} requests, {} recorded, {} to send ({least_in} to {most_in} tokens in, {least_out} to {most_out} out; {cost})",
        usage.model, usage.requests, usage.recorded, due.calls[1]
    );
    Output::new(
        json!({"model": usage.model, "requests": usage.requests, "recorded": usage.recorded, "due": due, "usd": usd}),
        text,
    )
}
