//! The peer in `bench/models.py`: candle's own Llama, reading one whole prompt at a time and decoding greedily.
//!
//! `stock HUB_MODEL f32|f16|GGUF_FILE MAX_TOKENS < prompts` takes a JSON list of prompts, already in the chat template,
//! and prints their replies with the seconds that they took after loading.

use std::path::Path;
use std::time::Instant;

use candle_core::quantized::gguf_file::Content;
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{llama, quantized_llama};
use rewardsmith_core::progress::Silent;
use rewardsmith_local::Source;
use rewardsmith_models::Downloads;
use tokenizers::{Result, Tokenizer};

/// Takes tokens and the position of the first, and gives the next logits. Position 0 starts a new prompt.
type Forward = Box<dyn FnMut(&Tensor, usize) -> candle_core::Result<Tensor>>;

const DOWNLOADS: Downloads = Downloads { allowed: true, progress: &Silent };

fn load(source: &Source, weights: &str) -> Result<Forward> {
    let Ok(format) = weights.parse::<DType>() else {
        let mut file = std::fs::File::open(weights)?;
        let mut model = quantized_llama::ModelWeights::from_gguf(Content::read(&mut file)?, &mut file, &Device::Cpu)?;
        return Ok(Box::new(move |input, at| model.forward(input, at)));
    };
    let config: llama::LlamaConfig = serde_json::from_slice(&std::fs::read(source.file("config.json", DOWNLOADS)?)?)?;
    let config = config.into_config(false);
    // SAFETY: nothing changes the files while they are mapped.
    let weights =
        unsafe { VarBuilder::from_mmaped_safetensors(&source.safetensors(DOWNLOADS)?, format, &Device::Cpu) }?;
    let (model, empty) =
        (llama::Llama::load(weights, &config)?, llama::Cache::new(true, format, &config, &Device::Cpu)?);
    let mut cache = empty.clone();
    Ok(Box::new(move |input, at| {
        if at == 0 {
            cache = empty.clone();
        }
        model.forward(input, at, &mut cache)
    }))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, weights, most] = arguments.as_slice() else { return Err("give a model, its weights and a cap".into()) };
    let (source, most) = (Source::find(name, Path::new(""), true)?, most.parse::<usize>()?);
    let tokenizer = Tokenizer::from_file(source.file("tokenizer.json", DOWNLOADS)?)?;
    let (mut forward, end) = (load(&source, weights)?, tokenizer.token_to_id("<|im_end|>"));
    let (prompts, mut replies): (Vec<String>, _) = (serde_json::from_reader(std::io::stdin())?, Vec::new());
    let started = Instant::now();
    for prompt in prompts {
        let mut tokens = tokenizer.encode(prompt, false)?.get_ids().to_vec();
        let (length, mut read) = (tokens.len(), 0);
        while tokens.len() < length + most && (read == 0 || tokens.last().copied() != end) {
            let logits = forward(&Tensor::new(&tokens[read..], &Device::Cpu)?.unsqueeze(0)?, read)?;
            read = tokens.len();
            tokens.push(logits.flatten_all()?.argmax(0)?.to_scalar()?);
        }
        replies.push(tokenizer.decode(&tokens[length..], true)?);
    }
    println!("{}", serde_json::json!({"seconds": started.elapsed().as_secs_f64(), "replies": replies}));
    Ok(())
}
