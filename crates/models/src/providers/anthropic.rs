use serde_json::{Value, json};

use super::{Wire, base64, joined_text, message, set_given, total, turns};
use crate::{Model, Part, Reply, Request, Status};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn home(&self) -> (&'static str, &'static str) {
        ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY")
    }

    fn path(&self, _: &Model) -> Vec<String> {
        vec!["messages".into()]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("x-api-key", key.to_owned()))
            .into_iter()
            .chain([("anthropic-version", "2023-06-01".to_owned())])
            .collect()
    }

    fn takes_video(&self) -> bool {
        false
    }

    fn body(&self, model: &Model, request: &Request) -> Value {
        let part = |part: &Part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Mp4(..) => Value::Null,
            Part::Jpeg(bytes) => {
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": base64(bytes)}})
            }
        };
        let settings = model.settings();
        let mut output = Value::Null;
        let format = request.preamble.schema.as_ref().map(|schema| json!({"type": "json_schema", "schema": schema}));
        set_given(&mut output, [("format", format.into()), ("effort", settings.effort.clone().into())]);
        let mut body = json!({"model": model.spec().name, "max_tokens": model.max_tokens()});
        set_given(
            &mut body,
            [
                ("system", request.preamble.system.clone().into()),
                (
                    "messages",
                    turns(request, |text| text.into(), request.parts.iter().map(part).collect(), message).into(),
                ),
                ("output_config", output),
                ("temperature", settings.temperature.into()),
                ("top_p", settings.top_p.into()),
            ],
        );
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        body["content"].as_array()?;
        Some(Reply {
            status: match body["stop_reason"].as_str() {
                Some("refusal") => Status::Refused,
                Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Status::CutOff,
                _ => Status::Answered,
            },
            text: joined_text(&body["content"], |block| block["type"] == "text"),
            input_tokens: total(
                &body["usage"],
                &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
            ),
            output_tokens: body["usage"]["output_tokens"].as_u64(),
            served_by: body["model"].as_str().map(str::to_owned),
        })
    }
}
