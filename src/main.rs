fn main() -> std::process::ExitCode {
    rowferry::cli::main(rowferry::providers::registry())
}
