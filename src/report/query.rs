use std::mem::take;

use anyhow::Result;

use super::filter::allows;
use super::limits::Shares;
use super::{Filter, Use, prompt_overrun};
use crate::config::Config;
use crate::ledger::{Among, Ledger, Order, RunState, Selection, StoredRun};
use crate::model::{Invocation, Kind, Money, Name, Run, RunId, Slice};

/// A ledger seen through the user's settings and filters.
pub struct Query<'a> {
    pub ledger: &'a Ledger,
    pub config: &'a Config,
    pub filter: Filter,
    /// The user of the runs that name none.
    pub owner: Name,
}

impl Query<'_> {
    pub fn with_filter(&self, filter: Filter) -> Self {
        Self { filter, owner: self.owner.clone(), ..*self }
    }

    /// Streams the selected runs, each with only its selected slices.
    pub fn each(&self, order: Order, each: impl FnMut(&Run) -> Result<()>) -> Result<()> {
        self.each_narrowed(&self.owned_selection()?, order, each)
    }

    /// Like [`Query::each`], and much sooner.
    pub fn each_without_tools(&self, each: impl FnMut(&Run) -> Result<()>) -> Result<()> {
        self.each_narrowed(&Selection { with_tools: false, ..self.owned_selection()? }, Order::Any, each)
    }

    fn each_narrowed(
        &self,
        selection: &Selection,
        order: Order,
        mut each: impl FnMut(&Run) -> Result<()>,
    ) -> Result<()> {
        self.each_live(
            selection,
            order,
            |StoredRun { run, .. }| if self.narrow(run) { each(run) } else { Ok(()) },
        )
    }

    /// Streams the runs that the filters on runs select, with all their slices.
    pub fn each_whole(&self, order: Order, mut each: impl FnMut(Run) -> Result<()>) -> Result<()> {
        self.each_stored(order, |stored| each(self.present(stored.run)))
    }

    /// Like [`Query::each`], with the budget that the whole run went over, if it did.
    pub fn each_with_overrun(
        &self,
        order: Order,
        mut each: impl FnMut(Run, Option<Money>) -> Result<()>,
    ) -> Result<()> {
        self.each_live(&self.owned_selection()?, order, |StoredRun { run, .. }| {
            let overrun = self.overrun(run);
            if self.narrow(run) { each(take(run), overrun) } else { Ok(()) }
        })
    }

    /// Like [`Query::each`], but gives each command together with its follow-ups, which are charged
    /// to it. A follow-up keeps its own day, project and branch, so no total changes.
    pub fn each_with_follow_ups(&self, mut each: impl FnMut(&[Run])) -> Result<()> {
        let mut together: Vec<Run> = Vec::new();
        let mut leader: Option<(RunId, Option<Invocation>)> = None;
        self.each_whole(Order::WithFollowUps, |mut run| {
            let id = run.follows.unwrap_or(run.id);
            let is_new = leader.as_ref().is_none_or(|(leader, _)| *leader != id);
            if is_new {
                // The filters may have passed over the command itself.
                let command = if id == run.id {
                    run.command.clone()
                } else {
                    self.run(id)?.and_then(|run| run.command)
                };
                leader = Some((id, command));
            }
            let command = leader.as_ref().and_then(|(_, command)| command.clone());
            if (is_new || command.is_none()) && !together.is_empty() {
                each(&together);
                together.clear();
            }
            if command.is_some() {
                (run.kind, run.command) = (Kind::Command, command);
            }
            if self.filter.narrow(&mut run) {
                together.push(run);
            }
            Ok(())
        })?;
        if !together.is_empty() {
            each(&together);
        }
        Ok(())
    }

    /// One live run, whatever the filters say.
    pub fn run(&self, id: RunId) -> Result<Option<Run>> {
        let live = self.ledger.run(id)?.filter(|stored| stored.state == RunState::Live);
        Ok(live.map(|stored| self.present(stored.run)))
    }

    /// The budget that a stored run's command, one of its skills or its plain prompt went over.
    pub fn overrun(&self, run: &Run) -> Option<Money> {
        Use::all_in(run)
            .find_map(|used| used.overrun(self.config))
            .or_else(|| prompt_overrun(run, self.config))
    }

    /// Streams the live runs that the filters on runs select: whole, and under their recorded names.
    pub fn each_stored(&self, order: Order, mut each: impl FnMut(StoredRun) -> Result<()>) -> Result<()> {
        self.each_lent(order, |stored| each(take(stored)))
    }

    /// Like [`Query::each_stored`], and sooner for a caller that keeps none.
    pub(super) fn each_lent(
        &self,
        order: Order,
        each: impl FnMut(&mut StoredRun) -> Result<()>,
    ) -> Result<()> {
        self.each_live(&self.selection(), order, each)
    }

    /// Like [`Query::each_stored`], with the merged runs too, which cancel their exported copies.
    pub fn each_with_merged(
        &self,
        order: Order,
        mut each: impl FnMut(StoredRun) -> Result<()>,
    ) -> Result<()> {
        self.each_in(&self.selection(), order, |stored| each(take(stored)))
    }

    fn each_live(
        &self,
        selection: &Selection,
        order: Order,
        mut each: impl FnMut(&mut StoredRun) -> Result<()>,
    ) -> Result<()> {
        let mut shares = Shares::new(self.ledger)?;
        self.each_in(selection, order, |stored| match stored.state {
            RunState::Live => shares.fill(&mut stored.run).and_then(|()| each(stored)),
            _ => Ok(()),
        })
    }

    fn each_in(
        &self,
        selection: &Selection,
        order: Order,
        mut each: impl FnMut(&mut StoredRun) -> Result<()>,
    ) -> Result<()> {
        self.ledger.each_selected(selection, order, |stored| {
            stored.run.user.get_or_insert_with(|| self.owner.clone());
            if self.selects(&stored.run, stored.state) { each(stored) } else { Ok(()) }
        })
    }

    /// Where the ledger's indexes find the runs that the filters on runs may select.
    fn selection(&self) -> Selection {
        let Filter { period, sessions, .. } = &self.filter;
        let among = if sessions.is_empty() { Among::All } else { Among::Sessions(sessions.clone()) };
        Selection { period: *period, among, with_tools: true }
    }

    /// Those of them that may have a slice which `--command` selects.
    fn owned_selection(&self) -> Result<Selection> {
        let filter = &self.filter;
        if filter.commands.is_empty()
            || !filter.sessions.is_empty()
            || Kind::ALL.into_iter().any(|kind| filter.names_ownerless(kind))
        {
            return Ok(self.selection());
        }
        let mut names = self.ledger.used_names()?;
        names.retain(|name| allows(&filter.commands, Some(&self.config.renamed(name))));
        Ok(Selection { among: Among::Uses(names), ..self.selection() })
    }

    /// Presents the run and leaves it its selected slices. False if nothing of it is selected.
    fn narrow(&self, run: &mut Run) -> bool {
        self.rename(run);
        self.filter.narrow(run)
    }

    /// Whether the filters on runs accept one that is under its recorded names.
    pub fn selects(&self, run: &Run, state: RunState) -> bool {
        let filter = &self.filter;
        state != RunState::Forgotten
            && (filter.period.0..filter.period.1).contains(&run.started)
            && (filter.clients.is_empty() || filter.clients.contains(&run.client))
            && (filter.sessions.is_empty() || filter.sessions.contains(&run.session))
            && self.selects_user(run.user.as_ref().unwrap_or(&self.owner))
            // A merged run has no project left to match, yet an earlier export may have had it.
            && (state == RunState::Merged || self.selects_project(run.project.as_ref()))
    }

    /// Whether `--user` and `--team` accept the user.
    pub fn selects_user(&self, user: &str) -> bool {
        self.filter.selects_user(Some(user))
            && (self.filter.teams.is_empty() || self.filter.selects_team(self.config.team(user).as_deref()))
    }

    /// Whether `--project` accepts a recorded name, or the one that it is merged into.
    pub fn selects_project(&self, project: Option<&Name>) -> bool {
        let accepts = |name: Option<&str>| allows(&self.filter.projects, name);
        accepts(project.map(Name::as_str))
            || accepts(project.map(|name| self.config.project(name)).as_deref())
    }

    /// A stored run as reports show it: with its user, and its project, command and skills renamed.
    pub fn present(&self, mut run: Run) -> Run {
        self.rename(&mut run);
        run
    }

    /// [`Query::present`], in place.
    pub(super) fn rename(&self, run: &mut Run) {
        run.user.get_or_insert_with(|| self.owner.clone());
        if let Some(project) = &mut run.project {
            *project = self.config.project(project);
        }
        for invoked in run.command.iter_mut().chain(&mut run.skills) {
            invoked.name = self.config.renamed(&invoked.name);
        }
        for slice in &mut run.slices {
            self.present_slice(run.command.as_ref(), slice);
        }
        if let Some(command) = &run.command {
            run.skills.retain(|skill| skill.name != command.name);
        }
        run.skills.sort_by(|a, b| a.name.cmp(&b.name));
        run.skills.dedup_by(|a, b| a.name == b.name);
    }

    /// `command` is the run's, already renamed.
    pub(super) fn present_slice(&self, command: Option<&Invocation>, slice: &mut Slice) {
        let skill = slice.skill.as_ref().map(|skill| self.config.renamed(skill));
        slice.skill = skill.filter(|skill| command.is_none_or(|command| command.name != *skill));
    }
}
