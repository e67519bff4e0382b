//! The release as Croissant 1.0 metadata.

use arrow_schema::{DataType, Field};
use rewardsmith_core::{Error, Result};
use serde_json::{Value, json};

use crate::read::is_image;
use crate::{Manifest, Table};

fn context() -> Value {
    let mut context = json!({
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "data": {"@id": "cr:data", "@type": "@json"},
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        "examples": {"@id": "cr:examples", "@type": "@json"},
    });
    let terms = "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5 \
                 parentField path recordSet references regex repeated replace samplingRate separator source subField transform";
    terms.split_whitespace().for_each(|term| context[term] = format!("cr:{term}").into());
    context
}

/// Nested records other than images have no Croissant type, and are left to the Parquet schema.
fn field(table: Table, column: &Field) -> Option<Value> {
    let (item, repeated) = match column.data_type() {
        DataType::List(item) => (item.data_type(), true),
        other => (other, false),
    };
    let data_type = match item {
        _ if is_image(column.name()) => "sc:ImageObject",
        DataType::Utf8 => "sc:Text",
        DataType::Boolean => "sc:Boolean",
        DataType::Int32 | DataType::Int64 => "sc:Integer",
        DataType::Float32 | DataType::Float64 => "sc:Float",
        _ => return None,
    };
    let mut source = json!({"fileSet": {"@id": format!("{table}-files")}, "extract": {"column": column.name()}});
    if is_image(column.name()) {
        source["transform"] = json!({"jsonPath": if repeated { "[*].bytes" } else { "bytes" }});
    }
    let id = format!("{table}/{}", column.name());
    Some(
        json!({"@type": "cr:Field", "@id": id, "name": id, "dataType": data_type, "repeated": repeated, "source": source}),
    )
}

pub(crate) fn render(manifest: &Manifest) -> Result<String> {
    let files = Table::ALL.map(|table| {
        let id = format!("{table}-files");
        json!({"@type": "cr:FileSet", "@id": id, "name": id, "encodingFormat": "application/x-parquet", "includes": format!("{table}/*.parquet")})
    });
    let records = |table: Table| {
        let fields: Vec<Value> = table.fields()?.iter().filter_map(|column| field(table, column)).collect();
        Ok(
            json!({"@type": "cr:RecordSet", "@id": table, "name": table, "description": format!("One row for each {}.", table.row()), "field": fields}),
        )
    };
    let mut dataset = json!({
        "@context": context(),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.name,
        "version": manifest.version,
        "description": manifest.about.description.as_deref().unwrap_or("A benchmark for robot reward and value models."),
        "distribution": files,
        "recordSet": Table::ALL.into_iter().map(records).collect::<Result<Vec<_>>>()?,
    });
    if let Some(license) = &manifest.about.license {
        dataset["license"] = license.as_str().into();
    }
    Ok(serde_json::to_string_pretty(&dataset).map_err(Error::failed)? + "\n")
}
