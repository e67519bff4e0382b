use candle_core::{DType, Result, Tensor, bail};
use half::{bf16, f16};
use rayon::prelude::*;

use crate::kernel::{PANEL, Product, Weight};

/// A model's tensors, by the names that `transformers` gives them.
pub trait Weights {
    fn find(&self, name: &str) -> Result<Option<Tensor>>;
}

impl dyn Weights + '_ {
    fn shaped(&self, name: &str, shape: &[usize]) -> Result<Option<Tensor>> {
        match self.find(name)? {
            Some(tensor) if tensor.dims() != shape || shape.contains(&0) => {
                bail!("`{name}` has the shape {:?}, and the configuration says {shape:?}", tensor.dims())
            }
            tensor => Ok(tensor),
        }
    }

    pub(crate) fn optional_vector(&self, name: &str, length: usize) -> Result<Option<Vec<f32>>> {
        self.shaped(name, &[length])?.map(|tensor| tensor.to_dtype(DType::F32)?.to_vec1()).transpose()
    }

    pub(crate) fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.optional_vector(name, length)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn optional_linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Option<Linear>> {
        let Some(tensor) = self.shaped(&format!("{name}.weight"), &[outputs, inputs])? else { return Ok(None) };
        let values = tensor.flatten_all()?;
        let panels = match tensor.dtype() {
            DType::BF16 => Panels::Brain(pack(&values.to_vec1()?, inputs)),
            DType::F16 => Panels::Half(pack(&values.to_vec1()?, inputs)),
            DType::F32 => Panels::Single(pack(&values.to_vec1()?, inputs)),
            other => bail!("`{name}` is stored as {other:?}, and only F32, F16 and BF16 are read"),
        };
        Ok(Some(Linear { outputs, inputs, panels, bias: self.optional_vector(&format!("{name}.bias"), outputs)? }))
    }

    pub(crate) fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
        self.optional_linear(name, outputs, inputs)?.ok_or_else(|| missing(name))
    }
}

fn missing(name: &str) -> candle_core::Error {
    candle_core::Error::msg(format!("the weights have no `{name}`"))
}

/// A weight matrix and its bias, laid out so that the kernel reads it in one sweep.
pub(crate) struct Linear {
    pub outputs: usize,
    inputs: usize,
    panels: Panels,
    bias: Option<Vec<f32>>,
}

/// For each [`PANEL`] outputs, for each input, their weights. They stay as narrow as they were stored.
enum Panels {
    Single(Vec<[f32; PANEL]>),
    Half(Vec<[f16; PANEL]>),
    Brain(Vec<[bf16; PANEL]>),
}

fn pack<W: Weight>(rows: &[W], inputs: usize) -> Vec<[W; PANEL]> {
    let lines = (0..(rows.len() / inputs).div_ceil(PANEL) * inputs).into_par_iter().with_min_len(inputs);
    let line = |line: usize| {
        let first = line / inputs * PANEL * inputs + line % inputs;
        std::array::from_fn(|output| rows.get(first + output * inputs).copied().unwrap_or_default())
    };
    lines.map(line).collect()
}

impl Linear {
    /// One row of outputs for each row of inputs.
    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        let rows = input.len() / self.inputs;
        if rows == 0 {
            return Vec::new();
        }
        let by_panel = match &self.panels {
            Panels::Single(panels) => self.multiply(panels, input),
            Panels::Half(panels) => self.multiply(panels, input),
            Panels::Brain(panels) => self.multiply(panels, input),
        };
        let mut output = Vec::with_capacity(rows * self.outputs + PANEL);
        for row in 0..rows {
            by_panel.iter().skip(row).step_by(rows).for_each(|values| output.extend_from_slice(values));
            output.truncate((row + 1) * self.outputs);
            if let Some(bias) = &self.bias {
                crate::ops::add(&mut output[row * self.outputs..], bias);
            }
        }
        output
    }

    fn multiply<W: Weight>(&self, panels: &[[W; PANEL]], input: &[f32]) -> Vec<[f32; PANEL]> {
        let rows = input.len() / self.inputs;
        let mut output = vec![[0.0; PANEL]; panels.len() / self.inputs * rows];
        output.par_chunks_mut(rows).zip(panels.par_chunks(self.inputs)).for_each(|(output, panel)| {
            let output = output.as_flattened_mut();
            Product { rows, input, input_stride: self.inputs, panel, output, output_stride: PANEL }.add();
        });
        output
    }

    /// The matrix's rows for `tokens`, one after another.
    pub fn embed<'a>(&self, tokens: impl Iterator<Item = &'a u32>) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        for token in tokens.map(|token| *token as usize) {
            if token >= self.outputs {
                bail!("the tokenizer gives token {token}, and the model has only {}", self.outputs);
            }
            let (lines, lane) = (token / PANEL * self.inputs..(token / PANEL + 1) * self.inputs, token % PANEL);
            match &self.panels {
                Panels::Single(panels) => values.extend(panels[lines].iter().map(|line| line[lane])),
                Panels::Half(panels) => values.extend(panels[lines].iter().map(|line| line[lane].to_f32())),
                Panels::Brain(panels) => values.extend(panels[lines].iter().map(|line| line[lane].to_f32())),
            }
        }
        Ok(values)
    }
}
