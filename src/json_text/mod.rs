//! Editing someone else's JSON, comments included, so that every byte outside an edit stays.
//!
//! `jsonc-parser` finds where each item is. Its own editor is not used, because adding to a list
//! and removing the addition breaks a one-line list in two, and drops a longer one's blank lines.

mod edit;

use std::ops::Range;

use anyhow::{Context, Result};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

use crate::text::BYTE_ORDER_MARK;

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The way to an item: at each depth, its index among the members or elements there. Unlike a name,
/// it tells apart two members that share one.
pub type Place = Vec<usize>;

#[derive(Clone)]
pub struct JsonText {
    has_byte_order_mark: bool,
    text: String,
    root: Item,
    commas: Vec<usize>,
    line_comments: Vec<Range<usize>>,
}

/// The root, a member of an object, or an element of an array.
#[derive(Clone)]
struct Item {
    name: Option<String>,
    /// Where its name begins, or else its value.
    start: usize,
    value: Range<usize>,
    children: Vec<Item>,
}

impl Item {
    fn of(value: &ast::Value) -> Self {
        let member = |member: &ast::ObjectProp| Self {
            name: Some(member.name.as_str().to_owned()),
            start: member.start(),
            ..Self::of(&member.value)
        };
        let children = match value {
            ast::Value::Object(object) => object.properties.iter().map(member).collect(),
            ast::Value::Array(array) => array.elements.iter().map(Self::of).collect(),
            _ => Vec::new(),
        };
        Self { name: None, start: value.start(), value: value.start()..value.end(), children }
    }
}

impl JsonText {
    /// An error names the line and column.
    pub fn parse(text: String) -> Result<Self> {
        let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(body, &collect, &JSON_WITH_COMMENTS)?;
        let tokens = parsed.tokens.unwrap_or_default();
        let commas = tokens.iter().filter(|found| found.token == Token::Comma);
        let comments = tokens.iter().filter(|found| matches!(found.token, Token::CommentLine(_)));
        Ok(Self {
            has_byte_order_mark: body.len() < text.len(),
            text: body.to_owned(),
            root: Item::of(&parsed.value.context("it holds no JSON")?),
            commas: commas.map(Ranged::start).collect(),
            line_comments: comments.map(|comment| comment.start()..comment.end()).collect(),
        })
    }

    pub fn text(&self) -> String {
        format!("{}{}", if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" }, self.text)
    }

    /// An item's value as it is written.
    pub fn spelling(&self, place: &[usize]) -> &str {
        &self.text[self.item(place).value.clone()]
    }

    pub fn value(&self, place: &[usize]) -> Value {
        let parsed = parse_to_ast(self.spelling(place), &CollectOptions::default(), &JSON_WITH_COMMENTS).ok();
        parsed.and_then(|parsed| parsed.value).map_or(Value::Null, Value::from)
    }

    /// A member's name.
    pub fn name(&self, place: &[usize]) -> Option<&str> {
        self.item(place).name.as_deref()
    }

    /// The members of an object, or the elements of an array.
    pub fn children(&self, place: &[usize]) -> Vec<Place> {
        (0..self.item(place).children.len()).map(|index| [place, &[index]].concat()).collect()
    }

    /// An object's members of one name. Programs heed the last.
    pub fn members(&self, object: &[usize], name: &str) -> Vec<Place> {
        self.children(object).into_iter().filter(|member| self.name(member) == Some(name)).collect()
    }

    pub fn member(&self, object: &[usize], name: &str) -> Option<Place> {
        self.members(object, name).pop()
    }

    fn item(&self, place: &[usize]) -> &Item {
        place.iter().fold(&self.root, |item, &index| &item.children[index])
    }
}
