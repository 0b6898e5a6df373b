/// The C library's allocator asks the system for memory in small steps, each with several calls.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    cmdmeter::run_hook();
}
