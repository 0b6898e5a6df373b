//! Reading a client's own SQLite database without changing it or holding the client up.

use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags};

const LOCK_WAIT: Duration = Duration::from_millis(100);

/// The write-ahead log, which holds the latest changes.
pub fn log_of(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push("-wal");
    path.into()
}

/// Even a read-only connection creates the `-wal` and `-shm` files that are missing, and leaves them
/// behind. So a database with no log is read as immutable, as is one whose folder forbids a `-shm`.
pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let flags =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let uri = format!("file:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    if log_of(path).exists() {
        let database = Connection::open_with_flags(&uri, flags)?;
        database.busy_timeout(LOCK_WAIT)?;
        let failure =
            database.execute_batch("PRAGMA schema_version").err().and_then(|error| error.sqlite_error_code());
        if !matches!(failure, Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) {
            return Ok(database);
        }
    }
    Connection::open_with_flags(uri + "?immutable=1", flags)
}
