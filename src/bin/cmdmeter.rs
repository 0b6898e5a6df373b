/// musl's allocator takes one lock for all threads, and glibc's a tenth of a scan. This one serves SQLite and zstd too.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cmdmeter::run_cli()
}
