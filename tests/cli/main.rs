//! Runs the real binaries on real files and a real SQLite, always in a scratch home.

// What the tests share.
mod package;
mod planted;
mod sample;
mod support;
mod team;

mod audit;
mod backup;
mod bad_input;
mod causes;
mod claude;
mod codex;
mod compare;
mod config;
mod copilot;
mod corpus;
mod dashboard;
mod demo;
mod doctor;
mod export;
mod fast_path;
mod first_scan;
mod folders;
mod forget;
mod gemini;
mod habits;
mod hook;
mod import;
mod ingest;
mod install;
mod laws;
mod ledger;
mod limits;
#[cfg(unix)]
mod manual;
mod openagent;
mod opencode;
mod pages;
mod prices;
mod privacy;
mod push;
mod report;
mod show;
mod tables;
mod tars;
mod views;
mod why;

use claude::transcript;
