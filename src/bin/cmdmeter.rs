fn main() -> std::process::ExitCode {
    cmdmeter::run_cli()
}
