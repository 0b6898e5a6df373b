//! Both binaries in another folder, as a package manager leaves them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{CLI, Done, HOOK, Machine};

/// Its folder is gone once it is dropped.
pub struct Package {
    pub folder: PathBuf,
    _root: TempDir,
}

impl Package {
    pub fn at(folder: &str) -> Self {
        // Linked, not copied: a file that another test's child has inherited open for writing cannot be run.
        let root = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let folder = std::path::absolute(root.path().join(folder)).unwrap();
        fs::create_dir_all(&folder).unwrap();
        for program in [CLI, HOOK].map(Path::new) {
            fs::hard_link(program, folder.join(program.file_name().unwrap())).unwrap();
        }
        Self { folder, _root: root }
    }

    pub fn run(&self, machine: &Machine, args: &[&str]) -> Done {
        let program = self.folder.join(Path::new(CLI).file_name().unwrap());
        machine.command(program.to_str().unwrap(), args).output().unwrap().into()
    }

    pub fn ok(&self, machine: &Machine, args: &[&str]) -> String {
        let done = self.run(machine, args);
        assert_eq!(done.code, 0, "cmdmeter {args:?}: {done:?}");
        done.stdout
    }
}
