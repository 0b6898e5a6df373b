//! Fitting columns into a width: the least important go before any name is cut.

use std::collections::BTreeSet;

use console::{measure_text_width, truncate_str};

use super::text::wrap;

pub const GAP: usize = 2;
/// The last rank for which a column gives up its spare width.
const MAIN_RANKS: u8 = 3;
const SHORTEST_ID: usize = 8;

/// What a column asks for.
pub struct Need {
    pub full: usize,
    /// What it takes before less important columns get room.
    pub claim: usize,
    /// How much of that claim it gives up to the main ranks.
    pub spare: usize,
    /// The narrowest that it can be cut to.
    pub least: usize,
    /// 0 for a column that is always shown. The others get room in this order, equals together.
    pub rank: u8,
}

/// The width of each column; 0 for one that is left out.
pub fn fit(needs: &[Need], room: usize) -> Vec<usize> {
    let room = room + GAP;
    let mut ranks: Vec<u8> = needs.iter().map(|need| need.rank).collect();
    ranks.sort_unstable();
    ranks.dedup();
    let spare: usize = needs.iter().map(|need| need.spare).sum();
    let mut taken = 0;
    ranks.retain(|&rank| {
        let of_rank = needs.iter().filter(|need| need.rank == rank);
        let wanted: usize = of_rank.map(|need| need.claim + GAP).sum();
        let fits = rank == 0 || taken + wanted <= room + if rank <= MAIN_RANKS { spare } else { 0 };
        taken += if fits { wanted } else { 0 };
        fits
    });
    let capped = |cap: usize| {
        let ranks = &ranks;
        let width = move |need: &Need| need.full.min(cap).max(need.least);
        needs.iter().map(move |need| if ranks.contains(&need.rank) { width(need) } else { 0 })
    };
    let span = |cap| capped(cap).filter(|&width| width > 0).map(|width| width + GAP).sum::<usize>();
    let widest = needs.iter().map(|need| need.full).max().unwrap_or(0).min(room);
    capped((1..=widest).rev().find(|&cap| span(cap) <= room).unwrap_or(1)).collect()
}

/// The shortest start that tells these ids apart, and is likely to tell them from others too.
pub fn telling_length<'a>(ids: impl Iterator<Item = &'a str>) -> usize {
    let ids: BTreeSet<&str> = ids.collect();
    let shared = |(a, b): (&&str, &&str)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    ids.iter().zip(ids.iter().skip(1)).map(|pair| shared(pair) + 1).fold(SHORTEST_ID, usize::max)
}

/// Wraps text into a column. A word too long for it loses its middle, since names differ at both ends.
pub fn squeeze(text: &str, width: usize) -> String {
    if measure_text_width(text) <= width {
        return text.to_owned();
    }
    let words: Vec<String> = text.split(' ').map(|word| without_middle(word, width)).collect();
    wrap(&words.join(" "), width)
}

pub fn without_middle(word: &str, width: usize) -> String {
    if measure_text_width(word) <= width {
        return word.to_owned();
    }
    let tails = word.char_indices().rev().map(|(at, _)| &word[at..]);
    let tail = tails.take_while(|tail| measure_text_width(tail) <= width / 2).last().unwrap_or_default();
    truncate_str(word, width - measure_text_width(tail), "…").into_owned() + tail
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_go_before_names_are_cut() {
        let need = |full, least, rank| Need { full, claim: full, spare: 0, least, rank };
        let needs = [need(30, 10, 0), need(6, 6, 0), need(5, 5, 1), need(5, 5, 1), need(4, 4, 2)];
        assert_eq!(fit(&needs, 58), [30, 6, 5, 5, 4]);
        assert_eq!(fit(&needs, 57), [30, 6, 5, 5, 0]);
        assert_eq!(fit(&needs, 50), [30, 6, 0, 0, 4]);
        assert_eq!(fit(&needs, 30), [22, 6, 0, 0, 0]);
        assert_eq!(fit(&needs, 1), [10, 6, 0, 0, 0]);
    }

    #[test]
    fn a_cut_name_keeps_both_ends() {
        assert_eq!(squeeze("modernize:build-everything", 14), "modern…rything");
        assert_eq!(squeeze("工具工具工具工具:构建", 11), "工具…:构建");
        assert_eq!(squeeze("two short words", 10), "two short\nwords");
    }
}
