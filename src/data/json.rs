//! Values as JSON, with every digit.

use super::Value;

pub fn quote(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("memory takes any text");
}

/// What JSON has no type for is a string in the standard spelling.
#[inline]
pub fn write(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Text(text) => quote(text, out),
        Value::Boolean(_) | Value::Integer(_) | Value::Decimal(_) => value.write(out),
        Value::Float(number) if number.is_finite() => value.write(out),
        _ => {
            out.push(b'"');
            value.write(out);
            out.push(b'"');
        }
    }
}
