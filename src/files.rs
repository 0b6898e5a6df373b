//! Creating files privately, and replacing them in one step without taking them from their owner.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::{Builder, NamedTempFile};

/// How the names in cmdmeter's own folder begin.
const OWN_NAMES: [&str; 6] = ["config.", "ledger.", "hook.", "guard", "imported-prices", "bin"];

/// Writes a file that others may read, so that they see all of the old one or all of the new.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    // Created like any file, so the umask decides who may read it.
    replace(path, |builder, folder| builder.make_in(folder, |path| File::create_new(path)), write)
}

/// Like [`replace_file`], but a new file is for its owner alone.
pub fn replace_private_file(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, |builder, folder| builder.tempfile_in(folder), |out| Ok(out.write_all(content)?))
}

/// Like [`replace_file`], but a new file has the mode of its source, so a program can be run.
pub fn replace_with_copy(path: &Path, source: &Path) -> Result<()> {
    let create = |builder: &Builder, folder: &Path| {
        let file = builder.tempfile_in(folder)?;
        fs::set_permissions(&file, fs::metadata(source)?.permissions()).map(|()| file)
    };
    replace(path, create, |out| Ok(io::copy(&mut File::open(source)?, out).map(drop)?))
}

fn replace<T>(
    path: &Path,
    create: impl FnOnce(&Builder, &Path) -> io::Result<NamedTempFile>,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let replace = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // A device or a pipe, such as /dev/stdout, can only be written to.
            let mut out = BufWriter::new(File::create(path)?);
            return write(&mut out).and_then(|result| Ok(out.flush().map(|()| result)?));
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it has no folder")?;
        let mut file = create(Builder::new().prefix(".cmdmeter-"), folder)?;
        match old {
            Some(old) => {
                // Network drives often have no owners or modes to set.
                #[cfg(unix)]
                owners::keep(file.as_file(), &old);
                _ = file.as_file().set_permissions(old.permissions());
            }
            None => leave_to_folders_owner(file.path()),
        }
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file_mut());
        let result = write(&mut out)?;
        out.into_inner().map_err(|failed| failed.into_error())?.sync_all()?;
        file.persist(&path).map_err(|failed| failed.error)?;
        anyhow::Ok(result)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Options that create a file for its owner alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Waits for a lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    // Windows does not lock a file that is open only for appending.
    let file = private_file().write(true).truncate(false).open(path)?;
    file.lock().map(|()| file)
}

/// Creates a folder and those above it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().rev().for_each(leave_to_folders_owner);
    Ok(())
}

/// Creates cmdmeter's folder and closes it to others, unless other files show that it is shared.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    create_folder(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(folder)?.permissions().mode();
        if mode & 0o077 != 0
            && mode & 0o1000 == 0
            && fs::read_dir(folder)?.flatten().all(|file| is_ours(&file))
        {
            // This fails in a folder that someone else owns, where the files' own modes must do.
            let _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode & 0o700));
        }
    }
    Ok(())
}

/// Gives a user the files that root has made in their cmdmeter folder, so that their hooks can write.
pub fn hand_over(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter(is_ours).for_each(|file| leave_to_folders_owner(&file.path()));
}

fn is_ours(file: &fs::DirEntry) -> bool {
    OWN_NAMES.iter().any(|stem| file.file_name().to_string_lossy().starts_with(stem))
}

#[cfg(unix)]
use owners::leave_to_folders_owner;

/// On Windows a new file takes its rights from its folder.
#[cfg(not(unix))]
fn leave_to_folders_owner(_path: &Path) {}

#[cfg(unix)]
mod owners {
    use std::fs::{self, File, Metadata};
    use std::os::unix::fs::{MetadataExt, fchown, lchown};
    use std::path::Path;

    const ROOT: u32 = 0;

    /// Only root may give a file away, but anyone may choose among their groups.
    pub fn keep(new: &File, old: &Metadata) {
        _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    }

    /// What root makes in a user's folder, as under `sudo`, is that user's.
    pub fn leave_to_folders_owner(path: &Path) {
        if let (Ok(made), Some(Ok(folder))) = (fs::symlink_metadata(path), path.parent().map(fs::metadata))
            && made.uid() == ROOT
            && folder.uid() != ROOT
            && (made.is_dir() || made.nlink() == 1)
        {
            _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
        }
    }
}
