//! Creating files privately, and replacing them in one step.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::{Builder, NamedTempFile};

/// Writes a file that others may read, so that they see all of the old one or all of the new.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    // Created like any file, so the umask decides who may read it.
    replace(path, |builder, folder| builder.make_in(folder, |path| fs::File::create_new(path)), write)
}

/// Like [`replace_file`], but a new file is for its owner alone.
pub fn replace_private_file(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, |builder, folder| builder.tempfile_in(folder), |out| Ok(out.write_all(content)?))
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
            let mut out = BufWriter::new(fs::File::create(path)?);
            return write(&mut out).and_then(|result| Ok(out.flush().map(|()| result)?));
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it has no folder")?;
        let mut file = create(Builder::new().prefix(".cmdmeter-"), folder)?;
        if let Some(old) = old {
            // Network drives often have no modes to set.
            let _ = file.as_file().set_permissions(old.permissions());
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
    let mut options = fs::File::options();
    options.create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates cmdmeter's folder and closes it to others, unless other files show that it is shared.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(folder)?.permissions().mode();
        let is_ours = |entry: fs::DirEntry| {
            let name = entry.file_name();
            ["config.", "ledger.", "hook.", "imported-prices"]
                .iter()
                .any(|stem| name.to_string_lossy().starts_with(stem))
        };
        if mode & 0o077 != 0 && mode & 0o1000 == 0 && fs::read_dir(folder)?.flatten().all(is_ours) {
            // This fails in a folder that someone else owns, where the files' own modes must do.
            let _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode & 0o700));
        }
    }
    Ok(())
}
