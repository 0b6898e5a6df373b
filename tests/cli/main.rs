//! Runs the real binaries on real files and a real SQLite, always in a scratch home.

mod support;

mod audit;

mod claude;

mod codex;

mod copilot;

mod openagent;
mod tars;

mod prices;

mod config;

mod compare;
mod forget;
mod planted;
mod report;
mod show;
mod tables;
mod views;

mod bad_input;
mod dashboard;
mod demo;

mod corpus;

mod ingest;

mod laws;

mod ledger;

mod sample;

mod export;
mod fast_path;
mod import;
mod push;
mod team;

use claude::transcript;

mod doctor;
mod hook;
mod install;
mod privacy;
