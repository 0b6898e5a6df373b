//! A run's calls as a tree of its main thread, skills and subagents.

use std::collections::BTreeSet;

use crate::attribute::PricedCall;
use crate::model::{Key, KeyMap, Name, Usage};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Main,
    Skill(Name),
    Subagent(Name),
    Compaction,
}

#[derive(Debug, Default)]
pub struct Branch {
    pub role: Role,
    pub depth: usize,
    /// Whether it is the last below its parent.
    pub is_last: bool,
    pub models: BTreeSet<Name>,
    /// Of its own calls, without those below it.
    pub usage: Usage,
}

/// A thread's node, and the skill that it was started under.
type Thread = (usize, Option<Name>);

const MAIN: Thread = (0, None);

struct Node {
    branch: Branch,
    children: Vec<usize>,
}

struct Tree {
    nodes: Vec<Node>,
    threads: KeyMap<Thread>,
}

/// The branches from top to bottom, siblings in the order of their first calls.
pub fn branches(calls: &[PricedCall]) -> Vec<Branch> {
    let root = Node { branch: Branch::default(), children: Vec::new() };
    let mut tree = Tree { nodes: vec![root], threads: KeyMap::default() };
    for call in calls {
        let thread = tree.thread_of(call);
        let at = if call.compaction {
            tree.child(thread.0, Role::Compaction)
        } else {
            tree.place_in(&thread, call)
        };
        let branch = &mut tree.nodes[at].branch;
        branch.models.insert(call.slice.model.clone());
        branch.usage += &call.slice.usage;
    }
    let (mut branches, mut waiting) = (Vec::new(), vec![(0, 0, true)]);
    while let Some((at, depth, is_last)) = waiting.pop() {
        let Node { branch, children } = &mut tree.nodes[at];
        branches.push(Branch { depth, is_last, ..std::mem::take(branch) });
        waiting.extend(
            children.iter().rev().enumerate().map(|(from_end, &child)| (child, depth + 1, from_end == 0)),
        );
    }
    branches
}

impl Tree {
    fn thread_of(&mut self, call: &PricedCall) -> Thread {
        let Some((task, agent)) = call.task.zip(call.slice.agent.clone()) else { return MAIN };
        self.known(Some(task)).unwrap_or_else(|| {
            let parent = self.place_in(&self.known(call.caller).unwrap_or(MAIN), call);
            let thread = (self.add(parent, Role::Subagent(agent)), call.slice.skill.clone());
            self.threads.insert(task, thread.clone());
            thread
        })
    }

    fn known(&self, task: Option<Key>) -> Option<Thread> {
        self.threads.get(&task?).cloned()
    }

    /// The thread's own node, or that of a skill which it has loaded since it began.
    fn place_in(&mut self, (node, inherited): &Thread, call: &PricedCall) -> usize {
        match &call.slice.skill {
            Some(skill) if Some(skill) != inherited.as_ref() => self.child(*node, Role::Skill(skill.clone())),
            _ => *node,
        }
    }

    fn child(&mut self, parent: usize, role: Role) -> usize {
        let known = self.nodes[parent].children.iter().find(|&&child| self.nodes[child].branch.role == role);
        known.copied().unwrap_or_else(|| self.add(parent, role))
    }

    fn add(&mut self, parent: usize, role: Role) -> usize {
        let at = self.nodes.len();
        self.nodes.push(Node { branch: Branch { role, ..Branch::default() }, children: Vec::new() });
        self.nodes[parent].children.push(at);
        at
    }
}
