//! The `bench` command: arguments, progress and exit codes.

mod commands;
mod display;
mod environment;
mod exit;
mod flags;
mod interrupt;
mod log;
mod review;

use clap::{CommandFactory, Parser};

use crate::exit::Exit;

/// Requests and syntax trees are many small values, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// ReAct or Plan-and-Execute, and when? Runs coding tasks under each strategy and compares them.
#[derive(Parser)]
#[command(name = "bench", version, after_help = exit::HELP)]
struct Arguments {
    /// Log each request, retry, command and check to standard error. BENCH_LOG=trace adds the bodies
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> Exit {
    let outcome = environment::load(&Arguments::command()).and_then(|()| {
        let Arguments { verbose, command } = match Arguments::try_parse() {
            Ok(arguments) => arguments,
            Err(usage) if usage.use_stderr() => usage.exit(),
            Err(help) => {
                display::note_output(help.print());
                return Ok(Exit::Whole);
            }
        };
        log::start(verbose)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let outcome = runtime.block_on(command.run());
        // Checkouts are still being removed, but a prompt that waits for its answer must not hold the exit.
        runtime.shutdown_timeout(std::time::Duration::from_secs(10));
        outcome
    });
    let exit = outcome.unwrap_or_else(|error| {
        display::warn(&format!("bench: {error:#}"));
        Exit::of(&error)
    });
    let Some(cause) = display::lost_output() else { return exit };
    display::warn(&format!("bench: standard output can't be written: {cause}. Send it somewhere else"));
    if exit == Exit::Whole { Exit::Incomplete } else { exit }
}
