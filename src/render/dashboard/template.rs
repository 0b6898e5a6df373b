//! The page's files, and how they are put together.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use sha2::{Digest, Sha256};

use crate::render::human;

/// Ending in `.html`, they escape every value.
const TEMPLATES: [(&str, &str); 9] = [
    ("page.html", include_str!("page/page.html")),
    ("parts.html", include_str!("page/parts.html")),
    ("headline.html", include_str!("page/headline.html")),
    ("spend.html", include_str!("page/spend.html")),
    ("commands.html", include_str!("page/commands.html")),
    ("spreads.html", include_str!("page/spreads.html")),
    ("breakdowns.html", include_str!("page/breakdowns.html")),
    ("dearest.html", include_str!("page/dearest.html")),
    ("audit.html", include_str!("page/audit.html")),
];
const STYLE: &str = concat!(include_str!("page/base.css"), include_str!("page/sections.css"));
const SCRIPT: &str = include_str!("page/page.js");

pub fn render(content: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.add_filter("percent", human::percent);
    // Shapes are placed in percent, so that charts take any width while their text keeps its size.
    environment.add_filter("pc", |fraction: f64| format!("{:.2}%", fraction * 100.0));
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    let content = context! { style => inline(STYLE), script => inline(SCRIPT), ..content };
    Ok(environment.get_template("page.html")?.render(content)?)
}

/// Our own code, with the hash by which the Content-Security-Policy admits it and nothing else.
fn inline(source: &str) -> Value {
    // A browser hashes it with plain line feeds, whatever a checkout on Windows made of them.
    let text = source.replace("\r\n", "\n");
    let hash = format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&text)));
    context! { text => Value::from_safe_string(text), hash => Value::from_safe_string(hash) }
}
