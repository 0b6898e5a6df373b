//! The `usage` of a response.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::jsonl::{self, BadLine, Count, Ignored, Parse, Raw, Scanner, Text, record};
use crate::model::{Tier, Tokens};

pub type Usage<'a> = Counts<'a, Iterations<'a>>;
/// One step of a request, which has no steps of its own.
pub type Iteration<'a> = Counts<'a, Ignored>;

record! {
    pub struct Counts<'a, I> {
        "input_tokens" => input_tokens: Count,
        "cache_creation_input_tokens" => cache_creation_input_tokens: Count,
        "cache_read_input_tokens" => cache_read_input_tokens: Count,
        "output_tokens" => output_tokens: Count,
        "output_tokens_details" => output_tokens_details: Option<OutputDetails>,
        "server_tool_use" => server_tool_use: Option<ServerToolUse>,
        "service_tier" => service_tier: Option<Text<'a>>,
        "cache_creation" => cache_creation: Option<CacheCreation>,
        "inference_geo" => inference_geo: Option<Text<'a>>,
        "iterations" => iterations: Option<I>,
        "speed" => speed: Option<Text<'a>>,
        // Of an iteration.
        "type" => pub kind: Option<Text<'a>>,
        "model" => pub model: Option<Text<'a>>,
    }

    #[derive(Clone, Copy)]
    struct CacheCreation {
        "ephemeral_1h_input_tokens" => ephemeral_1h_input_tokens: Count,
        "ephemeral_5m_input_tokens" => ephemeral_5m_input_tokens: Count,
    }

    #[derive(Clone, Copy)]
    struct OutputDetails {
        "thinking_tokens" => thinking_tokens: Count,
    }

    #[derive(Clone, Copy)]
    struct ServerToolUse {
        "web_search_requests" => web_search_requests: Count,
        "web_fetch_requests",
    }
}

/// Left empty where they are all of the type `message`, and so only repeat the usage.
#[derive(Default)]
pub struct Iterations<'a>(Vec<Iteration<'a>>);

impl<'a> Parse<'a> for Iterations<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        static MARKS: LazyLock<[Finder; 3]> =
            LazyLock::new(|| ["_message", "compaction", r"\u"].map(Finder::new));
        let Raw(list) = scanner.value()?;
        if MARKS.iter().any(|mark| mark.find(list).is_some()) {
            self.0 = jsonl::parse(list)?;
        }
        Ok(())
    }
}

impl<I> Counts<'_, I> {
    pub fn tokens(&self) -> Tokens {
        let split = self.cache_creation.unwrap_or_default();
        let (for_minutes, for_an_hour) =
            (split.ephemeral_5m_input_tokens.0, split.ephemeral_1h_input_tokens.0);
        let output = self.output_tokens.0;
        Tokens {
            input: self.input_tokens.0,
            cache_read: self.cache_read_input_tokens.0,
            cache_write: self.cache_creation_input_tokens.0.max(for_minutes + for_an_hour),
            cache_write_1h: for_an_hour,
            output,
            reasoning: self.output_tokens_details.unwrap_or_default().thinking_tokens.0.min(output),
            web_searches: self.server_tool_use.unwrap_or_default().web_search_requests.0,
        }
    }

    pub fn tier(&self) -> Tier {
        let mut tiers = [&self.speed, &self.service_tier].into_iter().flatten().map(|name| Tier::named(name));
        tiers.find(|&tier| tier != Tier::Standard).unwrap_or_default()
    }

    pub fn is_regional(&self) -> bool {
        !matches!(self.inference_geo.as_deref(), None | Some("" | "global" | "not_available"))
    }
}

impl<'a> Usage<'a> {
    pub fn iterations_of(&self, kind: &str) -> impl Iterator<Item = &Iteration<'a>> {
        let all = self.iterations.iter().flat_map(|iterations| &iterations.0);
        all.filter(move |iteration| iteration.kind.as_deref() == Some(kind))
    }
}
