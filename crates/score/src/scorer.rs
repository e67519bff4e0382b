use std::collections::BTreeMap;

use rewardsmith_core::rows::Op;
use rewardsmith_core::scores::UNSUPPORTED;
use rewardsmith_core::{Error, Result, suggest};
use rewardsmith_metrics::reward::Baseline;
use rewardsmith_models::{
    Answer, Budget, Caller, Mode, Model, ModelSpec, Outcome, Preamble, Recorded, Request, Unusable,
};

use crate::question::{Ask, Method, Plan, Question, Viewing};
use crate::reply::Reading;
use crate::vision::Vision;
use crate::{Clip, Options, Scored, program, robometer, siglip};

const STAGE: &str = "score";
const KINDS: [&str; 8] = ["openai", "anthropic", "gemini", "robometer", "siglip", "program", "import", "baseline"];

/// A reward model, ready to be asked. Opening one loads, starts and downloads nothing.
pub struct Scorer {
    name: String,
    kind: Kind,
    options: Options,
}

enum Kind {
    Baseline(Baseline),
    Asked(Model, Format),
}

enum Format {
    Vision(Box<Vision>),
    Robometer,
    Siglip,
    /// With the folder of its replies, unless the options name one.
    Program(tempfile::TempDir),
}

impl Scorer {
    /// `model` is `provider:name[@url]`, `robometer:name@url`, `siglip[:name]`, `program:COMMAND` or `baseline:name`.
    pub fn open(model: &str, options: Options) -> Result<Self> {
        options.check()?;
        let (prefix, rest) = model.trim().split_once(':').unwrap_or((model.trim(), ""));
        let kind = match prefix.to_lowercase().as_str() {
            "baseline" => {
                options.allow_only("a baseline", &[])?;
                let found = Baseline::ALL.into_iter().find(|baseline| baseline.name().eq_ignore_ascii_case(rest));
                Kind::Baseline(found.ok_or_else(|| {
                    Error::input(format!("there is no baseline `{rest}`"))
                        .hint(suggest(rest, Baseline::ALL.map(Baseline::name)))
                })?)
            }
            "robometer" => {
                options.allow_only("Robometer", &["--whole-clip"])?;
                Kind::Asked(robometer::model(rest, &options.settings)?, Format::Robometer)
            }
            "siglip" => {
                options.allow_only("SigLIP", &[])?;
                Kind::Asked(siglip::model(rest, &options)?, Format::Siglip)
            }
            "program" => {
                options.allow_only("a program", &["--scale", "--whole-clip"])?;
                Kind::Asked(program::model(rest, &options.settings)?, Format::Program(tempfile::tempdir()?))
            }
            "openai" | "anthropic" | "gemini" | "local" | "nli" => {
                let spec: ModelSpec = model.parse()?;
                let vision = Vision::new(spec.provider, &options)?;
                Kind::Asked(Model::hosted(spec, options.settings.clone())?, Format::Vision(Box::new(vision)))
            }
            _ => return Err(Error::input(format!("`{prefix}` is no kind of scorer")).hint(suggest(prefix, KINDS))),
        };
        let name = match &kind {
            Kind::Baseline(baseline) => {
                options.settings.alias.clone().unwrap_or(format!("baseline:{}", baseline.name()))
            }
            Kind::Asked(model, _) => model.id().to_owned(),
        };
        Ok(Self { name, kind, options })
    }

    /// Its name in tables, which holds no address.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The lowest and highest value; `None` if a template or a program declares none.
    pub fn scale(&self) -> Option<[f64; 2]> {
        match &self.kind {
            Kind::Baseline(_) => Some(Baseline::SCALE),
            Kind::Asked(_, Format::Vision(vision)) => vision.scale,
            Kind::Asked(_, Format::Program(_)) => self.options.scale,
            Kind::Asked(..) => Some([0.0, 1.0]),
        }
    }

    /// A baseline needs only the number of frames, so they may be empty.
    pub fn looks_at_frames(&self) -> bool {
        matches!(self.kind, Kind::Asked(..))
    }

    pub fn takes_reference(&self) -> bool {
        matches!(self.kind, Kind::Asked(_, Format::Vision(_) | Format::Program(_)))
    }

    pub fn trained_on(&self) -> &'static [&'static str] {
        if matches!(self.kind, Kind::Asked(_, Format::Robometer)) { &robometer::TRAINED_ON } else { &[] }
    }

    /// What it is shown and asked: the choices under which two scorers' results are alike.
    pub fn protocol(&self) -> BTreeMap<String, String> {
        // SigLIP sees one frame, however many are allowed.
        let (Kind::Asked(_, format), false) = (&self.kind, matches!(self.kind, Kind::Asked(_, Format::Siglip))) else {
            return BTreeMap::new();
        };
        // Robometer steps through a whole clip without looking ahead.
        let looks_ahead =
            matches!(self.method(), Method::Listed { .. } | Method::Whole) && !matches!(format, Format::Robometer);
        let mut protocol = vec![
            ("frames", self.options.frames.to_string()),
            ("fps", self.options.fps.map_or("as stored".to_owned(), |fps| fps.to_string())),
            ("later frames", if looks_ahead { "seen" } else { "unseen" }.to_owned()),
        ];
        if let Format::Vision(vision) = format {
            protocol.push(("prompt", vision.name.clone()));
            protocol.push(("pictures", if self.options.video { "video" } else { "stills" }.to_owned()));
        }
        protocol.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// What else decides its answers.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let Kind::Asked(model, format) = &self.kind else { return BTreeMap::new() };
        let (Options { pattern, whole_clip, .. }, settings) = (&self.options, model.settings());
        let given = [
            ("temperature", settings.temperature.map(|temperature| temperature.to_string())),
            ("effort", settings.effort.clone()),
            ("revision", model.revision().filter(|_| matches!(format, Format::Siglip)).map(str::to_owned)),
            ("pattern", pattern.clone()),
            ("whole clip", whole_clip.then(|| "yes".to_owned())),
        ];
        given.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn method(&self) -> Method {
        match &self.kind {
            Kind::Asked(_, Format::Vision(vision)) => vision.method,
            _ if self.options.whole_clip => Method::Whole,
            _ => Method::History,
        }
    }

    /// One answer for each clip. `repeat` tells repeats of one question apart, from 0. An error means that the run
    /// must stop; the replies so far are recorded.
    pub fn score(&self, caller: &mut Caller, clips: &[Clip], repeat: u32) -> Result<Vec<Scored>> {
        clips.iter().try_for_each(Clip::check)?;
        let (model, format) = match &self.kind {
            Kind::Baseline(baseline) => return Ok(clips.iter().map(|clip| guess(*baseline, clip, repeat)).collect()),
            Kind::Asked(model, format) => (model, format),
        };
        // A program's code and weights change unseen, so its replies stay out of the shared record.
        let mut own;
        let caller = match format {
            Format::Program(folder) if !caller.is_planning() => {
                let store = Recorded::open_in(self.options.resume.as_deref().unwrap_or(folder.path()))?;
                own = Caller::new(Mode::Live, Budget::default(), caller.progress()).with_store(store);
                &mut own
            }
            _ => caller,
        };
        let viewing = Viewing { method: self.method(), frames: self.options.frames, fps: self.options.fps };
        let is_offered = |clip: &&Clip| clip.op != Op::Subtask || self.takes_reference();
        let plans: Vec<Option<Plan>> =
            clips.iter().map(|clip| Some(clip).filter(is_offered).map(|clip| viewing.plan(clip))).collect();
        // Replies of one shape share a parser.
        let mut requests: BTreeMap<Ask, Vec<Request>> = BTreeMap::new();
        for question in plans.iter().flatten().flat_map(|plan| &plan.questions) {
            requests.entry(question.ask).or_default().push(Request { sample: repeat, ..format.request(question)? });
        }
        let (mut answers, scale) = (BTreeMap::new(), self.scale());
        for (ask, requests) in requests {
            answers.insert(ask, caller.ask(STAGE, model, &requests, |text| format.read(text, ask, scale))?.into_iter());
        }
        let scored = plans.iter().zip(clips).map(|(plan, clip)| match plan {
            Some(plan) => {
                let own = plan.questions.iter().filter_map(|question| answers.get_mut(&question.ask)?.next());
                assemble(clip.op, plan, own.collect())
            }
            None => Scored::missing(UNSUPPORTED, ""),
        });
        Ok(scored.collect())
    }
}

impl Format {
    fn request(&self, question: &Question) -> Result<Request> {
        static PLAIN: std::sync::LazyLock<std::sync::Arc<Preamble>> =
            std::sync::LazyLock::new(|| Preamble::new(None, Vec::new(), None));
        let parts = match self {
            Self::Vision(vision) => return vision.request(question),
            Self::Robometer => robometer::parts(question),
            Self::Siglip => siglip::parts(question),
            Self::Program(_) => program::parts(question),
        };
        Ok(Request { parts, ..Request::text(&PLAIN, String::new()) })
    }

    fn read(&self, text: &str, ask: Ask, scale: Option<[f64; 2]>) -> Result<Reading, Unusable> {
        match self {
            Self::Vision(vision) => vision.read(text, ask),
            Self::Robometer => robometer::read(text, ask)?.within(scale),
            _ => Reading::from_json(text, ask)?.within(scale),
        }
    }
}

fn guess(baseline: Baseline, clip: &Clip, repeat: u32) -> Scored {
    if clip.op == Op::Subtask {
        return Scored::missing(UNSUPPORTED, "");
    }
    let value =
        |position: usize| baseline.value(clip.key.wrapping_add(repeat.into()), position as u32, clip.seconds[position]);
    Scored::of(clip.op, clip.wanted().into_iter().map(value).collect())
}

/// One reply that is no answer leaves the whole clip without one.
fn assemble(op: Op, plan: &Plan, answers: Vec<Answer<Reading>>) -> Scored {
    let (mut readings, mut replies) = (Vec::new(), Vec::new());
    for Answer { outcome, text, .. } in answers {
        match outcome {
            Outcome::Answered(Reading { unsupported: true, .. }) => return Scored::missing(UNSUPPORTED, text),
            Outcome::Answered(Reading { error: Some(cause), .. }) | Outcome::Failed(cause) => {
                return Scored::missing("failed", cause);
            }
            Outcome::NonAnswer(status) => return Scored::missing(status.name(), text),
            Outcome::Unsent => return Scored::missing("unsent", ""),
            Outcome::Answered(reading) => {
                replies.push(reading.text.clone().filter(|_| op == Op::Subtask).unwrap_or(text));
                readings.push(reading);
            }
        }
    }
    let values = plan.places.iter().map(|place| place.map_or(Some(0.0), |(reply, at)| readings[reply].value(at)));
    let success = plan.places.iter().map(|place| place.and_then(|(reply, at)| readings[reply].success(at)));
    Scored { success: success.collect(), reply: replies.join("\n"), ..Scored::of(op, values.flatten().collect()) }
}
