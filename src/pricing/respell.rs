//! Gateways join, order and add to the words of a model's name as they like.

/// Vendors and hosts that are put before a name.
const PREFIXES: [&str; 15] = [
    "anthropic",
    "openai",
    "google",
    "aws",
    "amazon",
    "bedrock",
    "azure",
    "gcp",
    "vertex",
    "vertexai",
    "ai",
    "databricks",
    "github",
    "copilot",
    "litellm",
];

/// How hard the model is told to think, which does not change its rates.
const EFFORTS: [&str; 6] = ["thinking", "minimal", "low", "medium", "high", "xhigh"];

const CLAUDE_FAMILIES: [&str; 5] = ["opus", "sonnet", "haiku", "fable", "mythos"];

/// A name in lower case as its maker would spell it, if it is one of theirs.
pub fn respelled(name: &str) -> Option<String> {
    let words = name.split(['-', '_', '.', ' ', '(', ')']).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.skip_while(|word| PREFIXES.contains(word)).collect();
    while words.pop_if(|word| EFFORTS.contains(word)).is_some() {}
    let (&maker, rest) = words.split_first()?;
    let mut rest = rest.to_vec();
    let family = rest.iter().position(|word| maker == "claude" && CLAUDE_FAMILIES.contains(word));
    let family = family.map(|at| rest.remove(at));
    let is_digit = |word: &&&str| matches!(word.as_bytes(), [b'0'..=b'9']);
    let (version, rest) = rest.split_at(rest.iter().take(2).take_while(is_digit).count());
    let head = match (family, version) {
        (Some(family), ["3", ..]) => format!("{maker}-{}-{family}", version.join("-")),
        (Some(family), [major, "0"]) => format!("{maker}-{family}-{major}"),
        (Some(family), _) => [&[maker, family], version].concat().join("-"),
        (None, []) => maker.to_owned(),
        (None, _) => format!("{maker}-{}", version.join(".")),
    };
    Some([&[head.as_str()], rest].concat().join("-"))
}
