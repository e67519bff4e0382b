//! Robometer's HTTP server: frames go up as a NumPy array in a multipart form.

use rewardsmith_core::{Error, Result};
use rewardsmith_models::{Model, ModelSpec, Part, Reply, Request, Settings, Status, Unusable, Wire};
use serde_json::{Value, json};

use crate::question::{Ask, Question};
use crate::reply::Reading;

/// What its authors trained the published models on, as far as a release can overlap with it.
pub(crate) const TRAINED_ON: [&str; 3] = ["bridge", "droid", "rewinds"];

const BOUNDARY: &str = "rewardsmith-7f3c9a1e5b8d4c60a2f1";
const FILE: &str = "sample_0_trajectory_frames";

struct Robometer;

/// `named` is `NAME@URL`.
pub(crate) fn model(named: &str, settings: &Settings) -> Result<Model> {
    if !named.contains("@http") {
        return Err(Error::input("a Robometer model needs its server's address")
            .hint("write `robometer:NAME@http://127.0.0.1:8000`"));
    }
    let spec: ModelSpec = format!("openai:{named}").parse()?;
    let alias = settings.alias.clone().unwrap_or_else(|| format!("robometer:{}", spec.name));
    // One GPU answers, and each request holds raw pixels.
    let settings = Settings { alias: Some(alias), concurrency: settings.concurrency.or(Some(2)), ..settings.clone() };
    Model::served(spec, settings, &Robometer)
}

/// The parts are the instruction, whether the server steps through the frames, and the frames.
pub(crate) fn parts(question: &Question) -> Vec<Part> {
    let steps = matches!(question.ask, Ask::Values(_)).to_string();
    let texts = [question.clip.instruction.clone(), steps].map(Part::Text);
    texts.into_iter().chain(question.frames().into_iter().map(Part::Jpeg)).collect()
}

/// The server gives a value for every frame, whatever was asked.
pub(crate) fn read(text: &str, ask: Ask) -> Result<Reading, Unusable> {
    if ask != Ask::Value {
        return Reading::from_json(text, ask);
    }
    let Reading { curve, success_curve, .. } = serde_json::from_str(text).map_err(|_| Unusable::Invalid)?;
    let score = *curve.last().ok_or(Unusable::Invalid)?;
    Ok(Reading { score: Some(score), success_probability: success_curve.last().copied(), ..Reading::default() })
}

/// The frames as a `.npy` file, with its shape. All take the size of the first.
fn array(parts: &[Part]) -> Result<(Vec<u8>, [u32; 4])> {
    let (mut pixels, mut size, mut count) = (Vec::new(), None, 0);
    for part in parts {
        if let Part::Jpeg(jpeg) = part {
            let picture = rewardsmith_media::rgb(jpeg, size)?;
            (size, count) = (Some((picture.width, picture.height)), count + 1);
            pixels.extend(picture.pixels);
        }
    }
    let (width, height) = size.unwrap_or_default();
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({count}, {height}, {width}, 3), }}");
    // Ten bytes come before the header, and the data starts at a multiple of 64.
    let header = format!("{header:117}\n");
    let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &pixels].concat();
    Ok((file, [count, height, width, 3]))
}

impl Wire for Robometer {
    /// It has no home, so no key is sent unless one is named.
    fn home(&self) -> (&'static str, &'static str) {
        ("https://robometer.invalid/", "")
    }

    fn path(&self, _: &Model) -> Vec<String> {
        vec!["evaluate_batch_npy".into()]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn content_type(&self) -> &'static str {
        "multipart/form-data; boundary=rewardsmith-7f3c9a1e5b8d4c60a2f1"
    }

    fn body(&self, _: &Model, request: &Request) -> Value {
        let task = if let Some(Part::Text(task)) = request.parts.first() { task.as_str() } else { "" };
        let trajectory = json!({"frames": {"__numpy_file__": FILE}, "task": task, "id": "0", "video_embeddings": null});
        json!({"sample_type": "progress", "trajectory": trajectory})
    }

    /// A frame that cannot be decoded gives an empty form, which the server rejects.
    fn encode(&self, model: &Model, request: &Request) -> Vec<u8> {
        let (Ok((file, shape)), Some(Part::Text(steps))) = (array(&request.parts), request.parts.get(1)) else {
            return Vec::new();
        };
        let mut sample = self.body(model, request);
        sample["trajectory"]["frames_shape"] = json!(shape);
        sample["trajectory"]["metadata"] = json!({"subsequence_length": shape[0]});
        let field = |name: &str| format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"");
        let head = format!(
            "{}\r\n\r\n{sample}\r\n{}\r\n\r\n{steps}\r\n{}; filename=\"{FILE}.npy\"\r\nContent-Type: application/octet-stream\r\n\r\n",
            field("sample_0"),
            field("use_frame_steps"),
            field(FILE)
        );
        [head.as_bytes(), &file, format!("\r\n--{BOUNDARY}--\r\n").as_bytes()].concat()
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let curve = body["outputs_progress"]["progress_pred"].get(0)?;
        let success = body["outputs_success"]["success_probs"].get(0).filter(|success| success.is_array());
        let text = json!({"curve": curve, "success_curve": success.unwrap_or(&json!([]))}).to_string();
        Some(Reply { status: Status::Answered, text, input_tokens: Some(0), output_tokens: Some(0), served_by: None })
    }
}
