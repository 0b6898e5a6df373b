use proptest::collection::{btree_set, vec};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Column, Writer, names, read};
use crate::ledger::{InventoryItem, MemberInventory, StoredRun};
use crate::model::{
    Basis, Cause, Causes, Context, Invocation, Key, Kind, Known, Money, Name, Run, RunId, Slice, Time,
    Tokens, ToolCost, Usage,
};

const NOW: Time = Time(1_790_000_000_123);

fn name() -> impl Strategy<Value = Name> {
    prop_oneof!["[-=+@'\",;%&# \t\r\n.0-9eé]{0,6}", "[a-z:-]{1,9}", any::<String>()].prop_map(Name::from)
}

fn count() -> impl Strategy<Value = u64> {
    prop_oneof![0..5000_u64, 0..=i64::MAX.unsigned_abs()]
}

prop_compose! {
    fn invocation()(name in name(), details in vec(maybe(name()), 4)) -> Invocation {
        let [plugin, version, revision, source] = details.try_into().unwrap();
        Invocation { name, plugin, version, revision, source }
    }
}

prop_compose! {
    fn slice()(
        (model, skill, agent) in (name(), maybe(name()), maybe(name())),
        counts in vec(count(), 8),
        nanos in maybe(vec(prop_oneof![0..5000_i64, 0..i64::MAX / 9], 9)),
        tools in btree_set(name(), 0..3),
        (known, basis) in (0..3, 0..3_usize),
    ) -> Slice {
        let (prompt, output) = (u64::from(known > 1), u64::from(known > 0));
        let tokens = Tokens {
            input: counts[0] * prompt,
            cache_read: counts[1] * prompt,
            cache_write: counts[2] * prompt,
            cache_write_1h: counts[3] * prompt,
            output: counts[4] * output,
            reasoning: counts[5] * output,
            web_searches: counts[6],
        };
        let mut causes = Causes::default();
        Cause::ALL.into_iter().zip(nanos.iter().flatten()).for_each(|(cause, &part)| causes[cause] = Money(part));
        causes.idle_miss = Money(causes[Cause::CacheMiss].0 / 2);
        causes.model_miss = Money(causes[Cause::CacheMiss].0 / 3);
        let tool = |name| ToolCost { name, uses: counts[0], tokens: counts[1], cost: causes[Cause::Work] };
        let usage = Usage {
            calls: 3,
            subagent_calls: if agent.is_some() { 3 } else { 0 },
            tokens,
            known: Some(Known::of(known > 1, known > 0)),
            limit: None,
            cost: nanos.map(|_| causes.total()),
            causes,
            unpriced_calls: counts[7],
            basis: Basis::ALL[basis],
        };
        Slice { model, skill, agent, usage, tools: tools.into_iter().map(tool).collect() }
    }
}

prop_compose! {
    fn stored()(
        (id, follows, continuations) in any::<(i64, Option<i64>, u32)>(),
        (session, user, project, branch) in (name(), name(), maybe(name()), maybe(name())),
        (command, skills, slices) in (maybe(invocation()), btree_set(invocation(), 0..3), vec(slice(), 0..4)),
        (duration, high_water, missing_tokens, stopped_by) in (maybe(count()), count(), count(), maybe(name())),
        (context, missing_agents, reader) in (maybe((count(), count(), any::<bool>())), any::<u32>(), any::<u8>()),
    ) -> StoredRun {
        let run = Run {
            id: RunId(Key(id)),
            kind: if command.is_some() { Kind::Command } else { Kind::Prompt },
            skills: skills.into_iter().collect(),
            follows: follows.map(|id| RunId(Key(id))),
            started: NOW.plus_ms(-i64::from(continuations)),
            duration_ms: duration.map(u64::cast_signed),
            user: Some(user),
            outcome: None,
            client: "codex".into(),
            context: context.map(|(startup, history, opens_session)| Context { startup, history, opens_session }),
            session, command, continuations, project, branch, slices, stopped_by, missing_agents, missing_tokens, reader,
        };
        StoredRun { run, imported: true, changed: NOW, high_water: high_water.cast_signed(), ..StoredRun::default() }
    }
}

fn written(stored: &StoredRun) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, NOW, &[]).unwrap();
    writer.write(stored).unwrap();
    writer.finish().unwrap();
    bytes
}

fn runs_in(bytes: &[u8]) -> anyhow::Result<Vec<StoredRun>> {
    let mut runs = Vec::new();
    read(bytes, |copy| {
        runs.push(copy);
        Ok(())
    })?;
    Ok(runs)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_comes_back_exactly(stored in stored()) {
        prop_assert_eq!(runs_in(&written(&stored)).unwrap(), [stored]);
    }

    #[test]
    fn no_cell_starts_a_formula_wherever_it_is_split(stored in stored()) {
        for cell in String::from_utf8(written(&stored)).unwrap().split([',', ';', '\t', '\r', '\n']) {
            prop_assert!(!cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{cell}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_gives_the_whole_run_or_nothing(stored in stored(), cut in any::<prop::sample::Index>()) {
        let bytes = written(&stored);
        let runs = runs_in(&bytes[..cut.index(bytes.len())]).unwrap_or_default();
        prop_assert!(runs.iter().all(|run| *run == stored));
    }
}

#[test]
fn a_large_inventory_comes_back_whole_or_not_at_all() {
    let item = |number: u32| InventoryItem {
        client: "codex".into(),
        invocation: Invocation { version: Some("3.10".into()), ..Invocation::named(format!("=é&{number}")) },
        also_called: number.is_multiple_of(2).then(|| "other".into()),
        is_enabled: number.is_multiple_of(3),
    };
    let (changed, exported) = (NOW, Time(1_789_948_800_000));
    let items = (0..1000).map(item).collect();
    let inventory = [MemberInventory { user: "007".into(), machine: "m".into(), changed, exported, items }];
    let mut bytes = Vec::new();
    Writer::new(&mut bytes, NOW, &inventory).unwrap().finish().unwrap();
    let text = String::from_utf8(bytes).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines.len() > 3 && lines.iter().all(|line| line.len() < 32_767));
    let inventories = |lines: &[&str]| read(lines.join("\n").as_bytes(), |_| Ok(())).unwrap().inventories;
    assert_eq!(inventories(&lines), inventory);
    assert_eq!(inventories(&lines[..lines.len() - 1]), []);
}

#[test]
fn names_that_spreadsheets_change_are_not_trusted_to_their_cells() {
    let changed =
        ["3.10", "1.2.3", "1-2", "007", "12e345", "TRUE", "Wahr", "dec-1", "10:30", "'a", "é", " a", ""];
    assert_eq!(changed.into_iter().find(|name| names::is_sturdy(name)), None);
    let kept =
        ["modernize:build", "claude-opus-4-5", "ann@example.com", "18892e0c-a105-4627-b770-e6010ae81144"];
    assert_eq!(kept.into_iter().find(|name| !names::is_sturdy(name)), None);
}

#[test]
fn the_manual_describes_every_column() {
    let manual = include_str!("../../../docs/teams.md");
    assert_eq!(Column::ALL.iter().find(|column| !manual.contains(&format!("`{}`", column.name()))), None);
}
