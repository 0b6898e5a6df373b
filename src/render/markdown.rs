//! Keeping text from being read as Markdown or HTML.

use super::human::inert;

pub fn escape(text: &str) -> String {
    let text = inert(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            // A bare address would become a link.
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            _ if is_markup => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn markup_stays_text() {
        assert_eq!(escape("a|b <i>&[x](https://www.y)"), r"a\|b &lt;i&gt;&amp;\[x\](https\://www\.y)");
        assert_eq!(escape("_a_ `b`\n"), "\\_a\\_ \\`b\\`\u{fffd}");
        assert_eq!(escape("/my_plugin:build-it 3.1 $0.41"), "/my_plugin:build-it 3.1 $0.41");
    }
}
