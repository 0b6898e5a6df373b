use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use smol_str::StrExt;

use super::{Key, Money, Name, Time, Tokens};

/// One billed model request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The same for every copy of this request, in any source and under any turn.
    pub key: Key,
    pub time: Time,
    /// As the client spells it; empty when it does not say.
    pub model: Name,
    /// The model that was asked for, where a gateway answered under another name. Totals go by it.
    pub asked_model: Option<Name>,
    pub tier: Tier,
    /// Inference was pinned to one region, which costs more.
    pub regional: bool,
    /// The skill last loaded in the turn. A caused turn inherits its parent's without this.
    pub skill: Option<Name>,
    pub tokens: Tokens,
    pub known: Known,
    /// What the client says it billed; this beats the price table.
    pub billed: Option<Money>,
    /// What the client reckons it cost; used only where the price table lacks the model.
    pub estimate: Option<Money>,
    pub compaction: bool,
    pub claim: Claim,
    /// The version of the reader that found it; set by the ingest.
    pub reader: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tier {
    #[default]
    Standard,
    Flex,
    Priority,
    Fast,
    Ultrafast,
    /// One that the client names and we do not know. Its calls are priced as standard, and marked.
    Unknown,
}

impl Tier {
    /// A `service_tier` or `speed`, as any vendor spells it.
    pub fn named(name: &str) -> Self {
        match name.trim().to_ascii_lowercase_smolstr().as_str() {
            "" | "default" | "standard" | "auto" => Self::Standard,
            "flex" => Self::Flex,
            "priority" => Self::Priority,
            "fast" => Self::Fast,
            "ultrafast" => Self::Ultrafast,
            _ => Self::Unknown,
        }
    }
}

/// How much of a call's tokens the client wrote down, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Known {
    Nothing,
    OutputOnly,
    /// The prompt is right; the output is a placeholder, and so a lower bound.
    PromptOnly,
    #[default]
    Everything,
}

impl Known {
    /// For a sum, of which all that matters is whether each side has a figure.
    pub fn of(prompt: bool, output: bool) -> Self {
        match (prompt, output) {
            (true, _) => Self::Everything,
            (false, true) => Self::OutputOnly,
            (false, false) => Self::Nothing,
        }
    }
}

/// Where copies of a call sit under different turns, the first of these keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Claim {
    /// Its key is made from its turn's, so no other turn can have it and no holder need be noted.
    Sole,
    #[default]
    MainThread,
    SideThread,
    /// Quoted in another thread's lines, or copied without the turn that made it.
    Copy,
}

impl Call {
    /// Merges a copy under the same turn. The order of merging never matters.
    pub fn merge(&mut self, copy: Self) {
        match copy.reader.cmp(&self.reader) {
            Ordering::Less => {}
            Ordering::Greater => *self = copy,
            Ordering::Equal => {
                self.raise_to(&copy);
                match copy.claim.cmp(&self.claim) {
                    Ordering::Less => {
                        (self.claim, self.time, self.skill) = (copy.claim, copy.time, copy.skill);
                    }
                    Ordering::Equal => {
                        self.time = self.time.max(copy.time);
                        self.skill = self.skill.take().max(copy.skill);
                    }
                    Ordering::Greater => {}
                }
            }
        }
    }

    /// Takes the larger of each figure, since a copy can be stale. But a gateway may open a stream with
    /// an estimate of the prompt, so the prompt's counts are those of the copy that knows more.
    pub fn raise_to(&mut self, copy: &Self) {
        // Every field is named, so that a new one cannot be overlooked. Those passed over say where the
        // call stands, not what it was.
        let Self {
            model,
            asked_model,
            tier,
            regional,
            tokens,
            known,
            billed,
            estimate,
            compaction,
            key: _,
            time: _,
            skill: _,
            claim: _,
            reader: _,
        } = copy;
        let larger = self.tokens.zip(*tokens, u64::max);
        let prompt = match known.cmp(&self.known) {
            Ordering::Less => self.tokens,
            Ordering::Equal => larger,
            Ordering::Greater => *tokens,
        };
        let Tokens { output, reasoning, web_searches, .. } = larger;
        self.tokens = Tokens { output, reasoning, web_searches, ..prompt };
        self.known = self.known.max(*known);
        self.billed = self.billed.max(*billed);
        self.estimate = self.estimate.max(*estimate);
        self.tier = self.tier.max(*tier);
        self.regional |= regional;
        self.compaction |= compaction;
        if *model > self.model {
            self.model = model.clone();
        }
        if *asked_model > self.asked_model {
            self.asked_model.clone_from(asked_model);
        }
    }
}
