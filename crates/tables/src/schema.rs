//! Arrow schemas from Rust types, in the exact shape that Hugging Face's `datasets` recognises.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef};
use rewardsmith_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_arrow::schema::{SchemaLike, TracingOptions};
use serde_json::{Value, json};

/// A type whose values are the rows of a table.
pub trait Row: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Row for T {}

pub(crate) fn tracing() -> TracingOptions {
    TracingOptions::new().enums_without_data_as_strings(true).allow_null_fields(true).coerce_numbers(true)
}

pub fn fields<T: Row>() -> Result<Vec<FieldRef>> {
    Ok(Vec::<FieldRef>::from_type::<T>(tracing()).map_err(Error::failed)?.iter().map(|field| plain(field)).collect())
}

/// `datasets` ignores a declared feature unless the field is nullable and of the small, undecorated type.
pub(crate) fn plain(field: &Field) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::LargeUtf8 | DataType::Dictionary(..) | DataType::Null => DataType::Utf8,
        DataType::LargeBinary => DataType::Binary,
        // Unsigned numbers wrap silently when a user subtracts them.
        DataType::UInt8 | DataType::UInt16 | DataType::UInt32 => DataType::Int32,
        DataType::UInt64 => DataType::Int64,
        DataType::List(item) | DataType::LargeList(item) => {
            DataType::List(plain(&item.as_ref().clone().with_name("item")))
        }
        DataType::Struct(children) => DataType::Struct(children.iter().map(|child| plain(child)).collect()),
        other => other.clone(),
    };
    Arc::new(Field::new(field.name(), data_type, true))
}

pub(crate) fn is_image(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(children) if children.iter().map(|child| child.name().as_str()).eq(["bytes", "path"]))
}

/// The `features` of a table, as `datasets` declares them.
pub fn hub_features(fields: &[FieldRef]) -> Value {
    fn feature(data_type: &DataType) -> Value {
        let value = |dtype: &str| json!({"dtype": dtype, "_type": "Value"});
        match data_type {
            _ if is_image(data_type) => json!({"_type": "Image"}),
            DataType::Struct(children) => hub_features(children),
            // A `Sequence` of structs would turn into a struct of lists; a JSON list stays a list.
            DataType::List(item) if matches!(item.data_type(), DataType::Struct(_)) && !is_image(item.data_type()) => {
                json!([feature(item.data_type())])
            }
            DataType::List(item) => json!({"feature": feature(item.data_type()), "_type": "Sequence"}),
            DataType::Utf8 => value("string"),
            DataType::Boolean => value("bool"),
            other => value(&other.to_string().to_lowercase()),
        }
    }
    fields.iter().map(|field| (field.name().clone(), feature(field.data_type()))).collect()
}
