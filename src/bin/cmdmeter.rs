/// musl's own allocator takes one lock for all threads. This one serves SQLite and zstd too.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cmdmeter::run_cli()
}
