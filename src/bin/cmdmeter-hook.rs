fn main() {
    cmdmeter::run_hook();
}
