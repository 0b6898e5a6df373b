//! An audit in the making, which takes one run at a time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::members::Rollouts;
use super::row::Tally;
use super::stock::{Stock, installed_elsewhere};
use super::{Audit, Coverage, Scope, Use, limits, uses};
use crate::ledger::MemberInventory;
use crate::model::{Name, Run};
use crate::report::{Filter, Query};

pub struct Auditing<'a> {
    query: &'a Query<'a>,
    scope: &'a Scope,
    stock: Stock<'a>,
    /// Everyone's, whatever the filters say.
    members: Vec<MemberInventory>,
    has_this_machine: bool,
    tallies: FxHashMap<(Name, Name), Tally>,
    importers: FxHashSet<Name>,
    unpriced_models: BTreeSet<Name>,
}

impl<'a> Auditing<'a> {
    pub fn new(query: &'a Query<'a>, scope: &'a Scope) -> Result<Self> {
        let mut members = query.ledger.inventories()?;
        if !members.is_empty() {
            // What is on this machine now beats what it once exported.
            let id = query.ledger.id()?;
            members.retain(|member| member.machine != id);
        }
        let has_this_machine =
            members.is_empty() || (!scope.is_elsewhere && query.selects_user(&query.owner));
        Ok(Self {
            stock: Stock::take(scope, &query.filter.clients, &members, has_this_machine),
            query,
            scope,
            members,
            has_this_machine,
            tallies: FxHashMap::default(),
            importers: FxHashSet::default(),
            unpriced_models: BTreeSet::new(),
        })
    }

    /// Takes a run as [`Query::each_stored`] gives it.
    pub fn add(&mut self, run: &Run, is_imported: bool) {
        self.uses_in(run, is_imported).into_iter().for_each(|used| self.count(used));
    }

    pub(super) fn uses_in<'r>(&mut self, run: &'r Run, is_imported: bool) -> Vec<Use<'r>> {
        self.importers.extend(run.user.clone().filter(|_| is_imported));
        Use::all_in(run, is_imported || !self.has_this_machine, self.query, self.scope, &mut self.stock)
    }

    pub(super) fn count(&mut self, used: Use) {
        if used.usage.unpriced_calls > 0 {
            let unpriced = used.run.slices.iter().filter(|slice| slice.is_unpriced());
            self.unpriced_models.extend(unpriced.map(|slice| slice.model.clone()));
        }
        self.tallies.entry((used.run.client.clone(), used.shown_as.clone())).or_default().count(used);
    }

    pub fn finish(mut self) -> Result<Audit> {
        let rollouts = self.add_inventories().finish();
        let coverage = self.coverage();
        let tallies: BTreeMap<_, _> = self.tallies.into_iter().collect();
        let rows =
            tallies.into_iter().filter_map(|((client, command), tally)| tally.into_row(client, command));
        Ok(Audit {
            rows: rows.collect(),
            rollouts,
            over_limits: limits::check(self.query)?,
            coverage,
            warnings: if self.has_this_machine { self.stock.warnings } else { Vec::new() },
            unpriced_models: self.unpriced_models,
        })
    }

    fn add_inventories(&mut self) -> Rollouts {
        let (query, is_team, mut rollouts) = (self.query, !self.members.is_empty(), Rollouts::default());
        let here = self.stock.installed().filter(|_| !is_team || !self.scope.is_elsewhere);
        let here = here.map(|(client, one)| {
            (&query.owner, Name::new_static(client), one.clone(), self.has_this_machine)
        });
        let elsewhere = self.members.iter().flat_map(|member| {
            let is_selected = query.selects_user(&member.user);
            member
                .items
                .iter()
                .map(move |item| (&member.user, item.client.clone(), installed_elsewhere(item), is_selected))
        });
        let all: Vec<_> = here.chain(elsewhere).collect();
        for (.., one, _) in all.iter().filter(|_| is_team) {
            rollouts.note_version(&one.invocation);
        }
        for (user, client, one, _) in all.into_iter().filter(|(.., is_selected)| *is_selected) {
            let shown_as = query.config.renamed(&one.invocation.name);
            let is_selected = (query.filter.clients.is_empty() || query.filter.clients.contains(&client))
                && uses::is_selected(&query.filter, &one.invocation, &shown_as);
            let key = (client, shown_as);
            if is_selected || self.tallies.contains_key(&key) {
                let is_behind = is_team && one.is_enabled && rollouts.add_holder(user, &one.invocation);
                self.tallies.entry(key).or_default().install(user, one, is_behind);
            }
        }
        rollouts
    }

    fn coverage(&self) -> Coverage {
        let users = self.members.iter().map(|member| &member.user);
        let members: BTreeSet<Name> = users.filter(|user| self.query.selects_user(user)).cloned().collect();
        // These choose rows, and leave each row all of its runs.
        let (clients, commands, plugins) = Default::default();
        let of_runs = Filter { clients, commands, plugins, ..self.query.filter.clone() };
        Coverage {
            has_imports: !self.importers.is_empty(),
            has_this_machine: self.has_this_machine,
            is_filtered: of_runs.is_set(),
            unknown: self.importers.iter().filter(|user| !members.contains(*user)).cloned().collect(),
            members,
        }
    }
}
