//! The memory that this process's control groups allow it.

use std::fs;
use std::path::Path;

pub fn memory_limit() -> Option<u64> {
    limit_under(Path::new("/sys/fs/cgroup"), &fs::read_to_string("/proc/self/cgroup").ok()?)
}

/// The least limit of its groups and of those above them. A container may see only the last, as the root.
fn limit_under(root: &Path, memberships: &str) -> Option<u64> {
    let groups = memberships.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
        ("", group) => Some((root.to_owned(), group, "memory.max")),
        ("memory", group) => Some((root.join("memory"), group, "memory.limit_in_bytes")),
        _ => None,
    });
    let files =
        groups.flat_map(|(root, group, file)| Path::new(group).ancestors().map(move |it| root.join(it).join(file)));
    files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[test]
fn the_tightest_group_counts() {
    let root = tempfile::tempdir().unwrap();
    for (file, limit) in
        [("a/b/memory.max", "max\n"), ("a/memory.max", "500\n"), ("memory/memory.limit_in_bytes", "7\n")]
    {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, limit).unwrap();
    }
    assert_eq!(limit_under(root.path(), "0::/a/b\n"), Some(500));
    assert_eq!(limit_under(root.path(), "5:cpu:/a\n4:memory:/docker/1f\n0::/\n"), Some(7));
    assert_eq!(limit_under(root.path(), "0::/\n"), None);
}
