//! The keys and values of the tokens that a sequence has seen, in pages that sequences share until one writes.

use std::sync::Arc;

use crate::kernel::{PANEL, Product};
use crate::ops::softmax;

/// What a model remembers of a sequence. Cloning copies no keys or values, so a common prefix is held once.
#[derive(Clone, Default)]
pub struct Cache {
    pub(crate) tokens: Vec<u32>,
    /// One for each layer and key head.
    pub(crate) heads: Vec<Head>,
}

impl Cache {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// The cache as it was after `length` tokens.
    pub fn prefix(&self, length: usize) -> Self {
        let length = length.min(self.tokens.len());
        let head = |head: &Head| Head { pages: head.pages[..length.div_ceil(PANEL)].to_vec() };
        Self { tokens: self.tokens[..length].to_vec(), heads: self.heads.iter().map(head).collect() }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Head {
    pages: Vec<Arc<Page>>,
}

/// [`PANEL`] positions, as the kernel wants them.
#[derive(Clone)]
struct Page {
    /// For each dimension, the positions.
    keys: Vec<[f32; PANEL]>,
    /// For each [`PANEL`] dimensions, for each position, those dimensions.
    values: Vec<[f32; PANEL]>,
}

impl Head {
    pub fn write(&mut self, position: usize, key: &[f32], value: &[f32]) {
        if position / PANEL == self.pages.len() {
            let blank = vec![[0.0; PANEL]; key.len()];
            self.pages.push(Arc::new(Page { keys: blank.clone(), values: blank }));
        }
        let (page, slot) = (Arc::make_mut(&mut self.pages[position / PANEL]), position % PANEL);
        page.keys.iter_mut().zip(key).for_each(|(line, key)| line[slot] = *key);
        page.values.chunks_mut(PANEL).zip(value.as_chunks().0).for_each(|(lines, part)| lines[slot] = *part);
    }

    /// Adds to `output` what each query of `width` values finds in the first `length` positions.
    pub fn attend(&self, queries: &[f32], width: usize, length: usize, output: &mut [f32]) {
        let (rows, pages) = (queries.len() / width, &self.pages[..length.div_ceil(PANEL)]);
        let stride = pages.len() * PANEL;
        let mut scores = vec![0.0; rows * stride];
        for (number, page) in pages.iter().enumerate() {
            let output = &mut scores[number * PANEL..];
            Product { rows, input: queries, input_stride: width, panel: &page.keys, output, output_stride: stride }
                .add();
        }
        scores.chunks_mut(stride).for_each(|row| softmax(&mut row[..length], 1.0 / (width as f32).sqrt()));
        for (number, page) in pages.iter().enumerate() {
            let (input, filled) = (&scores[number * PANEL..], PANEL.min(length - number * PANEL));
            for (part, lines) in page.values.chunks(PANEL).enumerate() {
                let (panel, output) = (&lines[..filled], &mut output[part * PANEL..]);
                Product { rows, input, input_stride: stride, panel, output, output_stride: width }.add();
            }
        }
    }
}
