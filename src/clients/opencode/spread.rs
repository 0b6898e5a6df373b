//! Work on several threads, with its results in order. They are not rayon's, all of which may be waiting for ours.

use std::sync::mpsc;
use std::thread;

const RESULTS_AHEAD: usize = 16;

/// One thread for each of the `tools` takes the items in turns. All stop once `take` returns.
pub fn spread<Tool: Send, Item: Sync, Done: Send, Taken>(
    tools: Vec<Tool>,
    items: &[Item],
    work: impl Fn(&Tool, &Item) -> Done + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = Done>) -> Taken,
) -> Taken {
    let (threads, work) = (tools.len(), &work);
    thread::scope(|scope| {
        let start = |(first, tool)| {
            let (sender, results) = mpsc::sync_channel(RESULTS_AHEAD);
            let mut share = items.iter().skip(first).step_by(threads);
            scope.spawn(move || share.all(|item| sender.send(work(&tool, item)).is_ok()));
            results
        };
        let results: Vec<_> = tools.into_iter().enumerate().map(start).collect();
        take(&mut results.iter().cycle().map_while(|results| results.recv().ok()))
    })
}
