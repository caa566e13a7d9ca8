//! Folders that other users cannot enter, and folders whose contents they cannot replace.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use jitserver_common::users::{self, Uid};
use nix::unistd::{Gid, Group, User};
use rustix::fs::{Mode, OFlags};

/// As in the kernel.
const MOST_LINKS: u32 = 40;

/// Opens a folder of this user's with mode 0700, making it or closing it to others if need be.
pub fn open_private(path: &Path) -> Result<File> {
    create(path, 0o700)?;
    // Before it is opened, which another user's would not allow.
    check_own(path, &fs::symlink_metadata(path)?)?;
    let folder = File::from(rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?);
    let metadata = folder.metadata()?;
    check_own(path, &metadata)?;
    if metadata.mode() & 0o077 != 0 {
        folder.set_permissions(Permissions::from_mode(0o700))?;
    }
    Ok(folder)
}

fn check_own(path: &Path, metadata: &Metadata) -> Result<()> {
    ensure!(owner(metadata) == Uid::effective(), "{} belongs to {}", path.display(), users::describe(owner(metadata)));
    Ok(())
}

/// Makes the folders of an absolute path, and fails if another user could swap any of them, or a link on the way.
///
/// `is_private` tells the folders whose mode says nothing, since no other user can reach them.
pub fn create_protected(path: &Path, is_private: &dyn Fn(&Path) -> bool) -> Result<()> {
    let reached = Walk { is_private, links: 0, has_passed_shared: false }.descend(PathBuf::new(), path)?;
    let owner = owner(&fs::metadata(&reached)?);
    ensure!(users::is_own_or_root(owner), "{} belongs to {}", reached.display(), users::describe(owner));
    Ok(())
}

/// True of a folder such as /tmp, in which any user may take a name that is free.
pub fn is_shared(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|folder| Mode::from_raw_mode(folder.mode()).contains(Mode::WOTH | Mode::SVTX))
}

/// True if only this user or root can change the file.
pub fn is_protected_file(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_ok_and(|file| file.is_file() && users::is_own_or_root(owner(&file)) && file.mode() & 0o022 == 0)
}

struct Walk<'a> {
    is_private: &'a dyn Fn(&Path) -> bool,
    links: u32,
    has_passed_shared: bool,
}

impl Walk<'_> {
    /// Resolves `rest` from a folder that has been checked, and returns a path without links.
    fn descend(&mut self, mut reached: PathBuf, rest: &Path) -> Result<PathBuf> {
        for component in rest.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = reached.pop(),
                _ => reached = self.enter(reached.join(component))?,
            }
        }
        Ok(reached)
    }

    fn enter(&mut self, path: PathBuf) -> Result<PathBuf> {
        if fs::symlink_metadata(&path).is_err() {
            create(&path, 0o755)?;
        }
        let metadata = fs::symlink_metadata(&path)?;
        let shown = path.display();
        let owner = owner(&metadata);
        // A user namespace shows the machine's root like any other outsider, and those get in through shared folders.
        let is_trusted = users::is_own_or_root(owner) || users::is_ambiguous(owner) && !self.has_passed_shared;
        ensure!(is_trusted, "{shown} belongs to {}, who could replace it", users::describe(owner));
        if metadata.is_symlink() {
            self.links += 1;
            ensure!(self.links <= MOST_LINKS, "{shown} leads through more than {MOST_LINKS} links");
            let target = fs::read_link(&path)?;
            return self.descend(path.parent().unwrap_or(&path).to_owned(), &target);
        }
        ensure!(metadata.is_dir(), "{shown} is not a folder");
        ensure!(
            (self.is_private)(&path) || !others_may_replace_in(&path, &metadata),
            "other users could replace what is in {shown}, which has mode {:04o}",
            metadata.mode() & 0o7777
        );
        self.has_passed_shared |= is_shared(&path);
        Ok(path)
    }
}

fn others_may_replace_in(path: &Path, folder: &Metadata) -> bool {
    let mode = Mode::from_raw_mode(folder.mode());
    // As in /tmp, where each user can rename and remove only their own.
    if mode.contains(Mode::SVTX) {
        return false;
    }
    // With an access control list, the group's bits stand for all the users whom it names.
    let has_list = || rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0u8; 0][..]).is_ok();
    mode.contains(Mode::WOTH) || mode.contains(Mode::WGRP) && (has_list() || !has_private_group(folder))
}

/// Many systems give each user a group of their own, and a umask that lets it write.
fn has_private_group(folder: &Metadata) -> bool {
    let (Ok(Some(user)), Ok(Some(group))) = (User::from_uid(owner(folder)), Group::from_gid(Gid::from(folder.gid())))
    else {
        return false;
    };
    // A group does not list those for whom it is the primary one.
    let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
    let is_another_member = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
        [name, _, _, primary_group, ..] => name != user.name && primary_group == group.gid.to_string(),
        _ => false,
    };
    group.name == user.name
        && group.mem.iter().all(|member| *member == user.name)
        && !accounts.lines().any(is_another_member)
}

fn owner(metadata: &Metadata) -> Uid {
    Uid::from_raw(metadata.uid())
}

fn create(path: &Path, mode: u32) -> io::Result<()> {
    match DirBuilder::new().mode(mode).create(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}
