//! Llama, and the models that differ from it only by biases (Qwen2) or normalised heads (Qwen3).

use candle_core::{Result, bail};
use rayon::prelude::*;

use crate::cache::{Cache, Head};
use crate::kernel::PANEL;
use crate::matrix::{Linear, Weights};
use crate::ops::{add, rms_norm, swiglu};

#[derive(Clone, Debug)]
pub struct LlamaConfig {
    pub vocabulary: usize,
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_width: usize,
    pub epsilon: f32,
    /// Radians a position, for each pair of a head's dimensions.
    pub frequencies: Vec<f64>,
    /// Whether a pair is two neighbours, as in Llama's GGUF files, and not one dimension of each half.
    pub interleaved: bool,
    /// Whether the embedding also gives the logits.
    pub tied: bool,
}

pub struct Llama {
    config: LlamaConfig,
    embedding: Linear,
    layers: Vec<Layer>,
    norm: Vec<f32>,
    head: Option<Linear>,
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<Vec<f32>>,
    key_norm: Option<Vec<f32>>,
    output: Linear,
    mlp_norm: Vec<f32>,
    gate: Linear,
    up: Linear,
    down: Linear,
}

/// The next tokens of one sequence: at least one.
pub struct Feed<'a> {
    pub cache: &'a mut Cache,
    pub tokens: &'a [u32],
}

impl Llama {
    pub fn load(config: LlamaConfig, weights: &dyn Weights) -> Result<Self> {
        let LlamaConfig { vocabulary, width, inner_width, heads, key_heads, head_width, .. } = config;
        if key_heads == 0 || !heads.is_multiple_of(key_heads) || !head_width.is_multiple_of(PANEL) {
            bail!("{heads} heads of width {head_width} over {key_heads} key heads are not supported");
        }
        let layer = |number: usize| {
            let name = |part: &str| format!("model.layers.{number}.{part}");
            Ok(Layer {
                attention_norm: weights.vector(&name("input_layernorm.weight"), width)?,
                query: weights.linear(&name("self_attn.q_proj"), heads * head_width, width)?,
                key: weights.linear(&name("self_attn.k_proj"), key_heads * head_width, width)?,
                value: weights.linear(&name("self_attn.v_proj"), key_heads * head_width, width)?,
                query_norm: weights.optional_vector(&name("self_attn.q_norm.weight"), head_width)?,
                key_norm: weights.optional_vector(&name("self_attn.k_norm.weight"), head_width)?,
                output: weights.linear(&name("self_attn.o_proj"), width, heads * head_width)?,
                mlp_norm: weights.vector(&name("post_attention_layernorm.weight"), width)?,
                gate: weights.linear(&name("mlp.gate_proj"), inner_width, width)?,
                up: weights.linear(&name("mlp.up_proj"), inner_width, width)?,
                down: weights.linear(&name("mlp.down_proj"), width, inner_width)?,
            })
        };
        Ok(Self {
            embedding: weights.linear("model.embed_tokens", vocabulary, width)?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            norm: weights.vector("model.norm.weight", width)?,
            head: (!config.tied).then(|| weights.linear("lm_head", vocabulary, width)).transpose()?,
            config,
        })
    }

    /// Runs all the feeds' tokens as one batch, and returns the logits that follow each feed's last.
    pub fn step(&self, feeds: &mut [Feed]) -> Result<Vec<Vec<f32>>> {
        // From inside the pool, the many small parallel loops need no hand-over between threads.
        rayon::scope(|_| self.run(feeds))
    }

    fn run(&self, feeds: &mut [Feed]) -> Result<Vec<Vec<f32>>> {
        let LlamaConfig { width, epsilon, .. } = self.config;
        let mut state = self.embedding.embed(feeds.iter().flat_map(|feed| feed.tokens))?;
        // Each row's feed and position.
        let mut places = Vec::new();
        for (number, Feed { cache, tokens }) in feeds.iter_mut().enumerate() {
            places.extend((0..tokens.len()).map(|offset| (number, cache.tokens.len() + offset)));
            cache.tokens.extend_from_slice(tokens);
            cache.heads.resize_with(self.layers.len() * self.config.key_heads, Head::default);
        }
        let turn = |angle: f64| (angle.sin() as f32, angle.cos() as f32);
        let turns: Vec<(f32, f32)> = (places.iter())
            .flat_map(|(_, position)| self.config.frequencies.iter().map(|speed| turn(speed * *position as f64)))
            .collect();
        for (number, layer) in self.layers.iter().enumerate() {
            let input = rms_norm(state.clone(), &layer.attention_norm, epsilon);
            let queries = self.positioned(layer.query.apply(&input), &layer.query_norm, &turns);
            let keys = self.positioned(layer.key.apply(&input), &layer.key_norm, &turns);
            let found = self.attend(number, feeds, &places, [&queries, &keys, &layer.value.apply(&input)]);
            add(&mut state, &layer.output.apply(&found));
            let input = rms_norm(state.clone(), &layer.mlp_norm, epsilon);
            let mut gates = layer.gate.apply(&input);
            swiglu(&mut gates, &layer.up.apply(&input));
            add(&mut state, &layer.down.apply(&gates));
        }
        let is_last = |(feed, position): &(usize, usize)| position + 1 == feeds[*feed].cache.tokens.len();
        let last = state.chunks(width).zip(&places).filter(|(_, place)| is_last(place)).flat_map(|(row, _)| row);
        let head = self.head.as_ref().unwrap_or(&self.embedding);
        let logits = head.apply(&rms_norm(last.copied().collect(), &self.norm, epsilon));
        if logits.iter().any(|logit| !logit.is_finite()) {
            bail!("the model's output is not a number");
        }
        Ok(logits.chunks(head.outputs).map(<[f32]>::to_vec).collect())
    }

    /// Normalises each head if the model does so, and rotates it by its row's position.
    fn positioned(&self, rows: Vec<f32>, norm: &Option<Vec<f32>>, turns: &[(f32, f32)]) -> Vec<f32> {
        let mut rows = match norm {
            Some(gain) => rms_norm(rows, gain, self.config.epsilon),
            None => rows,
        };
        let pairs = self.config.head_width / 2;
        let (step, apart) = if self.config.interleaved { (2, 1) } else { (1, pairs) };
        let heads_in_row = rows.len() / 2 / turns.len().max(1);
        for (number, head) in rows.chunks_mut(2 * pairs).enumerate() {
            for (pair, (sin, cos)) in turns[number / heads_in_row * pairs..][..pairs].iter().enumerate() {
                let (x, y) = (head[pair * step], head[pair * step + apart]);
                (head[pair * step], head[pair * step + apart]) = (x * cos - y * sin, x * sin + y * cos);
            }
        }
        rows
    }

    fn attend(&self, layer: usize, feeds: &mut [Feed], places: &[(usize, usize)], rows: [&[f32]; 3]) -> Vec<f32> {
        let (LlamaConfig { heads, key_heads, head_width, .. }, [queries, keys, values]) = (&self.config, rows);
        // Queries, keys and values all come as one piece for each row and key head.
        let owner = |piece: usize| (places[piece / key_heads], layer * key_heads + piece % key_heads);
        for (piece, (key, value)) in keys.chunks(*head_width).zip(values.chunks(*head_width)).enumerate() {
            let ((feed, position), head) = owner(piece);
            feeds[feed].cache.heads[head].write(position, key, value);
        }
        let (mut found, group) = (vec![0.0; queries.len()], heads / key_heads * head_width);
        found.par_chunks_mut(group).zip(queries.par_chunks(group)).enumerate().for_each(|(piece, (found, queries))| {
            let ((feed, position), head) = owner(piece);
            feeds[feed].cache.heads[head].attend(queries, *head_width, position + 1, found);
        });
        found
    }
}
