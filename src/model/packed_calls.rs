//! How a turn's calls are stored. Most differ from the one before only in their figures, so the rest
//! is written when it changes, which halves their size.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Call, Key, Money, Time, Tokens};

#[derive(Serialize, Deserialize)]
enum Packed<C> {
    Whole(C),
    LikeLast(Key, Time, Tokens, Option<Money>),
}

pub fn serialize<S: Serializer>(calls: &[Call], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(calls.iter().enumerate().map(|(at, call)| {
        let &Call { key, time, tokens, billed, .. } = call;
        let like_last = calls[..at].last().map(|last| Call { key, time, tokens, billed, ..last.clone() });
        if like_last.as_ref() == Some(call) {
            Packed::LikeLast(key, time, tokens, billed)
        } else {
            Packed::Whole(call)
        }
    }))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Call>, D::Error> {
    let mut last = Call::default();
    let calls = Vec::deserialize(deserializer)?.into_iter().map(|packed| {
        match packed {
            Packed::Whole(call) => last = call,
            Packed::LikeLast(key, time, tokens, billed) => {
                (last.key, last.time, last.tokens, last.billed) = (key, time, tokens, billed);
            }
        }
        last.clone()
    });
    Ok(calls.collect())
}

#[cfg(test)]
mod tests {
    use super::super::Turn;
    use super::*;

    #[test]
    fn like_calls_take_less_room_and_all_come_back_whole() {
        let call = |number, model: &str, compaction| Call {
            key: Key(number),
            time: Time(number),
            billed: Some(Money(number)),
            model: model.into(),
            compaction,
            ..Call::default()
        };
        let stored_size = |calls: &[Call]| {
            let turn = Turn { calls: calls.to_vec(), ..Turn::default() };
            let stored = postcard::to_stdvec(&turn).unwrap();
            assert_eq!(postcard::from_bytes(&stored), Ok(turn));
            stored.len()
        };
        let alike = stored_size(&[call(1, "a", false), call(2, "a", false), call(3, "a", false)]);
        assert!(alike < stored_size(&[call(1, "a", false), call(2, "b", false), call(3, "b", true)]));
    }
}
