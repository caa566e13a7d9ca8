/// glibc's allocator keeps most of what the caches free, in each thread's arena, so the server would creep upwards.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> std::process::ExitCode {
    jitserver::main()
}
