fn main() -> std::process::ExitCode {
    jitserver::main()
}
