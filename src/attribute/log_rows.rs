//! A client's usage log and its transcript describe the same calls.

use super::gather::Entry;
use crate::model::{Call, Known, Tokens, sort_by_time};

/// Adds the rows of a usage log. One whose counts match a transcript's call is that call.
pub fn add_logged(entries: &mut Vec<Entry>, mut logged: Vec<Entry>) {
    type Signature = fn(&Call) -> [u64; 4];
    if !logged.is_empty() && !entries.is_empty() {
        let same_counts: Signature = |call| {
            let tokens = call.tokens;
            [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output]
        };
        let same_sums: Signature = |call| [call.tokens.prompt(), call.tokens.output, 0, 0];
        let same_output: Signature = |call| [call.tokens.output, 0, 0, 0];
        sort_by_time(entries, |entry| (entry.call.time, entry.call.key));
        sort_by_time(&mut logged, |entry| (entry.call.time, entry.call.key));
        let mut is_paired = vec![false; entries.len()];
        for (signature, output_only) in [(same_counts, false), (same_sums, false), (same_output, true)] {
            let mut unpaired = rustc_hash::FxHashMap::<_, Vec<usize>>::default();
            for (at, entry) in entries.iter().enumerate().rev() {
                if !is_paired[at] && (entry.call.known == Known::OutputOnly) == output_only {
                    unpaired.entry((entry.session, signature(&entry.call))).or_default().push(at);
                }
            }
            logged.retain(|row| {
                let twin = unpaired.get_mut(&(row.session, signature(&row.call))).and_then(Vec::pop);
                let Some(at) = twin else { return true };
                let call = &mut entries[at].call;
                let tokens = if output_only { row.call.tokens } else { call.tokens };
                call.raise_to(&row.call);
                // Two splits of one prompt must not be mixed.
                call.tokens = Tokens { reasoning: call.tokens.reasoning, ..tokens };
                (entries[at].twin, is_paired[at]) = (Some(row.call.time), true);
                false
            });
        }
    }
    entries.append(&mut logged);
}
