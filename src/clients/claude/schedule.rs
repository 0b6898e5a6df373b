//! Prompts that the model schedules for later. Each belongs to the run that scheduled it.

use super::keys::{self, rank};
use super::report::Report;
use super::thread::Thread;
use super::wire::{Assistant, User};
use crate::model::{Facts, Key};

/// `ScheduleWakeup` reports no id, and older versions do not say which schedule has fired.
pub fn read_reply(thread: &Thread, line: &Assistant, facts: &mut Facts) {
    for (_, _, tool) in
        line.message.tools().filter(|&(_, _, tool)| matches!(tool, "CronCreate" | "ScheduleWakeup"))
    {
        facts.alias(keys::last_schedule(&line.session_id), line.timestamp.0, thread.turn);
        if tool == "ScheduleWakeup" {
            facts.alias(keys::last_wakeup(&line.session_id), line.timestamp.0, thread.turn);
        }
    }
}

pub fn read_report(thread: &Thread, report: &Report, facts: &mut Facts) {
    if let Some(id) = report.id.as_ref().filter(|_| report.human_schedule.is_some()) {
        facts.alias(keys::schedule(id), thread.last_reply, thread.turn);
    }
}

/// The causes of the turn that a scheduled prompt opens. `fired` is the id in the notice before it.
pub fn causes(line: &User, fired: Option<Key>) -> Vec<(u8, Key)> {
    match line.scheduled_task_id.as_deref().map(keys::schedule).or(fired) {
        Some(name) => vec![(rank::TASK, name), (rank::MAIN_THREAD, keys::last_wakeup(&line.session_id))],
        None => vec![(rank::MAIN_THREAD, keys::last_schedule(&line.session_id))],
    }
}
