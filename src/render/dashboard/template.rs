//! The pages' files, and how they are put together.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use sha2::{Digest, Sha256};

use crate::render::human;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("page/", $name)))),*] };
}

/// Ending in `.html`, they escape every value.
const TEMPLATES: &[(&str, &str)] = &files![
    "frame.html",
    "parts.html",
    "choosers.html",
    "overview.html",
    "runs.html",
    "run.html",
    "audit-page.html",
    "problem.html",
    "headline.html",
    "spend.html",
    "why.html",
    "spreads.html",
    "breakdowns.html",
    "unapproved.html",
    "audit.html"
];
const STYLES: &[(&str, &str)] = &files!["base.css", "tables.css", "sections.css", "served.css"];
const SCRIPTS: &[(&str, &str)] = &files!["page.js"];

static ENVIRONMENT: LazyLock<Result<Environment, minijinja::Error>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    // A cell has only the fields that it needs.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.add_filter("percent", human::percent);
    // Shapes are placed in percent, so that charts take any width while their text keeps its size.
    environment.add_filter("pc", |fraction: f64| format!("{:.2}%", fraction * 100.0));
    environment.add_global("style", inline(STYLES));
    environment.add_global("script", inline(SCRIPTS));
    TEMPLATES.iter().try_for_each(|&(name, source)| environment.add_template(name, source))?;
    Ok(environment)
});

pub fn render(template: &str, content: Value) -> Result<String> {
    let environment = ENVIRONMENT.as_ref().map_err(|error| anyhow!("{error}"))?;
    Ok(environment.get_template(template)?.render(content)?)
}

/// Our own code, with the hash by which the Content-Security-Policy admits it and nothing else.
fn inline(files: &[(&str, &str)]) -> Value {
    // A browser hashes it with plain line feeds, whatever a checkout on Windows made of them.
    let text: String = files.iter().map(|(_, source)| source.replace("\r\n", "\n")).collect();
    let hash = format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&text)));
    context! { text => Value::from_safe_string(text), hash => Value::from_safe_string(hash) }
}
