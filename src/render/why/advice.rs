//! Advice in words: what was found, what to do about it, and the most that it could have saved.

use crate::clients::{self, Controls};
use crate::model::{Money, Trigger};
use crate::render::human::{self, count, counted, money};
use crate::report::{Advice, FAR_ABOVE, Growth, LEAN_STARTUP, Sign, Toll, Topic};

pub struct Words {
    pub title: String,
    /// The finding, then what to do.
    pub body: String,
}

/// All of it as one paragraph.
pub fn text(advice: &Advice) -> String {
    let Words { title, body } = words(advice);
    format!("{title}. {body} This could have saved at most {}.", money(advice.saving))
}

pub fn words(advice: &Advice) -> Words {
    let client = clients::named(&advice.client);
    let controls = client.map_or(Controls::GENERAL, |client| client.controls());
    let client = client.map_or(advice.client.as_str(), |client| client.title());
    let Advice { toll, saving, .. } = advice;
    let (title, body) = match &advice.topic {
        Topic::Sign(sign) => of_sign(*sign, toll, client, &controls),
        Topic::Startup { tokens, growth } => of_startup(*tokens, *growth, client, &controls),
        Topic::Tool { name, is_server, uses, share } => (
            format!("Trim what {}{name} returns", if *is_server { "the MCP server " } else { "" }),
            format!(
                "Its {} added {} tokens, {} each, which every later call sent again: {} of what all tools cost. {}.",
                counted(*uses, "result"),
                count(toll.tokens),
                count(toll.tokens / (*uses).max(1)),
                human::percent(*share),
                tool_remedy(name, *is_server, &controls),
            ),
        ),
        Topic::Subagents { model, cheaper } => (
            "Try subagents on a cheaper model".to_owned(),
            format!(
                "Subagents in {} spent {} on {model}. The same tokens cost {} on {cheaper}; that is only \
                 arithmetic, since it may need more or do worse. In {client}, {}.",
                counted(toll.runs, "run"),
                money(toll.cost),
                money(toll.cost - *saving),
                controls.subagent_model,
            ),
        ),
        Topic::Outliers { name, trigger, usual, runs } => of_outliers(name, *trigger, *usual, *runs, toll),
    };
    Words { title, body }
}

fn of_sign(sign: Sign, toll: &Toll, client: &str, controls: &Controls) -> (String, String) {
    let Controls { new_session, compact, standard_tier, .. } = controls;
    let (runs, history) = (counted(toll.runs, "run"), count(toll.tokens / toll.runs.max(1)));
    let (title, body) = match sign {
        Sign::IdleMiss => (
            "Do not come back to a long session after a pause",
            format!(
                "In {runs} the cache had expired, so the whole context was paid for again. In {client}, \
                 {compact} before a break, or {new_session} after it."
            ),
        ),
        Sign::ModelMiss => (
            "Choose the model when a session starts",
            format!(
                "In {runs} the model changed, and the new one had none of the context in its cache. In \
                 {client}, {new_session} before you switch."
            ),
        ),
        Sign::OtherMiss => (
            "Keep a session's set-up unchanged",
            format!(
                "In {runs} the cache was missed with no long pause and no change of model. Changing tools, MCP \
                 servers or effort does that, and so can a gateway or the provider. In {client}, {new_session} \
                 before such a change."
            ),
        ),
        Sign::DeepCommand => (
            "Start commands in a fresh session",
            format!(
                "{} began with {history} tokens of earlier turns on average, and sent them with every call. In \
                 {client}, {new_session} first, unless the command needs the conversation.",
                counted(toll.runs, "command"),
            ),
        ),
        Sign::DeepPrompt => (
            "End a session when its task is done",
            format!(
                "{} began with {history} tokens of earlier turns on average, and sent them with every call. In \
                 {client}, {new_session} between tasks, and {compact} within a long one.",
                counted(toll.runs, "plain prompt"),
            ),
        ),
        Sign::LongContext => (
            "Stay below the long-context threshold",
            format!(
                "In {runs} the prompt grew past the size at which the model charges more for every token. In \
                 {client}, {compact} sooner; cmdmeter prices --json has each threshold."
            ),
        ),
        Sign::Tier => (
            "Pay for speed only while you wait",
            format!(
                "{runs} paid extra for fast mode, priority or a pinned region. In {client}, {standard_tier} for \
                 work that you do not watch."
            ),
        ),
    };
    (title.to_owned(), body)
}

fn of_startup(tokens: u64, growth: Option<Growth>, client: &str, controls: &Controls) -> (String, String) {
    let finding = match growth {
        Some(Growth { day, before, after, cost }) => format!(
            "What {client} sends before you type grew from {} to {} tokens on {day}, which has cost {} since. \
             Look at what was installed or changed then:",
            count(before),
            count(after),
            money(cost),
        ),
        None => format!(
            "{client} sends {} tokens before you type, and again with every call; about {} is lean. To shrink it,",
            count(tokens),
            count(LEAN_STARTUP),
        ),
    };
    let Controls { trim_startup, instructions, .. } = controls;
    (
        "Lighten the start-up".to_owned(),
        format!("{finding} {trim_startup}, and shorten {instructions}. cmdmeter audit lists what never ran."),
    )
}

/// Clients name their tools differently, but with the same few words.
fn tool_remedy(name: &str, is_server: bool, Controls { instructions, .. }: &Controls) -> String {
    let name = name.to_lowercase();
    let is = |words: &[&str]| !is_server && words.iter().any(|word| name.contains(word));
    let order = if is(&["bash", "shell", "exec", "stdin"]) {
        "run tests and builds with quiet flags, and cut long output with tail or grep"
    } else if is(&["read", "view"]) {
        "search first, and read only the lines that it needs"
    } else if is(&["agent", "task"]) {
        "have subagents report in a few lines"
    } else {
        "ask it for fewer or narrower results, or use it from a subagent"
    };
    format!("Tell the model, in {instructions} or the command, to {order}")
}

fn of_outliers(name: &str, trigger: Trigger, usual: Money, runs: u64, toll: &Toll) -> (String, String) {
    let others = match toll.runs - runs {
        0 => String::new(),
        more => format!(", and {} did the like", counted(more, "other run")),
    };
    let limit = (usual.dollars() * FAR_ABOVE as f64).ceil().max(1.0);
    (
        "Stop runs that get out of hand".to_owned(),
        format!(
            "{} of {} cost over {FAR_ABOVE} times its usual {} in work and output{others}. See what repeated with \
             cmdmeter show, and set a limit such as stop_run = {limit} under [guard] in config.toml.",
            counted(runs, "run"),
            human::command(name, trigger),
            money(usual),
        ),
    )
}
