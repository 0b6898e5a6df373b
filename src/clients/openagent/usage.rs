//! A request's counts, which OpenAgent passes on in each provider's own convention.

use serde::{Deserialize, Serialize};

use crate::jsonl::Count;
use crate::model::{Known, Tokens};

/// The spool keeps them as given.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    input_tokens: Count,
    output_tokens: Count,
    total_tokens: Count,
    cached_input_tokens: Count,
    cache_creation_input_tokens: Count,
    reasoning_tokens: Count,
}

impl Usage {
    /// The total shows whether the input includes the cache. Where nothing does, the smaller reading is
    /// taken, and the call is a lower bound.
    pub fn tokens(self) -> (Tokens, Known) {
        let (input, total, reasoning) = (self.input_tokens.0, self.total_tokens.0, self.reasoning_tokens.0);
        let (cache_read, cache_write) = (self.cached_input_tokens.0, self.cache_creation_input_tokens.0);
        let (cache, mut output) = (cache_read + cache_write, self.output_tokens.0);
        // Gemini counts thoughts beside its output.
        if total == input + output + reasoning && total != input + cache + output {
            output += reasoning;
        }
        let is_cache_apart = total == input + cache + output || cache > input;
        let input = if is_cache_apart { input } else { input - cache };
        let tokens = Tokens {
            input,
            cache_read,
            cache_write,
            output,
            reasoning: reasoning.min(output),
            ..Tokens::default()
        };
        let known = match tokens.total() {
            0 => Known::Nothing,
            sum if sum == total || (sum > total && (is_cache_apart || cache == 0)) => Known::Everything,
            _ => Known::PromptOnly,
        };
        (tokens, known)
    }
}
