//! Checking a reply against the schema that it was asked to fit, since no provider is certain to enforce one.

use serde_json::Value;

use crate::{Unusable, json_reply};

/// The one JSON value in `text`, if it keeps to `schema`'s `type`, `required`, `properties`, `items`, `enum`,
/// `minimum` and `maximum`.
pub fn schema_reply(text: &str, schema: &Value) -> Result<Value, Unusable> {
    let value = match schema["type"].as_str() {
        // Brackets in the prose around an object are then not taken for the reply.
        Some("object") => Value::Object(json_reply(text)?),
        _ => json_reply(text)?,
    };
    check(&value, schema).map(|()| value)
}

fn check(value: &Value, schema: &Value) -> Result<(), Unusable> {
    let is_of = |kind: &Value| match kind.as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("null") => value.is_null(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => true,
    };
    let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if !kinds.iter().any(is_of) || (value.is_object() && required.any(|name| value.get(name).is_none())) {
        return Err(Unusable::Invalid);
    }
    let number = value.as_f64();
    let is_value = |allowed: &Value| allowed == value || (number.is_some() && allowed.as_f64() == number);
    if schema["enum"].as_array().is_some_and(|allowed| !allowed.iter().any(is_value))
        || number.zip(schema["minimum"].as_f64()).is_some_and(|(number, least)| number < least)
        || number.zip(schema["maximum"].as_f64()).is_some_and(|(number, most)| number > most)
    {
        return Err(Unusable::OutOfRange);
    }
    match value {
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| check(field, &schema["properties"][name])),
        Value::Array(items) => items.iter().try_for_each(|item| check(item, &schema["items"])),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrong_shape_is_told_from_a_wrong_value() {
        let fields =
            json!({"n": {"type": "integer", "maximum": 5}, "tags": {"type": "array", "items": {"enum": ["a"]}}});
        let schema = json!({"type": "object", "required": ["n"], "properties": fields});
        let check = |text: &str| schema_reply(text, &schema).err();
        assert_eq!(check(r#"See [1]: {"n": 4.0, "tags": ["a"]}"#), None);
        assert_eq!(check(r#"{"n": "4"}"#), Some(Unusable::Invalid));
        assert_eq!(check(r#"{"tags": []}"#), Some(Unusable::Invalid));
        assert_eq!(check(r#"{"n": 6}"#), Some(Unusable::OutOfRange));
        assert_eq!(check(r#"{"n": 1, "tags": ["b"]}"#), Some(Unusable::OutOfRange));
    }
}
