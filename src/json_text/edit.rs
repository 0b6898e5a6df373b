//! Adding, replacing and removing items. Removing what was added gives back the same bytes.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::{Item, JsonText};

/// Ends the line before the first item added to an empty list or object. It is all that tells one
/// that was found empty, and stays when emptied again, from one that came with its item.
const FOUND_EMPTY: &str = " ";

impl JsonText {
    /// Adds a last member to an object or, without a name, a last element to an array.
    pub fn append(&mut self, container: &[usize], name: Option<&str>, value: &Value) -> Result<()> {
        let item = self.item(container);
        let (close, newline) = (item.value.end - 1, self.newline());
        let label = name.map(|name| format!("{}: ", json!(name))).unwrap_or_default();
        let Some(last) = item.children.last() else {
            let outer = self.indent_at(item.start);
            let indent = format!("{outer}{}", self.indent_step());
            let mark = if container.is_empty() { "" } else { FOUND_EMPTY };
            let value = self.laid_out(value, &indent)?;
            let added = format!("{mark}{newline}{indent}{label}{value}{newline}{outer}");
            return self.splice(&[(close..close, &added)]);
        };
        // Comments after the last item stay with it.
        let (after_last, end) = (last.value.end, self.space_before(close).start);
        let added = if self.text[self.space_before(last.start)].contains('\n') || end > after_last {
            let indent = self.indent_at(last.start);
            format!("{newline}{indent}{label}{}", self.laid_out(value, indent)?)
        } else {
            format!(" {label}{value}")
        };
        self.splice(&[(after_last..after_last, ","), (end..end, &added)])
    }

    pub fn replace(&mut self, place: &[usize], value: &Value) -> Result<()> {
        self.respell(place, &self.laid_out(value, self.indent_at(self.item(place).start))?)
    }

    /// Gives an item a value that is JSON text already.
    pub fn respell(&mut self, place: &[usize], spelling: &str) -> Result<()> {
        self.splice(&[(self.item(place).value.clone(), spelling)])
    }

    /// Removes an item, and the lists and objects that are there only to hold it.
    pub fn remove_with_holders(&mut self, mut place: &[usize]) -> Result<()> {
        while let [parent @ .., _] = place
            && self.is_only_a_holder(parent)
        {
            place = parent;
        }
        self.remove(place)
    }

    pub fn remove(&mut self, place: &[usize]) -> Result<()> {
        let Some((&index, parent)) = place.split_last() else { return Ok(()) };
        let (container, item) = (self.item(parent), self.item(place));
        if let [_, second, ..] = container.children.as_slice()
            && index == 0
            && self.text[item.value.end..second.start].trim_ascii() == ","
        {
            // The space before the first item is the container's, so the second moves up into it.
            return self.splice(&[(item.start..second.start, "")]);
        }
        let mut span = self.space_before(item.start).start..item.value.end;
        let comma = if index + 1 < container.children.len() {
            self.comma_after(item)
        } else if let Some(previous) = index.checked_sub(1) {
            self.comma_after(&container.children[previous])
        } else {
            span = self.span_of_only_item(parent);
            span.end..span.end
        };
        // What follows must not slip into a comment.
        let rest_of_line = self.text[span.end.max(comma.end)..].lines().next().unwrap_or_default();
        if !rest_of_line.trim().is_empty() && self.ends_in_comment(span.start) {
            span.start = item.start;
        }
        let mut cuts = [(span, ""), (comma, "")];
        cuts.sort_by_key(|(cut, _)| cut.start);
        self.splice(&cuts)
    }

    /// Whether a list or object came with its one item, and has no comment.
    fn is_only_a_holder(&self, place: &[usize]) -> bool {
        let container = self.item(place);
        !place.is_empty()
            && container.children.len() == 1
            && self.span_of_only_item(place) == (container.value.start + 1..container.value.end - 1)
            && self.mark_before(&container.children[0]).is_none()
    }

    /// An only item, with the space that adding it brought.
    fn span_of_only_item(&self, place: &[usize]) -> Range<usize> {
        let container = self.item(place);
        let (item, close) = (&container.children[0], container.value.end - 1);
        let space = self.space_before(item.start);
        let start = if place.is_empty() { self.line_break_in(space.clone()) } else { self.mark_before(item) };
        let end = if self.space_before(close).start == item.value.end { close } else { item.value.end };
        start.unwrap_or(space.start)..end
    }

    fn mark_before(&self, item: &Item) -> Option<usize> {
        let line_end = self.line_break_in(self.space_before(item.start))?;
        self.text[..line_end].strip_suffix(FOUND_EMPTY).map(str::len)
    }

    /// Where the last line break in some space begins.
    fn line_break_in(&self, space: Range<usize>) -> Option<usize> {
        self.text[space.clone()].rfind(self.newline()).map(|at| space.start + at)
    }

    fn space_before(&self, end: usize) -> Range<usize> {
        self.text[..end].trim_ascii_end().len()..end
    }

    fn comma_after(&self, item: &Item) -> Range<usize> {
        let end = item.value.end;
        self.commas.iter().find(|&&comma| comma >= end).map_or(end..end, |&comma| comma..comma + 1)
    }

    fn ends_in_comment(&self, end: usize) -> bool {
        self.line_comments.iter().any(|comment| comment.start < end && end <= comment.end)
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The indent of the line that holds a position.
    fn indent_at(&self, position: usize) -> &str {
        let line = self.text[..position].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_ascii_start().len()]
    }

    fn indent_step(&self) -> &str {
        let first = self.root.children.first().map(|first| self.indent_at(first.start));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn laid_out(&self, value: &Value, indent: &str) -> Result<String> {
        let formatter = PrettyFormatter::with_indent(self.indent_step().as_bytes());
        let mut json = Serializer::with_formatter(Vec::new(), formatter);
        value.serialize(&mut json)?;
        Ok(String::from_utf8(json.into_inner())?.replace('\n', &format!("{}{indent}", self.newline())))
    }

    /// Makes replacements, given in the order of the text. The result is parsed, so no edit can break it.
    fn splice(&mut self, replacements: &[(Range<usize>, &str)]) -> Result<()> {
        let mut text = self.text.clone();
        replacements.iter().rev().for_each(|(span, new)| text.replace_range(span.clone(), new));
        *self = Self { has_byte_order_mark: self.has_byte_order_mark, ..Self::parse(text)? };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Lists of lists, with any space and comments between their parts.
    fn documents() -> impl Strategy<Value = String> {
        let gaps = ["", "", " ", "\n", "\n\t", "\n\n  ", " \n", "/* , ] */", " // , ]\n", "// x \n  "];
        let gap = prop::sample::select(gaps.to_vec());
        let list = move |item: BoxedStrategy<String>| {
            let items = prop::collection::vec((gap.clone(), item, gap.clone()), 0..3);
            (items, gap.clone()).prop_map(|(items, end)| {
                let items: Vec<_> =
                    items.iter().map(|(before, item, after)| format!("{before}{item}{after}")).collect();
                format!("[{}{end}]", items.join(","))
            })
        };
        let inner = list(Just("1.0".to_owned()).boxed()).boxed();
        (list(inner), any::<bool>())
            .prop_map(|(text, crlf)| if crlf { text.replace('\n', "\r\n") } else { text })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

        #[test]
        fn removing_what_was_added_gives_back_every_byte(text in documents()) {
            let original = JsonText::parse(text.clone()).unwrap();
            for list in [vec![Vec::new()], original.children(&[])].concat() {
                let mut json = original.clone();
                json.append(&list, None, &json!({"a": [1]})).unwrap();
                json.append(&list, None, &json!([[2]])).unwrap();
                let [first, second] = json.children(&list).last_chunk().unwrap().clone();
                prop_assert_eq!(json.value(&second), json!([[2]]));
                for earlier in [[&second[..], &[0, 0]].concat(), first.clone()] {
                    let mut json = json.clone();
                    json.remove_with_holders(&earlier).unwrap();
                    json.remove_with_holders(&first).unwrap();
                    prop_assert_eq!(json.text(), text.clone());
                }
            }
        }

        #[test]
        fn removing_an_item_keeps_the_others_and_their_comments(text in documents()) {
            let original = JsonText::parse(text.clone()).unwrap();
            for place in original.children(&[]).iter().flat_map(|list| original.children(list)) {
                let (mut json, mut expected) = (original.clone(), original.value(&[]));
                json.remove(&place).unwrap();
                expected[place[0]].as_array_mut().unwrap().remove(place[1]);
                prop_assert_eq!(json.value(&[]), expected);
                prop_assert_eq!(json.text().matches('/').count(), text.matches('/').count());
            }
        }
    }
}
