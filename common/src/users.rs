//! The users of this machine, and which of them a process trusts with no setting.

use std::fs;

pub use nix::unistd::Uid;
use nix::unistd::User;

/// Root could take over this process anyway.
pub fn is_own_or_root(user: Uid) -> bool {
    (user == Uid::effective() || user.is_root()) && !is_ambiguous(user)
}

/// In a user namespace, the kernel shows all users from outside it under one id.
pub fn is_ambiguous(user: Uid) -> bool {
    let overflow = fs::read_to_string("/proc/sys/kernel/overflowuid").ok().and_then(|text| text.trim().parse().ok());
    user.as_raw() == overflow.unwrap_or(65534) && is_in_user_namespace()
}

pub fn is_in_user_namespace() -> bool {
    const EVERY_USER: [&str; 3] = ["0", "0", "4294967295"];
    fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| !map.split_whitespace().eq(EVERY_USER))
}

/// By its number or its name.
pub fn find(name: &str) -> Option<Uid> {
    match name.parse() {
        Ok(number) => Some(Uid::from_raw(number)),
        Err(_) => Some(User::from_name(name).ok()??.uid),
    }
}

/// Such as `user alice (1000)`.
pub fn describe(user: Uid) -> String {
    match User::from_uid(user) {
        _ if is_ambiguous(user) => "a user outside this user namespace".into(),
        Ok(Some(account)) => format!("user {} ({user})", account.name),
        _ => format!("user {user}"),
    }
}
