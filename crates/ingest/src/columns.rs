//! Numbers and images from Parquet columns, whichever Arrow type their writer chose.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, types};
use arrow_schema::DataType;
use rewardsmith_core::{Error, Result};
use rewardsmith_store::Location;
use rewardsmith_tables::ParquetFile;

/// A column's numbers, with the lists of all rows end to end. A null is NaN. `None` if there is no such column.
pub(crate) fn numbers(file: &ParquetFile, column: &str, rows: Option<&[usize]>) -> Result<Option<Vec<f64>>> {
    if file.schema().field_with_name(column).is_err() {
        return Ok(None);
    }
    let mut values = Vec::new();
    for batch in file.batches(|name| name == column, rows)? {
        append(batch?.column(0), &mut values)
            .ok_or_else(|| Error::input(format!("the column `{column}` does not hold numbers")))?;
    }
    Ok(Some(values))
}

fn append(array: &ArrayRef, out: &mut Vec<f64>) -> Option<()> {
    macro_rules! plain {
        ($type:ident) => {
            out.extend(
                array.as_primitive::<types::$type>().iter().map(|value| value.map_or(f64::NAN, |value| value as f64)),
            )
        };
    }
    match array.data_type() {
        DataType::Float64 => {
            out.extend(array.as_primitive::<types::Float64Type>().iter().map(|value| value.unwrap_or(f64::NAN)))
        }
        DataType::Float32 => plain!(Float32Type),
        DataType::Int64 => plain!(Int64Type),
        DataType::Int32 => plain!(Int32Type),
        DataType::Int16 => plain!(Int16Type),
        DataType::Int8 => plain!(Int8Type),
        DataType::UInt64 => plain!(UInt64Type),
        DataType::UInt32 => plain!(UInt32Type),
        DataType::UInt16 => plain!(UInt16Type),
        DataType::UInt8 => plain!(UInt8Type),
        DataType::Boolean => out.extend(array.as_boolean().iter().map(|value| value.map_or(f64::NAN, f64::from))),
        DataType::List(_) => array.as_list::<i32>().iter().try_for_each(|row| append(&row?, out))?,
        DataType::LargeList(_) => array.as_list::<i64>().iter().try_for_each(|row| append(&row?, out))?,
        DataType::FixedSizeList(..) => array.as_fixed_size_list().iter().try_for_each(|row| append(&row?, out))?,
        _ => return None,
    }
    Some(())
}

/// Maps the encoded images at the ascending `rows` of a column of `{bytes, path}`.
pub(crate) fn images<T>(location: &Location, column: &str, rows: &[usize], map: impl Fn(&[u8]) -> T) -> Result<Vec<T>> {
    let refuse = || Error::input(format!("{location}: the column `{column}` lacks an embedded image"));
    let mut mapped = Vec::new();
    for batch in ParquetFile::open(location)?.batches(|name| name == column, Some(rows))? {
        let batch = batch?;
        let array = batch.column_by_name(column).ok_or_else(refuse)?;
        let array = array.as_struct_opt().and_then(|image| image.column_by_name("bytes")).unwrap_or(array);
        let images: Vec<Option<&[u8]>> = match array.data_type() {
            DataType::Binary => array.as_binary::<i32>().iter().collect(),
            DataType::LargeBinary => array.as_binary::<i64>().iter().collect(),
            DataType::BinaryView => array.as_binary_view().iter().collect(),
            _ => return Err(refuse()),
        };
        for image in images {
            mapped.push(map(image.ok_or_else(refuse)?));
        }
    }
    Ok(mapped)
}
