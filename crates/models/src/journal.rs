//! The replies that one build used, in the order in which it used them, for its lock.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::sync::Arc;

use rewardsmith_core::Result;
use serde::{Deserialize, Serialize};

use crate::{Key, Preamble, Request, Status};

/// One request and its reply: a line of a lock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub key: String,
    pub model: String,
    /// The id of the shared part of the prompt.
    pub preamble: String,
    pub question: String,
    pub status: Status,
    pub reply: String,
}

/// Spools to a nameless file, since a large build uses more replies than should be held in memory.
pub struct Journal {
    lines: BufWriter<File>,
    seen: HashSet<Key>,
    pub preambles: BTreeMap<String, Arc<Preamble>>,
}

impl Journal {
    pub(crate) fn new() -> Result<Self> {
        let folder = rewardsmith_store::cache_dir()?;
        fs_err::create_dir_all(&folder)?;
        Ok(Self {
            lines: BufWriter::new(tempfile::tempfile_in(folder)?),
            seen: HashSet::new(),
            preambles: BTreeMap::new(),
        })
    }

    pub(crate) fn add(&mut self, key: Key, model: &str, request: &Request, status: Status, reply: &str) -> Result<()> {
        if self.seen.insert(key) {
            let preamble = request.preamble.id.clone();
            self.preambles.entry(preamble.clone()).or_insert_with(|| request.preamble.clone());
            let exchange = Exchange {
                key: key.to_string(),
                model: model.to_owned(),
                preamble,
                question: request.question(),
                status,
                reply: reply.to_owned(),
            };
            serde_json::to_writer(&mut self.lines, &exchange).map_err(std::io::Error::from)?;
            self.lines.write_all(b"\n")?;
        }
        Ok(())
    }

    pub fn replies(&self) -> usize {
        self.seen.len()
    }

    /// The exchanges as JSON lines.
    pub fn into_lines(self) -> Result<impl Read> {
        let mut file = self.lines.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        Ok(file)
    }
}
