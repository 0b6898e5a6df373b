//! Noting what is installed while a run is live: it cannot be learned later.

use anyhow::Result;

use super::Hook;
use crate::attribute;
use crate::model::{Invocation, Run};

/// The run, with the version and revision of each command and skill that lacked them.
pub fn note(hook: &Hook, run: Run) -> Result<Run> {
    let project = hook.firing.event.folder.as_deref().unwrap_or(&hook.process.env.home);
    let installed = |used: &Invocation| {
        let found = hook.firing.client.find_installed(&hook.process.env, project, &used.name)?;
        // A session keeps the version that it started with, whatever was installed since.
        let is_same = used.version.is_none() || used.version == found.version;
        is_same.then(|| Invocation { name: used.name.clone(), ..found })
    };
    let lacking = run.invocations().map(|(used, _)| used).filter(|used| {
        (used.revision.is_none() || (used.version.is_none() && used.name.contains(':')))
            && used.source.as_deref() != Some(Invocation::BUILT_IN)
    });
    let notes: Vec<Invocation> = lacking.filter_map(installed).collect();
    if notes.is_empty() {
        return Ok(run);
    }
    attribute::note(hook.ledger, hook.config, run.id, notes)?;
    Ok(hook.ledger.run(run.id)?.map_or(run, |stored| stored.run))
}
