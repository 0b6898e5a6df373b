use serde::{Deserialize, Serialize};

use super::{Key, Money, Name, Session, Time, Tokens};

/// A client's own figure for what a session used in a span of time.
///
/// What it shows beyond the session's calls in that span is shared out over the calls whose input
/// is unknown or, where there are none, is the session's unrecorded usage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Total {
    /// Sightings with the same key and session merge.
    pub key: Key,
    pub session: Name,
    /// When it was written.
    pub time: Time,
    /// It covers the calls made after `after`, up to and including `through`. `None` is no bound.
    pub after: Option<Time>,
    pub through: Option<Time>,
    /// Whether compaction calls are in its figures.
    pub covers_compaction: bool,
    /// Empty for a total of money alone.
    pub models: Vec<ModelTotal>,
    /// Money for all models together. Spans of money and of tokens may differ; spans of one sort
    /// must not overlap.
    pub billed: Option<Money>,
    /// Set for a total that runs on from the session's start, so that only the last one counts.
    pub lineage: Option<Lineage>,
    /// The client and the version of its reader; set by the ingest.
    pub client: Name,
    pub reader: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModelTotal {
    pub model: Name,
    pub tokens: Tokens,
}

/// Sessions that share a running total: a fork goes on from its parent's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lineage {
    pub key: Key,
    /// The session that this one was forked from, where its lines say so.
    pub parent: Option<Name>,
    /// The copied calls that the total includes: what is known to be inherited even when no total
    /// of the parent's has been read.
    pub copied: Vec<ModelTotal>,
    /// The main thread's calls in the total's own source that name no other origin. A copy that does not
    /// name this session may have taken them to another.
    pub own: Vec<ModelTotal>,
}

impl Total {
    pub fn session_key(&self) -> Key {
        Session::key(&self.client, &self.session)
    }

    pub fn spans(&self, time: Time) -> bool {
        self.after.is_none_or(|after| after < time) && self.through.is_none_or(|through| time <= through)
    }

    /// Merges another sighting, in any order: a reader may learn later where the span ends.
    pub fn merge(&mut self, other: Self) {
        if other.reader > self.reader {
            *self = other;
        } else if other.reader == self.reader {
            self.time = self.time.min(other.time);
            self.after = self.after.max(other.after);
            self.through = self.through.into_iter().chain(other.through).min();
            self.billed = self.billed.max(other.billed);
            self.covers_compaction |= other.covers_compaction;
            self.models = std::mem::take(&mut self.models).max(other.models);
            self.lineage = self.lineage.take().max(other.lineage);
        }
    }
}
