//! Whether a folder is on a network drive, where SQLite's locks and shared memory cannot be relied on.

use std::path::Path;

/// Judges by the nearest folder that exists.
pub fn is_on_network(folder: &Path) -> bool {
    folder.ancestors().find_map(|folder| folder.canonicalize().ok()).is_some_and(|folder| is_remote(&folder))
}

/// The canonical path of a mapped drive is its share's.
#[cfg(windows)]
fn is_remote(folder: &Path) -> bool {
    use std::path::{Component, Prefix};
    let Some(Component::Prefix(prefix)) = folder.components().next() else { return false };
    matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
}

#[cfg(target_os = "macos")]
fn is_remote(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|disk| disk.f_flags & MNT_LOCAL == 0)
}

#[cfg(not(any(windows, target_os = "macos")))]
use mounts::is_remote;

#[cfg(not(any(windows, target_os = "macos")))]
mod mounts {
    use std::path::Path;

    const NETWORK_KINDS: [&str; 14] = [
        "nfs",
        "nfs4",
        "cifs",
        "smb3",
        "afs",
        "ceph",
        "9p",
        "lustre",
        "gpfs",
        "beegfs",
        "fuse.sshfs",
        "fuse.glusterfs",
        "fuse.ceph-fuse",
        "fuse.rclone",
    ];

    pub fn is_remote(folder: &Path) -> bool {
        std::fs::read("/proc/self/mounts")
            .is_ok_and(|table| is_remote_by(&String::from_utf8_lossy(&table), folder))
    }

    /// The deepest mount above the folder counts, and of those the last.
    fn is_remote_by(table: &str, folder: &Path) -> bool {
        let mounts = table.lines().filter_map(|line| {
            let mut fields = line.split(' ').skip(1);
            Some((fields.next()?.replace("\\040", " "), fields.next()?))
        });
        let nearest =
            mounts.filter(|(point, _)| folder.starts_with(point)).max_by_key(|(point, _)| point.len());
        nearest.is_some_and(|(_, kind)| NETWORK_KINDS.contains(&kind))
    }

    #[test]
    fn the_nearest_mount_decides() {
        let table = "/dev/sda1 / ext4 rw 0 0\n\
                     auto.home /home/a\\040b autofs rw 0 0\n\
                     filer:/a /home/a\\040b nfs4 rw 0 0\n\
                     tmpfs /home/a\\040b/local tmpfs rw 0 0\n";
        for (folder, is_remote) in
            [("/home/a b/x", true), ("/home/a b/local/x", false), ("/home/a bc", false)]
        {
            assert_eq!(is_remote_by(table, Path::new(folder)), is_remote, "{folder}");
        }
    }
}
