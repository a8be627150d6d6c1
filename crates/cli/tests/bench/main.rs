//! The real binary, from outside, against scripted servers and real git, pytest and sandboxes.

mod support;

mod agent_setup;
mod agents;
mod answers;
mod authoring;
mod boundaries;
mod budget;
mod compare;
mod confinement;
mod controls;
mod curve;
mod decide;
mod environments;
mod errors;
mod estimates;
mod experiments;
mod export;
mod failures;
mod files;
mod fixtures;
mod forks;
mod format_1;
mod grading;
#[cfg(target_os = "linux")]
mod image_states;
mod image_store;
#[cfg(target_os = "linux")]
mod images;
mod import;
#[cfg(target_os = "linux")]
mod import_harbor;
#[cfg(target_os = "linux")]
mod import_images;
mod import_instances;
mod import_logs;
mod import_tasks;
mod keys;
mod limits;
mod load;
mod log;
mod manual;
mod mcp;
mod mining;
mod nightly;
mod options;
mod outside;
mod prompts;
mod providers;
mod proxy;
mod replay;
mod reporters;
mod reports;
mod restore;
mod resume;
mod scoring;
mod shards;
#[cfg(target_os = "linux")]
mod solution_scripts;
mod stages;
mod strategies;
mod transplants;
mod usage;
