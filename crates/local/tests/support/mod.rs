#![allow(dead_code, reason = "each test binary uses a part")]

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use candle_core::{Device, Tensor};
use rewardsmith_core::Result;
use rewardsmith_core::progress::Silent;
use rewardsmith_local::Source;
use rewardsmith_models::{Answer, Budget, Caller, Downloads, Mode, Model, Recorded, Request, Settings};
use tempfile::TempDir;

pub const SMALL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// A caller with nothing recorded, and the folder that it records in.
pub fn caller() -> (Caller, TempDir) {
    let store = TempDir::new().unwrap();
    let caller = Caller::new(Mode::Live, Budget::default(), Arc::new(Silent));
    (caller.with_store(Recorded::open_in(store.path()).unwrap()), store)
}

pub fn open(spec: &str, settings: Settings) -> Result<Model> {
    rewardsmith_local::model(spec.parse()?, settings, Path::new(""))
}

pub fn try_ask(spec: &str, settings: Settings, requests: &[Request]) -> Result<Vec<Answer<()>>> {
    let (mut caller, _store) = caller();
    caller.ask("test", &open(spec, settings)?, requests, |_| Ok(()))
}

pub fn ask(spec: &str, settings: Settings, requests: &[Request]) -> Vec<Answer<()>> {
    if spec.contains(SMALL) {
        file(SMALL, "model.safetensors");
    }
    try_ask(spec, settings, requests).unwrap()
}

/// A file of a Hub model. Tests that run side by side download it once.
pub fn file(model: &str, name: &str) -> PathBuf {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    Source::find(model, Path::new(""), true)
        .unwrap()
        .file(name, Downloads { allowed: true, progress: &Silent })
        .unwrap()
}

/// Up to `most` likeliest tokens before `end`, from a model that takes tokens and their first position.
pub fn greedy(prompt: &[u32], most: usize, end: u32, mut model: impl FnMut(&Tensor, usize) -> Tensor) -> Vec<u32> {
    let (mut tokens, mut read) = (prompt.to_vec(), 0);
    while tokens.len() < prompt.len() + most {
        let logits = model(&Tensor::new(&tokens[read..], &Device::Cpu).unwrap().unsqueeze(0).unwrap(), read);
        read = tokens.len();
        match logits.flatten_all().unwrap().argmax(0).unwrap().to_scalar().unwrap() {
            token if token == end => break,
            token => tokens.push(token),
        }
    }
    tokens.split_off(prompt.len())
}
