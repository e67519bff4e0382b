//! Hashes of what rows hold. They do not depend on batching, compression, integer widths or columns that are null,
//! so they hold across versions of this tool and of Parquet. The encoding is a stored format.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Fields};
use rewardsmith_core::{Error, Result};

/// Pixels are hashed apart, as another encoder gives other bytes for the same frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Digests {
    pub values: String,
    pub pixels: String,
}

#[derive(Default)]
pub struct RowDigest {
    values: blake3::Hasher,
    pixels: blake3::Hasher,
}

impl RowDigest {
    pub fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut encoder = Encoder { values: Vec::new(), pixels: &mut self.pixels };
        for row in 0..batch.num_rows() {
            encoder.record(batch.schema_ref().fields(), batch.columns(), row)?;
        }
        self.values.update(&encoder.values);
        Ok(())
    }

    pub fn finish(&self) -> Digests {
        Digests {
            values: self.values.finalize().to_hex().to_string(),
            pixels: self.pixels.finalize().to_hex().to_string(),
        }
    }
}

/// A short hash of each cell of `row`, pixels included, under the columns `names`. An absent column counts as null.
pub fn column_digests(batch: &RecordBatch, names: &[String], row: usize) -> Result<Vec<u32>> {
    let digest = |name: &String| {
        let mut hasher = blake3::Hasher::new();
        let mut encoder = Encoder { values: Vec::new(), pixels: &mut hasher };
        batch
            .column_by_name(name)
            .filter(|column| column.is_valid(row))
            .map_or(Ok(()), |column| encoder.value(column, row))?;
        let values = encoder.values;
        let [a, b, c, d, ..] = *hasher.update(&values).finalize().as_bytes();
        Ok(u32::from_le_bytes([a, b, c, d]))
    };
    names.iter().map(digest).collect()
}

struct Encoder<'a> {
    values: Vec<u8>,
    pixels: &'a mut blake3::Hasher,
}

impl Encoder<'_> {
    fn tagged(&mut self, tag: u8, number: u64) {
        self.values.push(tag);
        self.values.extend(number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.tagged(b's', text.len() as u64);
        self.values.extend(text.as_bytes());
    }

    fn record(&mut self, fields: &Fields, columns: &[ArrayRef], row: usize) -> Result<()> {
        self.values.push(b'{');
        for (field, column) in fields.iter().zip(columns).filter(|(_, column)| column.is_valid(row)) {
            self.text(field.name());
            self.value(column, row)?;
        }
        self.values.push(b'}');
        Ok(())
    }

    fn value(&mut self, array: &dyn Array, row: usize) -> Result<()> {
        match array.data_type() {
            _ if array.is_null(row) => self.values.push(b'0'),
            DataType::Utf8 => self.text(array.as_string::<i32>().value(row)),
            DataType::Boolean => self.tagged(b'b', array.as_boolean().value(row).into()),
            DataType::Int32 => self.tagged(b'i', i64::from(array.as_primitive::<Int32Type>().value(row)) as u64),
            DataType::Int64 => self.tagged(b'i', array.as_primitive::<Int64Type>().value(row) as u64),
            DataType::Float32 => self.tagged(b'f', f64::from(array.as_primitive::<Float32Type>().value(row)).to_bits()),
            DataType::Float64 => self.tagged(b'f', array.as_primitive::<Float64Type>().value(row).to_bits()),
            DataType::Binary => {
                let bytes = array.as_binary::<i32>().value(row);
                self.values.push(b'p');
                self.pixels.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                let range = list.value_offsets()[row] as usize..list.value_offsets()[row + 1] as usize;
                self.tagged(b'[', range.len() as u64);
                range.into_iter().try_for_each(|item| self.value(list.values(), item))?;
            }
            DataType::Struct(fields) => self.record(fields, array.as_struct().columns(), row)?,
            other => return Err(Error::input(format!("a release holds no column of type {other}"))),
        }
        Ok(())
    }
}
