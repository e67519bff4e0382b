//! Instructions as text, before any grammar.

/// The longest instruction that any stage takes, in bytes.
pub const MAX_INSTRUCTION: usize = 4000;

/// Trims and collapses white space, and removes invisible characters. Case and typos are the author's.
pub fn tidy(text: &str) -> String {
    let invisible = |c: char| matches!(c, '\u{feff}' | '\u{200b}' | '\u{ad}') || (c.is_control() && !c.is_whitespace());
    text.replace(invisible, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lower-case words without punctuation: texts with the same words are the same wording.
pub fn words(text: &str) -> Vec<String> {
    let parts = text.split(|c: char| c.is_whitespace() || c.is_ascii_punctuation() || "“”‘’…—–。，、！？".contains(c));
    parts.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Why a tidy `text` cannot serve as an instruction, if it cannot.
pub fn unusable(text: &str) -> Option<&'static str> {
    const PLACEHOLDERS: &[&str] = &[
        "n a",
        "na",
        "nan",
        "none",
        "null",
        "nil",
        "unknown",
        "undefined",
        "tbd",
        "todo",
        "test",
        "dummy",
        "empty",
        "placeholder",
        "default",
        "task",
        "valid",
        "invalid",
        "instruction",
        "no instruction",
        "no language instruction",
        "language instruction",
        "no task",
        "no action",
        "not action",
        "no annotation",
        "no description",
        "nothing",
        "do something",
        "dummy instruction",
        "dummy task",
        "fake instruction",
        "video frames or not showing",
        "video frames not showing",
        "moved nothing",
    ];
    if text.is_empty() {
        Some("empty_instruction")
    } else if text.len() > MAX_INSTRUCTION {
        Some("overlong_instruction")
    } else if !text.chars().any(char::is_alphabetic) || PLACEHOLDERS.contains(&words(text).join(" ").as_str()) {
        Some("placeholder_instruction")
    } else {
        None
    }
}

/// The start of `text` on one line, for a message.
pub fn excerpt(text: &str, chars: usize) -> String {
    let text = tidy(text);
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_short_instructions() {
        assert_eq!(unusable(&tidy(" \u{0}\t")), Some("empty_instruction"));
        for text in ["N/A", "None", "...", "12"] {
            assert_eq!(unusable(text), Some("placeholder_instruction"), "{text}");
        }
        for text in ["pour", "route cable", "把杯子放下"] {
            assert_eq!(unusable(text), None, "{text}");
        }
    }
}
