// SPDX-License-Identifier: MIT
//! Recorded cases as a `cargo test`.
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Starts a [`Replay`] of the package's library, which is named as in a `use`.
///
/// It compiles only in a file under `tests/`, and needs `crate-type = ["cdylib", "rlib"]`. Only
/// then does Cargo build the library for the test, with the test's features and profile.
///
/// ```text
/// slicefuzz::replay!(my_port).cases("cases").accept("accept.ini").run();
/// ```
#[macro_export]
macro_rules! replay {
    ($library:ident) => {{
        #[allow(unused_extern_crates)]
        extern crate $library as _;
        let _ = ::std::env!(
            "CARGO_TARGET_TMPDIR",
            "replay! belongs in a file under tests/; for other tests Cargo builds no cdylib"
        );
        $crate::Replay::new(
            ::std::stringify!($library),
            ::std::env!("CARGO_MANIFEST_DIR"),
            ::std::env!("CARGO"),
        )
    }};
}

/// A run of `slicefuzz replay`; see [`replay!`]. Paths start from the package's directory. The
/// program is the one that the variable `SLICEFUZZ` names, or else the one on the `PATH`.
#[must_use = "nothing is tested until `run`"]
pub struct Replay {
    library: &'static str,
    package: &'static Path,
    cargo: &'static str,
    arguments: Vec<OsString>,
}

impl Replay {
    #[doc(hidden)]
    pub fn new(library: &'static str, package: &'static str, cargo: &'static str) -> Self {
        Self {
            library,
            package: Path::new(package),
            cargo,
            arguments: Vec::new(),
        }
    }

    /// Adds a case file, a corpus or a campaign. Without any, the pack's recorded corpus runs.
    pub fn cases(self, path: impl AsRef<Path>) -> Self {
        let path = self.package.join(path);
        self.argument(path)
    }

    /// Runs the named targets alone, and fails if the port or the cases lack one.
    pub fn target(self, name: &str) -> Self {
        self.argument(name)
    }

    /// Names the file of accepted differences.
    pub fn accept(self, path: impl AsRef<Path>) -> Self {
        self.argument("--accept").cases(path)
    }

    /// Names a pack, in the place of the built-in one.
    pub fn pack(self, path: impl AsRef<Path>) -> Self {
        self.argument("--pack").cases(path)
    }

    /// Adds any other argument of `slicefuzz replay` but `--json`.
    pub fn argument(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Panics with slicefuzz's report, unless some cases ran and all of those agree.
    #[track_caller]
    pub fn run(self) {
        let program = env::var_os("SLICEFUZZ").unwrap_or_else(|| "slicefuzz".into());
        let mut command = Command::new(program);
        command.args(["replay", "--port"]).arg(self.library_path());
        let output = self.succeed(command.args(&self.arguments));
        let report = String::from_utf8_lossy(&output.stdout);
        print!("{report}");
        let has_total = report.lines().any(|line| line.starts_with("total "));
        assert!(has_total, "{command:?} gave no report of cases");
    }

    /// One compilation makes the cdylib and the rlib that this test links, so that is never older.
    /// If the package makes none, a file of that name is left from an earlier build.
    #[track_caller]
    fn library_path(&self) -> PathBuf {
        let mut command = Command::new(self.cargo);
        command.args(["metadata", "--format-version=1", "--no-deps", "--offline"]);
        let metadata = self.succeed(&mut command).stdout;
        assert!(
            has_cdylib(&String::from_utf8_lossy(&metadata), self.library),
            "{} is no cdylib: Cargo.toml needs crate-type = [\"cdylib\", \"rlib\"]",
            self.library
        );
        let test = env::current_exe().expect("the test's own path is unknown");
        test.with_file_name(format!("lib{}.so", self.library))
    }

    #[track_caller]
    fn succeed(&self, command: &mut Command) -> Output {
        let output = match command.current_dir(self.package).output() {
            Ok(output) => output,
            Err(error) => panic!("cannot run {:?}: {error}", command.get_program()),
        };
        assert!(
            output.status.success(),
            "{command:?} failed ({}):\n{}{}",
            output.status,
            String::from_utf8_lossy(&output.stderr),
            String::from_utf8_lossy(&output.stdout)
        );
        output
    }
}

/// In Cargo's metadata, each target is an object that holds no other.
fn has_cdylib(metadata: &str, library: &str) -> bool {
    let name = format!("\"name\":\"{library}\"");
    let metadata = metadata.replace('-', "_");
    let mut objects = metadata.split("{\"");
    objects.any(|object| object.contains("\"cdylib\"") && object.contains(&name))
}
