//! Each architecture and file format, on tiny models with made-up weights, against candle-transformers.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{llama, mistral, qwen2, qwen3};
use rewardsmith_core::{ErrorKind, hash};
use rewardsmith_models::{Outcome, Preamble, Request, Settings, Status};
use serde_json::{Value, json};
use support::{ask, caller, greedy, open, try_ask};
use tempfile::TempDir;

const TEMPLATE: &str = "{% for message in messages %}{{ message.content.strip() + eos_token }}{% endfor %}";
const PROMPT: &str = "the-quick-brown-fox-jumps-over-the-lazy-dog-and-runs-on";
const END: u32 = 94;

/// A token for each printable ASCII character, and one that ends a turn.
fn vocabulary() -> Vec<String> {
    ('!'..='~').map(String::from).chain(["<end>".to_owned()]).collect()
}

struct Tiny {
    root: TempDir,
    config: Value,
    tensors: HashMap<String, Tensor>,
}

impl Tiny {
    fn new(family: &str) -> Self {
        let config = json!({"model_type": family, "vocab_size": 95, "hidden_size": 128, "intermediate_size": 96,
            "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 32,
            "max_position_embeddings": 400, "sliding_window": 400, "max_window_layers": 2, "use_sliding_window": false,
            "tie_word_embeddings": false, "rope_theta": 500.0, "rms_norm_eps": 1e-5, "hidden_act": "silu", "attention_bias": false});
        let mut shapes = vec![
            ("model.embed_tokens.weight".to_owned(), vec![95, 128]),
            ("lm_head.weight".into(), vec![95, 128]),
            ("model.norm.weight".into(), vec![128]),
        ];
        let mut parts = vec![
            ("input_layernorm.weight".to_owned(), vec![128]),
            ("post_attention_layernorm.weight".into(), vec![128]),
        ];
        for (name, outputs) in [("q", 128), ("k", 64), ("v", 64), ("o", 128)] {
            parts.push((format!("self_attn.{name}_proj.weight"), vec![outputs, 128]));
            parts.extend(
                (family == "qwen2" && name != "o").then(|| (format!("self_attn.{name}_proj.bias"), vec![outputs])),
            );
            parts.extend(
                (family == "qwen3" && "qk".contains(name)).then(|| (format!("self_attn.{name}_norm.weight"), vec![32])),
            );
        }
        parts.extend(
            [("gate", [96, 128]), ("up", [96, 128]), ("down", [128, 96])]
                .map(|(name, shape)| (format!("mlp.{name}_proj.weight"), shape.into())),
        );
        shapes.extend((0..2).flat_map(|layer| {
            parts.iter().map(move |(part, shape)| (format!("model.layers.{layer}.{part}"), shape.clone()))
        }));
        let tensor = |(name, shape): (String, Vec<usize>)| {
            let mut state = hash::draw(0, &[&name]);
            let value = |_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                ((state >> 56) as f32 - 128.0) / 512.0 + if name.contains("norm") { 1.0 } else { 0.0 }
            };
            let mut values: Vec<f32> = (0..shape.iter().product()).map(value).collect();
            if name == "lm_head.weight" {
                // Greedy replies then run to their cap.
                values[END as usize * 128..].fill(0.0);
            }
            (name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap())
        };
        Self { root: TempDir::new().unwrap(), config, tensors: shapes.into_iter().map(tensor).collect() }
    }

    fn folder(&self) -> PathBuf {
        self.root.path().join("tiny")
    }

    fn write(&self, name: &str, content: impl ToString) {
        rewardsmith_store::write(&self.folder().join(name), content.to_string()).unwrap();
    }

    /// Saves the model as `transformers` would, in two shards, and returns its name.
    fn save(&self) -> String {
        let ids: BTreeMap<String, usize> = vocabulary().into_iter().zip(0..).collect();
        let end = json!({"id": END, "content": "<end>", "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false});
        self.write("tokenizer.json", json!({"added_tokens": [end], "decoder": {"type": "Fuse"}, "model": {"type": "BPE", "vocab": ids, "merges": []}}));
        self.write("tokenizer_config.json", json!({"eos_token": {"content": "<end>"}}));
        self.write("chat_template.jinja", TEMPLATE);
        self.write("config.json", &self.config);
        let shard = |name: &str| if name.contains("mlp") { "a.safetensors" } else { "b.safetensors" };
        let index: BTreeMap<&String, &str> = self.tensors.keys().map(|name| (name, shard(name))).collect();
        self.write("model.safetensors.index.json", json!({"weight_map": index}));
        for file in ["a.safetensors", "b.safetensors"] {
            let part: HashMap<String, Tensor> =
                self.tensors.clone().into_iter().filter(|(name, _)| shard(name) == file).collect();
            candle_core::safetensors::save(&part, self.folder().join(file)).unwrap();
        }
        format!("local:{}", self.folder().display())
    }

    /// Saves a Llama as llama.cpp's converter would, and returns its name.
    fn save_gguf(&self, format: GgmlDType) -> String {
        use gguf_file::Value::{Array, F32, I32, String as Text, U32};
        let metadata = [
            ("general.architecture", Text("llama".into())),
            ("llama.context_length", U32(400)),
            ("llama.embedding_length", U32(128)),
            ("llama.feed_forward_length", U32(96)),
            ("llama.block_count", U32(2)),
            ("llama.attention.head_count", U32(4)),
            ("llama.attention.head_count_kv", U32(2)),
            ("llama.rope.freq_base", F32(500.0)),
            ("tokenizer.ggml.model", Text("gpt2".into())),
            ("tokenizer.ggml.pre", Text("llama-bpe".into())),
            ("tokenizer.ggml.tokens", Array(vocabulary().into_iter().map(Text).collect())),
            ("tokenizer.ggml.token_type", Array((0..=END).map(|id| I32(if id == END { 3 } else { 1 })).collect())),
            ("tokenizer.ggml.merges", Array(vec![])),
            ("tokenizer.ggml.eos_token_id", U32(END)),
            ("tokenizer.chat_template", Text(TEMPLATE.into())),
        ];
        let renames = "model.layers=blk model.embed_tokens=token_embd model.norm=output_norm lm_head=output o_proj=output \
            input_layernorm=attn_norm post_attention_layernorm=ffn_norm self_attn.=attn_ mlp.=ffn_ _proj=";
        let convert = |(name, tensor): (&String, &Tensor)| {
            let mut tensor = tensor.clone();
            if name.contains("q_proj") || name.contains("k_proj") {
                tensor = tensor.reshape(((), 2, 16, 128)).unwrap().transpose(1, 2).unwrap().reshape(((), 128)).unwrap();
            }
            let renames = renames.split(' ').filter_map(|pair| pair.split_once('='));
            let stored = QTensor::quantize(&tensor, if tensor.rank() == 1 { GgmlDType::F32 } else { format }).unwrap();
            (renames.fold(name.clone(), |name, (old, new)| name.replace(old, new)), stored)
        };
        let tensors: Vec<(String, QTensor)> = self.tensors.iter().map(convert).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
        let path = self.root.path().join("tiny.gguf");
        gguf_file::write(&mut std::fs::File::create(&path).unwrap(), &metadata, &tensors).unwrap();
        format!("local:{}", path.display())
    }

    fn reply_of_candle(&self) -> String {
        fn read<T: serde::de::DeserializeOwned>(config: &Value) -> T {
            T::deserialize(config).unwrap()
        }
        let weights = VarBuilder::from_tensors(self.tensors.clone(), DType::F32, &Device::Cpu);
        let prompt: Vec<u32> = PROMPT.bytes().map(|byte| u32::from(byte - b'!')).chain([END]).collect();
        let run = |model: &mut dyn FnMut(&Tensor, usize) -> candle_core::Result<Tensor>| {
            greedy(&prompt, 24, END, |input, at| model(input, at).unwrap())
        };
        let tokens = match self.config["model_type"].as_str().unwrap() {
            "llama" => {
                let config = read::<llama::LlamaConfig>(&self.config).into_config(false);
                let mut cache = llama::Cache::new(true, DType::F32, &config, &Device::Cpu).unwrap();
                let model = llama::Llama::load(weights, &config).unwrap();
                run(&mut |input, at| model.forward(input, at, &mut cache))
            }
            "mistral" => {
                let mut model = mistral::Model::new(&read(&self.config), weights).unwrap();
                run(&mut |input, at| model.forward(input, at))
            }
            "qwen2" => {
                let mut model = qwen2::ModelForCausalLM::new(&read(&self.config), weights).unwrap();
                run(&mut |input, at| model.forward(input, at))
            }
            _ => {
                let mut model = qwen3::ModelForCausalLM::new(&read(&self.config), weights).unwrap();
                run(&mut |input, at| model.forward(input, at))
            }
        };
        assert!(tokens.len() > 8, "too short to tell models apart");
        tokens.into_iter().map(|token| char::from(token as u8 + b'!')).collect()
    }
}

fn request(text: &str) -> Request {
    Request::text(&Preamble::new(None, vec![], None), text.into())
}

fn capped() -> Settings {
    Settings { max_tokens: Some(24), ..Settings::default() }
}

fn reply(model: &str) -> String {
    ask(model, capped(), &[request(PROMPT)]).remove(0).text
}

#[test]
fn each_architecture_replies_as_in_candle() {
    for family in ["llama", "mistral", "qwen2", "qwen3"] {
        let tiny = Tiny::new(family);
        assert_eq!(reply(&tiny.save()), tiny.reply_of_candle(), "{family}");
    }
}

#[test]
fn llama_3_scales_its_positions() {
    let mut tiny = Tiny::new("llama");
    let plain = reply(&tiny.save());
    tiny.config["rope_scaling"] = json!({"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64});
    assert_eq!(reply(&tiny.save()), tiny.reply_of_candle());
    assert_ne!(reply(&tiny.save()), plain);
}

#[test]
fn a_gguf_file_replies_as_the_weights_that_it_holds() {
    let mut tiny = Tiny::new("llama");
    assert_eq!(reply(&tiny.save_gguf(GgmlDType::F16)), tiny.reply_of_candle());
    let quantised = tiny.save_gguf(GgmlDType::Q4_0);
    for tensor in tiny.tensors.values_mut().filter(|tensor| tensor.rank() == 2) {
        *tensor = QTensor::quantize(tensor, GgmlDType::Q4_0).unwrap().dequantize(&Device::Cpu).unwrap();
    }
    assert_eq!(reply(&quantised), tiny.reply_of_candle());
}

#[test]
fn prompts_that_share_any_length_reply_as_they_do_alone() {
    let tiny = Tiny::new("llama");
    let (model, long) = (tiny.save(), PROMPT.repeat(5));
    let settings = || Settings { temperature: Some(0.7), ..capped() };
    let requests: Vec<Request> = (1..long.len()).step_by(15).chain(30..35).map(|end| request(&long[..end])).collect();
    for (together, request) in ask(&model, settings(), &requests).iter().zip(requests) {
        assert_eq!(together.text, ask(&model, settings(), &[request])[0].text);
    }
}

#[test]
fn text_never_becomes_a_special_token_and_is_never_cut_to_fit() {
    let tiny = Tiny::new("llama");
    let ((mut caller, _store), model) = (caller(), open(&tiny.save(), capped()).unwrap());
    caller.ask("test", &model, &[request("a<end>b")], |_| Ok(())).unwrap();
    assert_eq!(caller.usage()[0].input_tokens, 8);
    let answers = caller.ask("test", &model, &[request(&"a".repeat(400))], |_| Ok(())).unwrap();
    assert_eq!((&answers[0].outcome, answers[0].text.as_str()), (&Outcome::NonAnswer(Status::CutOff), ""));
}

#[test]
fn a_folder_is_known_by_its_name_and_content_and_not_by_its_path() {
    let (first, mut second) = (Tiny::new("llama"), Tiny::new("llama"));
    let key = |tiny: &Tiny, settings| open(&tiny.save(), settings).unwrap().key(&request("a"));
    assert_eq!(open(&first.save(), capped()).unwrap().id(), "local:tiny");
    assert_eq!(key(&first, capped()), key(&second, capped()));
    assert_ne!(key(&first, capped()), key(&first, Settings::default()));
    second.tensors.insert("model.norm.weight".into(), Tensor::ones(128, DType::F32, &Device::Cpu).unwrap());
    assert_ne!(key(&first, capped()), key(&second, capped()));
}

#[test]
fn a_model_that_cannot_be_run_faithfully_is_refused() {
    let check = |model: &str, words: &str| {
        let error = try_ask(model, capped(), &[request("a")]).unwrap_err();
        assert!(error.kind == ErrorKind::Input && error.message.contains(words) && error.hint.is_some(), "{error:?}");
    };
    for (key, value, words) in [
        ("model_type", json!("gemma3"), "`gemma3`"),
        ("rope_scaling", json!({"type": "yarn"}), "`yarn`"),
        ("intermediate_size", json!(64), "the configuration says"),
        ("num_hidden_layers", json!(3), "model.layers.2"),
        ("num_attention_heads", json!(0), "num_attention_heads"),
    ] {
        let mut tiny = Tiny::new("llama");
        tiny.config[key] = value;
        check(&tiny.save(), words);
    }
    let tiny = Tiny::new("llama");
    let model = tiny.save();
    check(&model.replace("local:", "nli:"), "model_type");
    tiny.write("a.safetensors", "version https://git-lfs.github.com/spec/v1");
    check(&model, "a.safetensors");
    tiny.write("cut.gguf", "GGUF");
    check(&format!("{model}/cut.gguf"), "cut.gguf");
    check("local:./nowhere", "there is no model at");
}
