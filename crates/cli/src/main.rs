//! The `siltstone` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(siltstone_cli::main(std::env::args_os().collect(), "python3".to_owned()))
}
