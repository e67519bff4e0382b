//! The user's own scorer: a program that reads a request a line and writes a reply a line.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use rewardsmith_core::progress::check_interrupt;
use rewardsmith_core::{Error, Result, hash::Hasher, text::excerpt};
use rewardsmith_models::{Embedded, Model, ModelSpec, Part, Provider, Reply, Request, Settings};
use serde_json::{Value, json};

use crate::question::{Ask, Question};

const MAX_LINE: u64 = 16 << 20;
const PROTOCOL: &str = "for each request print one line such as `{\"id\": 1, \"score\": 0.8}`, with the request's `id`";

/// The model is named after the first script that `command` names, as the rest may hold paths or secrets.
pub(crate) fn model(command: &str, settings: &Settings) -> Result<Model> {
    let words: Vec<&Path> = command.split_whitespace().map(|word| Path::new(word.trim_matches(['"', '\'']))).collect();
    let files = || words.iter().filter(|word| word.is_file());
    let script = files().find(|file| file.extension().is_some()).or(files().next());
    let name =
        script.or(words.iter().find(|word| !word.to_string_lossy().contains('='))).and_then(|word| word.file_name());
    let name =
        name.ok_or_else(|| Error::input("`program:` names no command").hint("write `program:python3 scorer.py`"))?;
    // An edited script does not resume from the replies of its earlier self.
    let mut revision = Hasher::new(command);
    for file in files().filter_map(|file| file.metadata().ok()) {
        revision.number(file.len()).add(format!("{:?}", file.modified().ok()));
    }
    let name = format!("program:{}", name.display());
    let settings = Settings { alias: settings.alias.clone().or(Some(name.clone())), ..settings.clone() };
    let (command, timeout) = (command.to_owned(), settings.timeout.unwrap_or(600.0));
    let start = move || Ok(Box::new(Program(Mutex::new(Process::start(&command, timeout)?))) as Box<dyn Embedded>);
    Model::embedded(ModelSpec { provider: Provider::Local, name, url: None }, settings, revision.hex(), Box::new(start))
}

/// Removes the replies that were kept for resuming, and their folder unless it holds something else.
pub fn forget_replies(folder: &Path) -> Result<()> {
    for file in ["replies.sqlite", "replies.sqlite-journal"].map(|name| folder.join(name)) {
        if file.exists() {
            fs_err::remove_file(file)?;
        }
    }
    fs_err::remove_dir(folder).ok();
    Ok(())
}

/// The parts are the request without its pictures, then the clip's frames, then the reference's.
pub(crate) fn parts(question: &Question) -> Vec<Part> {
    let op = match question.ask {
        Ask::Value => "value",
        Ask::Values(_) => "curve",
        Ask::Subtask => "subtask",
    };
    let head = json!({"op": op, "instruction": question.clip.instruction, "frames": question.shown.len()});
    let pictures = question.frames().into_iter().chain(question.clip.reference.iter().cloned());
    [Part::Text(head.to_string())].into_iter().chain(pictures.map(Part::Jpeg)).collect()
}

/// Answers requests one by one. They are handed on in batches, as each batch waits for the disk.
pub(crate) fn answer_in_turn(
    requests: &[&Request],
    done: &mut dyn FnMut(Vec<(usize, Reply)>) -> Result<()>,
    mut answer: impl FnMut(&Request) -> Result<String>,
) -> Result<()> {
    let (mut ready, mut handed) = (Vec::new(), Instant::now());
    for (position, request) in requests.iter().enumerate() {
        match answer(request) {
            Ok(text) => ready.push((position, Reply { text, ..Reply::default() })),
            Err(error) => return done(ready).and(Err(error)),
        }
        if handed.elapsed() > Duration::from_millis(500) {
            done(std::mem::take(&mut ready))?;
            handed = Instant::now();
        }
    }
    done(ready)
}

struct Program(Mutex<Process>);

impl Embedded for Program {
    fn answer(&self, requests: &[&Request], done: &mut dyn FnMut(Vec<(usize, Reply)>) -> Result<()>) -> Result<()> {
        let mut process = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answer_in_turn(requests, done, |request| process.ask(request))
    }
}

/// Threads do the reading and writing, so that a program that does neither cannot hang the run.
struct Process {
    child: Child,
    requests: Option<Sender<String>>,
    replies: Receiver<String>,
    timeout: Duration,
    asked: u64,
}

impl Process {
    fn start(command: &str, timeout: f64) -> Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).env("PYTHONUNBUFFERED", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = shell.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut stdin, stdout) = pipes.ok_or_else(|| Error::failed("the program has no pipes"))?;
        let ((requests, outbox), (inbox, replies)) = (mpsc::channel::<String>(), mpsc::sync_channel(16));
        std::thread::spawn(move || outbox.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        std::thread::spawn(move || {
            let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
            while stdout.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0)
                && inbox.send(String::from_utf8_lossy(&line).trim().to_owned()).is_ok()
            {
                line.clear();
            }
        });
        Ok(Self { child, requests: Some(requests), replies, timeout: Duration::from_secs_f64(timeout), asked: 0 })
    }

    fn ask(&mut self, request: &Request) -> Result<String> {
        self.asked += 1;
        let line = request_line(request, self.asked)?;
        self.requests.iter().for_each(|requests| _ = requests.send(format!("{line}\n")));
        let line = self.next_reply()?;
        let refuse =
            |what: &str| Error::input(format!("the program wrote {what}: {}", excerpt(&line, 200))).hint(PROTOCOL);
        // Python writes numbers that JSON lacks. They become missing values.
        let finite = || line.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null");
        let reply =
            serde_json::from_str::<serde_json::Map<String, Value>>(&line).or_else(|_| serde_json::from_str(&finite()));
        let mut reply = reply.map_err(|_| refuse("a line that is not a JSON object"))?;
        if reply.shift_remove("id") != Some(self.asked.into()) {
            return Err(refuse(&format!("a reply without the `id` {}", self.asked)));
        }
        Ok(Value::Object(reply).to_string())
    }

    /// Libraries print to stdout as they load, so a line that is no object and no number is passed over.
    fn next_reply(&mut self) -> Result<String> {
        let sent = Instant::now();
        while sent.elapsed() < self.timeout {
            match self.replies.recv_timeout(Duration::from_millis(100)) {
                Ok(line) if line.starts_with('{') || line.parse::<f64>().is_ok() => return Ok(line),
                Ok(_) | Err(RecvTimeoutError::Timeout) => check_interrupt()?,
                Err(RecvTimeoutError::Disconnected) => {
                    check_interrupt()?;
                    let error = if self.asked == 1 { Error::input } else { Error::failed };
                    return Err(error(format!(
                        "the program ended ({}) before it answered request {}",
                        self.stop(),
                        self.asked
                    ))
                    .hint("see what it printed above; the same command goes on from here"));
                }
            }
        }
        Err(Error::failed(format!("the program gave no reply in {} s", self.timeout.as_secs_f64()))
            .hint(format!("{PROTOCOL}, and flush; or raise `--timeout`")))
    }

    /// Closes the program's input, and kills it if that does not end it. Returns how it ended.
    fn stop(&mut self) -> String {
        self.requests = None;
        for _ in 0..400 {
            match self.child.try_wait() {
                Ok(Some(status)) => return status.to_string(),
                _ => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        self.child
            .kill()
            .and_then(|()| self.child.wait())
            .map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

fn request_line(request: &Request, id: u64) -> Result<Value> {
    let (mut line, mut frames) = (Value::Null, Vec::new());
    for part in &request.parts {
        match part {
            Part::Text(head) => line = serde_json::from_str(head).map_err(Error::failed)?,
            Part::Jpeg(bytes) | Part::Mp4(bytes, _) => {
                frames.push(base64::engine::general_purpose::STANDARD.encode(bytes))
            }
        }
    }
    line["reference"] = frames.split_off(line["frames"].as_u64().unwrap_or(0) as usize).into();
    (line["id"], line["frames"]) = (id.into(), frames.into());
    Ok(line)
}
